"""Takes out of an exported object what the API server wrote, which would keep it from applying."""

from collections.abc import Iterator
from contextlib import suppress

from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.launches import Launch
from legacy_sched.documents.document import Document, parse
from legacy_sched.documents.edits import Edit, Remove
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.sources import Source
from legacy_sched.objects.base import SET_BY_THE_SERVER
from legacy_sched.translation.config_map import LAST_APPLIED

# A hand-written manifest may have `creationTimestamp: null`, but none of these.
_ONLY_IN_EXPORTS = ("resourceVersion", "uid", "managedFields")


def owner_of(launch: Launch) -> str:
    """As in "the Deployment batch". Empty if the workload has no owner."""
    owners = launch.owner.entries("metadata", "ownerReferences")
    return next((f"the {text_at(one, 'kind')} {text_at(one, 'name')}" for one in owners), "")


def can_be_left_out(copy: Launch, main: Launch) -> bool:
    """Whether this is an item of a List that the main workload's controller will make anew.

    The API server refuses an edited pod, and an edited ReplicaSet would spoil `rollout undo`.
    """
    is_made = owner_of(copy) and not owner_of(main)
    return bool(is_made and copy.owner.path[:1] == ("items",))


def cleaning_edits(source: Source) -> Iterator[Edit]:
    with suppress(InputError):  # a file that does not parse is no export
        for document in parse(source):
            listed = document.entries() if isinstance(document.value, list) else ()
            for one in (document, *listed, *document.entries("items")):
                yield from _of_object(one)


def _of_object(manifest: Document) -> Iterator[Edit]:
    metadata = manifest.at("metadata")
    if not isinstance(metadata.value, dict) or metadata.value.keys().isdisjoint(_ONLY_IN_EXPORTS):
        return
    yield from (Remove(metadata.at(key)) for key in SET_BY_THE_SERVER if key in metadata.value)
    annotations = metadata.at("annotations")
    if annotations.at(LAST_APPLIED).value:  # it still has the old flags
        yield Remove(annotations.at(LAST_APPLIED) if len(annotations.value) > 1 else annotations)
    if "status" in manifest.value:
        yield Remove(manifest.at("status"))
