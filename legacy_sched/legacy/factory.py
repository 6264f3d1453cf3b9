"""The ConfigFactory, which resolves keys into a GenericScheduler."""

from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import Any

from attrs import evolve, field, frozen

from legacy_sched.cluster.loading import Dump, as_cluster
from legacy_sched.config.policy import Policy
from legacy_sched.config.v1alpha1 import OldConfiguration
from legacy_sched.documents.sources import FilePath
from legacy_sched.documents.structure import Int32
from legacy_sched.legacy.generic_scheduler import GenericScheduler, generic_spec
from legacy_sched.legacy.single_rules import run_predicate, run_priority
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.objects.manifests import PodLike
from legacy_sched.objects.nodes import Node
from legacy_sched.policy.algorithm import Algorithm, ResolveOptions
from legacy_sched.policy.feature_gates import gated_copy
from legacy_sched.policy.reader import as_policy_document
from legacy_sched.policy.registry import Registry
from legacy_sched.policy.resolution import resolve_keys, resolve_policy, resolve_provider
from legacy_sched.releases.gates import GateSetting, parse_gates
from legacy_sched.releases.policies import DEFAULT_PROVIDER
from legacy_sched.releases.release import OLDEST_MODELLED
from legacy_sched.scheduling.spec import RunOptions


@frozen
class PriorityConfig:
    name: str
    weight: int
    # Gives the score of each of the factory's nodes, by name, before weighting.
    function: Callable[[PodLike], dict[str, int]] = field(repr=False)


class ConfigFactory:
    """Reads everything as v1.13 did, on its own copy of the registry with its gates applied."""

    def __init__(
        self,
        cluster: Dump,
        *,
        feature_gates: GateSetting = None,
        registry: Registry | None = None,
        scheduler_name: str = DEFAULT_SCHEDULER,
        hard_pod_affinity_symmetric_weight: int = 1,
        disable_preemption: bool = False,
        percentage_of_nodes_to_score: int = 50,
        skip_unknown: bool = False,
        seed: int = 0,
        sample: bool = False,
        call_extenders: bool = False,
    ) -> None:
        self.cluster = as_cluster(cluster, whole_pods=call_extenders)
        self.registry = gated_copy(registry, parse_gates(feature_gates))
        self._reading = ResolveOptions(
            self.registry,
            OLDEST_MODELLED,
            skip_unknown=skip_unknown,
            hard_pod_affinity_weight=hard_pod_affinity_symmetric_weight,
        )
        self._settings = OldConfiguration(
            scheduler_name=scheduler_name,
            disable_preemption=disable_preemption,
            # Given to the factory, 0 means all nodes. In a configuration it means the default.
            percentage_of_nodes_to_score=Int32(percentage_of_nodes_to_score or 100),
        )
        self._options = RunOptions(seed, sample, call_extenders)

    def __repr__(self) -> str:
        return f"<ConfigFactory on {self.cluster!r}>"

    def create_from_provider(self, name: str = DEFAULT_PROVIDER) -> GenericScheduler:
        return self._create(resolve_provider(name, self._reading))

    def create_from_config(self, policy: Policy | FilePath | Mapping[str, Any]) -> GenericScheduler:
        return self._create(resolve_policy(as_policy_document(policy), self._reading))

    def create_from_keys(
        self, predicate_keys: Iterable[str], priority_keys: Iterable[str] | Mapping[str, int]
    ) -> GenericScheduler:
        """The mandatory predicates are always added. A mapping gives the priorities' weights."""
        return self._create(resolve_keys(predicate_keys, priority_keys, self._reading))

    def get_predicates(
        self, keys: Iterable[str]
    ) -> dict[str, Callable[[PodLike, str | Node], list[str]]]:
        """These predicates and the mandatory ones. Each gives why a pod does not fit a node."""
        algorithm = resolve_keys(keys, (), self._reading)
        names = [rule.name for rule in (*algorithm.predicates, *algorithm.ignored)]
        return {name: partial(self._reasons, name) for name in names}

    def get_priority_function_configs(
        self, keys: Iterable[str] | Mapping[str, int]
    ) -> list[PriorityConfig]:
        score = partial(run_priority, cluster=self.cluster, registry=self.registry)
        rules = resolve_keys((), keys, self._reading).priorities
        return [PriorityConfig(one.name, one.weight, partial(score, one.name)) for one in rules]

    def _reasons(self, predicate: str, pod: PodLike, node: str | Node) -> list[str]:
        reasons = run_predicate(predicate, pod, self.cluster, registry=self.registry)
        return reasons[node if isinstance(node, str) else node.name]

    def _create(self, algorithm: Algorithm) -> GenericScheduler:
        own = evolve(algorithm, registry=self.registry.copy())
        scheduler = generic_spec(own, self._settings, self._options).on(self.cluster)
        scheduler.inputs = own, self._settings
        return scheduler
