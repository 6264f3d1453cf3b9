"""The scheduler cache: per-node arrays, the pod index, and cached queries over them."""
