"""The distinct volumes attached to each node.

Pods may share a volume, so these cannot be counted by summing a Measure over pods.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Mapping

import numpy as np

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Counts, Mask
from legacy_sched.cluster.measures import HAS_VOLUMES, Measure
from legacy_sched.cluster.views import NodeView
from legacy_sched.objects.pods import Pod

# The group whose limit a volume counts against, such as its driver, and its id in that group.
Attachment = tuple[str, str]
# Given a node's name and the pods on it, returns that node's attachments.
Identify = Callable[[Cluster, str, Iterable[Pod]], Iterable[Attachment]]

_VOLUME_USERS = Measure(lambda pod: bool(pod.spec.volumes), [HAS_VOLUMES])


class _AttachmentTable:
    """The attachments of every node, which the PodIndex refreshes as pods change."""

    def __init__(self, cluster: Cluster, identify: Identify) -> None:
        self._cluster, self._identify = cluster, identify
        self._on_node: list[frozenset[Attachment]] = [frozenset()] * len(cluster.nodes)
        self.counts: dict[str, Counts] = {}
        self.rows_with: dict[Attachment, set[int]] = {}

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
            self.rows_with.setdefault(one, set()).symmetric_difference_update([row])


class Attached:
    """The volumes of the pods on each node of a view."""

    def __init__(self, nodes: NodeView, identify: Identify) -> None:
        cluster, rows = nodes.cluster, nodes.rows
        self._nodes = nodes
        self._attachments = cluster.index.follower(
            identify, lambda: _AttachmentTable(cluster, identify)
        )
        self._changed = {
            position: self._attachments.collect(rows[position], nodes.pods_at(position))
            for position in nodes.changed(_VOLUME_USERS)
        }

    def count(self, group: str) -> Counts:
        counts = np.zeros(self._nodes.size, np.int64)
        counts += self._nodes.take(self._attachments.counts.get(group, 0))
        for position, attachments in self._changed.items():
            counts[position] = Counter(name for name, _ in attachments)[group]
        return counts

    def has(self, attachment: Attachment) -> Mask:
        everywhere = np.zeros(len(self._nodes.table), np.bool_)
        everywhere[list(self._attachments.rows_with.get(attachment, ()))] = True
        mask = self._nodes.take(everywhere)
        for position, attachments in self._changed.items():
            mask[position] = attachment in attachments
        return mask

    def lacking(self, attachments: Iterable[Attachment]) -> Counts:
        """For each node, how many of these volumes are not yet attached to it."""
        counts: Counts = np.sum([~self.has(one) for one in attachments], 0)
        return counts
