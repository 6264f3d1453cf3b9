"""An Algorithm to a Plan."""

from collections.abc import Iterable

from legacy_sched.config import old_releases as old
from legacy_sched.config.modern import PluginEntry, PluginSet
from legacy_sched.config.plugin_args import MOST
from legacy_sched.config.release import LEGACY_MODEL, Release
from legacy_sched.documents.findings import Level
from legacy_sched.documents.text import listing
from legacy_sched.framework.registry import user_plugins
from legacy_sched.legacy.algorithm import Algorithm, Rule
from legacy_sched.translation import filters, scores, successors
from legacy_sched.translation.plan import Plan, Wish

_STOCK_PROVIDERS = (old.DEFAULT_PROVIDER, old.AUTOSCALER_PROVIDER)


def plan_algorithm(
    plan: Plan, algorithm: Algorithm, spell_out_defaults: bool, keep_filters: bool
) -> None:
    def takes_target_defaults(provider: str | None, rules: Iterable[Rule]) -> bool:
        is_stock = provider in _STOCK_PROVIDERS and not any(
            rule.is_users or rule.argument for rule in rules
        )
        return is_stock and not spell_out_defaults

    stock_filters = takes_target_defaults(algorithm.default_predicates, algorithm.predicates)
    stock_scores = takes_target_defaults(algorithm.default_priorities, algorithm.priorities)
    if not stock_filters:
        filters.add_filters(
            plan, _wishes(algorithm.predicates, algorithm.default_predicates is not None)
        )
        filters.keep_newer_filters(plan, algorithm.feature_gates)
        if algorithm.source == Release(12) and "TaintToleration" in plan.filters:
            plan.filters.add("NodeUnschedulable")  # 1.12 checked a cordon through its taint
    if stock_filters or keep_filters:
        _turn_on_all_filters(plan, tell=not stock_filters)
    if not stock_scores:
        wishes = _wishes(algorithm.priorities, True)
        scores.add_scores(plan, wishes)
        scores.warn_of_strict_ranking(plan, wishes)
    elif algorithm.default_priorities == old.AUTOSCALER_PROVIDER:
        plan.configure("NodeResourcesFit", scoringStrategy={"type": MOST})
    _plan_other_rules(plan, algorithm)
    _plan_settings(plan, algorithm)
    filters.warn_of_filters_off(plan, algorithm.place)
    if stock_filters or stock_scores:
        _tell_of_defaults(plan, algorithm, stock_filters, stock_scores)


def _wishes(rules: Iterable[Rule], judge_unlisted: bool) -> list[Wish]:
    return [_wish(rule, rule.listed or judge_unlisted) for rule in rules if not rule.is_users]


def _wish(rule: Rule, judged: bool = True) -> Wish:
    return Wish(rule.name, rule.argument or rule.name, rule.weight, rule.place, judged)


def _turn_on_all_filters(plan: Plan, tell: bool) -> None:
    added = [name for name in filters.default_filters(plan) if name not in plan.filters]
    plan.filters.update(added)
    if added and tell:
        message = f"{listing(added)} now filter nodes, which they did not under the Policy"
        plan.warn(
            "filters-added",
            "predicates",
            message,
            "Pods that relied on their absence will stay pending.",
        )


def _plan_other_rules(plan: Plan, algorithm: Algorithm) -> None:
    for rule in algorithm.ignored:
        plan.judge(_wish(rule), Level.KEPT, "never-ran", f"{rule.name} never ran, and stays off")
    for rule in algorithm.unknown:
        message = "no plugin is known for it, as it is not a rule of that release"
        plan.judge(
            _wish(rule),
            Level.LOST,
            "unknown-rule",
            message,
            "If your fork had it, port it to a plugin or an extender.",
        )
    for point, rules in ("filter", algorithm.predicates), ("score", algorithm.priorities):
        for rule in rules:
            if rule.is_users:
                _plan_users_rule(plan, rule, point, algorithm.registry.successors.get(rule.name))


def _plan_users_rule(plan: Plan, rule: Rule, point: str, plugin: str | None) -> None:
    built_in = plan.target.points.get(plugin or "")
    points = built_in or (user_plugins[plugin].points if plugin in user_plugins else (point,))
    if plugin is None or point not in points:
        message = (
            f"{plugin} does not run at {point}"
            if plugin
            else "it is a rule of your own, and no plugin is named for it"
        )
        advice = "Port it to a plugin, and register the rule with plugin=NAME."
        plan.judge(_wish(rule), Level.LOST, "own-rule", message, advice)
        return
    if point == "score":
        plan.score(plugin, plan.weight_of(plugin) + rule.weight)
    else:
        plan.filters.add(plugin)
    if not built_in and (earlier := f"pre{point.title()}") in points:
        known = plan.extra.get(earlier, PluginSet()).enabled
        plan.extra[earlier] = PluginSet(tuple(dict.fromkeys([*known, PluginEntry(plugin)])))
    plan.keep(_wish(rule), plugin, note=", by your own mapping")
    if not built_in:
        tell_of_own_plugin(plan, plugin)


def tell_of_own_plugin(plan: Plan, plugin: str, hint: str = "") -> None:
    message = f"{plugin} is not a plugin of kube-scheduler, and is kept as it is"
    plan.warn(
        "out-of-tree-plugin",
        plugin,
        message,
        f"{hint}Only a {plan.target.release} scheduler that is built with it will start.",
    )


def _plan_settings(plan: Plan, algorithm: Algorithm) -> None:
    key, weight = "hardPodAffinitySymmetricWeight", algorithm.hard_pod_affinity_weight
    if weight != 1:
        plan.configure("InterPodAffinity", hardPodAffinityWeight=weight)
        if plan.scores is not None and not plan.weight_of("InterPodAffinity"):
            message = f"{key} had no effect without InterPodAffinityPriority, and still has none"
            plan.warn("idle-setting", key, message, "", algorithm.place)
    if algorithm.always_check_all_predicates:
        message = (
            "alwaysCheckAllPredicates is gone: events now give one filter's reasons for each node"
        )
        plan.warn(
            "first-reason-only",
            "alwaysCheckAllPredicates",
            message,
            "Placement is the same.",
            algorithm.place,
        )


def _tell_of_defaults(
    plan: Plan, algorithm: Algorithm, for_filters: bool, for_scores: bool
) -> None:
    changes = []
    if for_scores:
        old_weights = {
            plugin: rule.weight
            for rule in algorithm.priorities
            for plugin in successors.PRIORITIES[rule.name].plugins
        }
        raised = [
            f"{p} {old_weights.get(p, 0)} to {w}"
            for p, w in plan.target.default_weights.items()
            if w != old_weights.get(p, 0) and p != "VolumeBinding"
        ]
        changes += [f"weights go up ({', '.join(raised)})"] if raised else []
        changes += (
            [] if plan.source and plan.source.minor >= 20 else ["spreading has a new formula"]
        )
        gone = [r.name for r in algorithm.priorities if not successors.PRIORITIES[r.name].plugins]
        changes += [f"{listing(gone)} {'is' if len(gone) == 1 else 'are'} gone"] if gone else []
    if for_filters:
        had = {
            plugin
            for rule in algorithm.predicates
            for plugin in successors.PREDICATES[rule.name].plugins
        }
        new = [name for name in filters.default_filters(plan) if name not in had]
        changes += [f"{listing(new)} now also filter"] if new else []
        changes += ["volume limits need a CSINode"] if "EBSLimits" not in plan.target.points else []
    lists = listing(
        name for name, taken in (("predicates", for_filters), ("priorities", for_scores)) if taken
    )
    message = (
        f"the default {lists} of {plan.source or LEGACY_MODEL} become those of "
        f"{plan.target.release}"
    )
    message += f": {'; '.join(changes)}" if changes else ""
    plan.warn(
        "target-defaults",
        "defaults",
        message,
        "Use --defaults source to spell the old ones out.",
        algorithm.place,
    )
