"""Feature gates as a flag gives them, and how long releases kept each."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.documents.text import did_you_mean
from legacy_sched.releases.release import Release

# `A=true,B=false`, or the same as a mapping.
GateSetting = Mapping[str, bool] | str | None

GO_BOOLEANS = {
    **dict.fromkeys(["1", "t", "T", "true", "True", "TRUE"], True),
    **dict.fromkeys(["0", "f", "F", "false", "False", "FALSE"], False),
}


def parse_gates(given: GateSetting, place: Place | None = None) -> dict[str, bool]:
    """With a `place`, the text is from a manifest, where a fork's own gates may stand."""
    pairs: Mapping[str, object] = {} if given is None or isinstance(given, str) else given
    if isinstance(given, str):
        parts = (part.partition("=") for part in given.split(",") if part.strip())
        pairs = {name.strip(): GO_BOOLEANS.get(value.strip()) for name, _, value in parts}
    errors = []
    for name, value in pairs.items():
        if place is None and not is_known(name):
            next_step = did_you_mean(str(name), _last_releases()) + "Mend it or leave it out."
            cause = f'no release up to 1.22 has the feature gate "{name}"'
            errors.append(error_finding(Code.UNKNOWN_GATE, Place(), cause, next_step, str(name)))
        elif not isinstance(value, bool):
            cause = f"the gate {name} is not true or false"
            next_step = f"Write {name}=true or {name}=false."
            errors.append(error_finding(Code.BAD_FLAG, place or Place(), cause, next_step, name))
    if errors:
        raise InputError(*errors)
    return {name: bool(value) for name, value in pairs.items()}


def is_known(gate: str) -> bool:
    return gate in _last_releases()


def can_be_set(gate: str, release: Release) -> bool:
    return release.minor <= _last_releases().get(gate, 0)


@cache
def _last_releases() -> dict[str, int]:
    lines = Path(__file__).with_name("gates.txt").read_text().splitlines()
    rows = (line.split() for line in lines if not line.startswith("#"))
    return {gate: int(last) for last, *gates in rows for gate in gates}
