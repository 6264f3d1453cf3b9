"""What `simulate` prints."""

import re
from collections.abc import Iterator

from legacy_sched.documents.text import counted, listing, percent
from legacy_sched.reports.lines import BAD, BOLD, DIM, GOOD, Line, table
from legacy_sched.simulation import usage
from legacy_sched.simulation.simulation import Simulation

_MOST_REASONS, _MOST_ZONES = 6, 12


def simulation_lines(result: Simulation) -> list[Line]:
    total, stats, zones = len(result.placements), result.stats, usage.by_zone(result.cluster)
    placed, used = total - len(result.messages), sum(zone["nodes_used"] for zone in zones.values())
    lines = [
        Line(
            f"Placed {placed:,} of {counted(total, 'pod')}; {total - placed:,} pending",
            f"bold {GOOD if placed == total > 0 else BAD}",
        ),
        Line(
            f"{used:,} of {counted(len(result.cluster.nodes), 'node')} used, after "
            f"{counted(stats['attempts'], 'attempt')} and {stats['virtual_seconds']:g} "
            "virtual seconds"
        ),
    ]
    if result.preempted:
        lines.append(
            Line(
                f"Preempted {counted(len(result.preempted), 'pod')}: "
                f"{listing(result.preempted, most=3)}",
                hang=2,
            )
        )
    if stats["other_schedulers"]:
        lines.append(
            Line(f"Left {counted(stats['other_schedulers'], 'pending pod')} to another scheduler")
        )
    lines += _pending(result)
    rows = [
        [name, z["nodes"], z["nodes_used"], percent(z["cpu"]), percent(z["memory"])]
        for name, z in zones.items()
    ]
    lines += [
        Line(),
        *table(["Zone", "Nodes", "Used", "cpu requested", "memory requested"], rows[:_MOST_ZONES]),
    ]
    if len(rows) > _MOST_ZONES:
        lines.append(
            Line(f"and {counted(len(rows) - _MOST_ZONES, 'more zone')}; -o json has all", DIM)
        )
    return lines


def _pending(result: Simulation) -> Iterator[Line]:
    groups: dict[str, list[str]] = {}
    for pod, message in result.messages.items():
        # Pods that fail for the same reasons belong together, whatever the counts of nodes.
        reasons = re.sub(
            r"(?:^0/\d+ nodes are available: (?:\d+ )?|(?<=, )\d+ )", "", message
        ).rstrip(".")
        groups.setdefault(
            ", ".join(sorted(reasons.split(", "))) if message.startswith("0/") else reasons, []
        ).append(pod)
    largest = sorted(groups.items(), key=lambda group: (-len(group[1]), group[0]))
    if largest:
        yield from (Line(), Line("Pending, by reason", BOLD))
    for reasons, pods in largest[:_MOST_REASONS]:
        yield Line(f"{reasons} ({listing(pods, most=1)})", BAD, f"{len(pods):>7,}  ", hang=9)
    if len(largest) > _MOST_REASONS:
        yield Line(
            f"and {counted(len(largest) - _MOST_REASONS, 'more reason')}; -o json has all", DIM
        )
