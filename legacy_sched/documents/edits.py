"""Changes to the user's files, as values. `rewriting` splices them into the text."""

from typing import Any

from attrs import field, frozen

from legacy_sched.documents.document import Document
from legacy_sched.documents.sources import Source


@frozen
class Set:
    """Replace a value, or add it with any parents that it lacks."""

    part: Document
    value: Any = field(repr=False)
    # True if the part is a shell script, in which `${NAME}` is no template's placeholder.
    is_script: bool = False


@frozen
class Remove:
    """Take a key out of its mapping, or an item out of its list."""

    part: Document
    is_script: bool = False


@frozen
class Append:
    """Add an item to the end of a list, which is made if it is absent."""

    part: Document
    value: Any = field(repr=False)


@frozen
class AddObject:
    """Add a manifest at the end of the file, or of the List, that holds `beside`."""

    beside: Document
    value: dict[str, Any] = field(repr=False)


@frozen
class ReplaceText:
    """Replace the characters from `start` to `end` of a source's text, in any format."""

    source: Source
    start: int
    end: int
    text: str = field(repr=False)


@frozen
class NewFile:
    path: str
    text: str = field(repr=False)


Edit = Set | Remove | Append | AddObject | ReplaceText | NewFile
