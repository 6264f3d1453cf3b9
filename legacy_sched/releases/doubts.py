"""Warnings that the answer for a release may differ from that of its real scheduler."""

from collections.abc import Callable, Iterator

from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.releases.behaviour import fixes_in_doubt
from legacy_sched.releases.release import (
    DEFAULT_TARGET,
    NEWEST_KNOWN,
    OLDEST_MODELLED,
    Release,
    Span,
    nearest_modelled,
    was_run,
)

_TRY_IT = "Try the configuration on the real binary, with --write-config-to, before you rely on it."
_MAY_DIFFER = "Results here may differ from the real scheduler's."
# Steps that the model passes over: the plugin, its point, the releases, and the pods that notice.
_NOT_MODELLED = (
    ("DynamicResources", "score", Span(35), "list alternative devices"),
    ("NodeDeclaredFeatures", "filter", Span(35), "need a feature that nodes declare"),
    ("VolumeBinding", "score", Span(37), "have unbound claims"),
)


def doubts_about_target(release: Release) -> Iterator[Finding]:
    """Warn of a release that is later than any whose binary was run."""
    if release > NEWEST_KNOWN:
        message = f"{release} is newer than this tool knows, so it is treated as {NEWEST_KNOWN}"
        yield Finding(Code.TARGET_UNKNOWN, Level.WARNING, str(release), message, _TRY_IT)
    if release > DEFAULT_TARGET:
        yield _never_run(nearest_modelled(release), _TRY_IT)


def doubts_about_model(release: Release) -> Iterator[Finding]:
    """Warn of whatever is assumed, and not known, in simulating this release."""
    subject = release.with_patch
    yield from doubts_about_target(release)
    if release < OLDEST_MODELLED:
        message = f"{release} is not modelled, so its Policy runs as on {OLDEST_MODELLED}"
        yield Finding(Code.OTHER_RELEASE, Level.WARNING, str(release), message, _MAY_DIFFER)
    elif release <= DEFAULT_TARGET and not was_run(release):
        yield _never_run(release, _MAY_DIFFER)
    for fix in fixes_in_doubt(release):
        lacks, has = (f"{release}.{patch}" for patch in fix.backports[release.minor])
        message = (
            f"{has} {fix.what} and {lacks} does not; {subject} is assumed to behave like "
            f"{has if release in fix else lacks}"
        )
        yield Finding(Code.PATCH_IN_DOUBT, Level.WARNING, subject, message, _MAY_DIFFER)


def doubts_about_plugins(release: Release, runs: Callable[[str, str], bool]) -> Iterator[Finding]:
    """`runs` says whether the scheduler runs a plugin at an extension point."""
    for plugin, point, releases, pods in _NOT_MODELLED:
        if release in releases and runs(plugin, point):
            message = f"the {plugin} {point} is not modelled, which matters to pods that {pods}"
            yield Finding(Code.NOT_SIMULATED, Level.WARNING, plugin, message, _MAY_DIFFER)


def _never_run(release: Release, advice: str) -> Finding:
    message = f"{release} is known only from its source code and notes: no binary of it was tried"
    return Finding(Code.RELEASE_NOT_RUN, Level.WARNING, str(release), message, advice)
