"""Finding volumes for claims that wait for their first consumer, on all nodes at once."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter

import numpy as np
from attrs import evolve, frozen

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Mask, Rows
from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.cluster.query_cache import cached_query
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
Suits = Callable[[PersistentVolume, Claim], bool]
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
    cluster: Cluster, claims: Iterable[Claim], suits: Suits, fields: FieldReading
) -> list[Match]:
    """Give each claim, smallest first, the smallest volume that no earlier claim took."""
    matches: list[Match] = []
    claims = sorted(claims, key=lambda claim: claim.spec.request.nanos)
    for claim in claims:
        volumes = _first_of_each_reach(volumes_for(cluster, claim, suits), len(claims))
        chosen = np.full(len(cluster.nodes), len(volumes))
        if volumes:
            rows_of = _rows_in_reach(cluster.nodes, volumes, fields)
            rows = np.concatenate(rows_of)
            offers = np.repeat(np.arange(len(volumes)), list(map(len, rows_of)))
            for earlier in matches:
                is_free = _positions_in(volumes, earlier)[rows] != offers
                rows, offers = rows[is_free], offers[is_free]
            np.minimum.at(chosen, rows, offers)
        matches.append(Match(claim, volumes, np.where(chosen < len(volumes), chosen, -1)))
    return matches


def volumes_for(cluster: Cluster, claim: Claim, suits: Suits) -> list[PersistentVolume]:
    """The volumes that the claim could be bound to, smallest first."""
    store, request = cluster.of(PersistentVolume), claim.spec.request.nanos

    def waiting_for(*key: str | None) -> list[PersistentVolume]:
        found = store.where(_waits_for, key)
        large = [one for one in found if one.capacity.nanos >= request and suits(one, claim)]
        return sorted(large, key=attrgetter("capacity.nanos", "name"))

    # A volume that is reserved for the claim decides alone, whatever its other properties.
    for volume in waiting_for(claim.namespace, claim.name):
        if volume.claim_ref and volume.claim_ref.names(claim):
            return [volume]
    modes, selector = set(claim.spec.access_modes), claim.spec.selector
    return [
        volume
        for volume in waiting_for(None, claim.class_name)
        if modes.issubset(volume.access_modes)
        and (selector is None or selector.matches(volume.labels))
    ]


def _first_of_each_reach(volumes: list[PersistentVolume], most: int) -> list[PersistentVolume]:
    """Of the volumes with one node affinity, a pod takes no more than it has claims."""
    seen: dict[NodeSelector | None, int] = {}
    kept = []
    for volume in volumes:
        if (count := seen.get(volume.node_affinity, 0)) < most:
            seen[volume.node_affinity] = count + 1
            kept.append(volume)
    return kept


def _positions_in(volumes: list[PersistentVolume], earlier: Match) -> Rows:
    """For each node, where in `volumes` the one is that an earlier claim took there, or -1."""
    positions = {volume.name: position for position, volume in enumerate(volumes)}
    return np.take([*(positions.get(one.name, -1) for one in earlier.volumes), -1], earlier.chosen)


@cached_query
def _known_reaches(nodes: NodeTable, fields: FieldReading) -> dict[NodeSelector | None, Rows]:
    """Local volumes have an affinity for each node, which is too many to cache a query for each."""
    return {}


def _rows_in_reach(
    nodes: NodeTable, volumes: list[PersistentVolume], fields: FieldReading
) -> list[Rows]:
    known = _known_reaches(nodes, fields)
    for affinity in {volume.node_affinity for volume in volumes}.difference(known):
        known[affinity] = np.flatnonzero(reach_of(nodes, affinity, fields))
    return [known[volume.node_affinity] for volume in volumes]


def _waits_for(volume: PersistentVolume) -> tuple[str | None, str] | None:
    """The namespace and name of the claim that it is reserved for; or None and its class."""
    if ref := volume.claim_ref:
        return ref.namespace, ref.name
    return (None, volume.class_name) if volume.phase == "Available" else None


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
