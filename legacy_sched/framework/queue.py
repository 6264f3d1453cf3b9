"""The scheduling queue of 1.34: activeQ, backoffQ and the unschedulable pool."""

import math
from collections.abc import Callable, Iterable
from itertools import count
from typing import Any

from attrs import define

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.framework.queueing_hints import could_help, listeners
from legacy_sched.objects.pods import Pod
from legacy_sched.scheduling.heap import KeyedHeap
from legacy_sched.scheduling.scheduler import Change

FLUSH_PERIOD, LONGEST_IN_POOL = 30, 300


@define
class _Queued:
    pod: Pod
    # When it was added or last failed, and a serial number to order those of the same instant.
    stamp: tuple[float, int]
    rejected_by: frozenset[str] = frozenset()
    rejections: int = 0
    errors_in_a_row: int = 0


class SchedulingQueue:
    def __init__(
        self,
        cluster: Cluster,
        rank: Callable[[Pod], Any],
        holds: Callable[[Pod], str | None],
        initial_backoff: int,
        max_backoff: int,
    ) -> None:
        self._cluster, self._rank, self._holds = cluster, rank, holds
        self._initial_backoff, self._max_backoff = initial_backoff, max_backoff
        self._queued: dict[str, _Queued] = {}
        self._serials = count()
        self._active, self._backoff, self._error_backoff = KeyedHeap(), KeyedHeap(), KeyedHeap()
        self._pool = KeyedHeap()  # by the time of the flush that will take each pod
        self._waiting_on: dict[str, dict[str, None]] = {}  # the pool again, by rejecting plugin
        self._gated: dict[str, None] = {}

    def add(self, pod: Pod, now: float) -> None:
        if (queued := self._queued.get(pod.key)) is None:
            self._queued[pod.key] = _Queued(pod, (now, next(self._serials)))
            self._to_active(pod.key)
            return
        change, queued.pod = Change(queued.pod, pod), pod
        if pod.key in self._gated or pod.key in self._active:
            self._to_active(pod.key)
        elif pod.key in self._pool and any(
            could_help(p, change, pod, self._cluster) for p in queued.rejected_by
        ):
            self._requeue(pod.key, now)

    def remove(self, key: str) -> None:
        if key in self._queued:
            self._take_out(key)
            del self._queued[key]

    def pop(self, now: float) -> str | None:
        for backing_off in (self._backoff, self._error_backoff):
            while backing_off and backing_off.lowest()[0] <= now:
                self._to_active(backing_off.pop() or "")
        while self._pool and self._pool.lowest() <= now:
            self._requeue(self._pool.pop() or "", now)
        # With nothing else to do, a pod need not wait its back-off out, unless it met an error.
        return self._active.pop() or self._backoff.pop()

    def failed(self, pod: Pod, rejected_by: Iterable[str], now: float) -> None:
        queued = self._queued[key := pod.key]
        queued.pod, queued.stamp, queued.rejected_by = (
            pod,
            (now, next(self._serials)),
            frozenset(rejected_by),
        )
        if not queued.rejected_by:
            queued.errors_in_a_row += 1
            self._requeue(key, now)
            return
        queued.rejections, queued.errors_in_a_row = queued.rejections + 1, 0
        self._pool.push(key, ((now + LONGEST_IN_POOL) // FLUSH_PERIOD + 1) * FLUSH_PERIOD)
        for plugin in queued.rejected_by:
            self._waiting_on.setdefault(plugin, {})[key] = None

    def notify(self, change: Change, now: float) -> None:
        for plugin in listeners(change, self._waiting_on) if self._pool else ():
            for key in list(self._waiting_on[plugin]):
                if could_help(plugin, change, self._queued[key].pod, self._cluster):
                    self._requeue(key, now)
        # Only a change to the pod lifts its gates, but a user's plugin may wait on anything.
        for key in [key for key in self._gated if not self._queued[key].pod.spec.scheduling_gates]:
            self._to_active(key)

    def next_due(self, now: float) -> float | None:
        times = [heap.lowest()[0] for heap in (self._backoff, self._error_backoff) if heap]
        return min([*times, *([self._pool.lowest()] if self._pool else [])], default=None)

    def activate(self, keys: Iterable[str], now: float) -> None:
        for key in keys:
            self._to_active(key)

    def _requeue(self, key: str, now: float) -> None:
        queued = self._queued[key]
        failures = queued.errors_in_a_row or queued.rejections
        backoff = min(self._initial_backoff * 2 ** min(failures - 1, 63), self._max_backoff)
        # The end is cut down to a whole second, and is over once the clock's second is later.
        over_at = math.floor(queued.stamp[0] + backoff) + 1
        if over_at <= now:
            self._to_active(key)
            return
        self._take_out(key)
        heap = self._backoff if queued.rejected_by else self._error_backoff
        heap.push(key, (over_at, self._rank(queued.pod), queued.stamp))

    def _to_active(self, key: str) -> None:
        self._take_out(key)
        queued = self._queued[key]
        if self._holds(queued.pod) is None:
            self._active.push(key, (self._rank(queued.pod), queued.stamp))
        else:
            self._gated[key] = None

    def _take_out(self, key: str) -> None:
        for heap in (self._active, self._backoff, self._error_backoff, self._pool):
            heap.discard(key)
        for plugin in self._queued[key].rejected_by:
            self._waiting_on.get(plugin, {}).pop(key, None)
        self._gated.pop(key, None)
