"""The scheduling cycle of 1.17 and later."""

from functools import partial

from attrs import evolve

from legacy_sched.cluster.loading import Dump, as_cluster
from legacy_sched.cluster.views import BareNodes, NodeView
from legacy_sched.config.v1alpha1 import OldConfiguration
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import ConfigError, RuleError, SchedulingError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.framework.plugin import Plugin
from legacy_sched.framework.queue import SchedulingQueue
from legacy_sched.framework.runtime import Framework, FrameworkBinding
from legacy_sched.framework.spec import FrameworkSpec, spec_of_policy, spec_of_profiles
from legacy_sched.legacy.predicates.volumes import check_claims_exist
from legacy_sched.objects.pods import Pod
from legacy_sched.policy.algorithm import ResolveOptions
from legacy_sched.policy.feature_gates import gated_copy
from legacy_sched.policy.resolution import resolve_provider
from legacy_sched.profiles.assembly import load
from legacy_sched.profiles.reader import ConfigLike, as_config_document, backoff_of
from legacy_sched.releases import targets
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.policies import DEFAULT_PROVIDER
from legacy_sched.releases.release import DEFAULT_TARGET, Release, nearest_modelled
from legacy_sched.scheduling import preemption
from legacy_sched.scheduling.arithmetic import weighted_sum
from legacy_sched.scheduling.binding import Binding
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.queues import Queue
from legacy_sched.scheduling.scheduler import NO_NODES, Scheduler
from legacy_sched.scheduling.spec import RunOptions
from legacy_sched.scheduling.victims import Candidates
from legacy_sched.scheduling.workloads import zone_key


class FrameworkScheduler(Scheduler):
    """kube-scheduler under a configuration. Raises ConfigError if the release would not load it.

    Unless given, `release` is a Translation's target, or else 1.34. A `config` of None means its
    defaults. A pod goes to the profile that its schedulerName names; with `profile`, to that one.
    """

    spec: FrameworkSpec

    def __init__(
        self,
        cluster: Dump,
        config: ConfigLike | FrameworkSpec | None = None,
        *,
        release: str | None = None,
        profile: str | None = None,
        skip_unknown: bool = False,
        seed: int = 0,
        sample: bool = False,
        call_extenders: bool = False,
        all_pods: bool = False,
    ) -> None:
        document = None
        if not isinstance(config, FrameworkSpec):
            options = RunOptions(seed, sample, call_extenders, all_pods)
            release = release or getattr(config, "target", None)
            config = document = None if config is None else as_config_document(config)
            config = _spec_of(config, release, options, profile, skip_unknown)
        cluster = as_cluster(cluster, whole_pods=call_extenders)
        super().__init__(cluster, config)
        if document is None and config.policy is None:
            document = as_config_document(None, nearest_modelled(config.release))
        self.inputs = document
        self._frameworks = {one.name: Framework(one, cluster, config) for one in config.profiles}

    def attempt(self, pod: Pod) -> Attempt:
        attempt = Attempt(pod, self.cluster.nodes)
        # Under a Policy, as in a GenericScheduler, any pod that is handed in gets an answer.
        if not (self.takes(pod) or self.spec.policy):
            return evolve(attempt, held="NoProfile")
        framework = self._framework(pod)
        if (reason := framework.holds(pod)) is not None:
            attempt.rule_errors += [reason] if isinstance(reason, RuleError) else []
            return evolve(attempt, held="SchedulingGated")
        try:
            if self.behaviour.checks_claims_before_filters:
                check_claims_exist(pod, self.cluster)
            if not len(attempt.nodes):
                raise SchedulingError(NO_NODES)
            nodes = self._find_nodes_that_fit(attempt, framework)
            if nodes.size:
                self._prioritize(attempt, framework, nodes)
        except SchedulingError as error:
            return attempt.ended_by(error)
        return attempt

    def preempt(self, attempt: Attempt) -> Candidates | None:
        if self.spec.settings.disable_preemption:
            return None
        framework = self._framework(attempt.pod)
        for name, plugin in framework.at["postFilter"]:
            if name == "DynamicResources" and not framework.profile.runs(name, "preFilter"):
                return None  # it fails for want of its state, and that ends the point
            if name == "DefaultPreemption":
                if found := preemption.preempt(
                    attempt, self.cluster, self.extenders, self.behaviour
                ):
                    return found
            elif node := _nomination(plugin, attempt):
                row = attempt.nodes.rows[node]
                return Candidates.of({row: []}, {row: 0})
        return None

    def binding(self, pod: Pod, row: int) -> Binding:
        return FrameworkBinding(self._framework(pod), pod, self.cluster.nodes.names[row])

    def queue(self) -> Queue:
        sorter = self._frameworks[self.names[0]].sorter
        return SchedulingQueue(
            self.cluster, sorter.rank, self.holds, *backoff_of(self.spec.settings)
        )

    def holds(self, pod: Pod) -> str | None:
        reason = self._framework(pod).holds(pod)
        return None if reason is None else str(reason)

    def _framework(self, pod: Pod) -> Framework:
        return self._frameworks.get(pod.scheduler_name) or self._frameworks[self.names[0]]

    def _find_nodes_that_fit(self, attempt: Attempt, framework: Framework) -> NodeView:
        cluster, table = self.cluster, attempt.nodes
        waiting = cluster.nominated.ahead_of(
            attempt.pod, table.rows, self._is_queued, self.spec.rules.has_user_rules
        )
        attempt.filtering = filtering = framework.filter(attempt, waiting)
        filtering.raise_error()
        nominated = self._preferred_row(attempt)
        if self.options.sample and nominated is not None and filtering.fits[nominated]:
            attempt.feasible = table.named([table.names[nominated]]).nonzero()[0]
        else:
            order = partial(table.round_robin, zone_key(self.behaviour))
            attempt.feasible = self._sample(filtering.fits, order, self._wanted(framework))
        came_whole = bool(self.extenders) and self.extenders.filter(attempt)
        are_bare = came_whole and self.behaviour.scores_returned_nodes_as_empty
        return (BareNodes if are_bare else NodeView)(cluster, attempt.feasible)

    def _is_queued(self, pod: Pod) -> bool:
        return self.takes(pod) and self.holds(pod) is None

    def _wanted(self, framework: Framework) -> int:
        """How many feasible nodes are enough. If nothing ranks them, the first one is."""
        ranks = framework.weights or any(
            one.filter_verb or one.prioritize_verb for one in self.spec.extenders
        )
        own = framework.profile.config.percentage_of_nodes_to_score
        percentage = self.spec.settings.percentage_of_nodes_to_score if own is None else own
        return self._nodes_to_find(percentage) if ranks else 1

    def _preferred_row(self, attempt: Attempt) -> int | None:
        if not self.behaviour.prefers_nominated_node:
            return None
        return attempt.nodes.rows.get(attempt.pod.nominated_node_name)

    def _prioritize(self, attempt: Attempt, framework: Framework, nodes: NodeView) -> None:
        """Upstream does not score a lone node or a nominated one, and so meets no error there."""
        nominated = self._preferred_row(attempt)
        is_settled = nominated is not None and nominated in attempt.feasible
        attempt.weights = framework.weights
        try:
            attempt.scores = framework.score(attempt.pod, nodes)
        except SchedulingError:
            if nodes.size > 1 and not is_settled:
                raise
        if self.extenders and not is_settled:
            self.extenders.prioritize(attempt)
        attempt.rank(weighted_sum(attempt.scores, attempt.weights, nodes.size))
        if is_settled:
            attempt.best = attempt.feasible[attempt.feasible == nominated]


def _nomination(plugin: Plugin, attempt: Attempt) -> str | None:
    try:
        return plugin.post_filter(attempt)
    except RuleError as error:  # upstream only logs it; the pod is unschedulable either way
        attempt.rule_errors.append(error)
        return None


def _spec_of(
    config: ConfigLike | None,
    given_release: str | None,
    options: RunOptions,
    profile: str | None,
    skip_unknown: bool,
) -> FrameworkSpec:
    release = DEFAULT_TARGET if given_release is None else Release.parse(given_release, "release")
    known = nearest_modelled(release)
    if targets.versions_of(known):
        loaded = load(as_config_document(config, known), known, skip_unknown)
        return spec_of_profiles(loaded, release, options, profile)
    if config is None and behaviour_of(release).has_framework:
        defaults = resolve_provider(DEFAULT_PROVIDER, ResolveOptions(gated_copy(None, {}), release))
        return spec_of_policy(defaults, OldConfiguration(), options, release)
    cause = f"{release} has no profiles"
    next_step = "Give its Policy to load_scheduler, with this release as the source."
    raise ConfigError(error_finding(Code.BAD_RELEASE, Place(), cause, next_step, "release"))
