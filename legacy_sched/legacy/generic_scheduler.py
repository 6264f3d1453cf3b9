"""The GenericScheduler of v1.13: predicates, then priorities, then a turn-taking tie-break."""

import os
from collections.abc import Callable, Iterator

import numpy as np

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Rows, Scores
from legacy_sched.cluster.views import NodeView
from legacy_sched.config.extenders import ignored_resources
from legacy_sched.config.policy import RatioArguments
from legacy_sched.config.v1alpha1 import OldConfiguration
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import RuleError, SchedulingError
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.legacy import preemption
from legacy_sched.legacy.adapters import make_predicate, make_priority
from legacy_sched.legacy.cycle import Cycle, PluginFactoryArgs
from legacy_sched.legacy.metadata import predicate_metadata_producer, priority_metadata_producer
from legacy_sched.legacy.predicates.volume_counts import CLOUD_DISKS
from legacy_sched.legacy.predicates.volumes import claims_of, match_waiting_claims
from legacy_sched.legacy.priorities.spreading import zone_of
from legacy_sched.legacy.queue import BackoffQueue, PriorityQueue
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.selectors import label_integer
from legacy_sched.policy.algorithm import Algorithm
from legacy_sched.releases.release import LEGACY_MODEL
from legacy_sched.scheduling import extenders
from legacy_sched.scheduling.arithmetic import weighted_sum
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.filtering import Filtering, Prepared, nominated_for
from legacy_sched.scheduling.scheduler import (
    FEWEST_TO_SAMPLE,
    NO_NODES,
    Binding,
    Queue,
    RunOptions,
    Scheduler,
)
from legacy_sched.scheduling.user_rules import blaming
from legacy_sched.scheduling.victims import Candidates
from legacy_sched.scheduling.volume_matching import bound_objects

MAX_PD_VOLUMES = "KUBE_MAX_PD_VOLS"


class GenericScheduler(Scheduler):
    """Made by a ConfigFactory."""

    modern = False

    def __init__(
        self,
        cluster: Cluster,
        algorithm: Algorithm,
        settings: OldConfiguration,
        options: RunOptions,
    ) -> None:
        called = algorithm.extenders if options.call_extenders else ()
        findings = [*algorithm.findings, *_not_simulated(algorithm)]
        max_pd_volumes = max(label_integer(os.environ.get(MAX_PD_VOLUMES)) or 0, 0)
        if max_pd_volumes and any(rule.name in CLOUD_DISKS for rule in algorithm.predicates):
            findings.append(_limit_from_environment(max_pd_volumes))
        findings += () if called else extenders.skipped(algorithm.extenders)
        super().__init__(
            cluster, options, findings, extenders.ExtenderCalls(called, extenders.LEGACY, cluster)
        )
        self.algorithm, self.settings = algorithm, settings
        self.names = (settings.scheduler_name or DEFAULT_SCHEDULER,)
        rules = (*algorithm.predicates, *algorithm.priorities)
        self.rules = frozenset(rule.kind for rule in rules)
        self.tells_replicas_apart = bool(called) or any(rule.is_users for rule in rules)
        self.args = args = PluginFactoryArgs(
            cluster,
            algorithm.feature_gates,
            algorithm.hard_pod_affinity_weight,
            ignored_resources(algorithm.extenders),
            tuple(r.name for r in algorithm.predicates if not (r.argument or r.is_users)),
            max_pd_volumes,
        )
        with blaming("a factory in the registry"):
            self._predicates = [
                (r.name, make_predicate(r.name, r.entry, args))
                for r in algorithm.predicates
                if r.entry
            ]
            self._priorities = {
                r.name: make_priority(r.name, r.entry, args)
                for r in algorithm.priorities
                if r.entry
            }
            registry = algorithm.registry
            for_predicates = registry.predicate_metadata_producer or predicate_metadata_producer
            for_priorities = registry.priority_metadata_producer or priority_metadata_producer
            self._predicate_meta, self._priority_meta = for_predicates(args), for_priorities(args)
        self._weights = {rule.name: rule.weight for rule in algorithm.priorities if rule.entry}
        self._last_node_index = 0
        self._turns: tuple[object, Rows, Rows] | None = None

    def on(self, cluster: Cluster, options: RunOptions) -> "GenericScheduler":
        return GenericScheduler(cluster, self.algorithm, self.settings, options)

    def attempt(self, pod: Pod) -> Attempt:
        attempt = Attempt(pod, self.cluster.nodes, weights=self._weights)
        try:
            self._check_claims(pod)
            if not len(attempt.nodes):
                raise SchedulingError(NO_NODES)
            self._find_nodes_that_fit(attempt)
            if len(attempt.feasible):
                self._prioritize(attempt)
        except SchedulingError as error:
            return attempt.ended_by(error)
        return attempt

    def filter(self, pod: Pod) -> Filtering:
        cluster, gates = self.cluster, self.args.feature_gates
        cycle = self._cycle(self._predicate_meta, pod)
        prepared: Prepared = [
            (name, steps)
            for name, rule in self._predicates
            if (steps := [*rule.prepare(pod, cycle)])
        ]
        nominated = nominated_for(pod, cluster, lambda _: gates["PodPriority"])
        return Filtering(
            prepared, cluster, nominated, not self.algorithm.always_check_all_predicates
        )

    def score(self, pod: Pod, feasible: Rows) -> dict[str, Scores]:
        nodes, cycle = NodeView(self.cluster, feasible), self._cycle(self._priority_meta, pod)
        return {name: rule.score(pod, nodes, cycle) for name, rule in self._priorities.items()}

    def choose(self, attempt: Attempt) -> int:
        """The best nodes take turns. A lone feasible node uses no turn up."""
        if len(attempt.feasible) == 1:
            return int(attempt.feasible[0])
        turn = self._last_node_index % len(attempt.best)
        self._last_node_index += 1
        order, places = self._order()
        return int(order[np.partition(places[attempt.best], turn)[turn]])

    def preempt(self, attempt: Attempt) -> Candidates | None:
        if self.settings.disable_preemption or not self.args.feature_gates["PodPriority"]:
            return None
        return preemption.preempt(attempt, self.cluster, self.extenders)

    def binding(self, pod: Pod, row: int) -> Binding:
        binds = (
            self.args.feature_gates["VolumeScheduling"]
            and "CheckVolumeBinding" in self.args.predicates
        )
        if not (binds and pod.spec.volumes):
            return Binding()
        return Binding(bound_objects(self.cluster, match_waiting_claims(pod, self.args), (), row))

    def queue(self) -> Queue:
        by_priority = self.args.feature_gates["PodPriority"]
        return PriorityQueue(self.cluster) if by_priority else BackoffQueue()

    def _check_claims(self, pod: Pod) -> None:
        for name, claim in claims_of(pod, self.args):
            if claim is None or claim.deletion_timestamp is not None:
                state = "not found" if claim is None else "is being deleted"
                raise SchedulingError(
                    f'persistentvolumeclaim "{name}" {state}, so no node was tried'
                )

    def _find_nodes_that_fit(self, attempt: Attempt) -> None:
        attempt.filtering = filtering = self.filter(attempt.pod)
        filtering.raise_error()
        percentage = self.settings.percentage_of_nodes_to_score or 50
        size = len(attempt.nodes)
        wanted = max(FEWEST_TO_SAMPLE, size * percentage // 100) if percentage > 0 else size
        attempt.feasible = self._sample(filtering.fits, lambda: self._order()[0], wanted)
        if self.extenders:
            self.extenders.filter(attempt)

    def _prioritize(self, attempt: Attempt) -> None:
        size = len(attempt.feasible)
        try:
            attempt.scores = self.score(attempt.pod, attempt.feasible)
        except SchedulingError:
            if size > 1:  # a lone node is chosen unscored, so the real run meets no error
                raise
        if self.extenders:
            self.extenders.prioritize(attempt)
        totals = weighted_sum(attempt.scores, attempt.weights, size)
        attempt.rank(totals if self._priorities or self.algorithm.extenders else totals + 1)

    def _cycle(self, produce_metadata: Callable[[Pod], object], pod: Pod) -> Cycle:
        try:
            meta = produce_metadata(pod)
        except Exception as error:
            raise RuleError(f"the metadata producer raised {error!r}") from error
        return Cycle(self.args, self.cluster, self.cluster.nodes, meta)

    def _order(self) -> tuple[Rows, Rows]:
        """The rows in the order in which they are tried, and each row's place in that order.

        Upstream's sixteen workers jumble the tree's order. A seed other than 0 stands for that.
        """
        nodes = self.cluster.nodes
        if self._turns is None or self._turns[0] is not nodes:
            order = nodes.round_robin(zone_of)
            if self.options.seed:
                order = np.array(self.random.sample(order.tolist(), len(order)), np.intp)
            self._turns = nodes, order, np.argsort(order)
        return self._turns[1:]


def _limit_from_environment(limit: int) -> Finding:
    message = f"{MAX_PD_VOLUMES} is set where this tool runs, so a node takes {limit} cloud disks"
    advice = "Unset it, unless the real scheduler had the same value."
    return Finding(Code.ENVIRONMENT_USED, Level.WARNING, MAX_PD_VOLUMES, message, advice)


def _not_simulated(algorithm: Algorithm) -> Iterator[Finding]:
    advice = "Results here may differ from the real scheduler's."
    for rule in (*algorithm.predicates, *algorithm.priorities, *algorithm.unknown):
        if rule.entry is None:
            cause = f"{rule.name} is not simulated, as v1.13 has no such rule"
        elif isinstance(rule.argument, RatioArguments) and rule.argument.resources:
            cause = (
                f"the resources of {rule.name} are not simulated: v1.13 scores cpu and memory alike"
            )
        else:
            continue
        yield Finding(Code.NOT_SIMULATED, Level.WARNING, rule.name, cause, advice, rule.place)
    if algorithm.source not in (None, LEGACY_MODEL):
        cause = (
            f"this scheduler is of {algorithm.source}, and is simulated with the arithmetic of 1.13"
        )
        yield Finding(Code.OTHER_RELEASE, Level.WARNING, str(algorithm.source), cause, advice)
