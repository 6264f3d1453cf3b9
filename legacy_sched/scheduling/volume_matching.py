"""Finding volumes for claims that wait for their first consumer, on all nodes at once."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from attrs import evolve, frozen

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Mask, Rows
from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.selectors import (
    BETA_ZONE,
    HOSTNAME,
    ZONE,
    NodeSelector,
    NodeSelectorTerm,
    Requirement,
)
from legacy_sched.objects.storage import (
    NO_PROVISIONER,
    ClaimRef,
    Disk,
    PersistentVolume,
    PersistentVolumeClaim,
    StorageClass,
    VolumeSource,
)
from legacy_sched.scheduling.node_matching import matching

Claim = PersistentVolumeClaim
FieldReading = Callable[[Requirement], Requirement]
WRONG_ZONE = "node(s) had no available volume zone"
TOO_MANY_VOLUMES = "node(s) exceed max volume count"
NO_VOLUME = "node(s) didn't find available persistent volumes to bind"

_IN_TREE_SOURCES = {
    "kubernetes.io/aws-ebs": lambda name: VolumeSource(ebs=Disk(volume_id=name)),
    "kubernetes.io/gce-pd": lambda name: VolumeSource(gce=Disk(pd_name=name)),
    "kubernetes.io/azure-disk": lambda name: VolumeSource(
        azure=Disk(disk_name=name, disk_uri=name)
    ),
    "kubernetes.io/cinder": lambda name: VolumeSource(cinder=Disk(volume_id=name)),
    "kubernetes.io/portworx-volume": lambda name: VolumeSource(portworx=Disk(volume_id=name)),
}


def claim_named(cluster: Cluster, namespace: str, name: str) -> Claim | None:
    return cluster.of(Claim).get(f"{namespace}/{name}")


def volume_of(cluster: Cluster, claim: Claim) -> PersistentVolume | None:
    return cluster.of(PersistentVolume).get(claim.spec.volume_name)


def class_of(cluster: Cluster, claim: Claim) -> StorageClass | None:
    return cluster.of(StorageClass).get(claim.class_name)


def waits_for_consumer(cluster: Cluster, claim: Claim) -> bool:
    storage_class = class_of(cluster, claim)
    return not claim.spec.volume_name and bool(storage_class and storage_class.waits_for_consumer)


def reach_of(nodes: NodeTable, affinity: NodeSelector | None, fields: FieldReading) -> Mask:
    """The nodes that a volume's affinity allows. It is matched against labels alone."""
    if affinity is None:
        return nodes.everywhere()
    terms = (evolve(t, match_fields=tuple(map(fields, t.match_fields))) for t in affinity.terms)
    return matching(nodes, NodeSelector(tuple(terms)))


def zones_in(label: str) -> tuple[str, ...] | None:
    """The zones of a volume's label; None if it is malformed, and then it is ignored."""
    zones = tuple(zone.strip() for zone in label.split("__"))
    return zones if all(zones) else None


@frozen(eq=False)
class Match:
    claim: Claim
    volumes: list[PersistentVolume]
    # For each node, a position in `volumes`, or -1 if the claim has none there.
    chosen: Rows


def match_claims(
    cluster: Cluster,
    claims: Iterable[Claim],
    suits: Callable[[PersistentVolume, Claim], bool],
    reachable: Callable[[PersistentVolume], Mask],
) -> list[Match]:
    """Give each claim, smallest first, the smallest volume that no earlier claim took."""
    matches: list[Match] = []
    taken: dict[str, Mask] = {}
    store = cluster.of(PersistentVolume)
    for claim in sorted(claims, key=lambda claim: claim.spec.request.nanos):
        free, reserved = (
            sorted(store.where(_waits_for, key), key=lambda v: (v.capacity.nanos, v.name))
            for key in ((None, claim.class_name), (claim.namespace, claim.name))
        )
        own = [v for v in reserved if v.claim_ref and v.claim_ref.names(claim)]
        # A volume that is reserved for the claim decides alone, whatever its other properties.
        volumes = [v for v in own if _holds(v, claim) and suits(v, claim)][:1] or [
            v for v in free if _holds(v, claim) and suits(v, claim) and _offered(v, claim)
        ]
        chosen = np.full(len(cluster.nodes), -1, np.intp)
        for position, volume in enumerate(volumes):
            elsewhere = taken.get(volume.name, np.False_)
            here = (chosen < 0) & reachable(volume) & ~elsewhere
            if here.any():
                chosen[here], taken[volume.name] = position, here | elsewhere
        matches.append(Match(claim, volumes, chosen))
    return matches


def _waits_for(volume: PersistentVolume) -> tuple[str | None, str] | None:
    """The namespace and name of the claim that it is reserved for; or None and its class."""
    if ref := volume.claim_ref:
        return ref.namespace, ref.name
    return (None, volume.class_name) if volume.phase == "Available" else None


def _holds(volume: PersistentVolume, claim: Claim) -> bool:
    return volume.capacity.nanos >= claim.spec.request.nanos


def _offered(volume: PersistentVolume, claim: Claim) -> bool:
    selector = claim.spec.selector
    return (
        volume.class_name == claim.class_name
        and (selector is None or selector.matches(volume.labels))
        and set(claim.spec.access_modes) <= set(volume.access_modes)
    )


def provisionable(nodes: NodeTable, storage_class: StorageClass | None) -> Mask:
    if storage_class is None or storage_class.provisioner in ("", NO_PROVISIONER):
        return ~nodes.everywhere()
    terms = tuple(
        NodeSelectorTerm(
            tuple(Requirement(e.key, "In", e.values) for e in t.match_label_expressions)
        )
        for t in storage_class.allowed_topologies
    )
    return matching(nodes, NodeSelector(terms) if terms else None)


def bound_objects(
    cluster: Cluster, matches: Sequence[Match], provisioned: Iterable[Claim], row: int
) -> list[PersistentVolume | Claim]:
    """The volumes and claims as they are once the pod is bound to the node in this row."""
    node = cluster.nodes[row]
    pairs = [(m.claim, m.volumes[m.chosen[row]] if m.chosen[row] >= 0 else None) for m in matches]
    changed: list[PersistentVolume | Claim] = []
    for claim, found in [*pairs, *((claim, None) for claim in provisioned)]:
        volume = found or provision(claim, class_of(cluster, claim), node)
        changed += bind_claim(claim, volume)
    return changed


def bind_claim(claim: Claim, volume: PersistentVolume) -> tuple[PersistentVolume, Claim]:
    spec = evolve(claim.spec, volume_name=volume.name)
    return (
        evolve(volume, claim_ref=ClaimRef(claim.namespace, claim.name, claim.uid), phase="Bound"),
        evolve(claim, spec=spec, bind_completed="yes", phase="Bound"),
    )


def provision(claim: Claim, of: StorageClass | None, node: Node | None) -> PersistentVolume:
    """A stand-in for what the provisioner would make: a disk in the node's zone, if it has one."""
    name, provisioner = f"pvc-{claim.namespace}-{claim.name}", of.provisioner if of else ""
    source = VolumeSource(csi=Disk(driver=provisioner, volume_handle=name))
    labels = node.labels if node else {}
    near = [Requirement(k, "In", (labels[k],)) for k in (ZONE, BETA_ZONE, HOSTNAME) if k in labels]
    return PersistentVolume(
        name,
        source=_IN_TREE_SOURCES[provisioner](name) if provisioner in _IN_TREE_SOURCES else source,
        access_modes=claim.spec.access_modes,
        capacity=claim.spec.request,
        node_affinity=NodeSelector((NodeSelectorTerm((near[0],)),)) if near else None,
        storage_class_name=claim.class_name,
        volume_mode=claim.spec.volume_mode,
    )
