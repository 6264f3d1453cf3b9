"""What `check` and `rules` print."""

from collections.abc import Sequence
from typing import Any

from legacy_sched.api.checking import Check
from legacy_sched.api.rules import RuleFacts
from legacy_sched.reports.lines import BAD, BOLD, GOOD, Line, table


def check_lines(result: Check) -> list[Line]:
    if not result.starts:
        return [Line(result.error or "", f"bold {BAD}", "It does not load: ", hang=2)]
    details = result.to_dict()
    lines = [Line("It loads.", f"bold {GOOD}")]
    if "profiles" not in details:
        return lines + _rows(
            {
                "predicates": details["predicates"],
                "never evaluated": details["ignored"],
                "priorities": _weighted(details["priorities"]) or ["none"],
                "hard affinity": [f"weight {details['hardPodAffinitySymmetricWeight']}"],
            }
        )
    for profile in details["profiles"]:
        points = profile["plugins"] | {"score": _weighted(profile["weights"]) or ["none"]}
        lines += [Line(), Line(f"profile {profile['schedulerName']}", BOLD), *_rows(points)]
    return lines


def rule_lines(rules: Sequence[RuleFacts], in_full: bool) -> list[Line]:
    if not in_full:
        rows = ([rule.name, _in_short(rule.releases), rule.level, _becomes(rule)] for rule in rules)
        return table(["Rule", "Releases", "On 1.34", "Becomes"], rows)
    lines = []
    for rule in rules:
        facts = {
            "means": rule.meaning,
            "releases": rule.releases,
            "becomes": _becomes(rule),
            rule.level: rule.caveat,
            "to do": rule.advice,
        }
        lines += [
            Line(),
            Line(f"{rule.name} ({rule.kind})", BOLD),
            *_rows({k: [v] for k, v in facts.items() if v}),
        ]
    return lines[1:]


def _in_short(releases: str) -> str:
    spans, gated, _ = releases.partition(" with ")
    return f"{spans} (gate)" if gated else spans


def _becomes(rule: RuleFacts) -> str:
    return ", ".join(rule.plugins) or "nothing"


def _weighted(weights: dict[str, Any]) -> list[str]:
    return [f"{name}={weight}" for name, weight in weights.items()]


def _rows(rows: dict[str, list[str]]) -> list[Line]:
    width = max(map(len, rows)) + 4
    return [
        Line(", ".join(names), "cyan", f"  {key}".ljust(width), width)
        for key, names in rows.items()
        if names
    ]
