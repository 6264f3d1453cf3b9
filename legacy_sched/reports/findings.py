"""Findings for a terminal, gravest first, and for a Markdown report."""

import re
from collections.abc import Iterable, Iterator, Sequence

from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import counted, listing, printable
from legacy_sched.reports.lines import BAD, DOUBTFUL, GOOD, Line

_LABELS = {
    Level.ERROR: ("error", f"bold {BAD}"),
    Level.LOST: ("lost", f"bold {BAD}"),
    Level.APPROXIMATED: ("approximated", DOUBTFUL),
    Level.WARNING: ("warning", DOUBTFUL),
    Level.ACTION: ("action", "cyan"),
    Level.KEPT: ("kept", GOOD),
}
_MOST_ERRORS = 100
_HANG = 2


def finding_lines(findings: Iterable[Finding]) -> list[Line]:
    by_level: dict[Level, list[Finding]] = {level: [] for level in Level}
    for finding in dict.fromkeys(findings):
        by_level[finding.level].append(finding)
    lines = list(_errors(by_level.pop(Level.ERROR)))
    kept = by_level.pop(Level.KEPT)
    for level, found in by_level.items():
        lines += (_line(level, text) for text in _paragraphs(found))
    if kept:
        lines.append(_line(Level.KEPT, listing(dict.fromkeys(finding.subject for finding in kept))))
    return lines


def _line(level: Level, text: str) -> Line:
    label, style = _LABELS[level]
    return Line(text, style, f"{label}: ", _HANG)


def _errors(errors: Sequence[Finding]) -> Iterator[Line]:
    for error in errors[:_MOST_ERRORS]:
        yield _line(Level.ERROR, ": ".join(filter(None, [str(error.place), error.message])))
        if error.advice:
            yield Line(f"  {error.advice}", hang=_HANG)
    if len(errors) > _MOST_ERRORS:
        yield _line(Level.ERROR, f"and {counted(len(errors) - _MOST_ERRORS, 'more fault')}")


def _paragraphs(findings: Sequence[Finding]) -> Iterator[str]:
    """Findings of one kind with the same advice share a paragraph, so that all fit one screen."""
    groups: dict[tuple[str, str], dict[str, list[Finding]]] = {}
    for finding in findings:
        groups.setdefault((finding.code, finding.advice), {}).setdefault(
            finding.message, []
        ).append(finding)
    for (_, advice), by_message in groups.items():
        causes = (f"{_heading(same)}{message}" for message, same in by_message.items())
        yield f"{'; '.join(causes)}. {advice}".rstrip()


def _heading(same: Sequence[Finding]) -> str:
    first = same[0]
    if first.is_verdict or (first.data.get("plugins") is not None):
        return f"{listing(dict.fromkeys(one.subject for one in same))}: "
    if first.level is Level.WARNING and first.place.path and first.subject not in first.message:
        return f"{first.place}: "
    return ""


def markdown_findings(findings: Sequence[Finding]) -> list[str]:
    lines = []
    for level in Level:
        if found := [finding for finding in findings if finding.level is level]:
            lines += ["", f"## {'To do' if level is Level.ACTION else level.title()}", ""]
            box = "[ ] " if level is Level.ACTION else ""
            for one in found:
                where = f" ({escape(one.location)})" if one.location else ""
                lines.append(
                    f"- {box}**{escape(one.subject)}**{where}: {escape(one.message)}. "
                    f"{escape(one.advice)}".rstrip()
                )
    return lines


def escape(text: str) -> str:
    """Users' text stays text: it makes no markup, HTML or link."""
    inert = re.sub(r"[\\`*_\[\]|~#!$@]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
    return inert.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
