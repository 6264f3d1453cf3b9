"""How a scheduler fares on later releases, even if some of its files could not be seen."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal

from attrs import evolve

from legacy_sched.checks.verdict import judge
from legacy_sched.config.modern import KIND
from legacy_sched.discovery.config_source import ConfigSource
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, Place, error_finding
from legacy_sched.releases.policies import DEFAULT_PROVIDER
from legacy_sched.releases.release import (
    DEFAULT_TARGET,
    LAST_WITH_POLICY,
    OLDEST_MODELLED,
    Release,
    releases_from,
)
from legacy_sched.releases.targets import API_VERSIONS

Form = Literal["policy", "profiles", "defaults"]

# These say that we could not see a file, and not that the scheduler cannot.
UNSEEN = (
    *(Code.MISSING_POLICY, Code.MISSING_CONFIG, Code.WRITTEN_BY_SCRIPT),
    *(Code.MISSING_ENVIRONMENT, Code.TEMPLATE),
)
# The checks whose answers do not depend on what is in the files.
_OF_THE_CONTAINER = (
    *(Code.POLICY_REMOVED, Code.FLAGS, Code.FEATURE_GATES),
    *(Code.PROBES, Code.PROBE_PATH, Code.VERSION_SKEW),
)
_ANY_POLICY = ConfigSource(Document({"kind": "Policy", "apiVersion": "v1"}))


def form_of(found: FoundScheduler) -> Form:
    if found.policy or _names_a_policy(found):
        return "policy"
    if found.provider:
        return "defaults"
    if found.config and found.config.document.value is None:  # it does not parse
        return "profiles" if KIND in found.config.document.source.text else "policy"
    return "profiles" if found.config or "config" in found.launch.options.flags else "defaults"


def findings_on(found: FoundScheduler, release: Release | None) -> list[Finding]:
    """What `check` finds if the image is of this release. What was not seen is a warning."""
    if release and release <= LAST_WITH_POLICY:
        found = evolve(found, source=release)
    if not found.errors:
        return _judged(found, release)
    policy = _ANY_POLICY if form_of(found) == "policy" else None
    provider = None if policy else DEFAULT_PROVIDER
    bare = evolve(found, findings=(), config=None, policy=policy, provider=provider)
    return [
        *(evolve(f, level=Level.WARNING) if f.code in UNSEEN else f for f in found.findings),
        *(one for one in _judged(bare, release) if one.code in _OF_THE_CONTAINER),
        *_unseen_version_is_removed(found, release),
    ]


def findings_now(found: FoundScheduler) -> list[Finding]:
    unknown = DEFAULT_TARGET if form_of(found) == "profiles" else None
    return findings_on(found, found.launch.release or unknown)


def errors_on(found: FoundScheduler, release: Release) -> list[Finding]:
    return [one for one in findings_on(found, release) if one.level is Level.ERROR]


def breaks_at(found: FoundScheduler) -> Release | None:
    """The first release after its own that it does not start on.

    If its own is not known, the first that it does start on takes that place.
    """
    releases = releases_from(OLDEST_MODELLED)
    own = found.launch.release or next((one for one in releases if not errors_on(found, one)), None)
    if own is None:
        return Release(LAST_WITH_POLICY.minor + 1) if form_of(found) == "policy" else None
    return next((one for one in releases_from(own)[1:] if errors_on(found, one)), None)


def _judged(found: FoundScheduler, release: Release | None) -> list[Finding]:
    try:
        return list(judge(found, release).findings)
    except InputError as error:
        return list(error.findings)


def _unseen_version_is_removed(found: FoundScheduler, release: Release | None) -> Iterator[Finding]:
    """A file that was not seen must still have an API version that its release loads."""
    own, path = found.launch.release, found.launch.options.flags.get("config")
    if own and release and path and found.config is None:
        ends = (span.last for span in API_VERSIONS.values() if span.first <= own.minor)
        # Before v1alpha2 there was only v1alpha1, and the two went together.
        if release.minor > max(ends, default=API_VERSIONS["v1alpha2"].last):
            cause = f"{release} loads none of the API versions that {path} can have on {own}"
            next_step = "Add that file to the inputs of `legacy-sched migrate`."
            place = found.launch.options.place or Place()
            yield error_finding(Code.WRONG_API_VERSION, place, cause, next_step, path)


def _names_a_policy(found: FoundScheduler) -> bool:
    if any(one.code == Code.MISSING_POLICY for one in found.errors):
        return True
    if found.errors:
        with suppress(InputError):
            return found.launch.options.algorithm_source().policy is not None
    return False
