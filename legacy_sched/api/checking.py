"""`check`."""

from collections.abc import Iterable, Sequence
from typing import Any, Unpack

from attrs import field, frozen

from legacy_sched.api.inputs import as_inputs, target_in
from legacy_sched.api.translating import target_release
from legacy_sched.checks.verdict import NO_PROFILES, Verdict, judge, refused_policy
from legacy_sched.config.modern import KIND
from legacy_sched.discovery.config_source import ConfigSource
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.inventory import Inventory, take_inventory
from legacy_sched.discovery.selection import Inputs, ReadOptions, discover
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, parse
from legacy_sched.documents.errors import InputError, PolicyError, bad_option
from legacy_sched.documents.findings import Finding, Level, error_finding, failing_findings
from legacy_sched.documents.keywords import naming_its_keywords
from legacy_sched.releases.release import (
    DEFAULT_TARGET,
    LAST_WITH_POLICY,
    OLDEST_MODELLED,
    Release,
)
from legacy_sched.translation.translator import sorted_findings

_MALFORMED = (Code.SYNTAX, Code.TRUNCATED)


@frozen(repr=False)
class Check:
    # Why the scheduler would not start; None if it starts.
    error: str | None
    findings: tuple[Finding, ...] = field(repr=False)
    # What it turns on, under the keys of `to_dict`.
    _details: dict[str, Any] = field(repr=False)
    # The release that the answer is for. Where two were tried, it is the first that refuses.
    release: str = str(OLDEST_MODELLED)
    # Every release that was tried; none for a Policy of no known release.
    releases: tuple[str, ...] = ()

    @property
    def starts(self) -> bool:
        return self.error is None

    def __repr__(self) -> str:
        answer = "starts=True" if self.starts else f"starts=False, error={self.error!r}"
        return f"Check({answer}, release={self.release!r}, warnings={len(self.failing())})"

    def to_dict(self) -> dict[str, Any]:
        return {
            "starts": self.starts,
            "error": self.error,
            "release": self.release,
            "releases": list(self.releases),
            **self._details,
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def failing(self, fail_on: str = "warning", allow: Iterable[str] = ()) -> list[Finding]:
        """The warnings, except the subjects and codes in `allow`."""
        if fail_on != Level.WARNING:
            raise bad_option(f'fail_on is "{fail_on}"', "Give warning.", "fail_on")
        return failing_findings(self.findings, [Level.WARNING], allow)


@naming_its_keywords
def check(
    inputs: Inputs = None, *, target: str | None = None, **reading: Unpack[ReadOptions]
) -> Check:
    """Whether the scheduler starts, and what it really turns on. One that does not is no error."""
    release = target_in(inputs) if target is None else target_release(target)
    items = as_inputs(inputs)
    inventory = take_inventory(item for item in items if not isinstance(item, FoundScheduler))
    source = reading.get("source")
    try:
        if source and len(items) == 1:
            _take_for_a_policy(inventory)
        found = discover(items, inventory, **reading)
    except InputError as error:
        if not all(finding.code in _MALFORMED for finding in error.findings):
            raise
        if any(KIND in one.text for one in inventory.sources) and not source:
            return _result([Verdict(release or DEFAULT_TARGET, error.findings, NO_PROFILES)])
        return _result([refused_policy(error, Release.find(source or ""))])
    skip_unknown = reading.get("skip_unknown", False)
    releases = [release] if release else _releases_to_try(found)
    return _result([judge(found, one, skip_unknown) for one in releases])


def _releases_to_try(found: FoundScheduler) -> list[Release | None]:
    image = found.launch.release
    if not found.is_legacy:
        return list(dict.fromkeys([image or DEFAULT_TARGET, DEFAULT_TARGET]))
    return [image if image and image > LAST_WITH_POLICY else found.source]


def _result(verdicts: Sequence[Verdict]) -> Check:
    """The warnings are for the first release. Of a later one, only a refusal counts."""
    first = verdicts[0]
    answer = next((verdict for verdict in verdicts if verdict.errors), first)
    return Check(
        answer.error,
        sorted_findings([*first.findings, *answer.errors]),
        first.details,
        (answer.release or OLDEST_MODELLED).with_patch,
        tuple(verdict.release.with_patch for verdict in verdicts if verdict.release),
    )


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
