"""Which changes may make a pod schedulable again, given the plugin that rejected it."""

from collections.abc import Iterable
from enum import Flag, auto

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.measures import Stance, held_terms
from legacy_sched.framework.requests import requests_of
from legacy_sched.objects import storage
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.quantities import ZERO, amount
from legacy_sched.objects.taints import NO_EXECUTE, NO_SCHEDULE, is_tolerated
from legacy_sched.scheduling.node_matching import not_selected
from legacy_sched.scheduling.scheduler import Change


class Event(Flag):
    NODE_ADDED = auto()
    NODE_DELETED = auto()
    NODE_TAINTS = auto()
    NODE_LABELS = auto()
    NODE_ALLOCATABLE = auto()
    POD_BOUND = auto()
    POD_DELETED = auto()
    POD_LABELS = auto()
    POD_SCALED = auto()
    POD_TOLERATIONS = auto()
    CLAIM_ADDED = auto()
    VOLUME_OR_CLAIM = auto()
    CLASS_ADDED = auto()
    PROVISIONING = auto()
    CSI_NODE = auto()
    DETACHED = auto()


_NONE = Event(0)
# A new node starts out tainted, so whoever waits for one must also hear of its taints.
_NEW_NODE = Event.NODE_ADDED | Event.NODE_TAINTS
_OTHER_PODS = Event.POD_BOUND | Event.POD_DELETED | Event.POD_LABELS
_VOLUMES = _NEW_NODE | Event.NODE_LABELS | Event.VOLUME_OR_CLAIM | Event.CLASS_ADDED

# An extender, or a user's plugin, hears of every change.
_LISTENS_FOR = {
    "NodeUnschedulable": _NEW_NODE | Event.POD_TOLERATIONS,
    "TaintToleration": _NEW_NODE | Event.POD_TOLERATIONS,
    "NodeName": _NEW_NODE,
    "NodeAffinity": _NEW_NODE | Event.NODE_LABELS,
    "NodePorts": _NEW_NODE | Event.POD_DELETED,
    "VolumeRestrictions": _NEW_NODE | Event.POD_DELETED | Event.CLAIM_ADDED,
    "NodeResourcesFit": _NEW_NODE | Event.NODE_ALLOCATABLE | Event.POD_DELETED | Event.POD_SCALED,
    "NodeVolumeLimits": Event.CSI_NODE | Event.POD_DELETED | Event.CLAIM_ADDED | Event.DETACHED,
    "VolumeBinding": _VOLUMES | Event.PROVISIONING | Event.CSI_NODE,
    "VolumeZone": _VOLUMES,
    "InterPodAffinity": _NEW_NODE | Event.NODE_LABELS | _OTHER_PODS,
    "PodTopologySpread": _NEW_NODE
    | Event.NODE_LABELS
    | Event.NODE_DELETED
    | _OTHER_PODS
    | Event.POD_TOLERATIONS,
}


def listeners(change: Change, plugins: Iterable[str]) -> list[str]:
    events = events_in(change)
    return [name for name in plugins if name not in _LISTENS_FOR or events & _LISTENS_FOR[name]]


def could_help(plugin: str, change: Change, pod: Pod, cluster: Cluster) -> bool:
    """Whether this change is worth another try. In doubt, it is."""
    new = change.new
    if isinstance(new, Pod) and new.key == pod.key:
        return bool(listeners(change, [plugin]))
    if isinstance(new, Node):
        return _node_could_help(plugin, new, pod, cluster)
    if isinstance(new, Pod) and change.old is None:
        if plugin == "InterPodAffinity":
            wanted = (
                held.term.label_selector
                for held in held_terms(pod.template)
                if held.stance is Stance.REQUIRES
            )
            return any(selector and selector.matches(new.labels) for selector in wanted)
        if plugin == "PodTopologySpread":
            own = [rule.label_selector for rule in pod.spec.topology_spread_constraints]
            return new.namespace == pod.namespace and (
                not own or any(s and s.matches(new.labels) for s in own)
            )
    if isinstance(new, storage.PersistentVolumeClaim) and plugin in _LISTENS_FOR:
        return new.namespace == pod.namespace and new.name in map(pod.claim_name, pod.spec.volumes)
    return True


def _node_could_help(plugin: str, node: Node, pod: Pod, cluster: Cluster) -> bool:
    spec = pod.spec
    match plugin:
        case "TaintToleration":
            return all(
                t.effect not in (NO_SCHEDULE, NO_EXECUTE) or is_tolerated(t, spec.tolerations)
                for t in node.taints
            )
        case "NodeAffinity":
            ruled_out = not_selected(cluster.nodes, spec.node_selector, spec.node_affinity.required)
            return not ruled_out[cluster.nodes.rows[node.name]]
        case "NodeResourcesFit":
            sizes = requests_of(spec).items()
            return all(
                size <= amount(name, node.allocatable.get(name, ZERO).nanos) for name, size in sizes
            )
    return True


def events_in(change: Change) -> Event:
    old, new = change.old, change.new
    match old, new:
        case None, Node():
            return Event.NODE_ADDED
        case Node(), None:
            return Event.NODE_DELETED
        case Node() as before, Node() as after:
            return _flags(
                (
                    Event.NODE_TAINTS,
                    (before.taints, before.unschedulable) != (after.taints, after.unschedulable),
                ),
                (Event.NODE_LABELS, before.labels != after.labels),
                (Event.NODE_ALLOCATABLE, before.allocatable != after.allocatable),
            )
        case None, Pod():
            return Event.POD_BOUND
        case Pod(), None:
            return Event.POD_DELETED
        case Pod() as earlier, Pod() as later:
            return _flags(
                (Event.POD_LABELS, earlier.labels != later.labels),
                (Event.POD_SCALED, requests_of(earlier.spec) != requests_of(later.spec)),
                (Event.POD_TOLERATIONS, earlier.spec.tolerations != later.spec.tolerations),
            )
    return _flags(
        (Event.CLAIM_ADDED, old is None and isinstance(new, storage.PersistentVolumeClaim)),
        (
            Event.VOLUME_OR_CLAIM,
            isinstance(new, storage.PersistentVolume | storage.PersistentVolumeClaim),
        ),
        (Event.CLASS_ADDED, old is None and isinstance(new, storage.StorageClass)),
        (
            Event.PROVISIONING,
            isinstance(new, storage.StorageClass | storage.CSIDriver | storage.CSIStorageCapacity),
        ),
        (Event.CSI_NODE, isinstance(new, storage.CSINode)),
        (Event.DETACHED, new is None and isinstance(old, storage.VolumeAttachment)),
    )


def _flags(*pairs: tuple[Event, bool]) -> Event:
    events = _NONE
    for event, happened in pairs:
        events |= event if happened else _NONE
    return events
