"""The built-in plugins of 1.17 and later, by name."""

from collections.abc import Callable
from functools import partial
from typing import Any

from legacy_sched.framework.plugin import Plugin
from legacy_sched.framework.plugins import retired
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
from legacy_sched.legacy.cycle import PluginFactoryArgs
from legacy_sched.profiles.plugin_args import LEAST, MOST, RATIO
from legacy_sched.releases import targets

MakePlugin = Callable[[Any, PluginFactoryArgs], Plugin]

# The base class sorts by priority and binds, and does nothing else. It stands for PrioritySort and
# DefaultBinder; for DefaultPreemption, which the scheduler runs because it needs the whole profile;
# and for the plugins about devices, pod groups and node features, which are not modelled.
BUILT_IN: dict[str, MakePlugin] = dict.fromkeys(targets.PLUGINS, Plugin)
BUILT_IN |= {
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
        retired.NodeLabel,
        retired.NodePreferAvoidPods,
        retired.NodeResourceLimits,
        retired.SelectorSpread,
        retired.ServiceAffinity,
    )
}
BUILT_IN |= {
    "AzureDiskLimits": partial(retired.CloudLimits, "MaxAzureDiskVolumeCount"),
    "CinderLimits": partial(retired.CloudLimits, "MaxCinderVolumeCount"),
    "DefaultPodTopologySpread": retired.SelectorSpread,
    "EBSLimits": partial(retired.CloudLimits, "MaxEBSVolumeCount"),
    "GCEPDLimits": partial(retired.CloudLimits, "MaxGCEPDVolumeCount"),
    "NodeResourcesLeastAllocated": partial(retired.ResourceScorer, LEAST),
    "NodeResourcesMostAllocated": partial(retired.ResourceScorer, MOST),
    "RequestedToCapacityRatio": partial(retired.ResourceScorer, RATIO),
    "RequestedToCapacityRatioPriority": partial(retired.ResourceScorer, RATIO),
}
