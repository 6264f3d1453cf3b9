"""The scheduler's queue, and what a run must know beyond it in order to end.

A real queue retries for ever. Here a pod is *settled* once it has failed against the cluster as it
is, and *stale* again after any change. The run can end when no pod is stale.
"""

from collections import Counter

from attrs import frozen

from legacy_sched.objects.pods import Pod, PodTemplate
from legacy_sched.scheduling.scheduler import Change, Scheduler
from legacy_sched.simulation.clock import Clock
from legacy_sched.simulation.ledger import Ledger

MOST_RETRIES = 10
# Retries against an unchanged cluster are skipped, except in this long a time before an event.
_LEAD_TIME = 600.0


@frozen
class Failure:
    why: str
    # Empty after an error.
    rejected_by: tuple[str, ...] = ()
    # A failed bind or call may go better next time with nothing changed.
    may_pass: bool = False
    # The try took something and gave it back, so that pods could keep each other going for ever.
    is_setback: bool = False


class Backlog:
    def __init__(self, scheduler: Scheduler, clock: Clock, ledger: Ledger) -> None:
        self._scheduler, self._clock, self._ledger = scheduler, clock, ledger
        self._queue = scheduler.queue()
        # Goes up with every change to the cluster.
        self.state = 0
        self._settled: dict[str, None] = {}
        self._stale: dict[str, None] = {}
        self._failures_of_replicas: dict[PodTemplate, Failure] = {}
        # Attempts take no time, so every bind could send the same pods round again. Those that
        # fail too often in one instant rest outside the queue until it is empty.
        self._failures_just_now: Counter[str] = Counter()
        self._resting: dict[str, tuple[Pod, Failure]] = {}
        # After too many setbacks, a pod gets one more try for each lasting change.
        self._setbacks: Counter[str] = Counter()
        self._given_up: dict[str, tuple[Pod, Failure]] = {}

    def add(self, pod: Pod) -> None:
        """A pod has arrived, or has been changed."""
        self.changed(None)
        if pod.key in self._resting:
            self._hand_back(*self._resting.pop(pod.key))
        self._note_if_held(pod)
        self._queue.add(pod, self._clock.now)

    def remove(self, key: str) -> None:
        self._queue.remove(key)
        if self._stale or self._settled or self._setbacks:
            for pods in (self._stale, self._settled, self._resting, self._given_up, self._setbacks):
                pods.pop(key, None)

    def pop(self) -> str | None:
        key = self._queue.pop(self._clock.now)
        if key is None and self._resting:
            self._wake_resting()
            key = self._queue.pop(self._clock.now)
        if key is not None:
            self._stale.pop(key, None)
            self._settled.pop(key, None)
        return key

    def failed(self, pod: Pod, failure: Failure) -> None:
        key = pod.key
        self._ledger.messages[key] = failure.why
        if failure.may_pass or failure.is_setback:
            self._setbacks[key] += 1
            if self._setbacks[key] >= MOST_RETRIES:
                self._given_up[key] = pod, failure
                return
        (self._stale if failure.may_pass else self._settled)[key] = None
        self._failures_just_now[key] += 1
        if self._failures_just_now[key] < MOST_RETRIES:
            self._hand_back(pod, failure)
        else:
            self._resting[key] = pod, failure

    def note_for_replicas(self, pod: Pod, failure: Failure) -> None:
        """Until the cluster changes, the pod's replicas would fail in just the same way."""
        has_own_claims = any(volume.ephemeral for volume in pod.spec.volumes)
        if not (self._scheduler.tells_replicas_apart or has_own_claims or pod.nominated_node_name):
            self._failures_of_replicas[pod.template] = failure

    def known_failure(self, pod: Pod) -> Failure | None:
        if not self._failures_of_replicas or pod.nominated_node_name:
            return None
        return self._failures_of_replicas.get(pod.template)

    def changed(self, change: Change | None, lasting: bool = True) -> None:
        """The queue hears only of a `change`. Nominations and reservations are not `lasting`."""
        self.state += 1
        if self._settled:
            self._stale |= self._settled
            self._settled.clear()
        if self._failures_of_replicas:
            self._failures_of_replicas.clear()
        if lasting and self._given_up:
            self._stale |= dict.fromkeys(self._given_up)
            self._resting |= self._given_up
            self._given_up.clear()
        if change:
            self._queue.notify(change, self._clock.now)

    def wait(self) -> bool:
        """With no pod to pop, go on to the next thing due. False if the run is over."""
        clock = self._clock
        retry, event = self._queue.next_due(clock.now), clock.next_due()
        any_stale = self._any_stale()
        if event is not None:
            earliest = clock.now if any_stale else event - _LEAD_TIME
            clock.now = event if retry is None else min(event, max(retry, earliest))
        elif not any_stale:
            return False
        elif retry is not None:
            clock.now = retry
        else:  # on a real cluster the next heartbeat of a node would move them
            self._queue.activate(list(self._stale), clock.now)
        self._failures_just_now.clear()
        return True

    def _any_stale(self) -> bool:
        """A pod that a gate holds back does not count, as no timer would ever release it."""
        while self._stale:
            key = next(iter(self._stale))
            if not self._note_if_held(self._scheduler.cluster.pods[key]):
                return True
            self._settled[key] = self._stale.pop(key)
        return False

    def _note_if_held(self, pod: Pod) -> bool:
        if (held := self._scheduler.holds(pod)) is not None:
            self._ledger.messages[pod.key] = f"SchedulingGated: {held}"
        return held is not None

    def _wake_resting(self) -> None:
        resting, self._resting = self._resting, {}
        for pod, failure in resting.values():
            self._hand_back(pod, failure)
        self._queue.activate([key for key in resting if key in self._stale], self._clock.now)

    def _hand_back(self, pod: Pod, failure: Failure) -> None:
        self._queue.failed(pod, failure.rejected_by, self._clock.now)
