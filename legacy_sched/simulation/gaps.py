"""Warnings about what a dump lacks, or holds and the model does not know."""

from collections.abc import Iterator

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.measures import held_terms
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import counted
from legacy_sched.objects import storage, workloads
from legacy_sched.objects.base import Object
from legacy_sched.objects.pods import PodTemplate

DUMP_COMMAND = (
    "kubectl get -A -o json nodes,pods,namespaces,services,replicationcontrollers,replicasets,"
    "statefulsets,poddisruptionbudgets,persistentvolumes,persistentvolumeclaims,storageclasses,"
    "csinodes,csidrivers,csistoragecapacities,volumeattachments,priorityclasses,runtimeclasses"
)

_SPREADING = {"SelectorSpreadPriority", "ServiceSpreadingPriority", "PodTopologySpread"}
_BINDING = {"CheckVolumeBinding", "NoVolumeZoneConflict", "VolumeBinding", "VolumeZone"}


def find_gaps(cluster: Cluster, rules: frozenset[str]) -> Iterator[Finding]:
    templates = {pod.template for pod in cluster.pods.values()}
    if not len(cluster.nodes):
        yield _missing("Node", "no pod can be placed")
    for kind, is_needed, effect in _needs(cluster, templates, rules):
        if is_needed and not cluster.of(kind):
            yield _missing(kind.__name__, effect)
    if any(template.spec.resource_claims for template in templates):
        count = sum(bool(pod.spec.resource_claims) for pod in cluster.pods.values())
        message = (
            f"dynamic resource allocation is not modelled, and is used by {counted(count, 'pod')}"
        )
        advice = "They are placed here as if every node had their devices."
        yield Finding("devices-not-modelled", Level.WARNING, "DynamicResources", message, advice)


def _needs(
    cluster: Cluster, templates: set[PodTemplate], rules: frozenset[str]
) -> Iterator[tuple[type[Object], bool, str]]:
    owners = {owner.kind for template in templates for owner in template.owners}
    claims = list(cluster.of(storage.PersistentVolumeClaim))
    by_service = _SPREADING | {"serviceAffinity", "serviceAntiAffinity"}
    yield (
        workloads.Service,
        bool(rules & by_service and templates),
        "no pods are spread or grouped by Service",
    )
    for kind in (workloads.ReplicaSet, workloads.StatefulSet, workloads.ReplicationController):
        yield (
            kind,
            bool(rules & _SPREADING) and kind.__name__ in owners,
            "their replicas are not spread",
        )
    mounts = any(
        v.claim_name or v.ephemeral for template in templates for v in template.spec.volumes
    )
    yield storage.PersistentVolumeClaim, mounts, "pods with claims cannot be placed"
    bound, unbound = (
        any(bool(claim.spec.volume_name) is state for claim in claims) for state in (True, False)
    )
    yield (
        storage.PersistentVolume,
        bool(rules & _BINDING) and bound,
        "pods with claims cannot be placed",
    )
    yield (
        storage.StorageClass,
        bool(rules & _BINDING) and unbound,
        "claims that wait for a pod cannot be bound",
    )
    yield (
        storage.CSINode,
        "NodeVolumeLimits" in rules and bool(claims),
        "no node has a volume limit",
    )
    chooses = any(
        held.term.namespace_selector for template in templates for held in held_terms(template)
    )
    yield (
        workloads.Namespace,
        "InterPodAffinity" in rules and chooses,
        "no namespaceSelector finds its namespaces",
    )


def _missing(kind: str, effect: str) -> Finding:
    message = f"the dump has no {kind} objects, so {effect}"
    advice = "If the cluster has any, dump it with the command in `legacy-sched simulate --help`."
    return Finding(
        "kind-missing", Level.WARNING, kind, message, advice, data={"command": DUMP_COMMAND}
    )
