"""NodeResourcesFit and NodeResourcesBalancedAllocation."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import reduce
from operator import add
from typing import Any

import numpy as np
from numpy.typing import NDArray

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Counts, Scores
from legacy_sched.cluster.measures import POD_COUNT, Measure
from legacy_sched.cluster.views import NodeView
from legacy_sched.config.policy import ResourceWeight
from legacy_sched.framework.plugin import MAX_SCORE, Plugin
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.quantities import CPU, EPHEMERAL_STORAGE, MEMORY, PODS, is_extended
from legacy_sched.profiles.plugin_args import (
    CPU_AND_MEMORY,
    LEAST,
    MOST,
    NodeResourcesBalancedAllocationArgs,
    NodeResourcesFitArgs,
)
from legacy_sched.scheduling.arithmetic import curve, round_half_away, truncate
from legacy_sched.scheduling.filtering import Rejection, Steps
from legacy_sched.scheduling.requests import (
    non_zero_requested,
    requested,
    requests_of,
    scoring_requests_of,
)

Fractions = NDArray[np.floating[Any]]


class NodeResourcesFit(Plugin):
    args: NodeResourcesFitArgs

    def __init__(self, args: NodeResourcesFitArgs, cluster: Cluster) -> None:
        super().__init__(args, cluster)
        strategy = args.scoring_strategy
        self._weights = strategy.weights
        points = strategy.ratio.shape if strategy.ratio else ()
        self._shape = tuple((point.utilization, point.score * 10) for point in points)

    def filter(self, pod: Pod) -> Steps:
        sizes = requests_of(pod.spec).items()
        request = [(name, size) for name, size in sizes if size and self._checks(name)]

        def check(nodes: NodeView) -> Iterator[Rejection]:
            full = nodes.tally(POD_COUNT) >= nodes.allocatable(PODS)
            yield Rejection("Too many pods", full, resolvable=True)
            for resource, size in request:
                allocatable = nodes.allocatable(resource)
                short = allocatable - nodes.tally(requested(resource)) < size
                yield Rejection(f"Insufficient {resource}", short, resolvable=allocatable >= size)

        yield check

    def score(self, pod: Pod, nodes: NodeView) -> Scores:
        """The weighted mean over the resources that each node offers."""
        strategy = self.args.scoring_strategy.type
        total: Scores = 0
        weights: Scores = 0
        usage = _usage(self._weights, scoring_requests_of(pod.spec), non_zero_requested, nodes)
        for weight, used, capacity, offered in usage:
            share = (capacity - used if strategy == LEAST else used) * MAX_SCORE // capacity
            if strategy not in (LEAST, MOST):
                share = curve(self._shape).take(share)
                offered = offered * (share > 0)  # a resource that scores 0 leaves the mean
            total, weights = total + share * (weight * offered), weights + weight * offered
        if isinstance(total, int):
            return 0
        divisor = max(weights, 1) if isinstance(weights, int) else np.maximum(weights, 1)
        return total // divisor if strategy in (LEAST, MOST) else round_half_away(total / divisor)

    def _checks(self, resource: str) -> bool:
        args = self.args
        return not is_extended(resource) or not (
            resource in args.ignored_resources
            or resource.partition("/")[0] in args.ignored_resource_groups
        )


class NodeResourcesBalancedAllocation(Plugin):
    args: NodeResourcesBalancedAllocationArgs

    def pre_score(self, pod: Pod, nodes: NodeView) -> bool:
        """A pod that asks for nothing changes no balance, and would always go to the same node."""
        request = requests_of(pod.spec)
        return any(request.get(resource.name) for resource in self.args.resources or CPU_AND_MEMORY)

    def score(self, pod: Pod, nodes: NodeView) -> Scores | None:
        if not self.pre_score(pod, nodes):
            return None
        usage = list(
            _usage(self.args.resources or CPU_AND_MEMORY, requests_of(pod.spec), requested, nodes)
        )
        fractions = [used / capacity for _, used, capacity, _ in usage]
        # One bit for each resource that a node offers. Nearly always all nodes have the same.
        offers = reduce(add, (offered << n for n, (*_, offered) in enumerate(usage)), 0)

        def balance(offer: int) -> Scores:
            return _balance([one for n, one in enumerate(fractions) if offer >> n & 1])

        if isinstance(offers, int):
            return balance(offers)
        kinds = np.unique(offers).tolist()
        return np.select([offers == kind for kind in kinds], [balance(kind) for kind in kinds])


def _balance(fractions: Sequence[Fractions]) -> Scores:
    if len(fractions) < 2:
        return MAX_SCORE
    if len(fractions) == 2:
        deviation = np.abs((fractions[0] - fractions[1]) / 2)
    else:  # added from left to right, as Go does
        mean = reduce(add, fractions) / len(fractions)
        deviation = np.sqrt(reduce(add, ((one - mean) ** 2 for one in fractions)) / len(fractions))
    return truncate((1 - deviation) * MAX_SCORE)


def _usage(
    resources: Sequence[ResourceWeight],
    request: Mapping[str, int],
    on_node: Callable[[str], Measure],
    nodes: NodeView,
) -> Iterator[tuple[int, Counts, Counts, Scores]]:
    """For each resource that counts: its weight, its use capped at capacity, that capacity, and
    1 on the nodes that offer it."""
    for resource in resources:
        name = resource.name
        if name in (CPU, MEMORY, EPHEMERAL_STORAGE) or request.get(name):
            capacity, offered = nodes.capacity(name)
            used = nodes.tally(on_node(name)) + request.get(name, 0)
            yield resource.weight, np.minimum(used, capacity, out=used), capacity, offered
