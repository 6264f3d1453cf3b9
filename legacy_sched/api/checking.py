"""`check`."""

from typing import Any, Unpack

from attrs import evolve, field, frozen

from legacy_sched.api.translating import target_release
from legacy_sched.config.modern import KIND
from legacy_sched.discovery.config_source import ConfigSource
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.inventory import Inventory, take_inventory
from legacy_sched.discovery.selection import Inputs, ReadOptions, as_list, discover
from legacy_sched.discovery.settings import algorithm_of, settings_of
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, parse
from legacy_sched.documents.errors import ConfigError, InputError, PolicyError
from legacy_sched.documents.findings import Finding, Level, error_finding
from legacy_sched.policy.algorithm import Rule
from legacy_sched.policy.validation import start_up_error
from legacy_sched.profiles.assembly import load
from legacy_sched.profiles.lint import lint_config
from legacy_sched.releases.doubts import doubts_about_target
from legacy_sched.releases.release import (
    LAST_WITH_POLICY,
    Release,
    nearest_modelled,
)
from legacy_sched.translation.translator import sorted_findings

_MALFORMED = (Code.SYNTAX, Code.TRUNCATED)


@frozen
class Check:
    # What the scheduler would stop with; None if it starts.
    error: str | None
    findings: tuple[Finding, ...] = field(repr=False)
    # What it turns on, under the keys of `to_dict`.
    _details: dict[str, Any] = field(repr=False)

    @property
    def starts(self) -> bool:
        return self.error is None

    def to_dict(self) -> dict[str, Any]:
        findings = [finding.to_dict() for finding in self.findings]
        return {"starts": self.starts, "error": self.error, **self._details, "findings": findings}


def check(
    inputs: Inputs = None, *, target: str | None = None, **reading: Unpack[ReadOptions]
) -> Check:
    """Whether the file loads, and what it really turns on. A file that does not is no error."""
    release, items = target_release(target), as_list(inputs)
    inventory = take_inventory(item for item in items if not isinstance(item, FoundScheduler))
    try:
        if reading.get("source") and len(items) == 1:
            _take_for_a_policy(inventory)
        found = discover(items, inventory, **reading)
    except InputError as error:
        if not all(finding.code in _MALFORMED for finding in error.findings):
            raise
        mentions_kind = any(KIND in source.text for source in inventory.sources)
        is_config = mentions_kind and not reading.get("source")
        return _refused_config(error) if is_config else _refused_policy(error)
    skip_unknown = reading.get("skip_unknown", False)
    if found.is_legacy:
        result = _check_policy(found, skip_unknown)
        if target is None or release <= LAST_WITH_POLICY:
            return result
        return evolve(result, findings=(_not_for_the_target(release), *result.findings))
    return _check_config(found, release, skip_unknown)


def _take_for_a_policy(inventory: Inventory) -> None:
    """A scheduler read whatever file it was given as a Policy, even `{}` or nothing at all."""
    if len(inventory.sources) != 1 or inventory.policies or inventory.configs or inventory.launches:
        return
    (source,) = inventory.sources
    if not source.text.strip():
        next_step = "Write the Policy in it."
        raise PolicyError(
            error_finding(Code.SYNTAX, source.place(), "the file is empty", next_step)
        )
    inventory.policies.append(ConfigSource(next(iter(parse(source)), Document(None, source))))


def _check_policy(found: FoundScheduler, skip_unknown: bool) -> Check:
    try:
        algorithm = algorithm_of(found, settings_of(found), skip_unknown, strict=True)
    except (PolicyError, ConfigError) as error:
        return _refused_policy(error)
    details = {
        "predicates": [rule.name for rule in algorithm.predicates],
        "ignored": sorted(rule.name for rule in algorithm.ignored),
        "priorities": {rule.name: rule.weight for rule in algorithm.priorities},
        "hardPodAffinitySymmetricWeight": algorithm.hard_pod_affinity_weight,
    }
    return Check(
        None, sorted_findings([*map(_passed_over, algorithm.unknown), *algorithm.findings]), details
    )


def _not_for_the_target(release: Release) -> Finding:
    cause = f"{release} does not load these inputs at all: the answer is for the old scheduler"
    advice = f"Run `legacy-sched translate --target {release}` on them, and check its output."
    return Finding(Code.FLAG_IGNORED, Level.WARNING, "--target", cause, advice)


def _passed_over(rule: Rule) -> Finding:
    cause = f"{rule.name} is not known, and is passed over"
    advice = "Only your own build starts with it."
    return Finding(Code.UNKNOWN_RULE, Level.WARNING, rule.name, cause, advice, rule.place)


def _check_config(found: FoundScheduler, release: Release, skip_unknown: bool) -> Check:
    assert found.config is not None
    try:
        loaded = load(found.config.document, nearest_modelled(release), skip_unknown)
    except ConfigError as error:
        return _refused_config(error)
    findings = sorted_findings(
        [*found.findings, *loaded.findings, *lint_config(loaded), *doubts_about_target(release)]
    )
    return Check(None, findings, {"profiles": [profile.to_dict() for profile in loaded.profiles]})


def _refused_policy(error: InputError) -> Check:
    details: dict[str, Any] = {
        "predicates": [],
        "ignored": [],
        "priorities": {},
        "hardPodAffinitySymmetricWeight": None,
    }
    says = _summary(error) if isinstance(error, ConfigError) else start_up_error(error.findings)
    return Check(says, error.findings, details)


def _refused_config(error: InputError) -> Check:
    return Check(_summary(error), error.findings, {"profiles": []})


def _summary(error: InputError) -> str:
    return "; ".join(str(evolve(finding, advice="")) for finding in error.findings)
