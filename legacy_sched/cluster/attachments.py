"""The distinct volumes on each node. Pods may share one, so no sum over pods would do."""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Counts, Mask
from legacy_sched.cluster.measures import HAS_VOLUMES, Measure
from legacy_sched.cluster.views import NodeView
from legacy_sched.objects.pods import Pod

# What limits a volume, such as its driver, and what identifies it there.
Attachment = tuple[str, str]
# The attachments of the node of this name, if these pods are on it.
Identify = Callable[[Cluster, str, Iterable[Pod]], Iterable[Attachment]]

_VOLUME_USERS = Measure(lambda pod: bool(pod.spec.volumes), [HAS_VOLUMES])


class _Census:
    def __init__(self, cluster: Cluster, identify: Identify) -> None:
        self._cluster, self._identify = cluster, identify
        self._on_node: list[frozenset[Attachment]] = [frozenset()] * len(cluster.nodes)
        self.counts: dict[str, Counts] = {}
        self.holders: dict[Attachment, set[int]] = {}

    def collect(self, row: int, pods: Iterable[Pod]) -> frozenset[Attachment]:
        users = [pod for pod in pods if pod.spec.volumes]
        return frozenset(self._identify(self._cluster, self._cluster.nodes.names[row], users))

    def refresh(self, row: int, pods: Mapping[str, Pod]) -> None:
        before, now = self._on_node[row], self.collect(row, pods.values())
        self._on_node[row] = now
        for one in before ^ now:
            if one[0] not in self.counts:
                self.counts[one[0]] = np.zeros(len(self._on_node), np.int64)
            self.counts[one[0]][row] += 1 if one in now else -1
            self.holders.setdefault(one, set()).symmetric_difference_update([row])


class Attached:
    """The volumes of the pods on each node of a view."""

    def __init__(self, nodes: NodeView, identify: Identify) -> None:
        cluster, rows = nodes.cluster, nodes.rows
        self._nodes = nodes
        self._census = cluster.index.follower(identify, lambda: _Census(cluster, identify))
        self._changed = {
            position: self._census.collect(rows[position], nodes.pods_at(position))
            for position in nodes.changed(_VOLUME_USERS)
        }

    def count(self, group: str) -> Counts:
        counts = np.zeros(self._nodes.size, np.int64)
        counts += self._nodes.take(self._census.counts.get(group, 0))
        for position, attachments in self._changed.items():
            counts[position] = Counter(name for name, _ in attachments)[group]
        return counts

    def has(self, attachment: Attachment) -> Mask:
        everywhere = np.zeros(len(self._nodes.table), np.bool_)
        everywhere[list(self._census.holders.get(attachment, ()))] = True
        mask = self._nodes.take(everywhere)
        for position, attachments in self._changed.items():
            mask[position] = attachment in attachments
        return mask

    def lacking(self, attachments: Iterable[Attachment]) -> Counts:
        """How many of these each node does not have yet."""
        counts: Counts = np.sum([~self.has(one) for one in attachments], 0)
        return counts
