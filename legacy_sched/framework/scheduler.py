"""The scheduling cycle of 1.34."""

from attrs import asdict, evolve

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.loading import Dump, as_cluster
from legacy_sched.cluster.views import BareNodes, NodeView
from legacy_sched.config.extenders import ignored_resources
from legacy_sched.config.modern import Configuration
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import ConfigError, RuleError, SchedulingError
from legacy_sched.documents.findings import Finding, Place, error_finding
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.framework import preemption
from legacy_sched.framework.plugin import Plugin
from legacy_sched.framework.queue import SchedulingQueue
from legacy_sched.framework.runtime import Framework, FrameworkBinding
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.selectors import GA_LABEL
from legacy_sched.profiles.assembly import LoadedConfig, load
from legacy_sched.profiles.lint import lint_config
from legacy_sched.profiles.reader import ConfigLike, as_config_document, backoff_of
from legacy_sched.profiles.user_plugins import user_plugins
from legacy_sched.releases.release import MODERN_MODEL
from legacy_sched.scheduling import extenders
from legacy_sched.scheduling.arithmetic import weighted_sum
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.filtering import nominated_for
from legacy_sched.scheduling.scheduler import (
    FEWEST_TO_SAMPLE,
    NO_NODES,
    Binding,
    Queue,
    RunOptions,
    Scheduler,
)
from legacy_sched.scheduling.victims import Candidates


class FrameworkScheduler(Scheduler):
    """kube-scheduler 1.34 under a configuration; None means the defaults. Raises ConfigError.

    A pod is scheduled by the profile that its schedulerName names. With `profile`, every pod is
    scheduled by that one.
    """

    modern = True

    def __init__(
        self,
        cluster: Dump,
        config: ConfigLike | LoadedConfig | None = None,
        *,
        profile: str | None = None,
        skip_unknown: bool = False,
        seed: int = 0,
        sample: bool = False,
        call_extenders: bool = False,
        all_pods: bool = False,
    ) -> None:
        loaded = (
            config
            if isinstance(config, LoadedConfig)
            else load(as_config_document(config), MODERN_MODEL, skip_unknown)
        )
        self.loaded, self._only = loaded, profile
        cluster = as_cluster(cluster, whole_pods=call_extenders)
        listed = sorted(loaded.config.extenders, key=lambda extender: extender.ignorable)
        calls = extenders.ExtenderCalls(listed if call_extenders else (), extenders.MODERN, cluster)
        findings = [
            *loaded.findings,
            *lint_config(loaded),
            *(() if calls else extenders.skipped(listed)),
        ]
        options = RunOptions(seed, sample, call_extenders, all_pods or profile is not None)
        super().__init__(cluster, options, findings, calls)
        ignored = ignored_resources(loaded.config.extenders)
        self._frameworks = {
            one.name: Framework(one, cluster, ignored)
            for one in loaded.profiles
            if profile in (None, one.name)
        }
        self.names = tuple(self._frameworks)
        in_use = (framework.profile for framework in self._frameworks.values())
        self.rules = frozenset(n for one in in_use for n in (*one.points["filter"], *one.weights))
        plugins = {n for one in loaded.profiles for names in one.points.values() for n in names}
        self.tells_replicas_apart = bool(calls or plugins & user_plugins.keys())
        if not self.names:
            raise ConfigError(_no_such_profile(profile or "", loaded))

    def on(self, cluster: Cluster, options: RunOptions) -> "FrameworkScheduler":
        twin = FrameworkScheduler(cluster, self.loaded, profile=self._only, **asdict(options))
        twin.findings = self.findings
        return twin

    def attempt(self, pod: Pod) -> Attempt:
        attempt = Attempt(pod, self.cluster.nodes)
        if not self.takes(pod):
            return evolve(attempt, held="NoProfile")
        framework = self._framework(pod)
        if (reason := framework.holds(pod)) is not None:
            attempt.rule_errors += [reason] if isinstance(reason, RuleError) else []
            return evolve(attempt, held="SchedulingGated")
        try:
            if not len(attempt.nodes):
                raise SchedulingError(NO_NODES)
            nodes = self._find_nodes_that_fit(attempt, framework)
            if nodes.size:
                self._prioritize(attempt, framework, nodes)
        except SchedulingError as error:
            return attempt.ended_by(error)
        return attempt

    def choose(self, attempt: Attempt) -> int:
        return int(attempt.best[int(self.random.random() * len(attempt.best))])

    def preempt(self, attempt: Attempt) -> Candidates | None:
        framework = self._framework(attempt.pod)
        for name, plugin in framework.at["postFilter"]:
            if name == "DynamicResources" and not framework.profile.runs(name, "preFilter"):
                return None  # it fails for want of its state, and that ends the point
            if name == "DefaultPreemption" and preemption.is_eligible(attempt, self.cluster):
                if found := preemption.preempt(attempt, self.cluster, self.extenders):
                    return found
            elif node := _nomination(plugin, attempt):
                row = attempt.nodes.rows[node]
                return Candidates.of({row: []}, {row: 0})
        return None

    def binding(self, pod: Pod, row: int) -> Binding:
        return FrameworkBinding(self._framework(pod), pod, self.cluster.nodes.names[row])

    def queue(self) -> Queue:
        sorters = next(iter(self._frameworks.values())).at["queueSort"]
        sorter = sorters[0][1] if sorters else Plugin(None, self.cluster)
        return SchedulingQueue(
            self.cluster, sorter.rank, self.holds, *backoff_of(self.loaded.config)
        )

    def holds(self, pod: Pod) -> str | None:
        reason = self._framework(pod).holds(pod)
        return None if reason is None else str(reason)

    def _framework(self, pod: Pod) -> Framework:
        return self._frameworks.get(pod.scheduler_name) or self._frameworks[self.names[0]]

    def _find_nodes_that_fit(self, attempt: Attempt, framework: Framework) -> NodeView:
        cluster, table = self.cluster, attempt.nodes
        waiting = nominated_for(
            attempt.pod, cluster, lambda p: self.takes(p) and self.holds(p) is None
        )
        attempt.filtering = filtering = framework.filter(attempt, waiting)
        filtering.raise_error()
        nominated = table.rows.get(attempt.pod.nominated_node_name)
        if self.options.sample and nominated is not None and filtering.fits[nominated]:
            attempt.feasible = table.named([table.names[nominated]]).nonzero()[0]
        else:
            wanted = _nodes_to_find(len(table), framework, self.loaded.config)
            attempt.feasible = self._sample(
                filtering.fits, lambda: table.round_robin(_zone_of), wanted
            )
        came_whole = bool(self.extenders) and self.extenders.filter(attempt)
        return (BareNodes if came_whole else NodeView)(cluster, attempt.feasible)

    def _prioritize(self, attempt: Attempt, framework: Framework, nodes: NodeView) -> None:
        """A lone node, or the pod's nominated node, is taken unscored, so no error is met."""
        nominated = attempt.nodes.rows.get(attempt.pod.nominated_node_name)
        is_settled = nominated is not None and nominated in attempt.feasible
        attempt.weights = framework.profile.weights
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


def _nodes_to_find(size: int, framework: Framework, config: Configuration) -> int:
    ranks = framework.profile.weights or any(
        e.filter_verb or e.prioritize_verb for e in config.extenders
    )
    own = framework.profile.config.percentage_of_nodes_to_score
    adaptive = max(5, 50 - size // 125)
    percentage = (config.percentage_of_nodes_to_score if own is None else own) or adaptive
    return max(FEWEST_TO_SAMPLE, size * percentage // 100) if ranks else 1


def _zone_of(node: Node) -> str | None:
    parts = [node.labels.get(beta) or node.labels.get(ga, "") for beta, ga in GA_LABEL.items()]
    return "\0".join(parts) if any(parts) else None


def _no_such_profile(name: str, loaded: LoadedConfig) -> Finding:
    names = [one.name for one in loaded.profiles]
    next_step = did_you_mean(name, names) + f"It has {listing(names)}."
    cause = f'the configuration has no profile "{name}"'
    return error_finding(Code.UNKNOWN_PROFILE, Place(), cause, next_step, name)
