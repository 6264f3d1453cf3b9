"""A small manifest in one line."""

from collections.abc import Iterator
from typing import Any

from legacy_sched.objects.selectors import BETA_REGION, BETA_ZONE, HOSTNAME, REGION, ZONE

# Keys to omit, because every generated object has them or they duplicate another key.
_OMITTED = {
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
# Keys that only contain other keys. Their contents are shown without them.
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
    """The object's kind and name, and a one-line summary of its other fields."""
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
            if key in _OMITTED or (key, item) == ("image", "app")
            else " ".join(filter(None, _parts(item)))
        )
        if inner and key in _WRAPPERS:
            yield inner
        elif inner:
            name = _SHORTER.get(key, key)
            yield f"{name}({inner})" if isinstance(item, dict | list) else f"{name}={inner}"
