"""Feature gates as a flag gives them, and how long releases kept each."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from attrs import frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.documents.text import did_you_mean
from legacy_sched.releases.release import Release, Span

# `A=true,B=false`, or the same as a mapping.
GateSetting = Mapping[str, bool] | str | None

GO_BOOLEANS = {
    **dict.fromkeys(["1", "t", "T", "true", "True", "TRUE"], True),
    **dict.fromkeys(["0", "f", "F", "false", "False", "FALSE"], False),
}

# Other releases may have gates that gates.txt lacks.
ALL_GATES_LISTED = Span(15, 34)
# Here a gate may be written as `kube:Name`, and a release can emulate an earlier one.
HAS_COMPONENTS = Span(31)
COMPONENT = "kube"


@frozen
class Gate:
    releases: Span
    locked_from: int | None = None
    locked_value: bool = True

    def locked_to(self, release: Release) -> bool | None:
        is_locked = self.locked_from is not None and release.minor >= self.locked_from
        return self.locked_value if is_locked else None


def parse_gates(given: GateSetting, place: Place | None = None) -> dict[str, bool]:
    """With a `place`, the text is from a manifest, where a fork's own gates may stand."""
    pairs: Mapping[str, object] = {} if given is None or isinstance(given, str) else given
    if isinstance(given, str):
        parts = (part.partition("=") for part in given.split(",") if part.strip())
        pairs = {
            name.strip().removeprefix(f"{COMPONENT}:"): GO_BOOLEANS.get(value.strip())
            for name, _, value in parts
        }
    errors = []
    for name, value in pairs.items():
        if place is None and not is_known(name):
            next_step = did_you_mean(str(name), all_gates()) + "Mend it or leave it out."
            cause = f'no known release has the feature gate "{name}"'
            errors.append(error_finding(Code.UNKNOWN_GATE, Place(), cause, next_step, str(name)))
        elif not isinstance(value, bool):
            cause = f"the gate {name} is not true or false"
            next_step = f"Write {name}=true or {name}=false."
            errors.append(error_finding(Code.BAD_FLAG, place or Place(), cause, next_step, name))
    if errors:
        raise InputError(*errors)
    return {name: bool(value) for name, value in pairs.items()}


def as_flag_value(gates: Mapping[str, bool]) -> str:
    return ",".join(f"{name}={str(on).lower()}" for name, on in gates.items())


def is_known(gate: str) -> bool:
    return gate in all_gates()


@cache
def all_gates() -> dict[str, Gate]:
    gates: dict[str, Gate] = {}
    for line in Path(__file__).with_name("gates.txt").read_text().splitlines():
        if not line.startswith("#"):
            releases, lock, *names = line.split()
            first, _, last = releases.partition("..")
            since, _, value = lock.partition("=")
            span = Span(int(first or Span().first), int(last or Span().last))
            gate = Gate(span, int(since), value == "true") if value else Gate(span)
            gates |= dict.fromkeys(names, gate)
    return gates
