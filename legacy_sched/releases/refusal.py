"""One reason why a command line stops kube-scheduler."""

from attrs import frozen

from legacy_sched.releases.release import Release, Span

OLDEST_RUN = Release(15)


@frozen
class Refusal:
    # As in `--port`. A stray word stands for itself, unless it might be a secret.
    flag: str
    cause: str
    next_step: str
    # Set if it is one entry of --feature-gates that is refused.
    gate: str = ""
    # True if this release has no such flag or gate, so that a fork might.
    is_unknown: bool = False


def came_or_went(releases: Span, release: Release) -> str:
    """Why a release lacks what the span has."""
    if release.minor < releases.first:
        return f"it came in 1.{releases.first}"
    # The span of whatever went before the oldest release that was run ends just short of that.
    if releases.last < OLDEST_RUN.minor:
        return f"it was gone by {OLDEST_RUN}"
    return f"it was removed in 1.{releases.last + 1}"
