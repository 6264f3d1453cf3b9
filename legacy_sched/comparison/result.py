"""What `compare` returns: the totals, the outcomes and the findings."""

import re
from pathlib import Path
from typing import Any

from attrs import field, frozen

from legacy_sched.comparison.outcomes import Outcomes
from legacy_sched.comparison.totals import Example, Totals
from legacy_sched.comparison.verdict import Statement, verdict
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Place, error_finding
from legacy_sched.documents.reads import FileId, watching_reads
from legacy_sched.documents.sources import FilePath
from legacy_sched.documents.writing import refuse_to_overwrite_input, to_yaml, write_file

# The findings that say that the model may differ from the real schedulers.
_DOUBTS = (
    Code.TARGET_UNKNOWN,
    Code.RELEASE_NOT_RUN,
    Code.PATCH_IN_DOUBT,
    Code.OTHER_RELEASE,
    Code.NOT_SIMULATED,
    Code.EXTENDER_SKIPPED,
    Code.DEVICES_NOT_MODELLED,
    Code.ZONE_LABELS_FILLED,
)


@frozen
class Side:
    # The name of its Policy or configuration, or "its translation".
    name: str
    release: str
    release_known_by: str

    def __str__(self) -> str:
        return f"{self.name} on {self.release} ({self.release_known_by})"


@frozen(repr=False)
class Comparison:
    """Public: `agreement`, `errors`, `filters_differ`, `findings`, `releases`, `doubts`, `to_dict`,
    `to_html`, `to_markdown` and `save_examples`."""

    old: Side
    new: Side
    # The names of the dump's files. None if generated clusters were searched.
    dump: str | None = field(repr=False)
    totals: Totals = field(repr=False)
    # None if there was no dump, and generated clusters were searched.
    outcomes: Outcomes | None = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    _files_read: frozenset[FileId] = field(default=frozenset(), repr=False)

    @property
    def releases(self) -> dict[str, str]:
        return {"old": self.old.release, "new": self.new.release}

    @property
    def doubts(self) -> list[str]:
        """The reasons why real schedulers might answer otherwise."""
        assumed = f"the old release is not known, so {self.old.release} is assumed: give --source"
        found = [finding.message for finding in self.findings if finding.code in _DOUBTS]
        return [assumed, *found] if self.old.release_known_by == "default" else found

    @property
    def errors(self) -> dict[str, str]:
        """For each pod on which a user's rule or an extender failed, the error."""
        return dict(self.totals.errors)

    @property
    def agreement(self) -> float | None:
        return self.totals.agreement

    @property
    def filters_differ(self) -> bool:
        """Whether a filter that only one side runs changes which nodes fit."""
        return self.totals.new_side_fails or any(cause.one_sided for cause in self.totals.workloads)

    @property
    def verdict(self) -> list[Statement]:
        return verdict(self.totals, self.outcomes)

    @property
    def examples(self) -> list[Example]:
        return [example for cause in self.totals.causes for example in self.totals.examples[cause]]

    def to_dict(self) -> dict[str, Any]:
        totals = self.totals
        causes = [
            {
                "rule": cause.rule,
                "decisions": totals.count(cause),
                "kind": cause.kind,
                "origin": cause.origin,
                "workloads": dict(totals.workloads[cause].most_common()) if self.outcomes else {},
            }
            for cause in totals.causes
        ]
        return {
            "verdict": list(map(str, self.verdict)),
            "errors": self.errors,
            "releases": self.releases,
            "releases_known_by": {
                "old": self.old.release_known_by,
                "new": self.new.release_known_by,
            },
            "dump": self.dump,
            "doubts": self.doubts,
            "decisions": totals.decisions,
            "choices": len(totals.agreements),
            "agreement": self.agreement,
            "fit_differences": totals.fit_differences,
            "causes": causes,
            "examples": [example.to_dict() for example in self.examples],
            "fits": [example.to_dict() for example in totals.fits],
            "outcomes": self.outcomes.to_dict() if self.outcomes else {"old": None, "new": None},
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def to_html(self) -> str:
        """The report as one self-contained page."""
        from legacy_sched.reports.page import comparison_html

        return comparison_html(self)

    def to_markdown(self) -> str:
        from legacy_sched.reports.comparison import comparison_markdown

        return comparison_markdown(self)

    def __repr__(self) -> str:
        agreement = None if self.agreement is None else round(self.agreement, 4)
        answer = f"agreement={agreement}, filters_differ={self.filters_differ}"
        return f"Comparison({answer}, old={self.old.release!r}, new={self.new.release!r})"

    def _repr_html_(self) -> str:
        from legacy_sched.reports import notebook

        return notebook.of_comparison(self)

    def save_examples(self, directory: FilePath) -> list[Path]:
        """Write each example that the search found as a dump, for `explain`."""
        try:
            Path(directory).mkdir(parents=True, exist_ok=True)
        except OSError as error:
            cause = f"cannot make the directory: {error.strerror}"
            raise InputError(
                error_finding(Code.UNWRITABLE, Place(str(directory)), cause, "Name another.")
            ) from None
        files = {}
        for number, example in enumerate((one for one in self.examples if one.manifests), 1):
            rule = re.sub(r"[^A-Za-z0-9]+", "-", example.cause.rule)[:60]
            path = Path(directory, f"{number:02}-{rule}.yaml")
            hint = (
                f"# legacy-sched explain INPUT --cluster {path.name} --pod {example.pod} "
                "--all-pods\n"
            )
            files[path] = hint + "---\n".join(map(to_yaml, example.manifests))
        with watching_reads(self._files_read):
            for path in files:
                refuse_to_overwrite_input(path)
        for path, text in files.items():
            write_file(path, text)
        return list(files)
