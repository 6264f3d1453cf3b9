"""What `explain` prints: one screen, however many nodes there are."""

import re
from collections.abc import Iterator

from legacy_sched.documents.text import counted, listing
from legacy_sched.reports.lines import BAD, BOLD, DIM, GOOD, Line, table
from legacy_sched.scheduling.decision import Decision

_MOST_NODES, _MOST_REASONS, _MOST_VICTIM_LISTS = 8, 6, 3
_HELD = {
    "NoProfile": "no profile has its schedulerName, so it is left alone",
    "SchedulingGated": "it is gated, and is not tried until its gates are removed",
}
_HEADINGS = {
    "BalancedResourceAllocation": "Balanced",
    "NodeResourcesBalancedAllocation": "Balanced",
    "NodeResourcesFit": "Resources",
    "ImageLocality": "Image",
    "InterPodAffinity": "PodAff",
    "NodeAffinity": "NodeAff",
    "NodePreferAvoidPods": "Avoid",
    "TaintToleration": "Taints",
    "PodTopologySpread": "Spread",
    "SelectorSpread": "Spread",
    "ServiceSpreading": "SvcSpread",
    "LeastRequested": "Least",
    "MostRequested": "Most",
    "RequestedToCapacityRatio": "Ratio",
}


def decision_lines(decision: Decision) -> list[Line]:
    if trouble := decision.error or _HELD.get(decision.held or ""):
        return [Line(f"{decision.pod} is not scheduled: {trouble}", BAD, hang=2)]
    if not decision.best:
        lines = [
            Line(
                f"{decision.pod} fits on none of {counted(len(decision.nodes), 'node')}",
                f"bold {BAD}",
            )
        ]
        return [*lines, *_rejections(decision), *_preemption(decision)]
    where = (
        decision.best[0] if len(decision.best) == 1 else f"one of {listing(decision.best, most=3)}"
    )
    fit = f"{len(decision.feasible):,} of {counted(len(decision.nodes), 'node')} fit"
    return [
        Line(f"{decision.pod} goes to {where}; {fit}", f"bold {GOOD}", hang=2),
        *_ranking(decision),
        *_rejections(decision),
    ]


def _ranking(decision: Decision) -> Iterator[Line]:
    best = set(decision.best)
    ranked = sorted(
        decision.feasible,
        key=lambda name: (name not in best, -(decision.nodes[name].total or 0), name),
    )
    shown = {name: decision.nodes[name] for name in ranked[:_MOST_NODES]}
    rules = list(shown[ranked[0]].scores or ())
    short = [
        _HEADINGS.get(re.sub("Priority$", "", rule), rule.removesuffix("Priority")[-14:])
        for rule in rules
    ]
    rows = (
        [name, one.total, *((one.scores or {})[r] * decision.weights[r] for r in rules)]
        for name, one in shown.items()
    )
    yield Line()
    yield from table(
        ["Node", "Total", *short], rows, [GOOD if name in best else "" for name in shown]
    )
    if len(ranked) > len(shown):
        yield Line(
            f"and {len(ranked) - len(shown):,} more, down to {decision.nodes[ranked[-1]].total:,}",
            DIM,
        )
    if rules:
        yield Line(
            "Scores are weighted: "
            + ", ".join(f"{rule} x{decision.weights[rule]}" for rule in rules),
            DIM,
            hang=2,
        )


def _rejections(decision: Decision) -> Iterator[Line]:
    groups: dict[tuple[str, str], list[str]] = {}
    for name, verdict in decision.nodes.items():
        for rule, reasons in verdict.failed.items():
            for reason in reasons:
                groups.setdefault((reason, rule), []).append(name)
    if not groups:
        return
    largest = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    yield Line()
    yield from table(
        ["Nodes", "Rejected because", "By", "Such as"],
        ([len(nodes), reason, rule, nodes[0]] for (reason, rule), nodes in largest[:_MOST_REASONS]),
    )
    if len(largest) > _MOST_REASONS:
        yield Line(
            f"and {counted(len(largest) - _MOST_REASONS, 'more reason')}; -o json has all", DIM
        )


def _preemption(decision: Decision) -> Iterator[Line]:
    yield Line()
    if not decision.preemption:
        yield Line("It preempts no pod.", DIM)
        return
    yield Line(
        "It would preempt"
        + (
            f", on one of {len(decision.preemption):,} nodes that tie"
            if len(decision.preemption) > 1
            else ""
        ),
        BOLD,
    )
    for node, victims in list(decision.preemption.items())[:_MOST_VICTIM_LISTS]:
        yield Line(f"  {node}: {listing(victims, most=4) or 'no pod'}", hang=4)
