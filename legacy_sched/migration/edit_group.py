"""Edits that are made together or not at all, and what to tell the user if they are not."""

from collections.abc import Iterable, Iterator

from attrs import frozen

from legacy_sched.checks.problem import Problem
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.edits import AddObject, Append, Edit, NewFile, Remove, ReplaceText, Set
from legacy_sched.documents.findings import Finding, Level, Place, dotted
from legacy_sched.documents.writing import to_yaml
from legacy_sched.rewriting.splice import why_unsafe


@frozen
class EditGroup:
    edits: tuple[Edit, ...]
    # Why they cannot be made, where the edits themselves would not show it.
    obstacle: str = ""
    holds_secrets: bool = False

    @classmethod
    def of(
        cls, edits: Iterable[Edit], obstacle: str = "", holds_secrets: bool = False
    ) -> "EditGroup":
        return cls(tuple(edits), obstacle, holds_secrets)

    def why_not(self) -> str | None:
        reasons = filter(None, map(why_unsafe, self.edits))
        return (self.obstacle if self.edits else None) or next(reasons, None)

    def by_hand(self, why: str) -> Finding:
        place = _place_of(self.edits[0])
        message = f"edit {place.location or 'the input'} yourself, as {why}"
        if self.holds_secrets:
            advice = "Put there what `legacy-sched translate` prints, which holds credentials."
            return Finding(
                Code.EDIT_BY_HAND, Level.ACTION, Code.EDIT_BY_HAND, message, advice, place
            )
        text = unmask("".join(line for edit in self.edits for line in _instructions(edit)))
        return Finding(
            Code.EDIT_BY_HAND, Level.ACTION, Code.EDIT_BY_HAND, message, "", place, {"text": text}
        )


def to_do(code: Code, message: str, advice: str = "", place: Place | None = None) -> Finding:
    return Problem(code, message, note=advice, place=place).as_action()


def _place_of(edit: Edit) -> Place:
    if isinstance(edit, NewFile):
        return Place(edit.path)
    if isinstance(edit, ReplaceText):
        return edit.source.place(edit.source.text.count("\n", 0, edit.start) + 1)
    return (edit.beside if isinstance(edit, AddObject) else edit.part).place()


def _instructions(edit: Edit) -> Iterator[str]:
    match edit:
        case Set(part, value) if part.path and isinstance(part.path[-1], str):
            yield f"# Under {dotted(part.path[:-1]) or 'the top level'}, set:\n"
            yield to_yaml({part.path[-1]: value})
        case Set(part, value) if part.path:
            yield f"# In place of {dotted(part.path)}:\n{to_yaml([value])}"
        case Set(_, value):
            yield f"# In place of the whole document:\n{to_yaml(value)}"
        case Remove(part):
            # A flag's value may be a secret, so only its name is shown.
            name = text_at(part).partition("=")[0] if text_at(part).startswith("-") else ""
            yield f"# Remove {dotted(part.path)}{f' ({name})' if name else ''}\n"
        case Append(part, value):
            yield f"# Add to {dotted(part.path)}:\n{to_yaml([value])}"
        case AddObject(_, value):
            yield f"# Add this object:\n---\n{to_yaml(value)}"
        case ReplaceText(text=text) | NewFile(text=text):
            yield f"# Write there:\n{text.rstrip()}\n"
