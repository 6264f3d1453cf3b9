"""Edits that are made together or not at all, and what to tell the user if they are not."""

from collections.abc import Iterable

from attrs import frozen

from legacy_sched.checks.problem import Problem
from legacy_sched.documents.codes import Code
from legacy_sched.documents.edits import AddObject, Edit, NewFile, ReplaceText
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.sources import Source
from legacy_sched.migration.instructions import Step, instructions
from legacy_sched.rewriting.splice import why_unsafe


@frozen
class EditGroup:
    edits: tuple[Edit, ...] = ()
    # What the user is shown in their place.
    steps: tuple[Step, ...] = ()
    # Why they cannot be made, where the edits themselves would not show it.
    obstacle: str = ""
    holds_secrets: bool = False

    @classmethod
    def of(
        cls,
        edits: Iterable[Edit],
        obstacle: str = "",
        holds_secrets: bool = False,
        shown_as: Iterable[Step] | None = None,
    ) -> "EditGroup":
        made = tuple(edits)
        return cls(made, made if shown_as is None else tuple(shown_as), obstacle, holds_secrets)

    def __add__(self, other: "EditGroup") -> "EditGroup":
        return EditGroup(
            self.edits + other.edits,
            self.steps + other.steps,
            self.obstacle or other.obstacle,
            self.holds_secrets or other.holds_secrets,
        )

    def why_not(self) -> str | None:
        reasons = filter(None, map(why_unsafe, self.edits))
        return (self.obstacle if self.edits else None) or next(reasons, None)

    def by_hand(self, why: str) -> Finding:
        source, place = _where(self.edits[0])
        message = f"edit {place.location or 'the input'} yourself, as {why}"
        if self.holds_secrets:
            advice = "Put there what `legacy-sched translate` prints, which holds credentials."
            return Finding(
                Code.EDIT_BY_HAND, Level.ACTION, Code.EDIT_BY_HAND, message, advice, place
            )
        data = {"text": instructions(self.steps, source)}
        return Finding(Code.EDIT_BY_HAND, Level.ACTION, Code.EDIT_BY_HAND, message, "", place, data)


def to_do(code: Code, message: str, advice: str = "", place: Place | None = None) -> Finding:
    return Problem(code, message, note=advice, place=place).as_action()


def _where(edit: Edit) -> tuple[Source, Place]:
    if isinstance(edit, NewFile):
        return Source(edit.path, edit.text), Place(edit.path)
    if isinstance(edit, ReplaceText):
        return edit.source, edit.source.place(edit.source.text.count("\n", 0, edit.start) + 1)
    part = edit.beside if isinstance(edit, AddObject) else edit.part
    return part.source, part.place()
