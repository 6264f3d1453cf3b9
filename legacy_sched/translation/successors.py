"""What each old rule becomes. Translation, `rules` and the rule reference all read these tables."""

from attrs import frozen

from legacy_sched.config.targets import Target
from legacy_sched.documents.findings import Level


@frozen
class Successor:
    """A caveat makes the rule approximated, or lost if there are no plugins."""

    plugins: tuple[str, ...] = ()
    code: str = "kept"
    caveat: str = ""
    advice: str = ""

    @property
    def level(self) -> Level:
        if not self.caveat:
            return Level.KEPT
        return Level.APPROXIMATED if self.plugins else Level.LOST

    def on(self, target: Target) -> "Successor":
        """The plugins for the limits of single clouds are the only ones that a target may lack."""
        return self if target.points.keys() >= set(self.plugins) else _CLOUD_LIMITS


def _plain(*plugins: str) -> Successor:
    return Successor(plugins)


_BY_TAINTS = Successor(
    ("TaintToleration", "NodeUnschedulable"),
    "condition-by-taint",
    "node conditions now count only through the taints that they cause, which a pod can tolerate",
    "Check pods that tolerate every taint.",
)
_CLOUD_LIMITS = Successor(
    ("NodeVolumeLimits",),
    "limit-from-csinode",
    "volume limits now come only from CSINode objects, and a node without one has no limit",
    "See that each node's CSI driver reports one: kubectl get csinode -o yaml",
)
_SPREADING = Successor(
    ("PodTopologySpread",),
    "spreading-formula",
    "replicas still spread, by another formula, so ties fall differently",
    "Give --cluster to fit the spreading keys to your nodes.",
)
_RESOURCES = _plain("NodeResourcesFit")

PREDICATES = {
    "CheckNodeCondition": _BY_TAINTS,
    "CheckNodeUnschedulable": _plain("NodeUnschedulable"),
    "GeneralPredicates": _plain("NodeResourcesFit", "NodeName", "NodePorts", "NodeAffinity"),
    "HostName": _plain("NodeName"),
    "PodFitsHostPorts": _plain("NodePorts"),
    "PodFitsPorts": _plain("NodePorts"),
    "MatchNodeSelector": _plain("NodeAffinity"),
    "PodFitsResources": _RESOURCES,
    "NoDiskConflict": _plain("VolumeRestrictions"),
    "PodToleratesNodeTaints": _plain("TaintToleration"),
    "MaxEBSVolumeCount": _plain("EBSLimits"),
    "MaxGCEPDVolumeCount": _plain("GCEPDLimits"),
    "MaxCSIVolumeCountPred": _plain("NodeVolumeLimits"),
    "MaxAzureDiskVolumeCount": _plain("AzureDiskLimits"),
    "MaxCinderVolumeCount": _plain("CinderLimits"),
    "CheckVolumeBinding": _plain("VolumeBinding"),
    "NoVolumeNodeConflict": _plain("VolumeBinding"),
    "NoVolumeZoneConflict": _plain("VolumeZone"),
    "CheckNodeMemoryPressure": _BY_TAINTS,
    "CheckNodePIDPressure": _BY_TAINTS,
    "CheckNodeDiskPressure": _BY_TAINTS,
    "EvenPodsSpread": _plain("PodTopologySpread"),
    "MatchInterPodAffinity": _plain("InterPodAffinity"),
}

PRIORITIES = {
    "BalancedResourceAllocation": _plain("NodeResourcesBalancedAllocation"),
    "EqualPriority": Successor(),
    "EvenPodsSpreadPriority": _plain("PodTopologySpread"),
    "ImageLocalityPriority": _plain("ImageLocality"),
    "InterPodAffinityPriority": _plain("InterPodAffinity"),
    "LeastRequestedPriority": _RESOURCES,
    "MostRequestedPriority": _RESOURCES,
    "NodeAffinityPriority": _plain("NodeAffinity"),
    "NodePreferAvoidPodsPriority": Successor(
        code="no-successor",
        caveat="the preferAvoidPods annotation of nodes is now ignored",
        advice="If any node has it, give that node a PreferNoSchedule taint.",
    ),
    "RequestedToCapacityRatioPriority": _RESOURCES,
    "ResourceLimitsPriority": Successor(
        code="no-successor",
        caveat="no plugin scores nodes by the pod's limits",
        advice="Give such pods a preferred node affinity for your large nodes.",
    ),
    "SelectorSpreadPriority": _SPREADING,
    "ServiceSpreadingPriority": _SPREADING,
    "TaintTolerationPriority": _plain("TaintToleration"),
}

ARGUMENTS = {
    "labelsPresence": _plain("NodeAffinity"),
    "serviceAffinity": Successor(
        code="no-successor",
        caveat="no plugin keeps a Service's pods under one value of a label",
        advice="Give those pods a required podAffinity on their own labels, with that label as "
        "topologyKey.",
    ),
    "labelPreference": Successor(
        ("NodeAffinity",),
        "shared-scale",
        "it becomes an added node affinity, which shares one scale with the pods' own preferences",
        "Pods with heavy preferences of their own will feel it less.",
    ),
    "serviceAntiAffinity": Successor(
        ("PodTopologySpread",),
        "default-constraint",
        "it becomes a default spread constraint, with one weight for all spreading",
        "A pod with constraints of its own gets no default ones: add this key to those.",
    ),
    "requestedToCapacityRatioArguments": _RESOURCES,
}

# What can go wrong once a filter is off.
WITHOUT_FILTER = {
    "NodeUnschedulable": "pods can land on cordoned nodes",
    "NodeName": "spec.nodeName is not checked",
    "TaintToleration": "pods can land on tainted nodes",
    "NodeAffinity": "nodeSelector is ignored, and the kubelet then refuses the pod",
    "NodePorts": "host ports can clash, and the kubelet then refuses the pod",
    "NodeResourcesFit": "pods can go to full nodes, where the kubelet refuses them",
    "VolumeRestrictions": "two pods can be given a disk that only one may use",
    "EBSLimits": "a node can get more EBS volumes than it can attach",
    "GCEPDLimits": "a node can get more GCE disks than it can attach",
    "AzureDiskLimits": "a node can get more Azure disks than it can attach",
    "NodeVolumeLimits": "a node can get more volumes than it can attach",
    "VolumeBinding": "claims that wait for a first consumer are never bound",
    "VolumeZone": "a pod can land outside its volume's zone",
    "PodTopologySpread": "DoNotSchedule spread constraints are ignored",
    "InterPodAffinity": "required pod affinity and anti-affinity are ignored",
    "DynamicResources": "a pod is bound with no device allocated",
}
