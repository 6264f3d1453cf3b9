"""Warnings about kinds of object that a dump lacks, and features in it that are not modelled."""

from collections.abc import Iterable, Iterator

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.measures import owned_terms
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import counted
from legacy_sched.objects import storage, workloads
from legacy_sched.objects.base import DUMP_COMMAND, CompleteKind, Object
from legacy_sched.objects.pods import PodTemplate
from legacy_sched.simulation.unstored import unstored_pods

# Each kind that the rules would read, with the consequence if the dump has none of it.
_Needs = Iterator[tuple[type[Object], str]]

_SPREADING = {
    *("SelectorSpreadPriority", "ServiceSpreadingPriority"),
    *("SelectorSpread", "DefaultPodTopologySpread", "PodTopologySpread"),
}
_BINDING = {"CheckVolumeBinding", "NoVolumeZoneConflict", "VolumeBinding", "VolumeZone"}


def find_gaps(cluster: Cluster, rules: frozenset[str]) -> Iterator[Finding]:
    templates = {pod.template for pod in cluster.pods.values()}
    if not len(cluster.nodes):
        yield _missing("Node", "no pod can be placed")
    for needs in (_workload_needs, _storage_needs):
        for kind, effect in needs(cluster, templates, rules):
            if _may_lack(cluster, kind):
                yield _missing(kind.__name__, effect)
    yield from unstored_pods(cluster)
    if any(template.spec.resource_claims for template in templates):
        users = counted(sum(bool(pod.spec.resource_claims) for pod in cluster.pods.values()), "pod")
        message = f"dynamic resource allocation is not modelled, and is used by {users}"
        advice = "They are placed here as if every node had their devices."
        yield Finding(Code.DEVICES_NOT_MODELLED, Level.WARNING, "DynamicResources", message, advice)


def preemption_gaps(cluster: Cluster) -> Iterator[Finding]:
    """What to say once a scheduler has chosen victims."""
    if _may_lack(cluster, workloads.PodDisruptionBudget):
        yield _missing("PodDisruptionBudget", "no budget protects pods from preemption")


def gaps_left(
    before: Iterable[Finding], applied: Iterable[Document], after: Iterable[Finding]
) -> list[Finding]:
    """The warnings that remain after a run that applied manifests.

    The user's manifests may supply a missing kind, or need another. Objects that the run created
    itself, such as a Deployment's ReplicaSet, do not count as supplying their kind.
    """
    given = [document.at("kind").value for document in applied]
    gaps = {gap.subject: gap for gap in before if gap.subject not in given}
    return list((gaps | {gap.subject: gap for gap in after if gap.subject != "Node"}).values())


def _workload_needs(cluster: Cluster, templates: set[PodTemplate], rules: frozenset[str]) -> _Needs:
    if templates and rules & (
        _SPREADING | {"serviceAffinity", "serviceAntiAffinity", "ServiceAffinity"}
    ):
        yield workloads.Service, "no pods are spread or grouped by Service"
    owners = {owner.kind for template in templates for owner in template.owners}
    for kind in (workloads.ReplicaSet, workloads.StatefulSet, workloads.ReplicationController):
        if rules & _SPREADING and kind.__name__ in owners:
            yield kind, "their replicas are not spread"
    terms = (owned.term for template in templates for owned in owned_terms(template))
    if "InterPodAffinity" in rules and any(term.namespace_selector for term in terms):
        yield workloads.Namespace, "a namespaceSelector cannot match namespaces by their labels"


def _storage_needs(cluster: Cluster, templates: set[PodTemplate], rules: frozenset[str]) -> _Needs:
    claims = list(cluster.of(storage.PersistentVolumeClaim))
    if any(v.claim_name or v.ephemeral for one in templates for v in one.spec.volumes):
        yield storage.PersistentVolumeClaim, "pods with claims cannot be placed"
    if rules & _BINDING and any(claim.spec.volume_name for claim in claims):
        yield storage.PersistentVolume, "pods with claims cannot be placed"
    if rules & _BINDING and not all(claim.spec.volume_name for claim in claims):
        yield storage.StorageClass, "WaitForFirstConsumer claims cannot be bound"
    if "NodeVolumeLimits" in rules and claims:
        yield storage.CSINode, "no node has a volume limit"


def _may_lack(cluster: Cluster, kind: type[Object]) -> bool:
    return not cluster.of(kind) and cluster.of(CompleteKind).get(kind.__name__) is None


def _missing(kind: str, effect: str) -> Finding:
    message = f"the dump has no {kind} objects, so {effect}"
    advice = "If the cluster has any, dump it with the command in `legacy-sched simulate --help`."
    data = {"command": DUMP_COMMAND}
    return Finding(Code.KIND_MISSING, Level.WARNING, kind, message, advice, data=data)
