"""Positions in text, and the matching of old lines to new ones."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_LINE_END = re.compile(r"\r\n?|\n")


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    found = text.find("\n", offset)
    return len(text) if found < 0 else found


def column(text: str, offset: int) -> int:
    return offset - line_start(text, offset)


def margin(text: str, offset: int) -> str:
    """The indentation of the line that has this offset."""
    lead = text[line_start(text, offset) : offset]
    return lead.removesuffix(lead.lstrip())


def starts_line(text: str, offset: int) -> bool:
    return len(margin(text, offset)) == column(text, offset)


def without_lines(text: str, start: int, end: int) -> str:
    """Delete the whole lines from one offset to the other. A missing final newline stays so."""
    start, end = line_start(text, start), line_end(text, end)
    return text[:start] + text[end + 1 :] if end < len(text) else text[:start].removesuffix("\n")


def counterparts(old: Sequence[str], new: Sequence[str]) -> Iterator[int | None]:
    """For each new item, the index of the old one that it equals or replaces, if there is one."""
    for _, first, last, start, end in SequenceMatcher(None, old, new).get_opcodes():
        yield from (at if at < last else None for at in range(first, first + end - start))


def split_lines(text: str) -> list[str]:
    """With their ends. `str.splitlines` would also split at form feeds and the like."""
    return _LINE.findall(text)


def normalised(stored: str) -> str:
    return _LINE_END.sub("\n", stored.removeprefix("\ufeff"))


def as_stored(text: str, stored: str) -> str:
    """Give edited text the byte order mark and the line ends of the text that it was made from."""
    mark = "\ufeff" if stored.startswith("\ufeff") else ""
    if "\r" not in stored:
        return mark + text
    ends, lines = _LINE_END.findall(stored), split_lines(text)
    end, restored = ends[0], []
    for line, old in zip(lines, counterparts(split_lines(normalised(stored)), lines), strict=True):
        end = ends[old] if old is not None and old < len(ends) else end
        restored.append(line.replace("\n", end))
    return mark + "".join(restored)
