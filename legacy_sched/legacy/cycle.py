"""What a predicate or a priority is given, and the shape of each."""

from collections.abc import Callable, Mapping
from typing import Any

from attrs import define, field, frozen

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Scores
from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.cluster.views import NodeView
from legacy_sched.objects.pods import Pod
from legacy_sched.releases.behaviour import Behaviour, behaviour_of
from legacy_sched.releases.release import OLDEST_MODELLED
from legacy_sched.scheduling.filtering import Steps


@frozen
class PluginFactoryArgs:
    """What stays the same for the life of one scheduler."""

    cluster: Cluster
    feature_gates: Mapping[str, bool]
    hard_pod_affinity_symmetric_weight: int = 1
    ignored_resources: frozenset[str] = frozenset()
    # The keys in force that run their built-in rule.
    predicates: tuple[str, ...] = ()
    # What KUBE_MAX_PD_VOLS says; 0 if it is not set.
    max_pd_volumes: int = 0
    behaviour: Behaviour = field(default=behaviour_of(OLDEST_MODELLED), repr=False)


@define
class Cycle:
    """One pod's turn. `meta` is whatever the registry's metadata producer made of the pod."""

    args: PluginFactoryArgs
    cluster: Cluster
    nodes: NodeTable
    meta: Any
    behaviour: Behaviour = field(init=False, repr=False)

    def __attrs_post_init__(self) -> None:
        self.behaviour = self.args.behaviour


@frozen
class Predicate:
    """A rule over all nodes at once. A user's function of one node is adapted to this."""

    prepare: Callable[[Pod, Cycle], Steps]


Score = Callable[[Pod, NodeView, Cycle], Scores]


@frozen
class Priority:
    """Scores up to the release's maximum for the nodes in view, which are the feasible ones."""

    score: Score
