"""Why a release would refuse --feature-gates or --emulated-version."""

import re
from collections.abc import Iterator, Sequence

from legacy_sched.documents.text import did_you_mean
from legacy_sched.releases.gates import (
    ALL_GATES_LISTED,
    COMPONENT,
    GO_BOOLEANS,
    HAS_COMPONENTS,
    all_gates,
)
from legacy_sched.releases.refusal import Refusal, came_or_went
from legacy_sched.releases.release import Release

_FLAG = "--feature-gates"
_NAME = re.compile(r"(?:[a-z]{1,20}:)?[A-Za-z][A-Za-z0-9]{0,70}")
_EMULATED = re.compile(rf"(?:{COMPONENT}\s*=\s*)?v?1\.([0-9]{{1,3}})")
_MOST_MINORS_BACK = 3
# From the minor given, upstream dates these gates back, so that any emulated release has them.
_BACKDATED = {
    **dict.fromkeys(["ClientsAllowCBOR", "ClientsPreferCBOR", "OrderedNamespaceDeletion"], 32),
    "AggregatedDiscoveryRemoveBetaType": 33,
    "AllowOverwriteTerminationGracePeriodSeconds": 33,
    "GitRepoVolumeDriver": 33,
    "InOrderInformers": 33,
    "KubeletPodResourcesListUseActivePods": 32,
    "KubeletRegistrationGetOnExistsOnly": 33,
    "LegacySidecarContainers": 33,
    "StatefulSetSemanticRevisionComparison": 32,
}
# And it dates this one later than the first release that has it.
_POSTDATED = {"MutatingAdmissionPolicy": 32}


def emulated_release(values: Sequence[str], release: Release) -> Release | Refusal:
    """The release whose gates apply, given every value of --emulated-version."""
    entries = [entry.strip() for value in values for entry in value.split(",") if value]
    if not entries:
        return release
    oldest = Release(max(HAS_COMPONENTS.first, release.minor - _MOST_MINORS_BACK))
    match = _EMULATED.fullmatch(entries[0])
    if match and len(entries) == 1 and oldest <= Release(int(match[1])) <= release:
        return Release(int(match[1]))
    choices = f"one release from {oldest} to {release}" if oldest < release else f"only {release}"
    cause = f"--emulated-version on {release} takes {choices}, with no patch number"
    return Refusal("--emulated-version", cause, "Mend it or remove it.")


def gate_refusals(
    values: Sequence[str], release: Release, emulated: Release | None
) -> Iterator[Refusal]:
    """`values` are those of each --feature-gates in turn. `emulated` is None if not known."""
    # Before there were components, each flag was checked as it came.
    groups = [",".join(values)] if release in HAS_COMPONENTS else values
    for group in groups:
        entries = (entry.partition("=") for entry in group.split(",") if entry.strip())
        pairs = [(name.strip(), GO_BOOLEANS.get(value.strip())) for name, _, value in entries]
        if release in HAS_COMPONENTS:
            if len({name.startswith(f"{COMPONENT}:") for name, _ in pairs}) > 1:
                cause = f"some feature gates have the prefix {COMPONENT}: and some do not"
                yield Refusal(_FLAG, cause, "Leave the prefix out.")
            pairs = [(name.removeprefix(f"{COMPONENT}:"), value) for name, value in pairs]
        malformed = {name for name, value in pairs if value is None or not _NAME.fullmatch(name)}
        for name, value in dict(pairs).items():
            if value is None or name in malformed:
                yield _malformed(name)
            else:
                yield from _setting(name, value, release, emulated)


def _malformed(name: str) -> Refusal:
    if name in all_gates():
        cause = f"the feature gate {name} is not set to true or false"
        return Refusal(_FLAG, cause, f"Write {name}=true or {name}=false.", name)
    cause = f"an entry of {_FLAG} is not of the form Name=true or Name=false"
    return Refusal(_FLAG, cause, "Separate the entries with commas, and put no quotes in the word.")


def _setting(
    name: str, value: bool, release: Release, emulated: Release | None
) -> Iterator[Refusal]:
    gate = all_gates().get(name)
    if name.startswith(f"{COMPONENT}:"):
        cause = f"the prefix in {name} needs 1.{HAS_COMPONENTS.first} or later, not {release}"
        yield Refusal(_FLAG, cause, "Leave the prefix out.", name)
    elif gate is None:
        if release in ALL_GATES_LISTED:
            present = [other for other, facts in all_gates().items() if release in facts.releases]
            next_step = did_you_mean(name, present, 0.85) + "Mend it or stop setting it."
            yield Refusal(_FLAG, f"{release} has no feature gate {name}", next_step, name, True)
    elif release not in gate.releases:
        cause = f"{release} has no feature gate {name}: {came_or_went(gate.releases, release)}"
        yield Refusal(_FLAG, cause, "Stop setting it.", name, is_unknown=True)
    elif emulated and _is_too_new(name, release, emulated):
        cause = f"the feature gate {name} is newer than {emulated}, which --emulated-version names"
        yield Refusal(_FLAG, cause, "Stop setting it, or emulate a later release.", name)
    elif emulated and gate.locked_to(emulated) not in (None, value):
        locked = str(not value).lower()
        cause = f"the feature gate {name} is locked to {locked} from 1.{gate.locked_from}"
        yield Refusal(_FLAG, cause, "Stop setting it.", name)


def _is_too_new(name: str, release: Release, emulated: Release) -> bool:
    if emulated == release or (name in _BACKDATED and release.minor >= _BACKDATED[name]):
        return False
    return emulated.minor < _POSTDATED.get(name, all_gates()[name].releases.first)
