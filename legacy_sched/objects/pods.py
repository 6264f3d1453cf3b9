"""Pods. Replicas differ in little more than name and node, so the rest is a shared template."""

from functools import cached_property
from typing import Any

from attrs import frozen

from legacy_sched.documents.frozen_dict import EMPTY
from legacy_sched.documents.schema import key, unread
from legacy_sched.documents.structure import Int32
from legacy_sched.objects.annotations import Annotations, DumpFile, unpacked_annotations
from legacy_sched.objects.base import DEFAULT_SCHEDULER, Condition, Owner, controller_of
from legacy_sched.objects.quantities import Resources, ResourceSums
from legacy_sched.objects.selectors import Labels, LabelSelector, NodeAffinity, SpreadConstraint
from legacy_sched.objects.storage import Volume
from legacy_sched.objects.taints import Tolerations


@frozen(cache_hash=True)
class Port:
    container_port: int = 0
    host_port: int = 0
    protocol: str = ""
    host_ip: str = key("hostIP", "")


@frozen(cache_hash=True)
class Container:
    name: str = ""
    image: str = ""
    requests: Resources = key("resources.requests", EMPTY)
    limits: Resources = key("resources.limits", EMPTY)
    ports: tuple[Port, ...] = ()
    restart_policy: str = ""

    @property
    def is_sidecar(self) -> bool:
        """Meaningful for an init container only."""
        return self.restart_policy == "Always"


@frozen(cache_hash=True)
class AffinityTerm:
    label_selector: LabelSelector | None = None
    namespaces: tuple[str, ...] = ()
    namespace_selector: LabelSelector | None = None
    topology_key: str = ""
    match_label_keys: tuple[str, ...] = ()
    mismatch_label_keys: tuple[str, ...] = ()


@frozen(cache_hash=True)
class WeightedTerm:
    weight: Int32 = Int32(0)
    term: AffinityTerm = key("podAffinityTerm", AffinityTerm())


@frozen(cache_hash=True)
class PodAffinity:
    required: tuple[AffinityTerm, ...] = key("requiredDuringSchedulingIgnoredDuringExecution", ())
    preferred: tuple[WeightedTerm, ...] = key("preferredDuringSchedulingIgnoredDuringExecution", ())

    @cached_property
    def answers(self) -> dict[tuple[Any, ...], Any]:
        """What rules have worked out from it, which is thus freed with it."""
        return {}


@frozen(cache_hash=True)
class Named:
    name: str = ""


@frozen(cache_hash=True)
class PodSpec:
    containers: tuple[Container, ...] = ()
    init_containers: tuple[Container, ...] = ()
    requests: Resources = key("resources.requests", EMPTY)
    limits: Resources = key("resources.limits", EMPTY)
    overhead: Resources = EMPTY
    runtime_class_name: str = ""
    node_selector: Labels = EMPTY
    node_affinity: NodeAffinity = key("affinity.nodeAffinity", NodeAffinity())
    pod_affinity: PodAffinity = key("affinity.podAffinity", PodAffinity())
    pod_anti_affinity: PodAffinity = key("affinity.podAntiAffinity", PodAffinity())
    tolerations: Tolerations = ()
    topology_spread_constraints: tuple[SpreadConstraint, ...] = ()
    volumes: tuple[Volume, ...] = ()
    host_network: bool = False
    priority: Int32 | None = None
    priority_class_name: str = ""
    preemption_policy: str = ""
    scheduler_name: str = ""
    scheduling_gates: tuple[Named, ...] = ()
    resource_claims: tuple[Named, ...] = ()
    termination_grace_period_seconds: int = 30

    @cached_property
    def answers(self) -> dict[tuple[Any, ...], Any]:
        """What rules have worked out from it, which is thus freed with it."""
        return {}


@frozen(cache_hash=True)
class ActualResources:
    requests: Resources = EMPTY


@frozen(cache_hash=True)
class ContainerStatus:
    name: str = ""
    resources: ActualResources | None = None
    allocated_resources: Resources = EMPTY


@frozen(cache_hash=True)
class PodStatus:
    conditions: tuple[Condition, ...] = ()
    container_statuses: tuple[ContainerStatus, ...] = ()
    init_container_statuses: tuple[ContainerStatus, ...] = ()

    def condition(self, kind: str) -> Condition:
        return next((found for found in self.conditions if found.type == kind), Condition())


@frozen(cache_hash=True)
class PodTemplate:
    """Everything that a scheduler reads of a pod, except for what is specific to one replica."""

    namespace: str = key("metadata.namespace", "default")
    labels: Labels = key("metadata.labels", EMPTY)
    owners: tuple[Owner, ...] = key("metadata.ownerReferences", ())
    deletion_timestamp: str | None = key("metadata.deletionTimestamp", None)
    mirror_of: str | None = key("metadata.annotations/kubernetes.io/config.mirror", None)
    spec: PodSpec = PodSpec()
    status: PodStatus = PodStatus()

    @property
    def terminating(self) -> bool:
        return self.deletion_timestamp is not None

    @property
    def belongs_to_node(self) -> bool:
        """Whether this is a DaemonSet's pod or the mirror pod of a static pod."""
        return self.mirror_of is not None or any(
            one.kind in ("DaemonSet", "Node") for one in self.owners
        )


@frozen(repr=False)
class Pod:
    name: str = key("metadata.name", "")
    uid: str = key("metadata.uid", "")
    node_name: str = key("spec.nodeName", "")
    nominated_node_name: str = key("status.nominatedNodeName", "")
    start_time: str = key("status.startTime", "")
    phase: str = key("status.phase", "")
    template: PodTemplate = unread(PodTemplate())
    # The whole manifest, serialized by `pack`, to send to extenders. It may contain secrets.
    raw: bytes | None = unread(None, eq=False, repr=False)
    # Where there is no manifest: its annotations, or the file to fetch them from.
    annotated: DumpFile | Annotations | None = unread(None, eq=False, repr=False)

    def __repr__(self) -> str:
        return f"<Pod {self.key}, {f'on {self.node_name}' if self.node_name else 'pending'}>"

    @property
    def annotations(self) -> Annotations:
        if isinstance(self.annotated, DumpFile):
            return self.annotated.annotations_of(self.key)
        return self.annotated or unpacked_annotations(self.raw)

    @property
    def requests(self) -> ResourceSums:
        """Its total for each resource, with init containers and overhead, as 1.34 counts it."""
        from legacy_sched.scheduling.requests import requests_of

        return ResourceSums.of_amounts(requests_of(self.spec))

    @property
    def key(self) -> str:
        return f"{self.template.namespace}/{self.name}"

    @property
    def namespace(self) -> str:
        return self.template.namespace

    @property
    def labels(self) -> Labels:
        return self.template.labels

    @property
    def spec(self) -> PodSpec:
        return self.template.spec

    @property
    def priority(self) -> int:
        return self.template.spec.priority or 0

    @property
    def scheduler_name(self) -> str:
        return self.template.spec.scheduler_name or DEFAULT_SCHEDULER

    @property
    def controller(self) -> Owner | None:
        return controller_of(self.template.owners)

    @property
    def finished(self) -> bool:
        return self.phase in ("Succeeded", "Failed")

    def on(self, node_name: str) -> "Pod":
        """The same pod on another node, or pending if the name is empty."""
        return Pod(
            self.name, self.uid, node_name, "", "", "", self.template, self.raw, self.annotated
        )

    def claim_name(self, volume: Volume) -> str | None:
        """The name of a volume's PersistentVolumeClaim, also for a generic ephemeral volume."""
        return f"{self.name}-{volume.name}" if volume.ephemeral else volume.claim_name
