"""What each release with profiles accepts: API versions, plugins, points, fields and flags.

No build of 1.26 to 1.28 was at hand, so their rows are read from the source code.
"""

from functools import cache

from attrs import field, frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.releases.release import FIRST_TARGET, MODERN_MODEL, Release, Span

GROUP = "kubescheduler.config.k8s.io"
API_VERSIONS = {
    "v1alpha2": Span(18, 18),
    "v1beta1": Span(19, 22),
    "v1beta2": Span(22, 27),
    "v1beta3": Span(23, 28),
    "v1": Span(25),
}


@frozen
class PluginFacts:
    points: str
    releases: Span = Span()
    # The releases that enable it by default, if they are not all that have it.
    default: Span | None = Span()
    # Points that it has in some releases only.
    changes: dict[str, Span] = field(factory=dict)
    # The newest API version that takes it, if newer ones refuse it.
    last_version: str = "v1"


_LIMITS = PluginFacts("preFilter filter", Span(0, 30), changes={"preFilter": Span(28)})
_PRE_SCORE_SINCE_27 = {"preScore": Span(27)}
_GONE = Span(0, 22)

# In the order of the default multiPoint list.
PLUGINS = {
    "SchedulingGates": PluginFacts("preEnqueue", Span(26), Span(27)),
    "PrioritySort": PluginFacts("queueSort"),
    "NodeUnschedulable": PluginFacts("filter"),
    "NodeName": PluginFacts("filter"),
    "TaintToleration": PluginFacts("filter preScore score"),
    "NodeAffinity": PluginFacts("preFilter filter preScore score"),
    "NodePorts": PluginFacts("preFilter filter"),
    "NodeResourcesFit": PluginFacts("preFilter filter preScore score", changes=_PRE_SCORE_SINCE_27),
    "VolumeRestrictions": PluginFacts("preFilter filter"),
    "EBSLimits": _LIMITS,
    "GCEPDLimits": _LIMITS,
    "NodeVolumeLimits": PluginFacts("preFilter filter", changes={"preFilter": Span(28)}),
    "AzureDiskLimits": _LIMITS,
    "VolumeBinding": PluginFacts(
        "preFilter filter preScore score reserve preBind", changes={"preScore": Span(30)}
    ),
    "VolumeZone": PluginFacts("preFilter filter", changes={"preFilter": Span(27)}),
    "PodTopologySpread": PluginFacts("preFilter filter preScore score"),
    "InterPodAffinity": PluginFacts("preFilter filter preScore score"),
    "DynamicResources": PluginFacts(
        "preEnqueue preFilter filter postFilter reserve preBind postBind",
        Span(26),
        Span(34),
        {"preBind": Span(30), "postBind": Span(26, 31)},
    ),
    "DefaultPreemption": PluginFacts("preEnqueue postFilter", changes={"preEnqueue": Span(32)}),
    "NodeResourcesBalancedAllocation": PluginFacts("preScore score", changes=_PRE_SCORE_SINCE_27),
    "ImageLocality": PluginFacts("score"),
    "DefaultBinder": PluginFacts("bind"),
    "CinderLimits": PluginFacts(_LIMITS.points, _LIMITS.releases, None, _LIMITS.changes),
    "SelectorSpread": PluginFacts("preScore score", Span(19, 28), Span(19, 19), {}, "v1beta3"),
    "DefaultPodTopologySpread": PluginFacts("preScore score", Span(18, 18)),
    "NodeResourceLimits": PluginFacts("preScore score", Span(18, 18), None),
    "NodeResourcesLeastAllocated": PluginFacts("score", _GONE, last_version="v1beta1"),
    "NodePreferAvoidPods": PluginFacts("score", _GONE, last_version="v1beta1"),
    "NodeResourcesMostAllocated": PluginFacts("score", _GONE, None, {}, "v1beta1"),
    "RequestedToCapacityRatio": PluginFacts("score", _GONE, None, {}, "v1beta1"),
    "NodeLabel": PluginFacts("filter score", _GONE, None, {}, "v1beta1"),
    "ServiceAffinity": PluginFacts("preFilter filter score", _GONE, None, {}, "v1beta1"),
}

# Plugins that read, at the second point, what they wrote at the first, and fail without it.
NEEDS_EARLIER_STEP = {
    ("preFilter", "filter"): {
        "NodePorts": Span(),
        "NodeResourcesFit": Span(),
        "VolumeRestrictions": Span(27),
        "VolumeBinding": Span(),
        "PodTopologySpread": Span(),
        "InterPodAffinity": Span(),
        "DynamicResources": Span(34),
        "ServiceAffinity": Span(),
    },
    ("preScore", "score"): dict.fromkeys(
        ["TaintToleration", "PodTopologySpread", "InterPodAffinity", "SelectorSpread"], Span()
    ),
    ("preFilter", "reserve"): {"VolumeBinding": Span(), "DynamicResources": Span(34)},
}

# The releases that take each field that not all do, and the newest API version that has it.
FIELDS = {
    "healthzBindAddress": (Span(0, 27), "v1beta2"),
    "metricsBindAddress": (Span(0, 27), "v1beta2"),
    "disablePreemption": (Span(0, 18), "v1alpha2"),
    "bindTimeoutSeconds": (Span(0, 18), "v1alpha2"),
    "delayCacheUntilActive": (Span(28), "v1"),
}
POINTS_IN = {"multiPoint": Span(23), "preEnqueue": Span(26), "unreserve": Span(0, 18)}
# An address for plain HTTP is then tolerated only if its port, 0, says that it is not used.
WITHOUT_PLAIN_HTTP = Span(23)
HALVED_BALANCE = Span(22)
# Before, PodTopologySpread with no args followed only the pods' own constraints.
SPREADS_BY_DEFAULT = Span(20)
IGNORABLE_EXTENDERS_LAST = Span(18)
REFUSES_COMMON_NAME = Span(19)
CHECKS_POINTS = Span(22)
ELECTION_FLAGS_OVERRIDE_FILE = Span(22)
PERCENTAGE_PER_PROFILE = Span(26)
NODE_INCLUSION_POLICIES = Span(26)
RESOURCE_LOCKS = {
    "leases": Span(),
    "endpointsleases": Span(0, 26),
    "configmapsleases": Span(0, 26),
    "endpoints": Span(0, 23),
    "configmaps": Span(0, 23),
}
# Nodes that a filtering extender sends back whole are scored as if they were empty.
SCORES_RETURNED_NODES_AS_EMPTY = Span(33)


@frozen
class Target:
    """One API version as one release reads it."""

    release: Release
    version: str

    @property
    def api_version(self) -> str:
        return f"{GROUP}/{self.version}"

    @property
    def has_multi_point(self) -> bool:
        """Whether the defaults come from multiPoint."""
        return not self.is_at_most("v1beta2")

    def is_at_most(self, version: str) -> bool:
        return list(API_VERSIONS).index(self.version) <= list(API_VERSIONS).index(version)

    @property
    def points(self) -> dict[str, tuple[str, ...]]:
        """The points of each plugin that can be named."""
        return _points(self)

    @property
    def defaults(self) -> list[str]:
        spans = {name: PLUGINS[name].default for name in self.points}
        return [name for name, span in spans.items() if span is not None and self.release in span]

    @property
    def default_weights(self) -> dict[str, int]:
        weights = {name: 1 for name in self.defaults if "score" in self.points[name]}
        if self.has_multi_point:
            raised = {"TaintToleration": 3, "NodeAffinity": 2, "InterPodAffinity": 2}
            return weights | raised | {"PodTopologySpread": 2}
        del weights["VolumeBinding"]
        if self.is_at_most("v1beta1"):
            del weights["NodeResourcesFit"]
            weights["NodePreferAvoidPods"] = 10000
        return weights | {"PodTopologySpread": 1 if self.version == "v1alpha2" else 2}


@cache
def _points(target: Target) -> dict[str, tuple[str, ...]]:
    release = target.release
    return {
        name: tuple(p for p in facts.points.split() if release in facts.changes.get(p, Span()))
        for name, facts in PLUGINS.items()
        if release in facts.releases and target.is_at_most(facts.last_version)
    }


def refused_in_plugin_config(target: Target) -> set[str]:
    """Args for an unknown plugin pass unread, but a few names are on a list of the removed."""
    removed = {name for name, facts in PLUGINS.items() if target.release in facts.releases}
    removed |= {name for name, facts in PLUGINS.items() if facts.releases == _LIMITS.releases}
    return removed - target.points.keys()


def has_point(release: Release, point: str) -> bool:
    return release in POINTS_IN.get(point, Span())


def versions_of(release: Release) -> list[str]:
    return [version for version, releases in API_VERSIONS.items() if release in releases]


def target_for(release: Release) -> Target:
    """The newest API version of a release. One after 1.34 is taken for 1.34."""
    if release < FIRST_TARGET:
        cause = f"{release} is too old to be a target: it still reads a Policy as it is"
        next_step = f"Name the release of the new scheduler image, {FIRST_TARGET} or later."
        raise InputError(
            error_finding(Code.BAD_RELEASE, Place(), cause, next_step, subject="target")
        )
    known = min(release, MODERN_MODEL)
    return Target(known, versions_of(known)[-1])


MODEL = target_for(MODERN_MODEL)
