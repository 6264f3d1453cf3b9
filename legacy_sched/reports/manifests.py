"""A small manifest in one line."""

from collections.abc import Iterator
from typing import Any

from legacy_sched.objects.selectors import BETA_REGION, BETA_ZONE, HOSTNAME, REGION, ZONE

# What every generated object has, or has twice.
_UNSAID = {
    "apiVersion",
    "kind",
    "name",
    "uid",
    "schedulerName",
    "controller",
    "containerPort",
    HOSTNAME,
    BETA_ZONE,
    BETA_REGION,
    REGION,
}
# Keys that only hold other keys.
_WRAPPERS = {
    "metadata",
    "spec",
    "status",
    "affinity",
    "resources",
    "containers",
    "annotations",
    "matchLabels",
    "matchExpressions",
    "nodeSelectorTerms",
    "preference",
    "podAffinityTerm",
}
_SHORTER = {
    ZONE: "zone",
    "requiredDuringSchedulingIgnoredDuringExecution": "required",
    "preferredDuringSchedulingIgnoredDuringExecution": "preferred",
}


def summary(manifest: dict[str, Any]) -> tuple[str, str]:
    """Its kind and name, and the rest."""
    return f"{manifest['kind']} {manifest['metadata']['name']}", " ".join(
        _parts(manifest)
    ) or "nothing more"


def _parts(value: Any) -> Iterator[str]:
    if isinstance(value, list):
        yield " | ".join(filter(None, (" ".join(_parts(item)) for item in value)))
    elif not isinstance(value, dict):
        yield str(value)
    for key, item in value.items() if isinstance(value, dict) else ():
        inner = (
            ""
            if key in _UNSAID or (key, item) == ("image", "app")
            else " ".join(filter(None, _parts(item)))
        )
        if inner and key in _WRAPPERS:
            yield inner
        elif inner:
            name = _SHORTER.get(key, key)
            yield f"{name}({inner})" if isinstance(item, dict | list) else f"{name}={inner}"
