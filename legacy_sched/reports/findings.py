"""Findings for a terminal, most severe first, and for a Markdown report."""

import re
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence

from legacy_sched.config.lint import URGENT_CODES
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, dotted
from legacy_sched.documents.text import counted, listing, printable
from legacy_sched.releases.release import NEWEST_KNOWN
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


def finding_lines(findings: Sequence[Finding]) -> list[Line]:
    by_level: dict[Level, list[Finding]] = {level: [] for level in Level}
    urgent: list[Finding] = []
    # A file that was aimed at the wrong release matters more than any verdict on it.
    hints = [finding for finding in findings if finding.code == Code.SOURCE_UNKNOWN]
    for finding in dict.fromkeys(one for one in findings if one not in hints and _needs_room(one)):
        is_urgent = finding.code in URGENT_CODES and finding.level is Level.WARNING
        (urgent if is_urgent else by_level[finding.level]).append(finding)
    lines = list(_errors(by_level.pop(Level.ERROR)))
    for one in urgent:
        lines.append(
            Line(f"{_placed(one)}. {one.advice}", f"bold reverse {BAD}", "WARNING: ", _HANG)
        )
    lines += (_line(Level.WARNING, f"{one.message}. {one.advice}") for one in hints)
    kept = by_level.pop(Level.KEPT)
    for level, found in by_level.items():
        # Findings of one kind with the same advice share a paragraph, so that all fit one screen.
        for group in _grouped(found, lambda finding: (finding.code, finding.advice)):
            lines.append(_line(level, f"{_causes(group)}. {group[0].advice}".rstrip()))
    if kept:
        names = (one.subject + (" (off)" if one.code == Code.NEVER_RAN else "") for one in kept)
        lines.append(_line(Level.KEPT, listing(dict.fromkeys(names))))
    return lines


def _needs_room(finding: Finding) -> bool:
    """A file that every known release loads calls for no step, and the screen is small."""
    return finding.code != Code.VALID_THROUGH or finding.subject != str(NEWEST_KNOWN)


def _line(level: Level, text: str) -> Line:
    label, style = _LABELS[level]
    return Line(text, style, f"{label}: ", _HANG)


def _placed(finding: Finding) -> str:
    return ": ".join(filter(None, [str(finding.place), finding.message]))


def _errors(errors: Sequence[Finding]) -> Iterator[Line]:
    for error in errors[:_MOST_ERRORS]:
        yield _line(Level.ERROR, _placed(error))
        if error.advice:
            yield Line(f"  {error.advice}", hang=_HANG)
    if len(errors) > _MOST_ERRORS:
        yield _line(Level.ERROR, f"and {counted(len(errors) - _MOST_ERRORS, 'more error')}")


def _grouped(
    findings: Iterable[Finding], key: Callable[[Finding], Hashable]
) -> list[list[Finding]]:
    groups: dict[Hashable, list[Finding]] = {}
    for finding in findings:
        groups.setdefault(key(finding), []).append(finding)
    return list(groups.values())


def _causes(group: Sequence[Finding]) -> str:
    if all("risk" in finding.data for finding in group):
        return "still off: " + ", ".join(f"{one.subject} ({one.data['risk']})" for one in group)
    groups = _grouped(group, lambda finding: finding.message)
    return "; ".join(f"{_heading(same)}{same[0].message}" for same in groups)


def _heading(same: Sequence[Finding]) -> str:
    """The prefix that names the subjects or places of a message, unless the message names them."""
    first = same[0]
    if first.is_verdict or "plugins" in first.data:
        return f"{listing(dict.fromkeys(one.subject for one in same))}: "
    names_subject = first.subject in first.message and first.code != Code.IGNORED_KEY
    if first.level is not Level.WARNING or not first.place.path or names_subject:
        return ""
    places = [str(first.place), *(dotted(one.place.path) for one in same[1:])]
    return f"{listing(filter(None, places))}: "


def markdown_findings(findings: Sequence[Finding]) -> list[str]:
    lines = []
    for level in Level:
        if found := [finding for finding in findings if finding.level is level]:
            lines += ["", f"## {'To do' if level is Level.ACTION else level.title()}", ""]
            lines += map(_markdown_item, found)
    return lines


def _markdown_item(finding: Finding) -> str:
    box = "[ ] " if finding.level is Level.ACTION else ""
    where = f" ({escape(finding.location)})" if finding.location else ""
    text = escape(f"{finding.message}. {finding.advice}".rstrip())
    return f"- {box}**{escape(finding.subject)}**{where}: {text}"


def escape(text: str) -> str:
    """Escape text for Markdown, so that a user's names cannot become markup, HTML or a link."""
    inert = re.sub(r"[\\`*_\[\]|~#!$@]|:(?=//)|(?<=www)\.", r"\\\g<0>", printable(text))
    return inert.replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;")
