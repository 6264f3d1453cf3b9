"""A finding: one thing that the user should know, with its place and what to do about it."""

from collections.abc import Collection, Iterable, Mapping
from enum import StrEnum
from typing import Any

from attrs import field, frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.text import redact, shown_key

KeyPath = tuple[str | int, ...]


def dotted(path: KeyPath) -> str:
    """Format a key path as in `priorities[2].weight`."""
    steps = (f"[{step}]" if isinstance(step, int) else f".{shown_key(step)}" for step in path)
    return "".join(steps).removeprefix(".")


@frozen
class Place:
    """A position in the input. Input given as a parsed mapping has a path but no file or line."""

    file: str | None = None
    line: int | None = None
    path: KeyPath = field(default=(), repr=lambda path: repr(redact(dotted(path))))

    @property
    def location(self) -> str | None:
        return f"{self.file}:{self.line or 1}" if self.file else None

    def __str__(self) -> str:
        where = self.location if self.line else self.file
        return redact(": ".join(filter(None, [where, dotted(self.path)])))


class Level(StrEnum):
    """The severity of a finding, most severe first."""

    ERROR = "error"
    LOST = "lost"
    APPROXIMATED = "approximated"
    WARNING = "warning"
    ACTION = "action"
    KEPT = "kept"


def _redact_all(value: Any) -> Any:
    if isinstance(value, Mapping):
        return {_redact_all(key): _redact_all(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_redact_all(item) for item in value]
    return redact(value) if isinstance(value, str) else value


def _as_text(code: Code) -> str:
    """Store the code as a plain string, which any serializer accepts, and not as an enum."""
    return str(code)


@frozen
class Finding:
    """`message` gives the cause, `advice` the next step, and `data` what a script would act on."""

    code: str = field(converter=_as_text)
    level: Level
    subject: str = field(converter=redact)
    message: str = field(converter=redact)
    advice: str = field(default="", converter=redact)
    place: Place = Place()
    data: dict[str, Any] = field(factory=dict, converter=_redact_all, hash=False)

    @property
    def location(self) -> str | None:
        return self.place.location

    @property
    def is_verdict(self) -> bool:
        """Whether this says that a translation kept, approximated or lost a rule."""
        return self.level in (Level.KEPT, Level.APPROXIMATED, Level.LOST)

    def to_dict(self) -> dict[str, Any]:
        return {
            "code": self.code,
            "level": self.level.value,
            "subject": self.subject,
            "message": self.message,
            "advice": self.advice,
            "location": self.location,
            "data": _redact_all(self.data),
        }

    def __str__(self) -> str:
        cause = ": ".join(filter(None, [str(self.place), self.message]))
        return f"{cause}\n  {self.advice}" if self.advice else cause


def error_finding(
    code: Code, place: Place, cause: str, next_step: str, subject: str = ""
) -> Finding:
    """Make a finding of level `error`. Its subject defaults to its key path or file."""
    subject = subject or dotted(place.path) or place.file or "input"
    return Finding(code, Level.ERROR, subject, cause, next_step, place)


def failing_findings(
    findings: Iterable[Finding], levels: Collection[Level], allow: Iterable[str]
) -> list[Finding]:
    """The findings of these levels, except those whose subject or code is in `allow`."""
    allowed = {allow} if isinstance(allow, str) else set(allow)
    bad = (finding for finding in findings if finding.level in levels)
    return [finding for finding in bad if allowed.isdisjoint([finding.subject, finding.code])]
