"""The fewest edits that give a part a new value, so that the comments inside it stay."""

from collections.abc import Iterator
from typing import Any

from legacy_sched.documents.document import Document
from legacy_sched.documents.edits import Edit, Remove, Set
from legacy_sched.rewriting.values import is_same


def edits_towards(part: Document, new: Any) -> Iterator[Edit]:
    old = part.value
    if isinstance(old, dict) and isinstance(new, dict) and old.keys() & new.keys():
        yield from (Remove(part.at(key)) for key in old if key not in new)
        for key, value in new.items():
            yield from edits_towards(part.at(key), value)
    elif isinstance(old, list) and isinstance(new, list) and len(old) == len(new):
        for position, value in enumerate(new):
            yield from edits_towards(part.at(position), value)
    elif not is_same(old, new):
        yield Set(part, new)
