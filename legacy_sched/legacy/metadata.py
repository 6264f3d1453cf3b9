"""What v1.13 works out about a pod once, before it looks at any node."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache

from attrs import define, frozen

from legacy_sched.cluster.measures import Measure
from legacy_sched.cluster.stores import selectors_of
from legacy_sched.legacy.cycle import Cycle, PluginFactoryArgs
from legacy_sched.objects.pods import Container, Pod, PodSpec
from legacy_sched.objects.quantities import (
    CPU,
    DEFAULT_REQUESTS,
    MEMORY,
    ZERO,
    Resources,
    amount,
    is_counted,
)
from legacy_sched.objects.selectors import LabelSelector
from legacy_sched.objects.workloads import (
    ReplicaSet,
    ReplicationController,
    Selecting,
    Service,
    StatefulSet,
)
from legacy_sched.scheduling.conflicts import HostPorts, host_ports

_CONTROLLERS: tuple[type[Selecting], ...] = (ReplicationController, ReplicaSet, StatefulSet)


@frozen
class PredicateMetadata:
    pod_request: Mapping[str, int]
    pod_ports: HostPorts
    pod_best_effort: bool
    ignored_extended_resources: frozenset[str]


@define
class PriorityMetadata:
    non_zero_request: Mapping[str, int]
    service_selectors: tuple[LabelSelector, ...]
    # Those of the Services and of the controllers, whether or not they own the pod.
    pod_selectors: tuple[LabelSelector, ...]


def predicate_metadata_producer(args: PluginFactoryArgs) -> Callable[[Pod], PredicateMetadata]:
    return lambda pod: _predicate_metadata(pod.spec, args.ignored_resources)


def priority_metadata_producer(args: PluginFactoryArgs) -> Callable[[Pod], PriorityMetadata]:
    def produce(pod: Pod) -> PriorityMetadata:
        cluster, namespace, labels = args.cluster, pod.namespace, pod.labels
        services = selectors_of(cluster.of(Service), namespace, labels)
        selectors = dict.fromkeys(services)
        for kind in _CONTROLLERS if labels else ():
            if store := cluster.of(kind):
                selectors |= {
                    s: None for s in selectors_of(store, namespace, labels) if not s.is_empty
                }
        return PriorityMetadata(_non_zero_request(pod.spec), services, tuple(selectors))

    return produce


# As upstream, a built-in rule works the facts out itself if a user's producer gave another type.
def predicate_metadata(pod: Pod, cycle: Cycle) -> PredicateMetadata:
    if isinstance(cycle.meta, PredicateMetadata):
        return cycle.meta
    return predicate_metadata_producer(cycle.args)(pod)


def priority_metadata(pod: Pod, cycle: Cycle) -> PriorityMetadata:
    if isinstance(cycle.meta, PriorityMetadata):
        return cycle.meta
    return priority_metadata_producer(cycle.args)(pod)


def peak(spec: PodSpec, of: Callable[[Container], Resources]) -> dict[str, int]:
    """The sum over the containers, raised to the largest init container."""
    total = dict(_sum(tuple(map(of, spec.containers))))
    for container in spec.init_containers:
        for name, size in _sum((of(container),)).items():
            if size > total.get(name, 0):
                total[name] = size
    return total


@lru_cache(maxsize=256)
def requested(resource: str) -> Measure:
    """The init containers of a pod that is already bound use nothing."""
    return Measure(lambda pod: _bound_request(pod.spec).get(resource, 0))


@lru_cache(maxsize=2)
def non_zero_requested(resource: str) -> Measure:
    return Measure(lambda pod: _non_zero_request(pod.spec)[resource])


def ports_of(spec: PodSpec) -> HostPorts:
    return host_ports(spec.containers)


@lru_cache(maxsize=16384)
def _predicate_metadata(spec: PodSpec, ignored: frozenset[str]) -> PredicateMetadata:
    lists = [resources for c in spec.containers for resources in (c.requests, c.limits)]
    best_effort = not any(one.get(name, ZERO).nanos for one in lists for name in (CPU, MEMORY))
    return PredicateMetadata(peak(spec, lambda c: c.requests), ports_of(spec), best_effort, ignored)


@lru_cache(maxsize=16384)
def _bound_request(spec: PodSpec) -> dict[str, int]:
    return _sum(tuple([container.requests for container in spec.containers]))


@lru_cache(maxsize=16384)
def _non_zero_request(spec: PodSpec) -> dict[str, int]:
    return _sum_with_defaults(tuple([container.requests for container in spec.containers]))


@lru_cache(maxsize=4096)
def _sum_with_defaults(lists: tuple[Resources, ...]) -> dict[str, int]:
    total = _sum(tuple(Resources(DEFAULT_REQUESTS | resources) for resources in lists))
    return {name: total.get(name, 0) for name in DEFAULT_REQUESTS}


@lru_cache(maxsize=4096)
def _sum(lists: tuple[Resources, ...]) -> dict[str, int]:
    """v1.13 rounds each container's amounts up before it adds them."""
    total: Counter[str] = Counter()
    for resources in lists:
        total.update({n: amount(n, size.nanos) for n, size in resources.items() if is_counted(n)})
    return dict(total)
