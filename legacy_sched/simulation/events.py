"""Timed changes to the cluster: `{at: 30s, apply: MANIFEST}` and `{at: 2m, delete: {...}}`."""

from collections.abc import Iterable, Mapping
from typing import Any

from attrs import evolve, frozen

from legacy_sched.config.durations import Duration
from legacy_sched.config.plugin_args import unknown_key_faults
from legacy_sched.documents.document import Document, parse, plain
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Place, fault
from legacy_sched.documents.sources import FilePath, read_source
from legacy_sched.documents.structure import salvage

Events = FilePath | Iterable[Mapping[str, Any]]


@frozen
class Reference:
    kind: str = ""
    name: str = ""
    namespace: str = "default"


@frozen
class _Entry:
    at: Duration = Duration()
    apply: Any = None
    delete: Reference | None = None


@frozen(eq=False)
class Event:
    seconds: float
    place: Place
    apply: Document | None = None
    delete: Reference | None = None


def read_events(given: Events) -> list[Event]:
    is_path = isinstance(given, str) or hasattr(given, "__fspath__")
    documents = parse(read_source(given)) if is_path else [Document(plain(list(given), Place()))]  # type: ignore[arg-type]
    events: list[Event] = []
    faults: list[Finding] = []
    for part in (
        one for d in documents for one in (d.entries() if isinstance(d.value, list) else [d])
    ):
        if type(seconds := part.at("at").value) in (int, float):  # a bare number is of seconds
            part = evolve(part, value=part.value | {"at": f"{seconds:f}s"})
        entry, found = salvage(part, _Entry)
        found += unknown_key_faults(part, _Entry)
        names_one = entry.delete is None or (entry.delete.kind and entry.delete.name)
        if not found and (
            entry.at < Duration()
            or (entry.apply is None) == (entry.delete is None)
            or not names_one
        ):
            cause = (
                "an event needs a time from 0s on, and either a manifest to apply or a kind and "
                "a name to delete"
            )
            next_step = (
                "Write {at: 30s, apply: MANIFEST} or {at: 2m, delete: {kind, namespace, name}}."
            )
            found.append(fault("bad-event", part.place(), cause, next_step))
        faults += found
        manifests = (
            part.entries("apply", "items")
            if part.at("apply", "kind").value == "List"
            else [part.at("apply")]
        )
        events += (
            Event(entry.at.seconds, part.place(), None if entry.delete else one, entry.delete)
            for one in manifests
        )
    if faults:
        raise InputError(*faults)
    return events
