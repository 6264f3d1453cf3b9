"""GeneralPredicates and its four parts, which the kubelet checks again."""

from collections.abc import Iterator

from legacy_sched.cluster.measures import POD_COUNT
from legacy_sched.cluster.views import NodeView
from legacy_sched.legacy.cycle import Cycle
from legacy_sched.legacy.metadata import ports_of, predicate_metadata, requested
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.quantities import CPU, EPHEMERAL_STORAGE, MEMORY, PODS
from legacy_sched.scheduling.conflicts import ports_taken
from legacy_sched.scheduling.filtering import Rejection, Steps
from legacy_sched.scheduling.node_matching import not_selected

_ALWAYS_CHECKED = dict.fromkeys((CPU, MEMORY, EPHEMERAL_STORAGE), 0)


def general_predicates(pod: Pod, cycle: Cycle) -> Steps:
    for part in (pod_fits_resources, host_name, pod_fits_host_ports, match_node_selector):
        yield from part(pod, cycle)


def pod_fits_resources(pod: Pod, cycle: Cycle) -> Steps:
    meta = predicate_metadata(pod, cycle)
    # A pod that asks for anything is also refused by a node that is overcommitted in a resource
    # it does not ask for. A pod that asks for nothing fits there.
    request = {**_ALWAYS_CHECKED, **meta.pod_request}
    if request == _ALWAYS_CHECKED:
        request = {}

    def check(nodes: NodeView) -> Iterator[Rejection]:
        full = nodes.tally(POD_COUNT) >= nodes.allocatable(PODS)
        yield Rejection("Insufficient pods", full, resolvable=True)
        for resource, size in request.items():
            if resource not in meta.ignored_extended_resources:
                free = nodes.allocatable(resource) - nodes.tally(requested(resource))
                yield Rejection(f"Insufficient {resource}", free < size, resolvable=True)

    yield check


def host_name(pod: Pod, cycle: Cycle) -> Steps:
    if pod.node_name:
        others = ~cycle.nodes.named([pod.node_name])
        yield Rejection("node(s) didn't match the requested hostname", others)


def pod_fits_host_ports(pod: Pod, cycle: Cycle) -> Steps:
    if ports := predicate_metadata(pod, cycle).pod_ports:
        yield ports_taken(ports, ports_of)


def match_node_selector(pod: Pod, cycle: Cycle) -> Steps:
    selector, required = pod.spec.node_selector, pod.spec.node_affinity.required
    if selector or required:
        others = not_selected(cycle.nodes, selector, required)
        yield Rejection("node(s) didn't match node selector", others)
