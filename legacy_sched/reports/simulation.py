"""What `simulate` prints."""

import re
from collections.abc import Iterator
from typing import Any

from legacy_sched.documents.text import counted, listing, percent
from legacy_sched.reports.decision import release_line
from legacy_sched.reports.lines import BAD, BOLD, DIM, GOOD, Line, table
from legacy_sched.simulation import usage
from legacy_sched.simulation.evictor import PREEMPTED_BY
from legacy_sched.simulation.simulation import Simulation

_MOST_REASONS, _MOST_ZONES, _NODES_AT_EACH_END = 6, 12, 3
_NO_FIT = re.compile(r"0/\d+ nodes are available: (.*)\.", re.DOTALL)
_NODE_COUNT = re.compile(r"(?:^|, )\d+ ")

_Zones = dict[str, dict[str, Any]]


def simulation_lines(result: Simulation) -> list[Line]:
    zones = usage.by_zone(result.cluster)
    release = release_line(result.release, result.release_known_by)
    usage_lines = [*_utilisation(zones), *_extremes(result)]
    return [*_headlines(result, zones), *_pending(result), *usage_lines, release]


def _headlines(result: Simulation, zones: _Zones) -> Iterator[Line]:
    total, pending, stats = len(result.placements), len(result.messages), result.stats
    style = f"bold {GOOD if total and not pending else BAD}"
    yield Line(f"Placed {total - pending:,} of {counted(total, 'pod')}; {pending:,} pending", style)
    used = sum(zone["nodes_used"] for zone in zones.values())
    nodes, attempts = len(result.cluster.nodes), counted(stats["attempts"], "attempt")
    seconds = counted(round(stats["virtual_seconds"]), "virtual second")
    yield Line(f"{used:,} of {counted(nodes, 'node')} used, after {attempts} and {seconds}")
    if victims := result.preempted:
        yield Line(f"Preempted {counted(len(victims), 'pod')}: {listing(victims, most=3)}", hang=2)
    if others := stats["other_schedulers"]:
        yield Line(f"Left {counted(others, 'pending pod')} to another scheduler")


def _pending(result: Simulation) -> Iterator[Line]:
    groups: dict[str, list[str]] = {}
    for pod, message in result.messages.items():
        groups.setdefault(_gist(message), []).append(pod)
    largest = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    if largest:
        yield from (Line(), Line("Pending, by reason", BOLD))
    for reasons, pods in largest[:_MOST_REASONS]:
        yield Line(f"{reasons} ({listing(pods, most=1)})", BAD, f"{len(pods):>7,}  ", hang=9)
    yield from _rest(len(largest) - _MOST_REASONS, "reason")


def _gist(message: str) -> str:
    """Reduce a message to its reasons, without node counts, so that pods can be grouped by it."""
    if message.startswith(PREEMPTED_BY):
        return "placed, and then preempted"
    if not (no_fit := _NO_FIT.fullmatch(message)):
        return message
    return ", ".join(sorted(filter(None, _NODE_COUNT.split(no_fit[1])))) or "no reason was given"


def _utilisation(zones: _Zones) -> Iterator[Line]:
    rows = [
        [name, zone["nodes"], zone["nodes_used"], percent(zone["cpu"]), percent(zone["memory"])]
        for name, zone in zones.items()
    ]
    if rows:
        header = ["Zone", "Nodes", "Used", "cpu requested", "memory requested"]
        yield from (Line(), *table(header, rows[:_MOST_ZONES]))
    yield from _rest(len(rows) - _MOST_ZONES, "zone")


def _extremes(result: Simulation) -> Iterator[Line]:
    """The fullest and the emptiest nodes. In a small cluster, those are all of its nodes."""
    nodes, end = list(usage.by_node(result.cluster).items()), _NODES_AT_EACH_END
    hidden = len(nodes) - 2 * end
    rows = [
        [
            name,
            percent(node["cpu"]),
            percent(node["memory"]),
            node["pods"],
            ", ".join(usage.largest_pods(result.cluster, name)[:2]),
        ]
        for name, node in (nodes[:end] + nodes[-end:] if hidden > 0 else nodes)
    ]
    if rows:
        header, *lines = table(["Node, fullest first", "cpu", "memory", "Pods", "Largest"], rows)
        yield from (Line(), header, *lines[:end], *_rest(hidden, "node"), *lines[end:])


def _rest(count: int, noun: str) -> Iterator[Line]:
    if count > 0:
        yield Line(f"and {counted(count, f'more {noun}')}; -o json has all", DIM)
