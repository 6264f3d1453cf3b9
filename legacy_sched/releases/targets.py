"""What each release with profiles accepts: API versions, plugins, points, args and fields.

No binary of 1.19, of 1.26 to 1.28 or after 1.34 was available, so their rows come from source code.
"""

from collections.abc import Mapping
from functools import cache

from attrs import field, frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.releases.release import (
    DEFAULT_TARGET,
    FIRST_TARGET,
    Release,
    Span,
    nearest_modelled,
)

GROUP = "kubescheduler.config.k8s.io"
API_VERSIONS = {
    "v1alpha2": Span(18, 18),
    "v1beta1": Span(19, 22),
    "v1beta2": Span(22, 27),
    "v1beta3": Span(23, 28),
    "v1": Span(25),
}


NEWEST_VERSION = "v1"
MULTI_POINT = "multiPoint"
POINTS = (
    *("preEnqueue", "queueSort", "preFilter", "filter", "postFilter", "preScore", "score"),
    *("reserve", "permit", "preBind", "bind", "postBind"),
    *("placementGenerate", "placementScore", "podGroupPostFilter"),
)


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

    def points_in(self, release: Release) -> tuple[str, ...]:
        return tuple(p for p in self.points.split() if release in self.changes.get(p, Span()))


_LIMITS = PluginFacts("preFilter filter", Span(0, 30), changes={"preFilter": Span(28)})
_GONE = Span(0, 22)

# In the order of the default multiPoint list.
PLUGINS = {
    "SchedulingGates": PluginFacts("preEnqueue", Span(26), Span(27)),
    "PrioritySort": PluginFacts("queueSort"),
    "NodeUnschedulable": PluginFacts("filter"),
    "NodeName": PluginFacts("preFilter filter", changes={"preFilter": Span(37)}),
    "TaintToleration": PluginFacts("filter preScore score"),
    "NodeAffinity": PluginFacts(
        "preFilter filter preScore score", changes={"preFilter": Span(21), "preScore": Span(21)}
    ),
    "NodePorts": PluginFacts("preFilter filter"),
    "NodeResourcesFit": PluginFacts(
        "preFilter filter preScore score placementScore",
        changes={"preScore": Span(27), "score": Span(22), "placementScore": Span(36)},
    ),
    "VolumeRestrictions": PluginFacts("preFilter filter", changes={"preFilter": Span(22)}),
    "EBSLimits": _LIMITS,
    "GCEPDLimits": _LIMITS,
    "NodeVolumeLimits": PluginFacts("preFilter filter", changes={"preFilter": Span(28)}),
    "AzureDiskLimits": _LIMITS,
    "VolumeBinding": PluginFacts(
        "preFilter filter preScore score reserve preBind",
        changes={"preScore": Span(30), "score": Span(21)},
    ),
    "VolumeZone": PluginFacts("preFilter filter", changes={"preFilter": Span(27)}),
    "PodTopologySpread": PluginFacts("preFilter filter preScore score", default=Span(18)),
    "InterPodAffinity": PluginFacts("preFilter filter preScore score"),
    "DynamicResources": PluginFacts(
        "preEnqueue preFilter filter postFilter score reserve preBind postBind",
        Span(26),
        Span(34),
        {"score": Span(35), "preBind": Span(30), "postBind": Span(26, 31)},
    ),
    "DefaultPreemption": PluginFacts(
        "preEnqueue postFilter podGroupPostFilter",
        changes={"preEnqueue": Span(32), "podGroupPostFilter": Span(37)},
    ),
    "NodeResourcesBalancedAllocation": PluginFacts(
        "preScore score", changes={"preScore": Span(27)}
    ),
    "ImageLocality": PluginFacts("score"),
    "DefaultBinder": PluginFacts("bind"),
    "NodeDeclaredFeatures": PluginFacts("preFilter filter", Span(35), Span(36)),
    "GangScheduling": PluginFacts(
        "preEnqueue reserve permit", Span(35), None, {"reserve": Span(35, 35)}
    ),
    "TopologyPlacementGenerator": PluginFacts("placementGenerate", Span(36), None),
    "PodGroupPodsCount": PluginFacts("placementScore", Span(36), None),
    "DeferredPodScheduling": PluginFacts("preFilter filter permit", Span(37), None),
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
        "NodeDeclaredFeatures": Span(36),
        "ServiceAffinity": Span(),
    },
    ("preScore", "score"): dict.fromkeys(
        ["TaintToleration", "PodTopologySpread", "InterPodAffinity", "SelectorSpread"], Span()
    ),
    ("preFilter", "preScore"): {"VolumeBinding": Span(37)},
    ("preFilter", "score"): {"DynamicResources": Span(35), "VolumeBinding": Span(37)},
    ("preFilter", "reserve"): {"VolumeBinding": Span(19), "DynamicResources": Span(34)},
}

# The args that not every release with the plugin takes.
ARG_FIELDS = {
    ("DynamicResources", "filterTimeout"): Span(34),
    ("DynamicResources", "bindingTimeout"): Span(36),
    ("InterPodAffinity", "ignorePreferredTermsOfExistingPods"): Span(27),
    ("NodeAffinity", "addedAffinity"): Span(20),
    ("NodeResourcesBalancedAllocation", "resources"): Span(22),
    ("NodeResourcesFit", "scoringStrategy"): Span(22),
    ("PodTopologySpread", "defaultingType"): Span(20),
    # Before, it was refused unless a feature gate was on.
    ("VolumeBinding", "shape"): Span(37),
}
# Earlier releases have the plugin, but pass over its args unread.
READS_ARGS = {"DynamicResources": Span(34)}
# The alpha gate that lets VolumeBinding take a shape.
SHAPE_GATES = {"VolumeCapacityPriority": Span(21, 32), "StorageCapacityScoring": Span(33)}
# The fields of PodTopologySpread's default constraints that not every release takes.
CONSTRAINT_FIELDS = {
    "minDomains": Span(24),
    **dict.fromkeys(["nodeAffinityPolicy", "nodeTaintsPolicy", "matchLabelKeys"], Span(25)),
}
REFUSES_IDLE_SHAPE = Span(36)

# The releases that take each field that not all do, and the newest API version that has it.
FIELDS = {
    "healthzBindAddress": (Span(0, 27), "v1beta2"),
    "metricsBindAddress": (Span(0, 27), "v1beta2"),
    "disablePreemption": (Span(0, 18), "v1alpha2"),
    "bindTimeoutSeconds": (Span(0, 18), "v1alpha2"),
    "delayCacheUntilActive": (Span(28), "v1"),
}
POINTS_IN = {
    "multiPoint": Span(23),
    "preEnqueue": Span(26),
    "unreserve": Span(0, 18),
    "placementGenerate": Span(36),
    "placementScore": Span(36),
    "podGroupPostFilter": Span(37),
}
# An address for plain HTTP is then tolerated only if its port, 0, says that it is not used.
WITHOUT_PLAIN_HTTP = Span(23)
SERVES_LIVEZ = Span(31)
CHECKS_POINTS = Span(22)
ELECTION_FLAGS_OVERRIDE_FILE = Span(22)
PERCENTAGE_PER_PROFILE = Span(26)
RESOURCE_LOCKS = {
    "leases": Span(),
    "endpointsleases": Span(17, 26),
    "configmapsleases": Span(17, 26),
    "endpoints": Span(0, 23),
    "configmaps": Span(0, 23),
}


@frozen
class Target:
    """One API version as one release reads it."""

    release: Release
    version: str
    # The feature gates that a command line sets.
    gates: Mapping[str, bool] = field(factory=dict, eq=False)

    @property
    def has_shape_gate(self) -> bool:
        names = (name for name, releases in SHAPE_GATES.items() if self.release in releases)
        return any(self.gates.get(name, self.gates.get("AllAlpha")) for name in names)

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
            raised |= {"DynamicResources": 2} if "DynamicResources" in weights else {}
            return weights | raised | {"PodTopologySpread": 2}
        weights.pop("VolumeBinding", None)
        if self.is_at_most("v1beta1"):
            weights.pop("NodeResourcesFit", None)
            weights["NodePreferAvoidPods"] = 10000
        return weights | {"PodTopologySpread": 1 if self.version == "v1alpha2" else 2}


@cache
def _points(target: Target) -> dict[str, tuple[str, ...]]:
    release = target.release
    return {
        name: facts.points_in(release)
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


def reads_args(plugin: str, release: Release) -> bool:
    return release in READS_ARGS.get(plugin, Span())


def args_not_in(plugin: str, release: Release) -> list[str]:
    return [arg for (of, arg), span in ARG_FIELDS.items() if of == plugin and release not in span]


def constraint_fields_not_in(release: Release) -> list[str]:
    return [name for name, span in CONSTRAINT_FIELDS.items() if release not in span]


def came_after(plugin: str, release: Release) -> bool:
    """Whether the plugin is a default that only later releases have."""
    default = PLUGINS[plugin].default if plugin in PLUGINS else None
    return default is not None and release.minor < default.first


def newest_reader(version: str) -> Release:
    """The newest release, up to the default target, that reads this API version."""
    return min(Release(API_VERSIONS.get(version, Span()).last), DEFAULT_TARGET)


def readers_of(version: str) -> list[Release]:
    """The releases up to the default target that read this API version, newest first."""
    first = API_VERSIONS[version].first
    return [Release(minor) for minor in range(newest_reader(version).minor, first - 1, -1)]


def versions_of(release: Release) -> list[str]:
    return [version for version, releases in API_VERSIONS.items() if release in releases]


def target_for(release: Release) -> Target:
    """The newest API version of a release. One that is not known yet stands for the newest."""
    if release < FIRST_TARGET:
        cause = f"{release} is too old to be a target: it still reads a Policy as it is"
        next_step = f"Name the release of the new scheduler image, {FIRST_TARGET} or later."
        raise InputError(
            error_finding(Code.BAD_RELEASE, Place(), cause, next_step, subject="target")
        )
    known = nearest_modelled(release)
    return Target(known, versions_of(known)[-1])
