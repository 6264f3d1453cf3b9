"""The full report of a translation. It omits the configuration, which may contain private keys."""

from legacy_sched.reports.findings import markdown_findings
from legacy_sched.translation.result import Translation


def translation_markdown(result: Translation) -> str:
    reading = f"as {result.source} ran it" if result.source else "as written"
    lines = [
        f"# Translation for kube-scheduler {result.target}",
        "",
        f"The input was read {reading}.",
    ]
    return "\n".join([*lines, *markdown_findings(result.findings)]) + "\n"
