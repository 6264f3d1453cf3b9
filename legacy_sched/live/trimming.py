"""Removing from a manifest what no scheduler reads and what may hold a password."""

from typing import Any

Manifest = dict[str, Any]

# Tools keep a copy of the whole manifest in these, environment and all.
_COPIES = (
    "kubectl.kubernetes.io/last-applied-configuration",
    "banzaicloud.com/last-applied",
    "kapp.k14s.io/original",
    "objectset.rio.cattle.io/applied",
)
_CONTAINERS = ("containers", "initContainers", "ephemeralContainers")
_STATUSES = ("containerStatuses", "initContainerStatuses", "ephemeralContainerStatuses")
# Probes and hooks have commands and HTTP headers of their own.
_OF_A_CONTAINER = (
    *("env", "envFrom", "command", "args"),
    *("lifecycle", "livenessProbe", "readinessProbe", "startupProbe"),
)
_OF_A_STATUS = ("state", "lastState")  # these quote the log of a container that has ended


def trim(manifest: Manifest) -> Manifest:
    """Reduce a manifest, in place, to what a dump holds."""
    drop_bookkeeping(manifest)
    _drop(manifest, ("parameters",))  # of a StorageClass, for its provisioner alone
    spec = manifest.get("spec") or {}
    if template := spec.get("template"):
        trim(template)
    _drop_from_each(spec, _CONTAINERS, _OF_A_CONTAINER)
    _drop_from_each(manifest.get("status") or {}, _STATUSES, _OF_A_STATUS)
    return manifest


def drop_bookkeeping(manifest: Manifest) -> None:
    metadata = manifest.get("metadata") or {}
    _drop(metadata, ("managedFields",))
    _drop(metadata.get("annotations") or {}, _COPIES)


def _drop_from_each(parent: Manifest, lists: tuple[str, ...], keys: tuple[str, ...]) -> None:
    for name in lists:
        for item in parent.get(name) or ():
            _drop(item, keys)


def _drop(mapping: Manifest, keys: tuple[str, ...]) -> None:
    for key in keys:
        mapping.pop(key, None)
