"""A pod's requests as 1.34 adds them up: exactly, and rounded up once at the end."""

from collections import Counter
from collections.abc import Callable, Mapping
from functools import lru_cache

from legacy_sched.cluster.measures import Measure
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


@lru_cache(maxsize=16384)
def requests_of(spec: PodSpec, status: PodStatus = _NOT_RUNNING) -> dict[str, int]:
    return _total(spec, status, spec.requests, {})


@lru_cache(maxsize=16384)
def scoring_requests_of(spec: PodSpec) -> dict[str, int]:
    """Of the incoming pod in NodeResourcesFit, which overlooks pod-level requests."""
    return _total(spec, _NOT_RUNNING, Resources(), DEFAULT_REQUESTS)


@lru_cache(maxsize=256)
def requested(resource: str) -> Measure:
    return Measure(lambda pod: requests_of(pod.spec, pod.status).get(resource, 0))


@lru_cache(maxsize=256)
def non_zero_requested(resource: str) -> Measure:
    if resource not in DEFAULT_REQUESTS:
        return requested(resource)
    return Measure(lambda pod: _non_zero(pod.spec, pod.status).get(resource, 0))


def aggregate(spec: PodSpec, of: Callable[[Container], Mapping[str, Quantity]]) -> Nanos:
    """Containers and sidecars run together, and each init container beside earlier sidecars."""
    sidecars: Counter[str] = Counter()
    peak: Nanos = {}
    for container in spec.init_containers:
        running = sidecars if container.is_sidecar else sidecars.copy()
        running.update(nanos_of(of(container)))
        peak = _larger(peak, running)
    for container in spec.containers:
        sidecars.update(nanos_of(of(container)))
    return _larger(peak, sidecars)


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
    given = requests_of(spec, status) if pod_level(spec.requests) else {}
    defaults = {name: size for name, size in DEFAULT_REQUESTS.items() if name not in given}
    return _total(spec, status, spec.requests, defaults)


def _total(
    spec: PodSpec, status: PodStatus, for_pod: Resources, defaults: Mapping[str, Quantity]
) -> dict[str, int]:
    statuses = {
        one.name: one for one in (*status.container_statuses, *status.init_container_statuses)
    }
    infeasible = status.condition("PodResizePending").reason == "Infeasible"

    def of(container: Container) -> dict[str, Quantity]:
        """While a resize is under way, a container holds the largest of its sizes."""
        actual, sizes = statuses.get(container.name), [container.requests]
        if actual and actual.resources and (container.is_sidecar or container in spec.containers):
            sizes = [
                *sizes * (not infeasible),
                actual.resources.requests,
                actual.allocated_resources,
            ]
        ascending = sorted(
            (pair for one in sizes for pair in one.items()), key=lambda p: p[1].nanos
        )
        return {**defaults, **dict(ascending)}

    total = Counter(aggregate(spec, of) | pod_level(for_pod))
    total.update(nanos_of(spec.overhead))
    return {name: amount(name, nanos) for name, nanos in total.items() if is_counted(name)}


def _larger(a: Mapping[str, int], b: Mapping[str, int]) -> Nanos:
    return {name: max(a.get(name, 0), b.get(name, 0)) for name in {**a, **b}}
