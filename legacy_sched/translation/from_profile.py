"""A profile of an earlier API version to a Plan, from what it really ran."""

from collections.abc import Iterator

from attrs import evolve, frozen

from legacy_sched.config import targets
from legacy_sched.config.faults import shape_faults
from legacy_sched.config.modern import ALL, MULTI_POINT, POINTS, PluginEntry, PluginSet
from legacy_sched.config.policy import (
    Argument,
    LabelPreference,
    LabelsPresence,
    RatioArguments,
    ResourceWeight,
    ServiceAffinity,
    ServiceAntiAffinity,
    ShapePoint,
)
from legacy_sched.config.release import Release, Span
from legacy_sched.config.targets import Target
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import fault
from legacy_sched.documents.structure import Int32, structure
from legacy_sched.documents.text import did_you_mean
from legacy_sched.framework.profiles import Profile
from legacy_sched.translation import filters, scores, successors
from legacy_sched.translation.from_policy import tell_of_own_plugin
from legacy_sched.translation.plan import Plan, Wish
from legacy_sched.translation.resource_scores import FIT, is_resource_score

# The priority that each removed scorer stood for.
_PRIORITIES = {
    "NodeResourcesLeastAllocated": "LeastRequestedPriority",
    "NodeResourcesMostAllocated": "MostRequestedPriority",
    "NodePreferAvoidPods": "NodePreferAvoidPodsPriority",
    "NodeResourceLimits": "ResourceLimitsPriority",
    "SelectorSpread": "SelectorSpreadPriority",
    "DefaultPodTopologySpread": "SelectorSpreadPriority",
}
# Points where order matters and no plugin needs an earlier step, so the user's entries stand.
_AS_WRITTEN = ("preEnqueue", "queueSort", "postFilter", "permit", "bind", "postBind")


@frozen
class _RemovedArgs:
    """The args of all the plugins that are gone."""

    resources: tuple[ResourceWeight, ...] = ()
    shape: tuple[ShapePoint, ...] = ()
    present_labels: tuple[str, ...] = ()
    absent_labels: tuple[str, ...] = ()
    present_labels_preference: tuple[str, ...] = ()
    absent_labels_preference: tuple[str, ...] = ()
    affinity_labels: tuple[str, ...] = ()
    anti_affinity_labels_preference: tuple[str, ...] = ()


def plan_profile(plan: Plan, profile: Profile, was: Target, keep_filters: bool) -> None:
    target = plan.target
    for entry in profile.config.plugin_config:
        if entry.name not in targets.PLUGINS:
            plan.args[entry.name] = entry.args
        elif entry.name in target.points and isinstance(entry.args, dict):
            plan.args[entry.name] = {
                k: v for k, v in entry.args.items() if k not in ("kind", "apiVersion")
            }
    ran = [name for name in profile.points["filter"] if name in targets.PLUGINS]
    plan.filters.update(name for name in ran if name in target.points)
    plan.filters.update(
        name for name in filters.default_filters(plan) if keep_filters or name not in was.defaults
    )
    filters.add_filters(
        plan,
        [w for name in ran if name not in target.points for w in _filter_wishes(profile, name)],
    )
    _plan_scores(plan, profile, was)
    _keep_own_entries(plan, profile, was)
    filters.warn_of_filters_off(plan, profile.document.place("plugins"))


def _plan_scores(plan: Plan, profile: Profile, was: Target) -> None:
    weights = {
        n: w
        for n, w in profile.weights.items()
        if n in targets.PLUGINS or _is_listed(profile, n, "score")
    }
    plan.scores = {
        n: w for n, w in weights.items() if n in plan.target.points or n not in targets.PLUGINS
    }
    gone = [name for name in weights if name not in plan.scores]
    wishes = [wish for name in gone for wish in _score_wishes(profile, name)]
    if scores.BALANCED in plan.scores and (
        plan.source_in(Span(0, 21)) or was.version == "v1alpha2"
    ):
        plan.scores[scores.BALANCED] *= 2
    if FIT in plan.scores and any(map(is_resource_score, wishes)):
        cause, next_step = (
            f"{FIT} scores beside an older resource scorer, which no release took",
            "Keep one.",
        )
        raise ConfigError(
            fault("bad-plugins", profile.document.place("plugins", "score"), cause, next_step)
        )
    own_resources = (_args(profile, name).resources for name in gone if name.endswith("Allocated"))
    # These were SelectorSpread itself, even in releases whose Policy no longer ran it.
    source, plan.source = plan.source, min(plan.source or was.release, Release(19))
    scores.add_scores(plan, wishes, next(filter(None, own_resources), ()))
    plan.source = source
    if plan.scores == plan.target.default_weights:
        plan.scores = None
    elif "VolumeBinding" in plan.scores:  # it gives every node 0
        del plan.scores["VolumeBinding"]


def _filter_wishes(profile: Profile, plugin: str) -> Iterator[Wish]:
    args = _args(profile, plugin)
    kinds: list[str | Argument] = [
        name for name, to in successors.PREDICATES.items() if to.plugins == (plugin,)
    ]
    if plugin == "NodeLabel":
        kinds = [
            LabelsPresence(args.present_labels, True),
            LabelsPresence(args.absent_labels, False),
        ]
    elif plugin == "ServiceAffinity":
        kinds = [ServiceAffinity(args.affinity_labels)]
    return (_wish(profile, plugin, kind, 0) for kind in kinds)


def _score_wishes(profile: Profile, plugin: str) -> list[Wish]:
    args, weight = _args(profile, plugin), profile.weights[plugin]
    kinds: list[str | Argument] = [_PRIORITIES[plugin]] if plugin in _PRIORITIES else []
    if plugin == "RequestedToCapacityRatio":
        if faults := list(shape_faults(args.shape, _args_part(profile, plugin).at("shape"))):
            raise ConfigError(*faults)
        kinds = [RatioArguments(args.shape, args.resources)]
    elif plugin == "NodeLabel":
        kinds += [LabelPreference(label, True) for label in args.present_labels_preference]
        kinds += [LabelPreference(label, False) for label in args.absent_labels_preference]
    elif plugin == "ServiceAffinity":
        kinds += map(ServiceAntiAffinity, args.anti_affinity_labels_preference)
    # The plugin gave the mean over its labels.
    return [_wish(profile, plugin, kind, max(1, round(weight / len(kinds)))) for kind in kinds]


def _wish(profile: Profile, plugin: str, kind: str | Argument, weight: int) -> Wish:
    listed = any(_is_listed(profile, plugin, point) for point in ("filter", "score", MULTI_POINT))
    return Wish(plugin, kind, weight, profile.document.place("plugins"), listed)


def _is_listed(profile: Profile, plugin: str, point: str) -> bool:
    return any(entry.name == plugin for entry in profile.config.at(point).enabled)


def _args_part(profile: Profile, plugin: str) -> Document:
    entries = (
        one for one in profile.document.entries("pluginConfig") if one.at("name").value == plugin
    )
    return next(entries, Document(None)).at("args")


def _args(profile: Profile, plugin: str) -> _RemovedArgs:
    return structure(_args_part(profile, plugin), _RemovedArgs, ConfigError)


def _keep_own_entries(plan: Plan, profile: Profile, was: Target) -> None:
    config, target = profile.config, plan.target
    everywhere = foreign(config.at(MULTI_POINT).enabled)
    if everywhere and target.release not in targets.POINTS_IN[MULTI_POINT]:
        cause = (
            f"{target.release} has no multiPoint, and the points of {everywhere[0].name} are "
            "not known"
        )
        raise ConfigError(
            fault(
                "bad-plugins",
                profile.document.place("plugins", MULTI_POINT),
                cause,
                "List it under each of its points.",
            )
        )
    keep_foreign_entries(plan, config.plugins, with_scores=False)
    for point in POINTS:
        given, kept = config.at(point), plan.extra.get(point, PluginSet())
        if point in _AS_WRITTEN and (
            point != "preEnqueue" or target.release in targets.POINTS_IN[point]
        ):
            idle = [
                n
                for n in target.defaults
                if point in target.points[n]
                and point in was.points.get(n, ())
                and n in was.defaults
                and n != "DynamicResources"
                and not profile.runs(n, point)
            ]
            kept = (
                given
                if given.disables(ALL)
                else PluginSet(given.enabled, (*given.disabled, *map(PluginEntry, idle)))
            )
        else:
            silenced = tuple(
                PluginEntry(one.name)
                for one in everywhere
                if given.disables(one.name) and not _is_listed(profile, one.name, point)
            )
            kept = evolve(kept, disabled=silenced)
        if kept != PluginSet():
            plan.extra[point] = kept


def foreign(entries: tuple[PluginEntry, ...]) -> tuple[PluginEntry, ...]:
    return tuple(entry for entry in entries if entry.name not in targets.PLUGINS)


def keep_foreign_entries(plan: Plan, plugins: dict[str, PluginSet], with_scores: bool) -> None:
    """Out-of-tree plugins stay at their points. `unreserve` is now part of `reserve`."""
    names: dict[str, None] = {}
    for point, given in plugins.items():
        own, point = foreign(given.enabled), point.replace("unreserve", "reserve")
        names |= {entry.name: None for entry in own}
        if own and point == "score" and with_scores:
            plan.extra[point] = PluginSet(tuple(evolve(one, weight=one.weight or Int32(1)) for one in own))
        elif own and point != "score":
            known = plan.extra.get(point, PluginSet()).enabled
            plan.extra[point] = PluginSet(tuple({one.name: one for one in (*known, *own)}.values()))
    for name in names:
        tell_of_own_plugin(
            plan, name, did_you_mean(name, plan.target.points) if len(name) > 6 else ""
        )
