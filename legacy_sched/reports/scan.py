"""What `scan` prints."""

from collections.abc import Iterator, Sequence

from legacy_sched.api.scanning import Scan, ScannedScheduler
from legacy_sched.checks.outlook import UNSEEN
from legacy_sched.documents.findings import Level
from legacy_sched.reports.findings import finding_lines
from legacy_sched.reports.lines import BAD, BOLD, DOUBTFUL, Line, table


def scan_lines(result: Scan) -> list[Line]:
    if not result.schedulers:
        return [Line("No scheduler was found.")]
    header = ["Scheduler", "Where", "Release", "Form", "Breaks at", "Worst finding"]
    rows = (
        [one.name, one.location, one.release or "unknown", one.form, _breaks(one), _worst(one)]
        for one in result.schedulers
    )
    return table(header, rows, [_style(one) for one in result.schedulers])


def detail_lines(result: Scan) -> Iterator[Line]:
    """Each scheduler's errors and what could not be seen of it, or else its worst finding."""
    for scheduler in result.schedulers:
        grave = [f for f in scheduler.findings if f.level is Level.ERROR or f.code in UNSEEN]
        if shown := grave or scheduler.findings[:1]:
            yield from (Line(), Line(f"{scheduler.name}, {scheduler.location}", BOLD))
            yield from finding_lines(shown)


def saved_lines(result: Scan, folders: Sequence[str]) -> list[Line]:
    pairs = zip(result.schedulers, folders, strict=True)
    return [Line(f"{one.location} is saved in {folder}") for one, folder in pairs]


def _breaks(scheduler: ScannedScheduler) -> str:
    is_partial = any(finding.code in UNSEEN for finding in scheduler.findings)
    return scheduler.breaks_at or ("unknown" if is_partial else "-")


def _worst(scheduler: ScannedScheduler) -> str:
    return next((f"{one.level}: {one.code}" for one in scheduler.findings), "-")


def _style(scheduler: ScannedScheduler) -> str:
    return BAD if not scheduler.starts else DOUBTFUL if scheduler.breaks_at else ""
