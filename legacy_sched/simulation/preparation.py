"""What the commands do to a dump before any pod is tried."""

from collections.abc import Callable

from attrs import evolve

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.selectors import (
    BETA_ZONE,
    GA_LABEL,
    HOSTNAME,
    NODE_NAME_FIELD,
    ZONE,
    Labels,
    NodeSelectorTerm,
)
from legacy_sched.scheduling.spec import SchedulerSpec

_BETA_LABEL = {ga: beta for beta, ga in GA_LABEL.items()}


def fill_zone_labels(cluster: Cluster, *schedulers: SchedulerSpec) -> list[Finding]:
    """If the nodes have only beta or only GA zone labels, add the other set, with a warning.

    That is done only if one of the schedulers is too old to read the GA labels: its cluster had
    the beta ones, and the upgrade brings the others. Later releases see the nodes as they are.
    """
    if all(one.behaviour.reads_ga_zone_labels for one in schedulers):
        return []
    beta, ga = (
        any(cluster.nodes.label(key).values for key in keys) for keys in (GA_LABEL, _BETA_LABEL)
    )
    if beta == ga:
        return []
    cluster.replace_nodes(with_both_zone_labels)
    has, lacks = (BETA_ZONE, ZONE) if beta else (ZONE, BETA_ZONE)
    message = f"the nodes have {has} but not {lacks}, so this run adds it, and the region label"
    advice = (
        f"From 1.20, spreading goes by {ZONE} unless told otherwise: label the nodes."
        if beta
        else "A real scheduler of 1.16 or earlier would see no zones."
    )
    return [Finding(Code.ZONE_LABELS_FILLED, Level.WARNING, lacks, message, advice)]


def with_both_zone_labels(node: Node) -> Node:
    twins = {
        twin: node.labels[key]
        for key, twin in (GA_LABEL | _BETA_LABEL).items()
        if key in node.labels
    }
    return evolve(node, labels=Labels(twins | node.labels))


def take_off_movable_pods(cluster: Cluster, is_ours: Callable[[Pod], bool]) -> None:
    """Make the movable pods pending. All pending pods then queue in the order of the dump."""
    for pod in list(cluster.pods.values()):
        if not pod.node_name:
            cluster.apply(pod)
        elif is_ours(pod) and is_movable(pod):
            cluster.unbind(pod)


def is_movable(pod: Pod) -> bool:
    """False for a terminating pod, a DaemonSet's pod, a static pod, or one pinned to its node."""
    template, required = pod.template, pod.spec.node_affinity.required
    terms = required.terms if required else ()
    return not (
        template.terminating
        or template.belongs_to_node
        or HOSTNAME in pod.spec.node_selector
        or (len(terms) == 1 and _names_one_node(terms[0]))
    )


def _names_one_node(term: NodeSelectorTerm) -> bool:
    parts = (*term.match_fields, *term.match_expressions)
    return any(
        p.key in (NODE_NAME_FIELD, HOSTNAME) and p.operator == "In" and len(p.values) == 1
        for p in parts
    )
