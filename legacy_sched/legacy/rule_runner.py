"""Runs the predicates and priorities of an Algorithm, with their metadata."""

from collections.abc import Callable, Iterable

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Scores
from legacy_sched.cluster.views import NodeView
from legacy_sched.config.extenders import ignored_resources
from legacy_sched.documents.errors import RuleError
from legacy_sched.legacy.adapters import make_predicate, make_priority
from legacy_sched.legacy.cycle import Cycle, PluginFactoryArgs
from legacy_sched.legacy.metadata import predicate_metadata_producer, priority_metadata_producer
from legacy_sched.objects.pods import Pod
from legacy_sched.policy.algorithm import Algorithm, Rule
from legacy_sched.policy.registry import Registry
from legacy_sched.releases.successors import plugins_today
from legacy_sched.scheduling.filtering import Prepared
from legacy_sched.scheduling.spec import SchedulerSpec
from legacy_sched.scheduling.user_rules import blaming


class RuleRunner:
    """A GenericScheduler runs all of its rules this way, and the framework the user's own."""

    def __init__(self, algorithm: Algorithm, cluster: Cluster, spec: SchedulerSpec) -> None:
        built_in = (r.name for r in algorithm.predicates if not (r.argument or r.is_user_defined))
        self.args = args = PluginFactoryArgs(
            cluster,
            algorithm.feature_gates,
            algorithm.hard_pod_affinity_weight,
            ignored_resources(algorithm.extenders),
            tuple(built_in),
            spec.max_pd_volumes,
            spec.behaviour,
        )
        registry = algorithm.registry
        with blaming("a factory in the registry"):
            self._predicates = [
                (rule.name, make_predicate(rule.name, rule.entry, args))
                for rule in algorithm.predicates
                if rule.entry
            ]
            self._priorities = {
                rule.name: make_priority(rule.name, rule.entry, args)
                for rule in algorithm.priorities
                if rule.entry
            }
            for_predicates = registry.predicate_metadata_producer or predicate_metadata_producer
            for_priorities = registry.priority_metadata_producer or priority_metadata_producer
            self._predicate_meta, self._priority_meta = for_predicates(args), for_priorities(args)
        self.weights = {rule.name: rule.weight for rule in algorithm.priorities if rule.entry}

    def filters(self, pod: Pod) -> Prepared:
        cycle = self._cycle(self._predicate_meta, pod)
        return [
            (name, steps)
            for name, rule in self._predicates
            if (steps := [*rule.prepare(pod, cycle)])
        ]

    def scores(self, pod: Pod, nodes: NodeView) -> dict[str, Scores]:
        cycle = self._cycle(self._priority_meta, pod)
        return {name: rule.score(pod, nodes, cycle) for name, rule in self._priorities.items()}

    def _cycle(self, produce_metadata: Callable[[Pod], object], pod: Pod) -> Cycle:
        try:
            meta = produce_metadata(pod)
        except Exception as error:
            raise RuleError(f"the metadata producer raised {error!r}") from error
        return Cycle(self.args, self.args.cluster, self.args.cluster.nodes, meta)


def plugins_by_rule(rules: Iterable[Rule], registry: Registry) -> dict[str, tuple[str, ...]]:
    """For the name of each rule, the plugins that do its work today."""
    return {
        rule.name: (registry.successors.get(rule.name, rule.name),)
        if rule.is_user_defined
        else plugins_today(rule.kind)
        for rule in rules
    }
