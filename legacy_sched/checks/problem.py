"""What a check finds, and the change that would put it right."""

from collections.abc import Mapping
from typing import Any

from attrs import field, frozen

from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, Place


@frozen
class ChangeFlags:
    # Flags are named without their dashes.
    drop: tuple[str, ...] = ()
    add: Mapping[str, str] = field(factory=dict)


@frozen
class SetImage:
    pass


@frozen
class PlaceConfig:
    """Put the new configuration where the scheduler will find it."""


@frozen
class SecureProbes:
    probes: tuple[str, ...]
    port: int


@frozen
class Grant:
    cluster_roles: tuple[str, ...] = ()
    # As NAMESPACE/NAME.
    lease: str | None = None
    reads_authentication: bool = False


Change = ChangeFlags | SetImage | PlaceConfig | SecureProbes | Grant


@frozen
class Problem:
    code: Code
    # A command, in lower case: "drop --port".
    remedy: str
    # ERROR if the scheduler does not start, and WARNING if it starts and misbehaves. ACTION is a
    # step of a move, and no fault of the deployment as it stands.
    level: Level = Level.ACTION
    # What goes wrong without the remedy.
    cause: str = ""
    # Anything more that the reader of the checklist needs.
    note: str = ""
    subject: str = ""
    place: Place | None = None
    data: dict[str, Any] = field(factory=dict)
    change: Change | None = None

    def as_fault(self) -> Finding:
        advice = f"{self.remedy[0].upper()}{self.remedy[1:].removesuffix('.')}."
        return self._finding(self.level, self.subject or self.code, self.cause, advice)

    def as_action(self) -> Finding:
        return self._finding(Level.ACTION, self.code, self.remedy, self.note)

    def _finding(self, level: Level, subject: str, message: str, advice: str) -> Finding:
        texts = unmask(subject), unmask(message), unmask(advice)
        return Finding(self.code, level, *texts, self.place or Place(), self.data)
