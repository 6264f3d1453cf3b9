"""Strategies for pods, nodes and clusters.

Without options they use only what both v1.13 and 1.34 know, and they never make a rule raise.
"""

from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import count
from typing import TypeVar

from attrs import evolve
from hypothesis import strategies as st

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.documents.frozen_dict import EMPTY, FrozenDict
from legacy_sched.objects.base import Object
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod, PodAffinity, PodSpec, PodTemplate
from legacy_sched.objects.quantities import quantity
from legacy_sched.objects.selectors import HOSTNAME, Labels, NodeAffinity
from legacy_sched.objects.storage import Volume
from legacy_sched.objects.workloads import Namespace
from legacy_sched.testing import part_strategies as parts
from legacy_sched.testing import storage_strategies
from legacy_sched.testing import vocabulary as words
from legacy_sched.testing.annotating import annotated_like
from legacy_sched.testing.builders import zone_labels
from legacy_sched.testing.deriving import numbered

T = TypeVar("T")
Claims = FrozenDict[tuple[str, ...]]

_LABELS = parts.labels()
_CONTAINERS = st.sampled_from(words.CONTAINERS)
_HOST_PORTS = st.sampled_from(words.HOST_PORTS)
_PRIORITIES = st.sampled_from(words.PRIORITIES)
_TOLERATIONS = st.sampled_from(parts.up_to_two(words.TOLERATIONS, none=0.65))
_NODE_SELECTORS = st.sampled_from(words.NODE_SELECTORS)
_DISKS = st.lists(st.sampled_from(words.DISKS), max_size=4)
_CLAIM_COUNTS = st.sampled_from((0, 1, 2, 2, 3, 3))
_BOOLEANS = st.booleans()
# One draw says which of the rarer parts a pod has, and only those are drawn.
_NODE_CONSTRAINTS = st.sampled_from((*[""] * 4, "selector", "affinity", "affinity"))
_POD_CONSTRAINTS = st.sampled_from(
    (*[()] * 3, *[("related",)] * 8, ("near",), ("apart",), ("near", "apart"))
)
_RELATIVES = st.sampled_from(words.RELATIVES)

_SIZES = st.sampled_from(
    [FrozenDict({name: quantity(n) for name, n in size.items()}) for size in words.NODE_SIZES]
)
_NODE_LABELS = st.sampled_from(words.NODE_LABELS)
_ZONES = st.sampled_from(words.ZONES)
_TAINTS = st.sampled_from(
    [
        some
        for some in parts.up_to_two(words.TAINTS, none=0.6)
        if len({(taint.key, taint.effect) for taint in some}) == len(some)
    ]
)
_IMAGES = st.sampled_from(words.IMAGES)
_AVOID_PODS = st.sampled_from(words.AVOID_PODS)
_TROUBLES = st.sampled_from(words.TROUBLES)
_VOLUME_LIMITS = st.sampled_from(words.VOLUME_LIMITS)
_SELECTING = tuple(map(st.sampled_from, (words.SERVICES, words.REPLICA_SETS, words.BUDGETS)))
_MOSTLY = st.sampled_from((False, *[True] * 7))


def pods(
    *,
    cluster: Cluster | None = None,
    name: str = "incoming",
    storage: bool = False,
    spread: bool = False,
    node_name: bool = False,
) -> st.SearchStrategy[Pod]:
    """A pending pod, whose name clashes with no pod in a drawn cluster or in the given one.

    Given a `cluster`, it may use that cluster's namespaces and claims, and name its nodes.
    `storage` adds inline disks. `spread` adds topology spread constraints, which v1.13 ignores.
    `node_name` sometimes sets spec.nodeName, which only HostName reads.
    """
    namespaces: Sequence[str] = words.NAMESPACES
    claims = FrozenDict(parts.usable_claims(cluster))
    if cluster is not None:
        used = {pod.namespace for pod in cluster.pods.values()}.union(claims)
        used.update(namespace.name for namespace in cluster.of(Namespace))
        namespaces = ("default", *sorted(used - {"default"}))
        taken = {pod.name for pod in cluster.pods.values()}
        if name in taken:
            name = next(free for n in count(2) if (free := f"{name}-{n}") not in taken)
    return _pods(
        name, tuple(namespaces), parts.named_nodes(cluster), claims, storage, spread, node_name
    )


@lru_cache(maxsize=128)
def _pods(
    name: str,
    namespaces: tuple[str, ...],
    node_names: tuple[str, ...],
    claims: Claims,
    storage: bool,
    spread: bool,
    node_name: bool,
) -> st.SearchStrategy[Pod]:
    any_namespace = st.sampled_from((*namespaces[:1] * 4, *namespaces))
    any_claim = {namespace: st.sampled_from(names) for namespace, names in claims.items()}
    any_node = st.sampled_from(("", *(node_names or ("node-1", "node-2"))))
    node_affinities, affinities = parts.node_affinities_among(node_names), parts.affinities()

    @st.composite
    def pod(draw: st.DrawFn) -> Pod:
        namespace, labels = draw(any_namespace), draw(_LABELS)
        (first, *others), init_containers = draw(_CONTAINERS)
        ports, by_node, by_pods = draw(_HOST_PORTS), draw(_NODE_CONSTRAINTS), draw(_POD_CONSTRAINTS)
        near = draw(affinities) if "near" in by_pods else PodAffinity()
        apart = draw(affinities) if "apart" in by_pods else PodAffinity()
        if "related" in by_pods:
            namespace, (labels, near, apart) = namespaces[0], draw(_RELATIVES)
        volumes = list(draw(_DISKS)) if storage else []
        for _ in range(draw(_CLAIM_COUNTS) if namespace in any_claim else 0):
            volumes.append(Volume(claim_name=draw(any_claim[namespace])))
        spec = PodSpec(
            containers=(evolve(first, ports=ports) if ports else first, *others),
            init_containers=init_containers,
            node_selector=draw(_NODE_SELECTORS) if by_node == "selector" else EMPTY,
            node_affinity=draw(node_affinities) if by_node == "affinity" else NodeAffinity(),
            pod_affinity=near,
            pod_anti_affinity=apart,
            tolerations=draw(_TOLERATIONS),
            topology_spread_constraints=(
                draw(parts.spread_constraints()) if spread and draw(_BOOLEANS) else ()
            ),
            volumes=numbered(*dict.fromkeys(volumes)),
            priority=draw(_PRIORITIES),  # type: ignore[arg-type]
        )
        owners = (words.WEB_OWNER,) if labels.get("app") == "web" and draw(_BOOLEANS) else ()
        return Pod(
            name,
            node_name=draw(any_node) if node_name else "",
            template=PodTemplate(namespace, labels, owners, spec=spec),
        )

    return pod()


@cache
def nodes(
    *, name: str = "node", storage: bool = False, conditions: bool = False
) -> st.SearchStrategy[Node]:
    """A node, whose name clashes with no node in a drawn cluster.

    `storage` adds low limits on attached volumes. `conditions` adds pressure, failures and
    cordons, each with the taint that the node controller gives it.
    """

    @st.composite
    def node(draw: st.DrawFn) -> Node:
        allocatable = draw(_SIZES)
        if storage and (limit := draw(_VOLUME_LIMITS)) is not None:
            limits = dict.fromkeys(words.LIMITED_DRIVERS, quantity(limit))
            allocatable = FrozenDict({**allocatable, **limits})
        troubles = draw(_TROUBLES) if conditions else ()
        return Node(
            name,
            labels=Labels({HOSTNAME: name, **zone_labels(draw(_ZONES)), **draw(_NODE_LABELS)}),
            taints=(*draw(_TAINTS), *(taint for _, taint in troubles)),
            unschedulable=any(condition is None for condition, _ in troubles),
            allocatable=allocatable,
            conditions=tuple(condition for condition, _ in troubles if condition),
            images=draw(_IMAGES),
            prefer_avoid_pods=draw(_AVOID_PODS),
        )

    return node()


def clusters(
    *,
    min_nodes: int = 1,
    max_nodes: int = 5,
    max_pods: int = 10,
    max_pending: int = 0,
    storage: bool = False,
    conditions: bool = False,
    node: st.SearchStrategy[Node] | None = None,
    pod: st.SearchStrategy[Pod] | None = None,
) -> st.SearchStrategy[Cluster]:
    """Nodes `node-1` and so on, bound pods `pod-1` and so on, Services, ReplicaSets and budgets.

    Pods are bound whether they fit or not, as can happen in a real cluster. `storage` adds disks,
    claims, volumes, classes and limits, and `conditions` is as for `nodes`. `node` and `pod` are
    strategies to use in place of the usual ones; what they draw is renamed.
    """
    if node is None:
        node = nodes(storage=storage, conditions=conditions)
    if pod is None:
        claims = FrozenDict({"default": storage_strategies.BOUND_CLAIMS} if storage else {})
        pod = _pods("pod", words.NAMESPACES, (), claims, storage, False, False)
    any_nodes = _several(node, min_nodes, max(min_nodes, max_nodes), usually=4)
    # A pod's node index is taken modulo the number of nodes, so that shrinking can drop a node.
    places = st.integers(0, max(min_nodes, max_nodes, 1) - 1)
    any_bound = _several(st.tuples(places, pod), 0, max_pods, usually=3)
    any_pending = _several(pod, 0, max_pending)

    @st.composite
    def cluster(draw: st.DrawFn) -> Cluster:
        hosts = [_renamed(one, f"node-{n}") for n, one in enumerate(draw(any_nodes), 1)]
        bound = [
            _replica(one, f"pod-{n}", hosts[place % len(hosts)].name)
            for n, (place, one) in enumerate(draw(any_bound) if hosts else (), 1)
        ]
        pending = [
            _replica(one, f"pending-{n}")
            for n, one in enumerate(draw(any_pending) if max_pending else (), 1)
        ]
        around: list[Object] = [found for some in _SELECTING for found in draw(some)]
        if storage:
            in_use = {v.claim_name for one in (*bound, *pending) for v in one.spec.volumes}
            for name, with_its_volumes in storage_strategies.CLAIMS.items():
                if name in in_use or draw(_MOSTLY):
                    around += draw(with_its_volumes)
            around += storage_strategies.csi_nodes(hosts)
        return Cluster([*hosts, *around, *bound, *pending])

    return cluster()


def _several(
    elements: st.SearchStrategy[T], fewest: int, most: int, usually: int = 0
) -> st.SearchStrategy[list[T]]:
    """Lists that shrink well.

    Hypothesis seldom manages to delete a large element, so each has a flag that leaves it out.
    It also favours the shortest lists, in which nothing can meet, so most have at least
    `usually` elements.
    """

    def switched_on(drawn: list[tuple[bool, T]]) -> list[T]:
        kept = [element for on, element in drawn if on]
        return kept if len(kept) >= fewest else [element for _, element in drawn[:fewest]]

    flagged = st.tuples(_MOSTLY, elements)
    any_length = st.lists(flagged, min_size=fewest, max_size=most)
    longer = st.lists(flagged, min_size=max(fewest, min(usually, most)), max_size=most)
    return _MOSTLY.flatmap(lambda is_usual: longer if is_usual else any_length).map(switched_on)


def _renamed(node: Node, name: str) -> Node:
    labels = Labels({**node.labels, HOSTNAME: name})
    return annotated_like(evolve(node, name=name, labels=labels), node)


def _replica(pod: Pod, name: str, node_name: str = "") -> Pod:
    return annotated_like(Pod(name, node_name=node_name, template=pod.template), pod)
