"""Each node's pods in order of importance, as matrices with a column for each node."""

import math
from collections.abc import Iterable
from datetime import datetime

import numpy as np

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.pod_index import PodIndex
from legacy_sched.objects.pods import Pod

NO_POD = -1
_ABOVE_ALL = np.iinfo(np.int32).max


class Ranking:
    """Level 0 holds each node's least important pod: the lowest priority, the latest start."""

    def __init__(self, index: PodIndex) -> None:
        size = len(index.on_node)
        self._index = index
        self.pods: list[list[Pod]] = [[] for _ in range(size)]
        self.templates = np.empty((0, size), np.intp)
        self.priorities = np.empty((0, size), np.int32)
        self._deepen(max(map(len, index.on_node), default=0))

    def refresh(self, row: int, pods: Iterable[Pod]) -> None:
        ranked = sorted(pods, key=lambda pod: (-pod.priority, started(pod), pod.key), reverse=True)
        self.pods[row], depth = ranked, len(ranked)
        self._deepen(depth)
        self.templates[:, row], self.priorities[:, row] = NO_POD, _ABOVE_ALL
        self.templates[:depth, row] = [self._index.number(pod.template) for pod in ranked]
        self.priorities[:depth, row] = [pod.priority for pod in ranked]

    def _deepen(self, depth: int) -> None:
        if depth > len(self.templates):
            more = ((0, depth - len(self.templates)), (0, 0))
            self.templates = np.pad(self.templates, more, constant_values=NO_POD)
            self.priorities = np.pad(self.priorities, more, constant_values=_ABOVE_ALL)


def ranking(cluster: Cluster) -> Ranking:
    return cluster.index.follower(Ranking, lambda: Ranking(cluster.index))


def started(pod: Pod) -> float:
    """A pod that has not started counts as starting now, which is after all the others."""
    try:
        return datetime.fromisoformat(pod.start_time).timestamp()
    except (ValueError, OverflowError):
        return math.inf
