"""Reading a live cluster: lists and watches to manifests. Nothing here writes to one."""
