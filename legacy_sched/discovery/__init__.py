"""From manifests and flags to the scheduler that they describe."""
