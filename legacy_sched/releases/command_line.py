"""Why a release of kube-scheduler would refuse a command line."""

from collections.abc import Iterator, Sequence

from attrs import frozen

from legacy_sched.releases.flags import is_gone, parse_flags
from legacy_sched.releases.gates import can_be_set
from legacy_sched.releases.release import Release


@frozen
class Refusal:
    # As in `--port`, or the stray word itself.
    flag: str
    cause: str
    next_step: str
    # Set if it is one entry of --feature-gates that is refused.
    gate: str = ""
    # True if this release has no such flag or gate, so that a fork might.
    is_unknown: bool = False


def refusals(arguments: Sequence[str], release: Release) -> Iterator[Refusal]:
    """`arguments` are the words after the program's name."""
    flags = parse_flags(arguments)
    for flag in flags:
        if is_gone(flag, release):
            yield Refusal(f"--{flag}", f"{release} has no --{flag}", "Remove it.", is_unknown=True)
    for entry in filter(None, flags.get("feature-gates", "").split(",")):
        if not can_be_set(gate := entry.partition("=")[0].strip(), release):
            cause = f"{release} has no feature gate {gate}"
            yield Refusal("--feature-gates", cause, "Stop setting it.", gate, is_unknown=True)
