"""Whether a scheduler starts as it stands, on one release, and what it then runs."""

from collections.abc import Iterator
from typing import Any

from attrs import evolve, field, frozen

from legacy_sched.checks.catalogue import faults_of
from legacy_sched.checks.deployment import Deployment, may_be_custom, runs_on_defaults
from legacy_sched.checks.leadership import sets_election
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.settings import algorithm_of, settings_of
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import ConfigError, InputError, PolicyError
from legacy_sched.documents.findings import Finding, Level, Place, error_finding
from legacy_sched.policy.algorithm import Rule
from legacy_sched.policy.validation import start_up_error
from legacy_sched.profiles.assembly import Profile, load
from legacy_sched.profiles.lint import lint_config
from legacy_sched.profiles.reader import as_config_document
from legacy_sched.releases.doubts import doubts_about_target
from legacy_sched.releases.release import (
    DEFAULT_TARGET,
    FIRST_TARGET,
    LAST_WITH_POLICY,
    OLDEST_MODELLED,
    Release,
    nearest_modelled,
)
from legacy_sched.releases.targets import ELECTION_FLAGS_OVERRIDE_FILE, GROUP

NO_POLICY: dict[str, Any] = {
    "predicates": [],
    "ignored": [],
    "priorities": {},
    "hardPodAffinitySymmetricWeight": None,
}
NO_PROFILES: dict[str, Any] = {"profiles": []}
# The API versions that were removed while Policies still ran.
_LAST_TO_READ = {
    "componentconfig/v1alpha1": Release(11),
    f"{GROUP}/v1alpha1": Release(18),
    f"{GROUP}/v1alpha2": Release(18),
}


@frozen
class Verdict:
    # None for a Policy of no known release.
    release: Release | None
    findings: tuple[Finding, ...]
    # What it turns on, under the keys of check's JSON.
    details: dict[str, Any] = field(repr=False)
    # The real scheduler's own words, where we know them.
    says: str = ""

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.ERROR]

    @property
    def error(self) -> str | None:
        return self.says or "; ".join(str(evolve(one, advice="")) for one in self.errors) or None


def judge(found: FoundScheduler, release: Release | None, skip_unknown: bool = False) -> Verdict:
    """As if its image were that of `release`. None stands for any release that read a Policy."""
    is_modern = release is not None and release >= FIRST_TARGET
    if not found.is_legacy or (runs_on_defaults(found) and is_modern and release != found.source):
        return _of_profiles(found, release or DEFAULT_TARGET, skip_unknown)
    return _of_policy(found, release, skip_unknown)


def refused_policy(error: InputError, release: Release | None) -> Verdict:
    says = "" if isinstance(error, ConfigError) else start_up_error(error.findings)
    return Verdict(release, error.findings, NO_POLICY, says)


def _of_policy(found: FoundScheduler, release: Release | None, skip_unknown: bool) -> Verdict:
    is_too_new = release is not None and release > LAST_WITH_POLICY
    findings = [_policy_is_removed(found, release)] if release and is_too_new else []
    findings += _version_is_removed(found, release) if release and not is_too_new else ()
    try:
        settings = settings_of(found)
        algorithm = algorithm_of(found, settings, skip_unknown, strict=True)
    except (PolicyError, ConfigError) as error:
        verdict = refused_policy(error, release)
        return evolve(verdict, findings=(*findings, *verdict.findings))
    details = {
        "predicates": [rule.name for rule in algorithm.predicates],
        "ignored": sorted(rule.name for rule in algorithm.ignored),
        "priorities": {rule.name: rule.weight for rule in algorithm.priorities},
        "hardPodAffinitySymmetricWeight": algorithm.hard_pod_affinity_weight,
    }
    config = evolve(settings.config, extenders=algorithm.extenders)
    # What a Policy's scheduler watches is known only for the release that ran it as a profile.
    profiles = _default_profiles(release) if release == LAST_WITH_POLICY else ()
    faults = faults_of(Deployment(found, release or OLDEST_MODELLED, config, profiles))
    if release is None:  # any flag or gate may be right for the release that it really is
        faults = [one for one in faults if one.code not in (Code.FLAGS, Code.FEATURE_GATES)]
    findings += [*faults, *map(_passed_over, algorithm.unknown), *algorithm.findings]
    return Verdict(release, tuple(findings), details)


def _default_profiles(release: Release) -> tuple[Profile, ...]:
    return load(as_config_document(None, release), release).profiles


def _policy_is_removed(found: FoundScheduler, release: Release) -> Finding:
    what = "Policy" if found.policy else "algorithm provider"
    cause = f"{release} reads no {what}: the last release to do so was {LAST_WITH_POLICY}"
    next_step = f"Run `legacy-sched migrate --target {release}` on these files, or `translate`."
    place = found.launch.options.place or (found.policy.document.place() if found.policy else None)
    return error_finding(Code.POLICY_REMOVED, place or Place(), cause, next_step, what)


def _version_is_removed(found: FoundScheduler, release: Release) -> Iterator[Finding]:
    version = text_at(found.config.document, "apiVersion") if found.config else ""
    if found.config and release > (last := _LAST_TO_READ.get(version, release)):
        cause = f"{release} does not load {version}: the last release to do so was {last}"
        next_step = "Run `legacy-sched migrate` on these files, or `translate`."
        place = found.config.document.place("apiVersion")
        yield error_finding(Code.WRONG_API_VERSION, place, cause, next_step)


def _passed_over(rule: Rule) -> Finding:
    cause = f"{rule.name} is not known, and is passed over"
    advice = "Only your own build starts with it."
    return Finding(Code.UNKNOWN_RULE, Level.WARNING, rule.name, cause, advice, rule.place)


def _gates(found: FoundScheduler) -> dict[str, bool]:
    try:
        return found.launch.options.feature_gates
    except InputError:  # it is reported with the flags
        return {}


def _without_election(document: Document) -> Document:
    """Leaves the election to the check that knows the flags. Its keys and types still count."""
    election = document.at("leaderElection").value
    if not isinstance(election, dict) or not isinstance(election.get("leaderElect", True), bool):
        return document
    election = election | {"leaderElect": False}
    return evolve(document, value=document.value | {"leaderElection": election})


def _of_profiles(found: FoundScheduler, release: Release, skip_unknown: bool) -> Verdict:
    known = nearest_modelled(release)
    document = found.config.document if found.config else as_config_document(None, known)
    findings, details = [*found.findings, *doubts_about_target(release)], NO_PROFILES
    profiles: tuple[Profile, ...] = ()
    if sets_election(found) and known in ELECTION_FLAGS_OVERRIDE_FILE:
        document = _without_election(document)
    try:
        loaded = load(document, known, skip_unknown or may_be_custom(found.launch), _gates(found))
        findings += [*loaded.findings, *lint_config(loaded)]
        profiles = loaded.profiles
        details = {"profiles": [profile.to_dict() for profile in profiles]}
    except ConfigError as error:
        findings += error.findings
    try:
        settings = settings_of(found)
        findings += [one for one in settings.findings if one.code == Code.FLAG_IGNORED]
        findings += faults_of(Deployment(found, release, settings.config, profiles))
    except InputError as error:
        findings += error.findings if profiles else ()
    # A script that asked about an old scheduler finds the keys that it expects.
    return Verdict(release, tuple(findings), (NO_POLICY if found.is_legacy else {}) | details)
