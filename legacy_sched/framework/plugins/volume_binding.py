"""VolumeBinding: bound volumes must be within reach, and waiting claims must be servable."""

from collections.abc import Sequence
from functools import reduce
from operator import or_

import numpy as np

from legacy_sched.cluster.columns import Mask
from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.cluster.query_cache import cached_query
from legacy_sched.cluster.stores import Store
from legacy_sched.framework.plugin import Plugin, PodRejected
from legacy_sched.legacy.predicates.volumes import check_volume_binding, volumes_to_bind
from legacy_sched.objects.base import Object, controller_of
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.quantities import ZERO
from legacy_sched.objects.selectors import HOSTNAME, LabelSelector, NodeSelector, Requirement
from legacy_sched.objects.storage import CSIDriver, CSIStorageCapacity, PersistentVolume
from legacy_sched.scheduling import volume_matching as volumes
from legacy_sched.scheduling.csi_migration import (
    csi_affinity,
    migration_of,
    nodes_listing,
)
from legacy_sched.scheduling.filtering import Rejection, Steps
from legacy_sched.scheduling.node_matching import matching_labels
from legacy_sched.scheduling.volume_matching import Claim, Match


def not_the_owner(pod: Pod, claim: Claim) -> str | None:
    owner = controller_of(claim.owners)
    if owner is not None and owner.uid == pod.uid:
        return None
    return f"PVC {claim.key} was not created for pod {pod.key} (pod is not owner)"


class VolumeBinding(Plugin):
    def pre_filter(self, pod: Pod) -> Mask | None:
        if not (pod.spec.volumes and self.behaviour.rejects_unbound_claims):
            return None
        bound = [claim for claim in self._claims(pod) if claim.is_bound]
        if not self.behaviour.narrows_by_volume_hostname:
            return None
        found = [volumes.volume_of(self.cluster, claim) for claim in bound]
        hosts = [names for volume in found if volume and (names := _hostnames(volume))]
        return self.narrowed_to(set.intersection(*hosts)) if hosts and all(found) else None

    def filter(self, pod: Pod) -> Steps:
        if self.behaviour.binds_volumes_as_predicate:
            yield from check_volume_binding(pod, self.cycle())
        elif pod.spec.volumes:
            claims = self._claims(pod)
            yield from self._check_bound([claim for claim in claims if claim.is_bound])
            yield from self._check_waiting([claim for claim in claims if not claim.is_bound])

    def reserve(self, pod: Pod, node: str) -> Sequence[Object]:
        if not pod.spec.volumes:
            return ()
        if self.behaviour.binds_volumes_as_predicate:
            return volumes_to_bind(pod, self.handle, self.cluster.nodes.rows[node])
        waiting = [claim for claim in self._claims(pod) if not claim.is_bound]
        pinned = [claim for claim in waiting if claim.selected_node is not None]
        return volumes.bound_objects(
            self.cluster, self._match(waiting), pinned, self.cluster.nodes.rows[node]
        )

    def _claims(self, pod: Pod) -> list[Claim]:
        claims = []
        for volume in pod.spec.volumes:
            is_known = self.behaviour.knows_ephemeral_volumes or not volume.ephemeral
            if (name := pod.claim_name(volume)) is None or not is_known:
                continue
            claim = volumes.claim_named(self.cluster, pod.namespace, name)
            called = f'persistentvolumeclaim "{name}"'
            if claim is None and volume.ephemeral:
                raise PodRejected(f"waiting for ephemeral volume controller to create the {called}")
            if claim is None:
                raise PodRejected(f"{called} not found")
            if claim.phase == "Lost" and self.behaviour.rejects_lost_claims:
                raise PodRejected(
                    f'{called} bound to non-existent persistentvolume "{claim.spec.volume_name}"'
                )
            if claim.deletion_timestamp is not None:
                raise PodRejected(f"{called} is being deleted")
            if volume.ephemeral and (complaint := not_the_owner(pod, claim)):
                raise PodRejected(complaint)
            claims.append(claim)
        if not all(
            claim.is_bound or volumes.waits_for_consumer(self.cluster, claim) for claim in claims
        ):
            raise PodRejected("pod has unbound immediate PersistentVolumeClaims")
        return claims

    def _check_bound(self, claims: list[Claim]) -> Steps:
        """Each node reports only its first failure."""
        conflict = np.zeros(len(self.cluster.nodes), np.bool_)
        for claim in claims:
            if (volume := volumes.volume_of(self.cluster, claim)) is None:
                yield Rejection(
                    "node(s) unavailable due to one or more pvc(s) bound to non-existent pv(s)",
                    ~conflict,
                )
                break
            reach, in_tree = self._reach(volume.node_affinity), migration_of(volume.source)
            if in_tree and (label := in_tree[0].zone_label):
                migrated = nodes_listing(self.cluster, in_tree[0], self.behaviour)
                reach = np.where(migrated, self._reach(csi_affinity(volume, label)), reach)
            conflict |= ~reach
        yield Rejection("node(s) didn't match PersistentVolume's node affinity", conflict)

    def _check_waiting(self, claims: list[Claim]) -> Steps:
        nodes = self.cluster.nodes
        pinned = [claim for claim in claims if claim.selected_node is not None]
        for claim in pinned:
            yield Rejection(
                volumes.NO_VOLUME, ~nodes.named([claim.selected_node or ""]), final=True
            )
        to_provision = [(claim, nodes.everywhere()) for claim in pinned]
        to_provision += [(match.claim, match.chosen < 0) for match in self._match(claims)]
        for claim, where in to_provision:
            storage_class = volumes.class_of(self.cluster, claim)
            yield Rejection(
                volumes.NO_VOLUME, where & ~volumes.provisionable(nodes, storage_class), final=True
            )
            driver = storage_class and self.cluster.of(CSIDriver).get(storage_class.provisioner)
            tracks = driver and driver.storage_capacity and self.behaviour.knows_storage_capacity
            if tracks and claim.spec.request is not ZERO:
                capacities = self.cluster.of(CSIStorageCapacity)
                size = claim.spec.request.value
                roomy = _in_any(nodes, _with_room(capacities, claim.class_name, size))
                yield Rejection(
                    "node(s) did not have enough free storage", where & ~roomy, final=True
                )

    def _match(self, waiting: list[Claim]) -> list[Match]:
        free = [claim for claim in waiting if claim.selected_node is None]
        return volumes.match_claims(self.cluster, free, _suits, _passing)

    def _reach(self, affinity: NodeSelector | None) -> Mask:
        return volumes.reach_of(self.cluster.nodes, affinity, _passing)


def _passing(field: Requirement) -> Requirement:
    """With no fields to look at, upstream lets every matchFields pass."""
    return Requirement("", "In", ("",))


def _hostnames(volume: PersistentVolume) -> set[str]:
    """The values of the hostname label that a volume's affinity lists, taken for node names."""
    names: set[str] = set()
    for term in volume.node_affinity.terms if volume.node_affinity else ():
        parts = term.match_expressions
        if lists := [set(p.values) for p in parts if (p.key, p.operator) == (HOSTNAME, "In")]:
            names |= set.intersection(*lists)
    return names


def _suits(volume: PersistentVolume, claim: Claim) -> bool:
    return (
        volume.class_name == claim.class_name
        and volume.deletion_timestamp is None
        and volume.volume_mode == claim.spec.volume_mode
        and volume.volume_attributes_class_name == claim.spec.volume_attributes_class_name
    )


@cached_query
def _with_room(
    capacities: Store[CSIStorageCapacity], class_name: str, size: int
) -> frozenset[LabelSelector]:
    """The topologies in which a volume of this size can be made."""
    return frozenset(
        one.node_topology
        for one in capacities
        if one.storage_class_name == class_name and one.node_topology is not None
        if (largest := one.largest_volume) is not None and largest.value >= size
    )


@cached_query
def _in_any(nodes: NodeTable, topologies: frozenset[LabelSelector]) -> Mask:
    return reduce(or_, (matching_labels(nodes, one) for one in topologies), ~nodes.everywhere())
