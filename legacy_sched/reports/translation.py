"""The full report of a translation. It omits the configuration, which may contain private keys."""

from typing import TYPE_CHECKING

from legacy_sched.documents.text import counted
from legacy_sched.reports.findings import escape, markdown_findings
from legacy_sched.reports.lines import BOLD, DOUBTFUL, GOOD, Line
from legacy_sched.translation.result import Translation

if TYPE_CHECKING:
    from legacy_sched.migration.result import Migration


def translation_markdown(result: Translation) -> str:
    reading = f"as {result.source} ran it" if result.source else "as written"
    lines = [
        f"# Translation for kube-scheduler {result.target}",
        "",
        f"The input was read {reading}.",
    ]
    return "\n".join([*lines, *markdown_findings(result.findings)]) + "\n"


def migration_markdown(result: "Migration") -> str:
    lines = [f"# Migration to kube-scheduler {result.target}", "", escape(_outcome(result))]
    lines += ["", *(f"- {escape(file)}" for file in result.files)]
    return "\n".join([*lines, *markdown_findings(result.findings)]) + "\n"


def migration_lines(result: "Migration") -> list[Line]:
    """The text of each edit that is left to the user, and then the outcome."""
    lines = []
    for finding in (one for one in result.findings if "text" in one.data):
        lines += [Line(), Line(f"For {finding.location or 'the input'}:", BOLD)]
        lines += map(Line, finding.data["text"].splitlines())
    style = f"bold {GOOD if result.starts else DOUBTFUL}"
    return [*lines, *([Line()] if lines else []), Line(_outcome(result), style, hang=2)]


def _outcome(result: "Migration") -> str:
    edited = f"{counted(len(result.files), 'file')} edited or new" if result.files else "No edits"
    verdict = "passes check" if result.starts else "does not yet pass check"
    return f"{edited}. The result {verdict} on {result.target}."
