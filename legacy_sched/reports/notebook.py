"""Results in a notebook: what the command prints, as HTML that leaves the page's styles alone."""

from collections.abc import Iterable, Sequence
from html import escape

from legacy_sched.comparison.result import Comparison
from legacy_sched.documents.findings import Finding
from legacy_sched.reports.comparison import comparison_lines
from legacy_sched.reports.decision import decision_lines
from legacy_sched.reports.findings import finding_lines
from legacy_sched.reports.lines import Line
from legacy_sched.reports.simulation import simulation_lines
from legacy_sched.scheduling.decision import Decision
from legacy_sched.simulation.simulation import Simulation


def of_comparison(result: Comparison) -> str:
    return _html(comparison_lines(result), result.findings)


def of_decision(result: Decision) -> str:
    return _html(decision_lines(result), result.findings)


def of_simulation(result: Simulation) -> str:
    return _html(simulation_lines(result), result.findings)


def _html(lines: Iterable[Line], findings: Sequence[Finding]) -> str:
    rows = map(_row, [*lines, *finding_lines(findings)])
    return '<pre style="white-space: pre-wrap">' + "\n".join(rows) + "</pre>"


def _row(line: Line) -> str:
    styled, rest = map(escape, (line.label, line.text) if line.label else (line.text, ""))
    return (f"<b>{styled}</b>" if line.style else styled) + rest
