"""The default plugins of 1.34."""

from legacy_sched.framework.plugin import Plugin
from legacy_sched.framework.plugins.inter_pod_affinity import InterPodAffinity
from legacy_sched.framework.plugins.node_affinity import NodeAffinity
from legacy_sched.framework.plugins.node_resources import (
    NodeResourcesBalancedAllocation,
    NodeResourcesFit,
)
from legacy_sched.framework.plugins.node_state import (
    ImageLocality,
    NodeName,
    NodePorts,
    NodeUnschedulable,
    TaintToleration,
)
from legacy_sched.framework.plugins.node_volume_limits import NodeVolumeLimits
from legacy_sched.framework.plugins.pod_topology_spread import PodTopologySpread
from legacy_sched.framework.plugins.scheduling_gates import SchedulingGates
from legacy_sched.framework.plugins.volume_binding import VolumeBinding
from legacy_sched.framework.plugins.volume_rules import VolumeRestrictions, VolumeZone

BUILT_IN: dict[str, type[Plugin]] = {
    cls.__name__: cls
    for cls in (
        ImageLocality,
        InterPodAffinity,
        NodeAffinity,
        NodeName,
        NodePorts,
        NodeResourcesBalancedAllocation,
        NodeResourcesFit,
        NodeUnschedulable,
        NodeVolumeLimits,
        PodTopologySpread,
        SchedulingGates,
        TaintToleration,
        VolumeBinding,
        VolumeRestrictions,
        VolumeZone,
    )
}
# The base class sorts by priority and binds, and does nothing else. Preemption needs the whole
# profile, so the scheduler runs it. Devices are not modelled.
BUILT_IN |= dict.fromkeys(
    ["PrioritySort", "DefaultBinder", "DefaultPreemption", "DynamicResources"], Plugin
)
