"""Fills a Plan from a profile of an earlier API version, with the plugins that it really ran."""

from collections.abc import Iterator
from typing import Any

from attrs import evolve

from legacy_sched.config.modern import ALL, HEADER, PluginEntry, PluginSet
from legacy_sched.config.policy import (
    Argument,
    LabelPreference,
    LabelsPresence,
    RatioArguments,
    ServiceAffinity,
    ServiceAntiAffinity,
)
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import plain
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.profiles.assembly import Profile
from legacy_sched.profiles.plugin_args import RATIO
from legacy_sched.releases import targets
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.successors import PRIORITIES, RETIRED_PLUGINS
from legacy_sched.releases.targets import MULTI_POINT, POINTS, Target
from legacy_sched.translation import filters, scores
from legacy_sched.translation.out_of_tree import keep_out_of_tree_entries, out_of_tree
from legacy_sched.translation.plan import Plan, SourceRule
from legacy_sched.translation.resource_scores import FIT, is_resource_score
from legacy_sched.translation.spreading import SPREAD

# Extension points whose entries are copied as written: order matters there, and no plugin depends
# on an earlier point.
_AS_WRITTEN = ("preEnqueue", "queueSort", "postFilter", "permit", "bind", "postBind")


def plan_profile(plan: Plan, profile: Profile, old_target: Target, keep_filters: bool) -> None:
    _keep_args(plan, profile)
    _plan_filters(plan, profile, old_target, keep_filters)
    _plan_scores(plan, profile, old_target)
    _keep_own_entries(plan, profile, old_target)
    filters.warn_of_filters_off(plan, profile.document.place("plugins"))


def _keep_args(plan: Plan, profile: Profile) -> None:
    for entry in profile.config.plugin_config:
        if entry.name not in targets.PLUGINS:
            plan.args[entry.name] = entry.args
        elif entry.name in plan.target.points and isinstance(entry.args, dict):
            _keep_built_in_args(plan, profile, entry.name, entry.args)
        elif entry.args and not any(entry.name in names for names in profile.points.values()):
            message = (
                f"the args of {entry.name} are left out: the plugin was not enabled, and has been "
                "removed"
            )
            plan.warn(
                Code.SETTING_DROPPED,
                entry.name,
                message,
                "",
                profile.document.place("pluginConfig"),
            )


def _keep_built_in_args(plan: Plan, profile: Profile, plugin: str, given: dict[str, Any]) -> None:
    # The args' own kind and apiVersion would name the old API version.
    args = plan.args[plugin] = plain({k: v for k, v in given.items() if k not in HEADER}, Place())
    release = plan.target.release
    refused = [(args, key) for key in targets.args_not_in(plugin, release)]
    if plugin == SPREAD:
        keys = targets.constraint_fields_not_in(release)
        refused += [(one, key) for one in args.get("defaultConstraints") or () for key in keys]
    if plugin == FIT and release in targets.REFUSES_IDLE_SHAPE:
        is_idle = profile.args[FIT].scoring_strategy.type != RATIO
        refused += [(args.get("scoringStrategy") or {}, "requestedToCapacityRatio")] * is_idle
    for holder, key in refused:
        if holder.pop(key, None) is not None:
            message = f"{key} is left out of the args of {plugin}, as {release} refuses it"
            place = profile.document.place("pluginConfig")
            plan.warn(
                Code.SETTING_DROPPED, key, message, "Check that you can do without it.", place
            )
    if plugin == SPREAD and args.get("defaultConstraints"):
        args.setdefault("defaultingType", "List")  # which the old API version inferred


def _plan_filters(plan: Plan, profile: Profile, old_target: Target, keep_filters: bool) -> None:
    ran = [name for name in profile.points["filter"] if name in targets.PLUGINS]
    gone = [name for name in ran if name not in plan.target.points]
    newer = [
        n for n in filters.default_filters(plan) if keep_filters or n not in old_target.defaults
    ]
    plan.filters |= {*ran, *newer} - set(gone)
    filters.add_filters(plan, [rule for name in gone for rule in _filter_rules(profile, name)])


def _plan_scores(plan: Plan, profile: Profile, old_target: Target) -> None:
    gone = [n for n in profile.weights if n in targets.PLUGINS and n not in plan.target.points]
    plan.scores = {
        name: weight
        for name, weight in profile.weights.items()
        if name in plan.target.points or (name not in gone and _is_listed(profile, name, "score"))
    }
    rules = [rule for name in gone for rule in _score_rules(profile, name)]
    if FIT in plan.scores and any(map(is_resource_score, rules)):
        cause = (
            f"both {FIT} and an older resource plugin are enabled for score, which no release "
            "accepted"
        )
        place = profile.document.place("plugins", "score")
        raise ConfigError(error_finding(Code.BAD_PLUGINS, place, cause, "Keep one."))
    if scores.BALANCED in plan.scores and not plan.source_behaviour.balances_by_deviation:
        plan.scores[scores.BALANCED] *= 2
    if SPREAD in plan.scores and not behaviour_of(old_target.release).has_system_spreading:
        _default_spreading(plan, "List")
    own_resources = (profile.args[name].resources for name in gone if name.endswith("Allocated"))
    scores.add_scores(plan, rules, next(filter(None, own_resources), ()))
    if plan.scores == plan.target.default_weights:
        plan.scores = None
    else:
        plan.scores.pop("VolumeBinding", None)  # it gives every node 0
        if SPREAD in plan.scores:
            _default_spreading(plan, "System")


def _default_spreading(plan: Plan, defaulting_type: str) -> None:
    if not (plan.args.get(SPREAD) or {}).get("defaultingType"):
        plan.configure(SPREAD, defaultingType=defaulting_type)


def _filter_rules(profile: Profile, plugin: str) -> Iterator[SourceRule]:
    args, (predicate, _) = profile.args.get(plugin), RETIRED_PLUGINS.get(plugin, (None, None))
    kinds: list[str | Argument] = [predicate] if predicate else []
    if args and plugin == "NodeLabel":
        kinds = [
            LabelsPresence(args.present_labels, True),
            LabelsPresence(args.absent_labels, False),
        ]
    elif args and plugin == "ServiceAffinity":
        kinds = [ServiceAffinity(args.affinity_labels)]
    return (_source_rule(profile, plugin, kind, 0) for kind in kinds)


def _score_rules(profile: Profile, plugin: str) -> list[SourceRule]:
    args: Any = profile.args.get(plugin)
    weight, (_, priority) = profile.weights[plugin], RETIRED_PLUGINS.get(plugin, (None, None))
    kinds: list[str | Argument] = [priority] if priority and priority in PRIORITIES else []
    if plugin == "RequestedToCapacityRatio":
        kinds = [RatioArguments(args.shape, args.resources)]
    elif plugin == "NodeLabel":
        kinds += [LabelPreference(label, True) for label in args.present_labels_preference]
        kinds += [LabelPreference(label, False) for label in args.absent_labels_preference]
    elif plugin == "ServiceAffinity":
        kinds += map(ServiceAntiAffinity, args.anti_affinity_labels_preference)
    # The plugin gave the mean over its labels.
    return [
        _source_rule(profile, plugin, kind, max(1, round(weight / len(kinds)))) for kind in kinds
    ]


def _source_rule(profile: Profile, plugin: str, kind: str | Argument, weight: int) -> SourceRule:
    listed = any(_is_listed(profile, plugin, point) for point in ("filter", "score", MULTI_POINT))
    return SourceRule(plugin, kind, weight, profile.document.place("plugins"), listed)


def _is_listed(profile: Profile, plugin: str, point: str) -> bool:
    return any(entry.name == plugin for entry in profile.config.at(point).enabled)


def _keep_own_entries(plan: Plan, profile: Profile, old_target: Target) -> None:
    release = plan.target.release
    everywhere = [entry.name for entry in out_of_tree(profile.config.at(MULTI_POINT).enabled)]
    if everywhere and release not in targets.POINTS_IN[MULTI_POINT]:
        cause = (
            f"{release} has no multiPoint, and the extension points of {everywhere[0]} are not "
            "known"
        )
        place = profile.document.place("plugins", MULTI_POINT)
        raise ConfigError(
            error_finding(
                Code.BAD_PLUGINS, place, cause, "List it under each of its extension points."
            )
        )
    keep_out_of_tree_entries(plan, profile.config.plugins, with_scores=False)
    for point in POINTS:
        if not targets.has_point(release, point):
            continue
        if point in _AS_WRITTEN:
            kept = _as_written(profile, point, old_target, plan.target)
        else:
            given = profile.config.at(point)
            silenced = [
                n for n in everywhere if given.disables(n) and not _is_listed(profile, n, point)
            ]
            kept = evolve(
                plan.extra.get(point, PluginSet()), disabled=tuple(map(PluginEntry, silenced))
            )
        if kept != PluginSet():
            plan.extra[point] = kept


def _as_written(profile: Profile, point: str, old_target: Target, target: Target) -> PluginSet:
    """The user's entries at this point, also disabling defaults that multiPoint had turned off."""
    given = profile.config.at(point)
    if given.disables(ALL):
        return given
    shared = [
        name
        for name in target.defaults
        if name in old_target.defaults and name != "DynamicResources"
    ]
    here = [
        name for name in shared if point in target.points[name] and point in old_target.points[name]
    ]
    idle = [PluginEntry(name) for name in here if not profile.runs(name, point)]
    return PluginSet(given.enabled, (*given.disabled, *idle))
