"""Helpers for putting users' text into messages."""

import difflib
import re
from collections.abc import Iterable

_URL_PASSWORD = re.compile(r"(://[^/:@\s]*:)\S*@")


def redact(text: str) -> str:
    """Hide the password of every URL in the text."""
    return _URL_PASSWORD.sub(r"\1***@", text) if "@" in text else text


def printable(text: str) -> str:
    """One line that a terminal or a comment shows as it is: control characters are escaped."""
    if text.isprintable():
        return text
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)


def nearest(name: str, choices: Iterable[str]) -> str | None:
    """The choice that `name` is most likely a misspelling of."""
    by_lower_case = {choice.lower(): choice for choice in choices}
    close = difflib.get_close_matches(name[:100].lower(), by_lower_case, n=1)
    return by_lower_case[close[0]] if close else None


def did_you_mean(name: str, choices: Iterable[str]) -> str:
    """A sentence, with a trailing space, that offers the nearest choice; empty if none is near."""
    likely = nearest(name, choices)
    return f"Did you mean {likely}? " if likely else ""


def listing(items: Iterable[str], most: int | None = None) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    names = list(items)
    if most is not None and len(names) > most + 1:
        names[most:] = [f"{len(names) - most} more"]
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def counted(number: int, noun: str) -> str:
    """`1 pod`, `2,000 pods`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def percent(share: float | None) -> str:
    """Rounded down, so that 100 % means all."""
    return "none" if share is None else f"{int(share * 1000 + 1e-9) / 10:g} %"
