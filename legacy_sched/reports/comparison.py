"""What `compare` prints, and the tables that its three reports share."""

from collections.abc import Iterator
from datetime import date
from typing import Any

from attrs import frozen

from legacy_sched import __version__
from legacy_sched.comparison.judging import CONFIGURATION, GAINED, UPGRADE, Cause
from legacy_sched.comparison.outcomes import FIGURES, Outcomes
from legacy_sched.comparison.result import Comparison
from legacy_sched.comparison.totals import Example
from legacy_sched.documents.text import counted, listing, percent
from legacy_sched.reports.findings import escape, markdown_findings
from legacy_sched.reports.lines import BAD, BOLD, DIM, DOUBTFUL, GOOD, Line, table
from legacy_sched.reports.manifests import summary

ORIGINS = {CONFIGURATION: "Caused by the configuration", UPGRADE: "Caused by any upgrade"}
_TONES = {True: GOOD, False: BAD, None: DOUBTFUL}
_EXAMPLES_ON_SCREEN, _WORKLOADS_ON_SCREEN, _WORKLOADS_IN_A_REPORT = 3, 3, 15


@frozen
class Table:
    title: str
    header: list[str]
    rows: list[list[Any]]


def comparison_lines(result: Comparison) -> list[Line]:
    lines = [
        Line(one.detail, f"bold {_TONES[one.is_good]}", f"{one.headline} ", hang=2)
        for one in result.verdict
    ]
    lines.append(Line(f"Old: {result.old}. New: {result.new}.", DIM, hang=2))
    if result.old.release_known_by == "default":
        lines.append(Line("The old release is only assumed: give --source.", DOUBTFUL, hang=2))
    firsts = [result.totals.examples[cause][0] for cause in result.totals.causes]
    tables = list(summary_tables(result, _WORKLOADS_ON_SCREEN))
    if result.outcomes is None:
        tables += (one for example in firsts for one in example_tables(example))
    for one in tables:
        lines += [
            Line(),
            *([Line(one.title, BOLD, hang=2)] if one.title else []),
            *table(one.header, one.rows),
        ]
    if result.outcomes and firsts:
        lines += [Line(), Line("For example", BOLD)]
        lines += (Line(f"  {story(example)}", hang=4) for example in firsts[:_EXAMPLES_ON_SCREEN])
        lines.append(Line("--report out.html has more.", DIM))
    return lines


def comparison_markdown(result: Comparison) -> str:
    lines = [f"# {escape(result.old.name)} against {escape(result.new.name)}", ""]
    lines += (f"- **{one.headline}** {escape(one.detail)}" for one in result.verdict)
    lines += ["", escape(basis(result))]
    lines += (f"\n> Doubt: {escape(doubt)}." for doubt in result.doubts)
    tables = [
        *summary_tables(result, _WORKLOADS_IN_A_REPORT),
        *(t for e in result.examples for t in example_tables(e)),
    ]
    for one in tables:
        lines += ["", f"### {escape(one.title)}", ""] if one.title else [""]
        rows = [one.header, *one.rows]
        rendered = ["| " + " | ".join(escape(str(cell)) for cell in row) + " |" for row in rows]
        lines += [rendered[0], "|" + " --- |" * len(one.header), *rendered[1:]]
    return "\n".join([*lines, *markdown_findings(result.findings)]) + "\n"


def basis(result: Comparison) -> str:
    """What a report rests on, for someone who reads it later."""
    clusters = result.dump or "small generated clusters"
    return (
        f"Old: {result.old}. New: {result.new}. Both were run offline on {clusters}, by "
        f"legacy-sched {__version__} on {date.today()}."
    )


def summary_tables(result: Comparison, workloads: int) -> Iterator[Table]:
    totals = result.totals
    for origin, title in ORIGINS.items():
        if causes := [cause for cause in totals.causes if cause.origin == origin]:
            rows = [
                [c.rule, f"a node {c.kind}", totals.count(c), busiest_workloads(result, c, 1)]
                for c in causes
            ]
            width = 4 if result.outcomes else 3
            header = [
                "Rule to blame",
                "What happens",
                "Pods" if result.outcomes else "Tries",
                "Most affected",
            ]
            yield Table(title, header[:width], [row[:width] for row in rows])
    if result.outcomes and totals.decisions:
        yield _figures(result.outcomes)
        if changed := workload_table(result.outcomes, workloads):
            yield changed


def busiest_workloads(result: Comparison, cause: Cause, most: int) -> str:
    counts = result.totals.workloads[cause]
    return listing((f"{name} ({pods:,})" for name, pods in counts.most_common()), most=most)


def shown(value: float | None) -> str:
    return f"{value:,}" if isinstance(value, int) else percent(value)


def usual_range(outcomes: Outcomes, figure: str) -> str:
    return " to ".join(dict.fromkeys(map(shown, outcomes.usual(figure) or [None])))


def _figures(outcomes: Outcomes) -> Table:
    rows = [
        [
            title,
            shown(getattr(outcomes.old, figure)),
            shown(getattr(outcomes.new, figure)),
            usual_range(outcomes, figure),
        ]
        for figure, title in FIGURES.items()
    ]
    return Table(
        "", ["Each on its own", "Old", "New", f"Old, in {1 + len(outcomes.reruns)} runs"], rows
    )


def workload_table(outcomes: Outcomes, most: int) -> Table | None:
    fields = ("nodes", "most_on_a_node", "most_in_a_zone")
    rows = [
        [name, after.replicas, *(f"{getattr(before, f)} -> {getattr(after, f)}" for f in fields)]
        for name, before, after in outcomes.most_changed(most)
    ]
    return (
        Table("", ["Changed most", "Replicas", "Nodes", "Most on a node", "Most in a zone"], rows)
        if rows
        else None
    )


def story(example: Example) -> str:
    cause = example.cause
    if not cause.is_fit:
        return (
            f"{example.pod} went to {example.nodes[0]} and now goes to {example.nodes[1]}, "
            f"mostly through {cause.rule}"
        )
    nodes = example.nodes[0] + (
        f" and {counted(example.count - 1, 'other node')}" if example.count > 1 else ""
    )
    return (
        f"{example.pod} {'now fits' if cause.kind == GAINED else 'no longer fits'} on {nodes}; "
        f"{cause.rule} {'said' if cause.kind == GAINED else 'says'}: {example.reason}"
    )


def example_tables(example: Example) -> Iterator[Table]:
    title = f"{story(example)} ({example.cause.origin})"
    if example.manifests:
        yield Table(
            title, ["Object", "Has"], [list(summary(manifest)) for manifest in example.manifests]
        )
    elif example.cause.is_fit:
        yield Table(title, ["Nodes"], [[name] for name in example.nodes])
    if example.scores:
        rows = [
            [side, rule, *pair]
            for side, rules in example.scores.items()
            for rule, pair in (rules or {"a tie": [0, 0]}).items()
        ]
        yield Table(
            "" if example.manifests else title, ["Side", "Weighted score", *example.nodes], rows
        )
