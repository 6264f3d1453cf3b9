"""Takes out of an exported object what the API server wrote, which would keep it from applying."""

from collections.abc import Iterator
from contextlib import suppress

from legacy_sched.documents.document import Document, parse
from legacy_sched.documents.edits import Edit, Remove
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.sources import Source
from legacy_sched.translation.config_map import LAST_APPLIED

_SERVERS_OWN = (
    *("resourceVersion", "uid", "managedFields"),
    *("creationTimestamp", "generation", "selfLink"),
)


def cleaning_edits(source: Source) -> Iterator[Edit]:
    with suppress(InputError):  # a file that does not parse is no export
        for document in parse(source):
            listed = document.entries() if isinstance(document.value, list) else ()
            for one in (document, *listed, *document.entries("items")):
                yield from _of_object(one)


def _of_object(manifest: Document) -> Iterator[Edit]:
    metadata = manifest.at("metadata")
    if not isinstance(metadata.value, dict) or metadata.value.keys().isdisjoint(_SERVERS_OWN[:3]):
        return
    yield from (Remove(metadata.at(key)) for key in _SERVERS_OWN if key in metadata.value)
    annotations = metadata.at("annotations")
    if annotations.at(LAST_APPLIED).value:  # it still has the old flags
        yield Remove(annotations.at(LAST_APPLIED) if len(annotations.value) > 1 else annotations)
    if "status" in manifest.value:
        yield Remove(manifest.at("status"))
