"""The two queues of v1.13: by priority with no timers, or first in, first out with back-off."""

from collections.abc import Iterable

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.measures import Stance
from legacy_sched.legacy.predicates.pod_affinity import SCOPE
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.storage import PersistentVolume, PersistentVolumeClaim, StorageClass
from legacy_sched.objects.workloads import Service
from legacy_sched.scheduling.affinity import Target, own_terms
from legacy_sched.scheduling.heap import KeyedHeap
from legacy_sched.scheduling.scheduler import Change

FIRST_BACKOFF, LONGEST_BACKOFF = 1.0, 60.0


class PriorityQueue:
    def __init__(self, cluster: Cluster) -> None:
        self._cluster = cluster
        self._active = KeyedHeap()
        self._parked: dict[str, Pod] = {}
        self._wanting_company: dict[str, list[Target]] = {}
        self._marked_unschedulable: set[str] = set()

    def add(self, pod: Pod, now: float) -> None:
        self.remove(pod.key)
        self._active.push(pod.key, -pod.priority)

    def remove(self, key: str) -> None:
        self._active.discard(key)
        self._parked.pop(key, None)
        self._wanting_company.pop(key, None)

    def pop(self, now: float) -> str | None:
        return self._active.pop()

    def failed(self, pod: Pod, rejected_by: Iterable[str], now: float) -> None:
        """A pod is parked only if its condition already says Unschedulable, so it fails twice."""
        if pod.key not in self._marked_unschedulable:
            self._marked_unschedulable.add(pod.key)
            self.add(pod, now)
            return
        self._parked[pod.key] = pod
        if terms := own_terms(pod, Stance.REQUIRES):
            self._wanting_company[pod.key] = [SCOPE.of_incoming(t, self._cluster) for t in terms]

    def notify(self, change: Change, now: float) -> None:
        if not self._parked:
            return
        if _moves_all(change):
            self.activate(list(self._parked), now)
        elif isinstance(new := change.new, Pod) and new.node_name:
            wanting = self._wanting_company.items()
            self.activate(
                [key for key, of in wanting if any(t.matches(new.template) for t in of)], now
            )

    def next_due(self, now: float) -> float | None:
        return None

    def activate(self, keys: Iterable[str], now: float) -> None:
        for key in keys:
            if key in self._parked:
                self.add(self._parked[key], now)


def _moves_all(change: Change) -> bool:
    old, new = change.old, change.new
    return (
        isinstance(new, Node | PersistentVolume | PersistentVolumeClaim)
        or isinstance(new or old, Service)
        or (isinstance(old, Pod) and bool(old.node_name) and new is None)
        or (isinstance(new, StorageClass) and new.waits_for_consumer and old is None)
    )


class BackoffQueue:
    """What v1.13 uses without the PodPriority gate."""

    def __init__(self) -> None:
        self._by_time = KeyedHeap()
        self._backoffs: dict[str, tuple[float, float]] = {}  # the next wait, and when last used

    def add(self, pod: Pod, now: float) -> None:
        self._by_time.push(pod.key, now)

    def remove(self, key: str) -> None:
        self._by_time.discard(key)

    def pop(self, now: float) -> str | None:
        due = self._by_time.lowest()
        return self._by_time.pop() if due is not None and due <= now else None

    def failed(self, pod: Pod, rejected_by: Iterable[str], now: float) -> None:
        wait, last_used = self._backoffs.get(pod.key, (FIRST_BACKOFF, now))
        wait = FIRST_BACKOFF if now - last_used > LONGEST_BACKOFF else wait
        self._backoffs[pod.key] = min(2 * wait, LONGEST_BACKOFF), now
        self._by_time.push(pod.key, now + wait)

    def notify(self, change: Change, now: float) -> None:
        """No event shortens a back-off."""

    def next_due(self, now: float) -> float | None:
        due: float | None = self._by_time.lowest()
        return due

    def activate(self, keys: Iterable[str], now: float) -> None:
        for key in keys:
            self._by_time.push(key, now)
