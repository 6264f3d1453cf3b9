"""What `check` and `rules` print."""

import json
from collections.abc import Sequence
from typing import Any

from legacy_sched.api.checking import Check
from legacy_sched.api.rules import RuleFacts
from legacy_sched.documents.findings import Level
from legacy_sched.documents.text import counted, listing
from legacy_sched.objects.selectors import HOSTNAME, ZONE
from legacy_sched.reports.lines import BAD, BOLD, DOUBTFUL, GOOD, Line, table


def check_lines(result: Check) -> list[Line]:
    details, lines = result.to_dict(), [_answer(result)]
    if not result.starts:
        return lines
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
        lines += _rows({name: _in_words(args) for name, args in profile["args"].items()})
    return lines


def _answer(result: Check) -> Line:
    if not result.releases:
        where = f"{result.release} (assumed: give --source)"
    else:
        where = listing(result.releases) if result.starts else result.release
    if not result.starts:
        tried = result.releases[: result.releases.index(where)] if where in result.releases else ()
        but = f"It starts on {listing(tried)}, but not" if tried else "It does not start"
        # The errors follow, with their places. A refused Policy is told in the scheduler's words.
        causes = (one.message for one in result.findings if one.level is Level.ERROR)
        why = result.error if result.to_dict().get("predicates") == [] else "; ".join(causes)
        return Line(why or "", f"bold {BAD}", f"{but} on {where}: ", hang=2)
    if warnings := len(result.failing()):
        return Line(
            f"It starts on {where}, with {counted(warnings, 'warning')}.", f"bold {DOUBTFUL}"
        )
    return Line(f"It starts on {where}.", f"bold {GOOD}")


def _in_words(args: dict[str, Any]) -> list[str]:
    words = [f"{key}: {_flow(value)}" for key, value in args.items()]
    if args.get("defaultingType") == "System":
        words.append(f"which spreads by the node labels {HOSTNAME} and {ZONE}")
    return words


def _flow(value: Any) -> str:
    if isinstance(value, list):
        return f"[{', '.join(map(_flow, value))}]"
    if not isinstance(value, dict):
        return value if isinstance(value, str) else json.dumps(value)
    if value.keys() == {"name", "weight"}:
        return f"{value['name']}={value['weight']}"
    return f"{{{', '.join(f'{key}: {_flow(item)}' for key, item in value.items())}}}"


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
