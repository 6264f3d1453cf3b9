"""One scheduler working through its queue, on a clock that jumps to the next thing due."""

import heapq
from collections import Counter
from collections.abc import Callable
from functools import partial
from itertools import count

from attrs import define, evolve

from legacy_sched.documents.errors import InputError, SchedulingError
from legacy_sched.framework.admission import admit_if_new
from legacy_sched.objects.base import Condition, Object
from legacy_sched.objects.manifests import AnyObject
from legacy_sched.objects.pods import Pod, PodStatus
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.scheduler import Binding, Change, Scheduler
from legacy_sched.scheduling.victims import leaving_for

Progress = Callable[[int, int], None]

# A failed bind or call may go better next time with nothing changed. But a run must end.
MOST_RETRIES = 10
# Retries against an unchanged cluster are skipped, except in this long a time before an event.
_LEAD_TIME = 600.0
_PREEMPTED = PodStatus((Condition("DisruptionTarget", "True", "PreemptionByScheduler"),))


@define(eq=False)
class _Assumed:
    """A pod that has a node in the cache but is not bound yet."""

    pod: Pod
    node: str
    binding: Binding
    replaced: list[Change]


class Run:
    def __init__(self, scheduler: Scheduler, progress: Progress | None = None) -> None:
        self.scheduler, self.cluster, self._progress = scheduler, scheduler.cluster, progress
        self.now, self.attempts = 0.0, 0
        self.placements: dict[str, str | None] = {}
        self.messages: dict[str, str] = {}
        self.bound_at: dict[str, float] = {}
        self.preempted: dict[str, None] = {}
        self.left_alone: set[str] = set()
        self._queue = scheduler.queue()
        self._agenda: list[tuple[float, int, Callable[[], None]]] = []
        self._serials = count()
        self._waiting: dict[str, _Assumed] = {}
        self._leaving: set[str] = set()
        # The state of the cluster has a number, and each pod notes the one it last failed against.
        self._state = 0
        self._failed_in: dict[str, int] = {}
        self._retries: Counter[str] = Counter()
        for pod in self.cluster.pending:
            self._arrive(pod)

    def at(self, seconds: float, action: Callable[[], None]) -> None:
        heapq.heappush(self._agenda, (seconds, next(self._serials), action))

    def finish(self) -> None:
        """Go on until nothing is left to happen and every pending pod has failed as things are."""
        while True:
            while self._agenda and self._agenda[0][0] <= self.now:
                heapq.heappop(self._agenda)[2]()
            if (key := self._queue.pop(self.now)) is not None:
                self._try(self.cluster.pods[key])
                continue
            untried = [key for key, state in self._failed_in.items() if state != self._state]
            due, event = (
                self._queue.next_due(self.now),
                self._agenda[0][0] if self._agenda else None,
            )
            if event is not None:
                skip_to = self.now if untried else event - _LEAD_TIME
                self.now = event if due is None else min(event, max(due, skip_to))
            elif not untried:
                return
            elif due is not None:
                self.now = due
            else:  # on a real cluster the next heartbeat of a node would move them
                self._queue.activate(untried, self.now)
                self._failed_in |= dict.fromkeys(untried, self._state)

    def apply(self, new: AnyObject) -> None:
        old = self._find(new)
        if isinstance(new, Pod) and isinstance(old, Pod):
            if new.key in self._waiting:
                self._give_back(self._waiting[new.key], "the pod changed while it waited")
                old = self.cluster.pods[new.key]
            new = evolve(
                old, template=new.template, raw=new.raw, node_name=old.node_name or new.node_name
            )
        self.cluster.apply(new)
        if isinstance(new, Pod) and not new.node_name and not new.finished:
            self._arrive(new)
            return
        if isinstance(new, Pod):
            self._forget(new.key)
        self._changed(Change(old, new))

    def delete(self, found: AnyObject) -> None:
        if isinstance(found, Pod):
            if found.key in self._waiting:
                self._give_back(self._waiting[found.key], "the pod was deleted")
            if not self.cluster.pods[found.key].node_name and found.key in self.placements:
                self.messages[found.key] = "the pod was deleted before it was placed"
            self._forget(found.key)
        elif (row := self.cluster.nodes.rows.get(found.name)) is not None and self.cluster.nodes[
            row
        ] is found:
            for assumed in [one for one in self._waiting.values() if one.node == found.name]:
                self._give_back(assumed, "its node was deleted")
            for pod in list(self.cluster.index.on_node[row].values()):
                self.delete(pod)
        gone = self.cluster.delete(
            type(found).__name__, found.name, getattr(found, "namespace", "")
        )
        is_noticed = not isinstance(gone, Pod) or gone.node_name or gone.nominated_node_name
        self._changed(Change(gone, None) if is_noticed else None)

    def _find(self, like: AnyObject) -> AnyObject | None:
        return self.cluster.find(type(like).__name__, like.name, getattr(like, "namespace", ""))

    def _arrive(self, pod: Pod) -> None:
        key = pod.key
        if not self.scheduler.takes(pod):
            self.left_alone.add(key)
            return
        self.placements[key] = None
        try:
            admitted = admit_if_new(pod, self.cluster)
        except InputError as refusal:
            self.messages[key] = refusal.findings[0].message.removeprefix(f"{key}: ")
            return
        if admitted is not pod:
            self.cluster.apply(pod := admitted)
        if pod.template.terminating:
            self.messages[key] = "the pod is being deleted"
            return
        if held := self.scheduler.holds(pod):
            self.messages[key] = f"SchedulingGated: {held}"
        if key in self._failed_in:
            self._failed_in[key] = -1
        self._queue.add(pod, self.now)
        for victim in leaving_for(pod, self.cluster) if pod.nominated_node_name else ():
            self._let_go(victim)

    def _try(self, pod: Pod) -> None:
        self.attempts += 1
        attempt = self.scheduler.attempt(pod)
        if len(attempt.best):
            self._assume(pod, self.scheduler.choose(attempt))
        elif attempt.filtering is None:
            is_flaky = attempt.error is not None and bool(self.scheduler.extenders)
            self._fail(pod, attempt.error or f"{attempt.held}", [], may_pass=is_flaky)
        else:
            message = attempt.message or ""
            rejected_by = [name for name, _ in attempt.filtering.reached] or ["an extender"]
            self._fail(self._preempt(attempt), message, rejected_by)
        if self._progress:
            self._progress(len(self.bound_at) + len(self._failed_in), len(self.placements))

    def _assume(self, pod: Pod, row: int) -> None:
        node = self.cluster.nodes.names[row]
        assumed = _Assumed(pod, node, self.scheduler.binding(pod, row), [])
        self.cluster.bind(pod, node)
        self._failed_in.pop(pod.key, None)
        try:
            assumed.binding.reserve()
            for volume in assumed.binding.volumes:
                assumed.replaced.append(Change(self._find(volume), volume))
                self.cluster.apply(volume)
            timeout = assumed.binding.permit()
        except SchedulingError as error:
            self._give_back(assumed, str(error))
            return
        if timeout is None:
            self._bind(assumed)
        else:
            self._waiting[pod.key] = assumed
            self.at(self.now + max(timeout, 0), partial(self._time_out, assumed))
            self._ask_again()

    def _bind(self, assumed: _Assumed) -> None:
        key = assumed.pod.key
        self._waiting.pop(key, None)
        try:
            assumed.binding.bind()
        except SchedulingError as error:
            self._give_back(assumed, str(error))
            return
        self._queue.remove(key)
        self.messages.pop(key, None)
        self.placements[key], self.bound_at[key] = assumed.node, self.now
        for change in assumed.replaced:
            self._queue.notify(change, self.now)
        self._changed(Change(None, self.cluster.pods[key]))

    def _ask_again(self) -> None:
        for key in list(self._waiting):
            if assumed := self._waiting.get(key):
                try:
                    if assumed.binding.permit() is None:
                        self._bind(assumed)
                except SchedulingError as error:
                    self._give_back(assumed, str(error))

    def _time_out(self, assumed: _Assumed) -> None:
        if self._waiting.get(assumed.pod.key) is assumed:
            self._give_back(assumed, assumed.binding.timed_out())

    def _give_back(self, assumed: _Assumed, why: str) -> None:
        """Unreserve: the room and the volumes are free again, and the pod is queued again."""
        pod, binding = assumed.pod, assumed.binding
        others_may_care = self._waiting.pop(pod.key, None) and self._retries[pod.key] < MOST_RETRIES
        binding.unreserve()
        for change in reversed(assumed.replaced):
            if change.old is not None:
                self.cluster.apply(change.old)
            elif isinstance(change.new, Object):
                self.cluster.delete(type(change.new).__name__, change.new.name)
        self.cluster.apply(pod)
        if others_may_care:
            self._state += 1
            self._queue.notify(Change(pod.on(assumed.node), None), self.now)
        self._fail(
            pod,
            why,
            [binding.rejected_by] if binding.rejected_by else [],
            may_pass=not binding.rejected_by,
        )

    def _fail(self, pod: Pod, why: str, rejected_by: list[str], may_pass: bool = False) -> None:
        key = pod.key
        self.messages[key] = why
        self._retries[key] += 1
        self._failed_in[key] = -1 if may_pass and self._retries[key] < MOST_RETRIES else self._state
        self._queue.failed(pod, rejected_by, self.now)

    def _preempt(self, attempt: Attempt) -> Pod:
        """Evict the victims, if there are any, and give the pod with its nomination."""
        pod, found = attempt.pod, self.scheduler.preempt(attempt)
        if found is None:
            return pod if leaving_for(pod, self.cluster) else self._nominate(pod, "")
        nodes = [attempt.nodes.names[row] for row in found.rows.tolist()]
        node = (
            pod.nominated_node_name
            if pod.nominated_node_name in nodes
            else self.scheduler.random.choice(nodes)
        )
        for victim in found.victims_at(nodes.index(node)):
            self._evict(victim, f"preempted by {pod.key} on node {node}")
        if node != pod.nominated_node_name:
            for other in list(self.cluster.nominated.values()):
                if other.nominated_node_name == node and other.priority < pod.priority:
                    self._nominate(other, "")
        return self._nominate(pod, node)

    def _nominate(self, pod: Pod, node: str) -> Pod:
        if pod.nominated_node_name != node:
            self.cluster.apply(pod := evolve(pod, nominated_node_name=node))
            self._state += 1
        return pod

    def _evict(self, victim: Pod, why: str) -> None:
        if assumed := self._waiting.get(victim.key):
            self._give_back(assumed, why)
            return
        self.preempted[victim.key] = None
        if victim.key in self.placements:
            self.placements[victim.key], self.messages[victim.key] = None, why
        status = evolve(victim.template.status, conditions=_PREEMPTED.conditions)
        self.cluster.apply(
            evolve(
                victim, template=evolve(victim.template, deletion_timestamp="now", status=status)
            )
        )
        self._let_go(victim)

    def _let_go(self, pod: Pod) -> None:
        def leave() -> None:
            self._leaving.discard(pod.key)
            if (found := self.cluster.pods.get(pod.key)) and found.template.terminating:
                self.delete(found)

        if pod.key not in self._leaving:
            self._leaving.add(pod.key)
            self.at(self.now + max(pod.spec.termination_grace_period_seconds, 0), leave)

    def _forget(self, key: str) -> None:
        self._queue.remove(key)
        self._failed_in.pop(key, None)

    def _changed(self, change: Change | None) -> None:
        self._state += 1
        if change:
            self._queue.notify(change, self.now)
        if self._waiting:
            self._ask_again()
