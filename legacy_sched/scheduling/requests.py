"""A pod's requests as 1.34 adds them up: exactly, and rounded up once at the end."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import NamedTuple

from legacy_sched.cluster.measures import Measure
from legacy_sched.documents.frozen_dict import EMPTY, FrozenDict
from legacy_sched.objects.pods import Container, PodSpec, PodStatus
from legacy_sched.objects.quantities import (
    CPU,
    DEFAULT_REQUESTS,
    MEMORY,
    Quantity,
    Resources,
    amount,
    is_counted,
)

Nanos = dict[str, int]
_NOT_RUNNING = PodStatus()


class ContainerRequests(NamedTuple):
    """All that a pod's total depends on. Many templates have the same, so sums are kept by it."""

    containers: tuple[Resources, ...]
    # Each with whether it is a sidecar.
    init_containers: tuple[tuple[Resources, bool], ...]
    for_pod: Resources = EMPTY
    overhead: Resources = EMPTY


@lru_cache(maxsize=16384)
def requests_of(spec: PodSpec, status: PodStatus = _NOT_RUNNING) -> dict[str, int]:
    return _total(_requests(spec, status), ())


@lru_cache(maxsize=16384)
def scoring_requests_of(spec: PodSpec) -> dict[str, int]:
    """Of the incoming pod in NodeResourcesFit, which overlooks pod-level requests."""
    return _total(_requests(spec, _NOT_RUNNING)._replace(for_pod=EMPTY), (CPU, MEMORY))


@lru_cache(maxsize=256)
def requested(resource: str) -> Measure:
    return Measure(lambda pod: requests_of(pod.spec, pod.status).get(resource, 0))


@lru_cache(maxsize=256)
def non_zero_requested(resource: str) -> Measure:
    if resource not in DEFAULT_REQUESTS:
        return requested(resource)
    return Measure(lambda pod: _non_zero(pod.spec, pod.status).get(resource, 0))


def aggregate(spec: PodSpec, of: Callable[[Container], Resources]) -> Nanos:
    return _aggregate(_sizes(spec, of), {})


def pod_level(resources: Resources) -> Nanos:
    return {
        name: size.nanos
        for name, size in resources.items()
        if name in (CPU, MEMORY) or name.startswith("hugepages-")
    }


def nanos_of(resources: Mapping[str, Quantity]) -> Nanos:
    return {name: size.nanos for name, size in resources.items()}


@lru_cache(maxsize=16384)
def _non_zero(spec: PodSpec, status: PodStatus) -> dict[str, int]:
    given = requests_of(spec, status) if spec.requests and pod_level(spec.requests) else ()
    return _total(_requests(spec, status), tuple(n for n in DEFAULT_REQUESTS if n not in given))


def _sizes(spec: PodSpec, of: Callable[[Container], Resources]) -> ContainerRequests:
    inits = tuple([(of(one), one.is_sidecar) for one in spec.init_containers])
    return ContainerRequests(tuple(map(of, spec.containers)), inits, spec.requests, spec.overhead)


def _requests(spec: PodSpec, status: PodStatus) -> ContainerRequests:
    statuses = {one.name: one for one in status.container_statuses + status.init_container_statuses}

    def of(container: Container) -> Resources:
        """While a resize is under way, a container holds the largest of its sizes."""
        actual = statuses.get(container.name)
        if not (
            actual and actual.resources and (container.is_sidecar or container in spec.containers)
        ):
            return container.requests
        sizes = [actual.resources.requests, actual.allocated_resources]
        if status.condition("PodResizePending").reason != "Infeasible":
            sizes.append(container.requests)
        pairs = (pair for one in sizes for pair in one.items())
        return FrozenDict(sorted(pairs, key=lambda pair: pair[1].nanos))

    return _sizes(spec, of)


@lru_cache(maxsize=4096)
def _total(sizes: ContainerRequests, defaulted: tuple[str, ...]) -> dict[str, int]:
    defaults = {name: DEFAULT_REQUESTS[name] for name in defaulted}
    total = Counter(_aggregate(sizes, defaults) | pod_level(sizes.for_pod))
    total.update(nanos_of(sizes.overhead))
    return {name: amount(name, nanos) for name, nanos in total.items() if is_counted(name)}


def _aggregate(sizes: ContainerRequests, defaults: dict[str, Quantity]) -> Nanos:
    """Containers and sidecars run together, and each init container beside earlier sidecars."""
    lasting: Counter[str] = Counter()
    peak: Nanos = {}
    for resources, is_sidecar in sizes.init_containers:
        running = lasting if is_sidecar else lasting.copy()
        running.update(nanos_of(defaults | resources))
        peak = _larger(peak, running)
    for resources in sizes.containers:
        lasting.update(nanos_of(defaults | resources))
    return _larger(peak, lasting)


def _larger(a: Mapping[str, int], b: Mapping[str, int]) -> Nanos:
    return {name: max(a.get(name, 0), b.get(name, 0)) for name in {**a, **b}}
