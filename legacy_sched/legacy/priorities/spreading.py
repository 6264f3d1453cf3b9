"""Priorities that keep the pods of one Service or controller apart."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from legacy_sched.cluster.columns import Counts, Scores
from legacy_sched.cluster.measures import selected
from legacy_sched.cluster.views import NodeView
from legacy_sched.config.policy import ServiceAntiAffinity
from legacy_sched.legacy.cycle import Cycle
from legacy_sched.legacy.metadata import priority_metadata
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.selectors import BETA_REGION, BETA_ZONE
from legacy_sched.releases.policies import MAX_PRIORITY
from legacy_sched.scheduling.arithmetic import truncate

ZONE_WEIGHT = 2 / 3


def zone_of(node: Node) -> str | None:
    """v1.13 knows only the beta labels."""
    region, zone = node.labels.get(BETA_REGION, ""), node.labels.get(BETA_ZONE, "")
    return f"{region}\0{zone}" if region or zone else None


def selector_spread(pod: Pod, nodes: NodeView, cycle: Cycle) -> Scores:
    """One third for having few siblings on the node, two thirds for having few in its zone."""
    selectors = priority_metadata(pod, cycle).pod_selectors
    siblings = nodes.tally(selected(pod.namespace, selectors, True))
    if not (most := int(siblings.max())):
        return MAX_PRIORITY
    zones = nodes.table.zones(zone_of)
    codes = nodes.take(zones.codes)
    in_zone = zones.sums(siblings, codes)
    in_zone[0] = 0  # code 0 stands for the nodes in no zone
    by_node, by_zone = _fewer(np.arange(most + 1), most), _fewer(in_zone, int(in_zone.max()))
    blended = (by_node * (1 - ZONE_WEIGHT)).take(siblings) + (ZONE_WEIGHT * by_zone).take(codes)
    return truncate(
        blended if zones.all_present else np.where(codes, blended, by_node.take(siblings))
    )


def service_anti_affinity(
    argument: ServiceAntiAffinity, pod: Pod, nodes: NodeView, cycle: Cycle
) -> Scores:
    """The share of one Service's pods that are under other values of the label."""
    selectors = priority_metadata(pod, cycle).service_selectors[:1]
    siblings = nodes.tally(selected(pod.namespace, selectors, True))
    label = nodes.table.label(argument.label)
    codes = nodes.take(label.codes)
    scores = truncate(_fewer(label.sums(siblings, codes), int(siblings.sum())))
    scores[0] = 0  # code 0 stands for the nodes without the label
    return scores.take(codes)


def _fewer(counts: Counts, whole: int) -> NDArray[np.floating[Any]]:
    return MAX_PRIORITY * ((whole - counts) / whole) if whole else np.full(len(counts), 10.0)
