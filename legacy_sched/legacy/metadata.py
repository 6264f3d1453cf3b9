"""What the scheduler works out about a pod once, before it looks at any node."""

from collections.abc import Callable, Mapping

from attrs import define, frozen

from legacy_sched.cluster.query_cache import cached_query
from legacy_sched.legacy.cycle import Cycle, PluginFactoryArgs
from legacy_sched.objects.pods import Pod, PodSpec
from legacy_sched.objects.quantities import (
    CPU,
    DEFAULT_REQUESTS,
    MEMORY,
    ZERO,
)
from legacy_sched.objects.selectors import LabelSelector
from legacy_sched.releases.behaviour import Behaviour
from legacy_sched.scheduling.conflicts import HostPorts, host_ports
from legacy_sched.scheduling.requests import requests_of, scored_requests_of
from legacy_sched.scheduling.workloads import controller_selectors, service_selectors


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
    return lambda pod: _predicate_metadata(pod.spec, args.ignored_resources, args.behaviour)


def priority_metadata_producer(args: PluginFactoryArgs) -> Callable[[Pod], PriorityMetadata]:
    def produce(pod: Pod) -> PriorityMetadata:
        services = service_selectors(pod, args.cluster)
        selectors = dict.fromkeys([*services, *controller_selectors(pod, args.cluster)])
        request = scored_requests_of(pod.spec, args.behaviour)
        non_zero = {name: request.get(name, 0) for name in DEFAULT_REQUESTS}
        return PriorityMetadata(non_zero, services, tuple(selectors))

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


def ports_of(spec: PodSpec) -> HostPorts:
    return host_ports(spec.containers)


@cached_query
def _predicate_metadata(
    spec: PodSpec, ignored: frozenset[str], behaviour: Behaviour
) -> PredicateMetadata:
    lists = [resources for c in spec.containers for resources in (c.requests, c.limits)]
    best_effort = not any(one.get(name, ZERO).nanos for one in lists for name in (CPU, MEMORY))
    return PredicateMetadata(requests_of(spec, behaviour), ports_of(spec), best_effort, ignored)
