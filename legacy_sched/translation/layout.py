"""A Plan as a profile, laid out so that no plugin loses a step that it needs.

The target's defaults are left on and only named plugins are taken away, so plugins that later
releases add keep all their steps.
"""

from collections.abc import Iterable
from typing import Any

from legacy_sched.config.modern import (
    ALL,
    MULTI_POINT,
    POINTS,
    PluginConfig,
    PluginEntry,
    PluginSet,
    ProfileConfig,
)
from legacy_sched.documents.frozen_dict import FrozenDict
from legacy_sched.documents.structure import Int32
from legacy_sched.translation.filters import default_filters
from legacy_sched.translation.plan import Plan


class _Points:
    def __init__(self) -> None:
        self.sets: dict[str, PluginSet] = {}

    def add(self, point: str, more: PluginSet) -> None:
        known = self.sets.get(point, PluginSet())
        enabled, disabled = (
            known.enabled + more.enabled,
            dict.fromkeys(known.disabled + more.disabled),
        )
        self.sets[point] = PluginSet(enabled, tuple(disabled))

    def disable(self, plugin: str, points: Iterable[str]) -> None:
        for point in points:
            self.add(point, PluginSet(disabled=(PluginEntry(plugin),)))

    def enable(self, plugin: str, point: str, weight: int | None = None) -> None:
        self.add(
            point,
            PluginSet(enabled=(PluginEntry(plugin, None if weight is None else Int32(weight)),)),
        )


def lay_out(plan: Plan, name: str, needs_fit_args: bool) -> ProfileConfig:
    target, points = plan.target, _Points()
    scorers = target.default_weights if plan.scores is None else plan.scores
    for plugin in target.defaults:
        has = target.points[plugin]
        filters = plugin in plan.filters
        # VolumeBinding's score does nothing, and it cannot do without its preFilter.
        scores = plugin in scorers and plugin != "VolumeBinding"
        if filters or not {"filter", "score"} & set(has):
            continue
        if not scores and target.has_multi_point:
            points.disable(plugin, [MULTI_POINT])
        elif "filter" in has:
            points.disable(plugin, [p for p in has if p not in ("preScore", "score")])
    for plugin in sorted(plan.filters - set(default_filters(plan))):
        points.enable(plugin, "filter")
    if not plan.preempts:
        points.disable("DefaultPreemption", ["postFilter"])
    if plan.scores is not None:
        _lay_out_scores(plan, plan.scores, points)
    for point, entries in plan.extra.items():
        points.add(point, entries)
    args: dict[str, Any] = dict(plan.args)
    if needs_fit_args and "NodeResourcesFit" not in (*plan.filters, *scorers):
        args.setdefault(
            "NodeResourcesFit", {}
        )  # an extender's ignored resources are written into them
    in_order = {
        point: points.sets[point] for point in (MULTI_POINT, *POINTS) if point in points.sets
    }
    configs = tuple(PluginConfig(plugin, args[plugin]) for plugin in sorted(args))
    return ProfileConfig(name, None, FrozenDict(in_order), configs)


def _lay_out_scores(plan: Plan, scores: dict[str, int], points: _Points) -> None:
    target = plan.target
    # A star would also silence the user's multiPoint plugins, of which we cannot tell which score.
    if plan.extra.get(MULTI_POINT, PluginSet()).enabled:
        for plugin in sorted(target.default_weights.keys() - scores.keys()):
            points.disable(plugin, ["score"])
    else:
        points.disable(ALL, ["score"])
    for plugin, weight in sorted(scores.items(), key=lambda pair: (-pair[1], pair[0])):
        points.enable(plugin, "score", weight)
        if plugin not in target.defaults and "preScore" in target.points.get(plugin, ()):
            points.enable(plugin, "preScore")
