"""A comparison as one HTML page, for whoever must approve the change. It has no script."""

import html
from collections.abc import Iterator
from pathlib import Path

from legacy_sched.comparison.outcomes import FIGURES, Outcomes
from legacy_sched.comparison.result import Comparison
from legacy_sched.documents.findings import Level
from legacy_sched.documents.text import printable
from legacy_sched.reports import charts, comparison
from legacy_sched.reports.comparison import Table, shown

_TONES = {True: "good", False: "bad", None: "doubt"}
_NOTHING_IS_FETCHED = "default-src 'none'; style-src 'unsafe-inline'; img-src data:"
_KEY = '<i class="key old"></i>old<i class="key new"></i>new'
_ORIGIN_NOTES = {
    "configuration": "Another configuration could undo these.",
    "upgrade": "The new release works these out differently, however it is configured.",
}


def comparison_html(result: Comparison) -> str:
    style = Path(__file__).with_name("page.css").read_text()
    body = [*_verdict(result), *_causes(result)]
    if result.outcomes and result.totals.decisions:
        body += _outcomes(result.outcomes)
    body += [*_findings(result), *_examples(result)]
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n<meta charset="utf-8">\n'
        f'<meta http-equiv="Content-Security-Policy" content="{_NOTHING_IS_FETCHED}">\n'
        '<meta name="viewport" content="width=device-width, initial-scale=1">\n'
        f"<title>What the scheduler change does</title>\n<style>\n{style}</style>\n</head>\n"
        "<body>\n<main>\n" + "\n".join(body) + "\n</main>\n</body>\n</html>\n"
    )


def _text(value: object) -> str:
    return html.escape(printable(str(value)))


def _section(title: str, note: str) -> str:
    return f'<h2>{title}</h2>\n<p class="note">{note}</p>'


def _verdict(result: Comparison) -> Iterator[str]:
    basis = "a dump of the cluster" if result.outcomes else "small generated clusters"
    yield "<h1>What the scheduler change does</h1>"
    yield (
        f'<p class="note">Old: {_text(result.old)}. New: {_text(result.new)}. Both were run '
        f"offline on {basis}.</p>"
    )
    yield '<ul id="verdict">'
    for one in result.verdict:
        yield (
            f'<li class="{_TONES[one.is_good]}"><b>{_text(one.headline)}</b> '
            f"{_text(one.detail)}</li>"
        )
    yield "</ul>"


def _causes(result: Comparison) -> Iterator[str]:
    totals = result.totals
    if not totals.causes:
        return
    unit = "pods" if result.outcomes else "tries"
    yield _section(
        "Where the two differ",
        "Both judged each pod on the same state. Each bar is a share of all "
        f"{totals.decisions:,} {unit}.",
    )
    for origin, title in comparison.ORIGINS.items():
        if causes := [cause for cause in totals.causes if cause.origin == origin]:
            yield f'<h3>{title}<small>{_ORIGIN_NOTES[origin]}</small></h3><table class="chart">'
            for cause in causes:
                where = (
                    f": {comparison.busiest_workloads(result, cause, 2)}" if result.outcomes else ""
                )
                bar = charts.bar(
                    totals.count(cause) / totals.decisions,
                    origin,
                    f"{totals.count(cause):,} of {totals.decisions:,}",
                )
                yield (
                    f"<tr><td>{_text(cause.rule)}<small>A node "
                    f"{cause.kind}{_text(where)}</small></td><td>{bar}</td></tr>"
                )
            yield "</table>"


def _outcomes(outcomes: Outcomes) -> Iterator[str]:
    runs = 1 + len(outcomes.reruns)
    yield _section(
        "Each scheduler on its own",
        f"The outline on an old bar is its own range in {runs} runs that broke ties differently. "
        f"A change within it is noise.{_KEY}",
    )
    yield '<table class="chart">'
    for figure, title in FIGURES.items():
        old, new, usual = (
            getattr(outcomes.old, figure),
            getattr(outcomes.new, figure),
            outcomes.usual(figure),
        )
        if usual is not None and new is not None:
            whole = max(usual[1], new, 1)
            bars = charts.bar(
                old / whole, "old", f"old {shown(old)}", (usual[0] / whole, usual[1] / whole)
            )
            bars += charts.bar(new / whole, "new", f"new {shown(new)}")
            yield (
                f"<tr><td>{_text(title)}<small>Old range: "
                f"{comparison.usual_range(outcomes, figure)}</small></td><td>{bars}</td></tr>"
            )
    yield "</table>"
    title = "Share of each node's cpu that is requested"
    yield (
        f"<h3>{_text(title)}<small>A steep curve means packing, and a flat one an even "
        f"load.{_KEY}</small></h3>"
    )
    yield charts.curves(
        {"old": outcomes.old.cpu_profile, "new": outcomes.new.cpu_profile},
        title,
        "fullest node",
        "emptiest node",
    )
    if changed := comparison.workload_table(outcomes, 15):
        yield "<h3>Workloads whose replicas lie differently<small>From old to new.</small></h3>"
        yield _table(changed)


def _findings(result: Comparison) -> Iterator[str]:
    if not result.findings:
        return
    yield _section(
        "Settings and other findings",
        "What differs in the files themselves, and the limits of this run.",
    )
    yield "<ul>"
    for one in result.findings:
        tone = "bad" if one.level is Level.LOST else "doubt"
        yield (
            f'<li class="{tone}"><b>{one.level.title()}:</b> {_text(one.subject)}: '
            f"{_text(one.message)}.<small>{_text(one.advice)}</small></li>"
        )
    yield "</ul>"


def _examples(result: Comparison) -> Iterator[str]:
    if result.examples:
        yield _section("Examples", "Open one to see its details.")
    for example in result.examples:
        tables = "".join(map(_table, comparison.example_tables(example)))
        yield f"<details><summary>{_text(comparison.story(example))}</summary>{tables}</details>"


def _table(table: Table) -> str:
    header = "".join(f"<th>{_text(cell)}</th>" for cell in table.header)
    rows = "".join(
        "<tr>" + "".join(f"<td>{_text(cell)}</td>" for cell in row) + "</tr>" for row in table.rows
    )
    return f"<table><tr>{header}</tr>{rows}</table>"
