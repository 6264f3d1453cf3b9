"""Warnings about keys of an old file that did nothing."""

from collections.abc import Iterator

from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, Level, Place, dotted
from legacy_sched.documents.text import shown_key

# A whole list of rules never ran, or a rule crashed. Reports put these before all else.
GRAVE_CODES = ("ignored-list", "content-ignored", "rule-failed")


def ignored_key(place: Place, likely: str | None, cause: str) -> Finding:
    key, message = shown_key(str(place.path[-1])), f"{cause}, so it is left out"
    advice = f"If {likely} was meant, mend it and run this again." if likely else ""
    return Finding("ignored-key", Level.WARNING, key, message, advice, place, {"likely": likely})


def ignored_list(place: Place, likely: str | None, length: int) -> Finding:
    key, entries = place.path[-1], "its entry" if length == 1 else f"all its {length} entries"
    cause = f'no scheduler read the list "{key}", so {entries} had NO EFFECT, then or now'
    advice = f"Rename it to {likely or 'predicates, priorities or extenders'} and run this again."
    return Finding(
        "ignored-list", Level.WARNING, str(key), cause, advice, place, {"likely": likely}
    )


def repeated_keys(document: Document) -> Iterator[Finding]:
    cause = "this key is repeated, and only its last value counts"
    advice = "Keep one, with all that it should hold."
    for place in document.repeated:
        if place.path[: len(document.path)] == document.path:
            yield Finding("repeated-key", Level.WARNING, dotted(place.path), cause, advice, place)
