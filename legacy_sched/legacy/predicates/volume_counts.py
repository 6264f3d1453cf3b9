"""Predicates on how many volumes a node can attach."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator

from attrs import frozen

from legacy_sched.cluster.attachments import Attached, Attachment
from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Counts, Mask
from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.cluster.query_cache import cached_query
from legacy_sched.cluster.views import NodeView
from legacy_sched.legacy.cycle import Cycle
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.storage import VolumeSource
from legacy_sched.scheduling.filtering import Rejection, Steps
from legacy_sched.scheduling.volume_matching import TOO_MANY_VOLUMES, claim_named, volume_of

_CSI = "attachable-volumes-csi-"
_ANY_DRIVER = "handle"  # v1.13 takes equal handles for one volume, whatever their drivers
_NITRO = re.compile(r"^[cmr]5.*|t3|z1d")


@frozen(cache_hash=True)
class CloudDisks:
    """One kind of in-tree disk, named by the node's resource that limits it."""

    resource: str
    id_of: Callable[[VolumeSource], str | None]
    built_in_limit: Callable[[Node], int] = lambda _: 16

    def check(self, pod: Pod, cycle: Cycle) -> Steps:
        if own := self.of(pod, cycle.cluster):

            def check(nodes: NodeView) -> Iterator[Rejection]:
                # Even with nothing new to attach, a node that is over its limit refuses.
                new, room = self.new_and_room(own, nodes, cycle)
                yield Rejection(TOO_MANY_VOLUMES, new > room, resolvable=True)

            yield check

    def of(self, pod: Pod, cluster: Cluster) -> list[Attachment]:
        if not pod.spec.volumes:
            return []
        return [one for one in set(_attachments(cluster, "", [pod])) if one[0] == self.resource]

    def new_and_room(
        self, own: list[Attachment], nodes: NodeView, cycle: Cycle
    ) -> tuple[Counts, Counts]:
        attached = Attached(nodes, _attachments)
        from_node = cycle.args.feature_gates["AttachVolumeLimit"]
        limits = nodes.take(_limits(nodes.table, self, cycle.args.max_pd_volumes, from_node))
        return attached.lacking(own), limits - attached.count(self.resource)


def _ebs_limit(node: Node) -> int:
    return 25 if _NITRO.search(node.labels.get("beta.kubernetes.io/instance-type", "")) else 39


CLOUD_DISKS = {
    "MaxEBSVolumeCount": CloudDisks(
        "attachable-volumes-aws-ebs", lambda v: v.ebs.volume_id if v.ebs else None, _ebs_limit
    ),
    "MaxGCEPDVolumeCount": CloudDisks(
        "attachable-volumes-gce-pd", lambda v: v.gce.pd_name if v.gce else None
    ),
    "MaxAzureDiskVolumeCount": CloudDisks(
        "attachable-volumes-azure-disk", lambda v: v.azure.disk_name if v.azure else None
    ),
}


def max_csi_volume_count(pod: Pod, cycle: Cycle) -> Steps:
    if not (pod.spec.volumes and cycle.args.feature_gates["AttachVolumeLimit"]):
        return
    handles: dict[str, set[Attachment]] = {}
    for resource, handle in _attachments(cycle.cluster, "", [pod]):
        if resource.startswith(_CSI):
            handles.setdefault(resource, set()).add((_ANY_DRIVER, handle))

    def check(nodes: NodeView) -> Iterator[Rejection]:
        attached = Attached(nodes, _attachments)
        for resource, own in handles.items():
            new = attached.lacking(own)
            over = attached.count(resource) + new > nodes.allocatable(resource)
            limited = nodes.take(_declaring(nodes.table, resource))
            yield Rejection(
                TOO_MANY_VOLUMES, limited & (new > 0) & over, resolvable=True, final=True
            )

    if handles:
        yield check


def _attachments(cluster: Cluster, node: str, pods: Iterable[Pod]) -> Iterator[Attachment]:
    for pod in pods:
        for volume in pod.spec.volumes:
            source: VolumeSource = volume
            if volume.claim_name is not None:
                claim = claim_named(cluster, pod.namespace, volume.claim_name)
                if not (found := claim and volume_of(cluster, claim)):
                    # It might turn out to be of any kind, so it counts against all three.
                    unknown = f"claim {pod.namespace}/{volume.claim_name}"
                    yield from ((disks.resource, unknown) for disks in CLOUD_DISKS.values())
                    continue
                source = found.source
                if source.csi:
                    yield _csi_resource(source.csi.driver), source.csi.volume_handle
                    yield _ANY_DRIVER, source.csi.volume_handle
            for disks in CLOUD_DISKS.values():
                if (disk := disks.id_of(source)) is not None:
                    yield disks.resource, disk


def _csi_resource(driver: str) -> str:
    if len(_CSI + driver) >= 63:
        driver = driver[:23] + hashlib.sha1(driver.encode(), usedforsecurity=False).hexdigest()[:16]
    return _CSI + driver


@cached_query
def _limits(nodes: NodeTable, disks: CloudDisks, from_environment: int, from_node: bool) -> Counts:
    def limit(node: Node) -> int:
        if from_node and disks.resource in node.allocatable:
            return node.allocatable[disks.resource].value
        return from_environment or disks.built_in_limit(node)

    return nodes.column(limit)


@cached_query
def _declaring(nodes: NodeTable, resource: str) -> Mask:
    return nodes.mask(lambda node: resource in node.allocatable)
