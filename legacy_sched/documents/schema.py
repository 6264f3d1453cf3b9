"""Maps the fields of attrs classes to the keys of a document.

A field `host_port` is read from the key `hostPort`, unless `key("spec.ports")` says otherwise. A
dotted key lets a flat class read a nested manifest.
"""

from collections.abc import Iterator, Mapping
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, get_args, get_origin

import attrs
from attrs import Attribute, frozen

from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Place
from legacy_sched.documents.frozen_dict import FrozenDict
from legacy_sched.documents.text import nearest, shown_key

_KEY = "legacy_sched.key"


def key(name: str, default: Any, **options: Any) -> Any:
    """Declare a field that is read from the dotted path `name`.

    Everything after the first slash is one key, even if it has dots, as annotation keys do.
    """
    steps = tuple(name.split("/", 1)[0].split(".")) + tuple(name.split("/", 1)[1:])
    return attrs.field(default=default, metadata={_KEY: steps}, **options)


def unread(default: Any, **options: Any) -> Any:
    """Declare a field that is never read from a document."""
    return attrs.field(default=default, metadata={_KEY: ()}, **options)


@cache
def keys_of(cls: type) -> Mapping[str, tuple[tuple[str, ...], "Attribute[Any]"]]:
    """Map the name of each field that is read to its key path and its attrs definition."""
    found = {}
    for field in attrs.fields(attrs.resolve_types(cls)):
        first, *rest = field.name.split("_")
        steps = field.metadata.get(_KEY, (first + "".join(map(str.title, rest)),))
        if steps and field.init:
            found[field.name] = steps, field
    return found


@frozen
class UnknownKey:
    place: Place
    name: str
    likely: str | None


def item_type(kind: Any) -> tuple[Any, bool]:
    """The class behind an annotation, and whether it is a list of that class."""
    if get_origin(kind) in (Union, UnionType):
        kind = next(member for member in get_args(kind) if member is not NoneType)
    return (get_args(kind)[0], True) if get_origin(kind) is tuple else (kind, False)


def unknown_keys(document: Document, kind: Any) -> Iterator[UnknownKey]:
    """The keys that the class has no field for, in the order of the document."""
    cls, is_list = item_type(kind)
    if is_list or get_origin(cls) is FrozenDict:
        for item in document.entries():
            yield from unknown_keys(item, cls if is_list else get_args(cls)[0])
    elif attrs.has(cls) and isinstance(document.value, dict):
        fields = keys_of(cls).values()
        known = {steps[0]: field.type if len(steps) == 1 else Any for steps, field in fields}
        for name in document.value:
            if name in known:
                yield from unknown_keys(document.at(name), known[name])
            else:
                shown = shown_key(name)
                yield UnknownKey(document.place(name), shown, nearest(shown, known))
