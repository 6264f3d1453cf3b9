"""NodeVolumeLimits: a CSI driver attaches only as many volumes as the node's CSINode says."""

from collections.abc import Iterable, Iterator

import numpy as np

from legacy_sched.cluster.attachments import Attached, Attachment
from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Counts, Mask
from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.cluster.query_cache import cached_query
from legacy_sched.cluster.stores import Store
from legacy_sched.cluster.views import NodeView
from legacy_sched.framework.plugin import Plugin
from legacy_sched.framework.plugins.csi_migration import (
    MIGRATIONS,
    Migration,
    migrated_nodes,
    migration_of,
)
from legacy_sched.framework.plugins.volume_binding import not_the_owner
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.storage import CSINode, PersistentVolume, Volume, VolumeAttachment
from legacy_sched.scheduling import volume_matching as volumes
from legacy_sched.scheduling.filtering import Rejection, Steps

# A volume that is attached but that no pod on the node has counts as used, and again as new.
# So there are two tallies: by driver for all that is used, and this one for what pods have.
_MOUNTED = "mounted"
_NOT_OWNED = "not owned"
_NO_LIMIT = 2**40


class NodeVolumeLimits(Plugin):
    def filter(self, pod: Pod) -> Steps:
        cluster, table = self.cluster, self.cluster.nodes
        # For each driver, the pod's volumes and the nodes on which each one counts.
        own: dict[str, dict[Attachment, Mask]] = {}
        for volume in pod.spec.volumes:
            name = pod.claim_name(volume)
            claim = None if name is None else volumes.claim_named(cluster, pod.namespace, name)
            if name is not None and claim is None:
                reason = (
                    f'looking up PVC {pod.namespace}/{name}: persistentvolumeclaim "{name}" '
                    "not found"
                )
                yield Rejection(reason, table.everywhere())
                return
            if claim and volume.ephemeral and (complaint := not_the_owner(pod, claim)):
                yield Rejection(complaint, table.everywhere(), error=True)
                return
            if found := _identify(cluster, pod, volume):
                driver, handle, opt_in = found
                counts_on = migrated_nodes(cluster, opt_in) if opt_in else table.everywhere()
                handles, mounted = own.setdefault(driver, {}), (_MOUNTED, f"{driver}/{handle}")
                handles[mounted] = counts_on | handles.get(mounted, False)

        def check(nodes: NodeView) -> Iterator[Rejection]:
            attached, csi_nodes = Attached(nodes, _attachments), cluster.of(CSINode)
            if (strangers := attached.count(_NOT_OWNED) > 0).any():
                reason = (
                    "a pod on the node has an ephemeral volume whose claim was not created for it"
                )
                yield Rejection(
                    reason, strangers & nodes.take(_limited(csi_nodes, table)), error=True
                )
            for driver, handles in own.items():
                new = np.sum(
                    [~attached.has(one) & nodes.take(on) for one, on in handles.items()], 0
                )
                over = attached.count(driver) + new > nodes.take(_limits(csi_nodes, table, driver))
                yield Rejection(
                    volumes.TOO_MANY_VOLUMES, over & (new > 0), resolvable=True, final=True
                )

        if own:
            yield check


def _identify(
    cluster: Cluster, pod: Pod, volume: Volume
) -> tuple[str, str, Migration | None] | None:
    """The driver, the handle, and the migration that a node must opt in to for it to count."""
    if (name := pod.claim_name(volume)) is None:
        found = None
    elif (claim := volumes.claim_named(cluster, pod.namespace, name)) is None:
        return None
    elif (found := volumes.volume_of(cluster, claim)) is None:
        if (storage_class := volumes.class_of(cluster, claim)) is None:
            return None
        known = next((one for one in MIGRATIONS if one.plugin == storage_class.provisioner), None)
        driver = known.driver if known else storage_class.provisioner
        return driver, f"claim {claim.key}", known if known and known.opt_in else None
    if found and found.source.csi:
        return found.source.csi.driver, found.source.csi.volume_handle, None
    if in_tree := migration_of(found.source if found else volume):
        migration, disk = in_tree
        handle = migration.handle(disk, found.labels if found else {})
        return migration.driver, handle, migration if migration.opt_in else None
    return None


def _attachments(cluster: Cluster, node: str, pods: Iterable[Pod]) -> Iterator[Attachment]:
    for pod in pods:
        for volume in pod.spec.volumes:
            claim = volume.ephemeral and volumes.claim_named(
                cluster, pod.namespace, pod.claim_name(volume) or ""
            )
            if claim and not_the_owner(pod, claim):
                yield _NOT_OWNED, claim.key
            elif found := _identify(cluster, pod, volume):
                driver, handle, opt_in = found
                if not opt_in or migrated_nodes(cluster, opt_in)[cluster.nodes.rows[node]]:
                    yield from ((driver, handle), (_MOUNTED, f"{driver}/{handle}"))
    for attachment in _by_node(cluster.of(VolumeAttachment)).get(node, ()):
        attached = cluster.of(PersistentVolume).get(attachment.volume_name)
        if attached and attached.source.csi:
            yield attachment.attacher, attached.source.csi.volume_handle


@cached_query
def _by_node(attachments: Store[VolumeAttachment]) -> dict[str, list[VolumeAttachment]]:
    by_node: dict[str, list[VolumeAttachment]] = {}
    for attachment in attachments:
        by_node.setdefault(attachment.node_name, []).append(attachment)
    return by_node


@cached_query
def _limits(csi_nodes: Store[CSINode], nodes: NodeTable, driver: str) -> Counts:
    limits = {
        one.name: d.limit
        for one in csi_nodes
        for d in one.drivers
        if d.name == driver and d.limit is not None
    }
    return nodes.column(lambda node: limits.get(node.name, _NO_LIMIT))


@cached_query
def _limited(csi_nodes: Store[CSINode], nodes: NodeTable) -> Mask:
    return nodes.named(
        one.name for one in csi_nodes if any(d.limit is not None for d in one.drivers)
    )
