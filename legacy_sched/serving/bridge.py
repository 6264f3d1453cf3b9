"""The answers to a scheduler's filter, prioritize and preempt calls."""

import time
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from legacy_sched.cluster.views import NodeView
from legacy_sched.objects.manifests import pod_uid
from legacy_sched.objects.pods import Pod
from legacy_sched.scheduling.arithmetic import weighted_sum
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.filtering import Rejection
from legacy_sched.scheduling.scheduler import Scheduler
from legacy_sched.serving.cache import Cache
from legacy_sched.serving.old_rules import WithoutVictims, old_rules, rejections
from legacy_sched.serving.requests import RequestReader

PICKED = 10
UNKNOWN_NODE = "node(s) were not yet known to the bridge"


class NotReadyError(Exception):
    """The cluster is missing or out of date, so no answer could be trusted."""


class Bridge:
    """Each verb takes a decoded request and gives the reply. Only one thread may use a bridge.

    A verb raises BadRequestError before it changes anything, and SchedulingError if a rule fails.
    The pods of a schedulerName that the old scheduler did not have pass untouched.
    """

    def __init__(self, scheduler: Scheduler, clock: Callable[[], float] = time.monotonic) -> None:
        self._scheduler, self._cluster = scheduler, scheduler.cluster
        self._reader = RequestReader()
        self.rules, self.release = old_rules(scheduler), scheduler.release
        self.findings = scheduler.findings
        self.cache = Cache(self._cluster, not scheduler.behaviour.reads_ga_zone_labels, clock)
        # Why the cluster cannot be relied on just now, if it cannot.
        self.not_ready: str | None = None

    def filter(self, request: Any) -> dict[str, Any]:
        pod, offered = self._reader.pod_and_nodes(request)
        if not self._begin(pod):
            return {"NodeNames": offered}
        resolvable, unresolvable = self._refusals(pod, offered)
        left = [name for name in offered if name not in resolvable and name not in unresolvable]
        if len(left) == 1 and left[0] in self._cluster.nodes.rows:
            self.cache.assume(pod, left[0])  # a lone node is not scored, so no other call follows
        return {
            "NodeNames": left,
            "FailedNodes": resolvable,
            "FailedAndUnresolvableNodes": unresolvable,
        }

    def prioritize(self, request: Any) -> list[dict[str, Any]]:
        """One node gets a score. The bridge breaks the tie, so it knows where the pod will go."""
        pod, offered = self._reader.pod_and_nodes(request)
        if not self._begin(pod) or not (nodes := self._view(offered)).size:
            return []
        rules = self.rules[pod.scheduler_name]
        attempt = Attempt(pod, nodes.table, feasible=nodes.rows, weights=rules.weights)
        attempt.scores = rules.scores(pod, nodes)
        self._scheduler.extenders.prioritize(attempt)
        attempt.rank(weighted_sum(attempt.scores, attempt.weights, nodes.size))
        picked = nodes.table.names[self._scheduler.choose(attempt)]
        self.cache.assume(pod, picked)
        return [{"Host": picked, "Score": PICKED}]

    def preempt(self, request: Any) -> dict[str, Any]:
        """A preemption's dry run does not call `filter`, so it may propose nodes in vain."""
        pod, candidates = self._reader.pod_and_victims(request)
        if self._begin(pod) and self.rules[pod.scheduler_name].filter_names:
            rows = self._cluster.nodes.rows
            known = [name for name in candidates if name in rows]
            victims = {rows[name]: self._pods(rows[name], candidates[name].uids) for name in known}
            refused = np.zeros(len(known), np.bool_)
            for rejection in self._rejections(pod, WithoutVictims(self._cluster, victims)):
                refused |= rejection.where
            candidates = {known[at]: candidates[known[at]] for at in np.flatnonzero(~refused)}
        return {"NodeNameToMetaVictims": {name: one.to_dict() for name, one in candidates.items()}}

    def _begin(self, pod: Pod) -> bool:
        """Whether the pod is ours. If it was assumed before, that try has come to nothing."""
        if pod.scheduler_name not in self.rules:
            return False
        self.cache.forget(pod.key)
        if self.not_ready:
            raise NotReadyError(self.not_ready)
        return True

    def _refusals(self, pod: Pod, offered: list[str]) -> tuple[dict[str, str], dict[str, str]]:
        """The reason against each node: where evicting pods might help, and where it would not."""
        resolvable: dict[str, str] = {}
        unresolvable: dict[str, str] = {}
        if not self.rules[pod.scheduler_name].filter_names:
            return resolvable, unresolvable
        nodes = self._view(offered)
        for rejection in self._rejections(pod, nodes):
            might_help = rejection.where & rejection.resolvable
            for reasons, where in (
                (resolvable, might_help),
                (unresolvable, rejection.where & ~might_help),
            ):
                names = map(nodes.table.names.__getitem__, nodes.rows[where].tolist())
                reasons |= dict.fromkeys(names, rejection.reason)
        if nodes.size < len(offered):
            if len(resolvable) + len(unresolvable) == nodes.size:
                # After an error the pod is soon tried again. A refused one waits for an event.
                raise NotReadyError("it has yet to hear of some nodes")
            unresolvable |= {name: UNKNOWN_NODE for name in offered if name not in nodes.table.rows}
        return resolvable, unresolvable

    def _rejections(self, pod: Pod, nodes: NodeView) -> Iterator[Rejection]:
        nominated = self._cluster.nominated.ahead_of(pod, nodes.table.rows, self._scheduler.takes)
        return rejections(self.rules[pod.scheduler_name].filters(pod), nodes, nominated)

    def _view(self, names: Iterable[str]) -> NodeView:
        """Those of the nodes that the watch has reported."""
        return NodeView(self._cluster, np.flatnonzero(self._cluster.nodes.named(names)))

    def _pods(self, row: int, uids: tuple[str, ...]) -> list[Pod]:
        return [pod for pod in self._cluster.index.on_node[row].values() if pod_uid(pod) in uids]
