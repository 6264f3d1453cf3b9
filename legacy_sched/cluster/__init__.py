"""The scheduler cache: node columns, the pod index, and answers kept right as things change."""
