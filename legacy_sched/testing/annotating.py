"""The annotations of derived pods and nodes, which are kept in a manifest and not in a field."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any, TypeVar

from attrs import evolve

from legacy_sched.documents.errors import InputError
from legacy_sched.documents.schema import keys_of
from legacy_sched.objects.annotations import DumpFile
from legacy_sched.objects.manifests import to_manifest
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pod_reader import pack
from legacy_sched.objects.pods import Pod, PodTemplate

Annotatable = TypeVar("Annotatable", Pod, Node)


def annotated(found: Annotatable, annotations: Mapping[str, str]) -> Annotatable:
    """The object with a manifest that is written anew, since extenders are sent that.

    Where an annotation is also a field, the field decides.
    """
    raw, of_fields = None, fields_by_annotation(found)
    holder = found.template if isinstance(found, Pod) else found
    if annotations or any(getattr(holder, name) for name in of_fields.values()):
        manifest = to_manifest(found)
        free = {key: value for key, value in annotations.items() if key not in of_fields}
        metadata = manifest.setdefault("metadata", {})
        metadata["annotations"] = free | metadata.get("annotations", {})
        raw = pack(manifest)
    return _with_manifest(found, raw)


def annotated_like(derived: Annotatable, original: Annotatable) -> Annotatable:
    if isinstance(original, Pod) and isinstance(original.annotated, DumpFile):
        # The dump is read again only if the pod can no longer be looked up in it. If the file
        # has gone, the error waits for a rule that wants annotations, as the original's does.
        if derived.key != original.key:
            with suppress(InputError):
                return annotated(derived, original.annotations)
        return _with_manifest(derived, None, original.annotated)
    return annotated(derived, original.annotations)


def fields_by_annotation(found: Pod | Node) -> dict[str, str]:
    """The annotations that built-in rules read, each with the name of its field."""
    keys = keys_of(PodTemplate if isinstance(found, Pod) else Node)
    return {path[-1]: name for name, (path, _) in keys.items() if "annotations" in path}


def _with_manifest(
    found: Annotatable, raw: bytes | None, dump: DumpFile | None = None
) -> Annotatable:
    of_pods: dict[str, Any] = {"annotated": dump} if isinstance(found, Pod) else {}
    return evolve(found, raw=raw, **of_pods)
