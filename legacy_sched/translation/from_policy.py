"""Fills a Plan from an Algorithm, which is a resolved Policy or provider."""

from collections.abc import Iterable

from legacy_sched.config.modern import PluginEntry
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Level
from legacy_sched.documents.text import listing
from legacy_sched.policy.algorithm import Algorithm, Rule
from legacy_sched.profiles.plugin_args import MOST
from legacy_sched.profiles.user_plugins import user_plugins
from legacy_sched.releases import policies as old
from legacy_sched.translation import filters, scores
from legacy_sched.translation.defaults import warn_of_changed_defaults
from legacy_sched.translation.out_of_tree import warn_of_out_of_tree_plugin
from legacy_sched.translation.plan import Plan, SourceRule


def plan_algorithm(
    plan: Plan, algorithm: Algorithm, spell_out_defaults: bool, keep_filters: bool
) -> None:
    stock_filters = not spell_out_defaults and _is_stock(
        algorithm.default_predicates, algorithm.predicates
    )
    stock_scores = not spell_out_defaults and _is_stock(
        algorithm.default_priorities, algorithm.priorities
    )
    if not stock_filters:
        _plan_filters(plan, algorithm)
    if stock_filters or keep_filters:
        _turn_on_all_filters(plan, warn=not stock_filters)
    if not stock_scores:
        rules = _source_rules(algorithm.priorities, judge_unlisted=True)
        scores.add_scores(plan, rules)
        scores.warn_of_strict_ranking(plan, rules)
    elif algorithm.default_priorities == old.AUTOSCALER_PROVIDER:
        plan.configure("NodeResourcesFit", scoringStrategy={"type": MOST})
    _plan_other_rules(plan, algorithm)
    _plan_settings(plan, algorithm)
    filters.warn_of_filters_off(plan, algorithm.place)
    if stock_filters or stock_scores:
        warn_of_changed_defaults(plan, algorithm, stock_filters, stock_scores)


def _is_stock(provider: str | None, rules: Iterable[Rule]) -> bool:
    """Whether a list asked for upstream's defaults, with nothing of the user's among them."""
    return provider in old.STOCK_PROVIDERS and not any(
        r.is_user_defined or r.argument for r in rules
    )


def _plan_filters(plan: Plan, algorithm: Algorithm) -> None:
    are_defaults = algorithm.default_predicates is not None
    filters.add_filters(plan, _source_rules(algorithm.predicates, judge_unlisted=are_defaults))
    filters.keep_newer_filters(plan, algorithm.feature_gates)
    if plan.source_in(old.CORDONS_BY_TAINT_ALONE) and "TaintToleration" in plan.filters:
        plan.filters.add("NodeUnschedulable")  # 1.12 checked a cordon through its taint


def _source_rules(rules: Iterable[Rule], judge_unlisted: bool) -> list[SourceRule]:
    return [
        _source_rule(rule, rule.listed or judge_unlisted)
        for rule in rules
        if not rule.is_user_defined
    ]


def _source_rule(rule: Rule, judged: bool = True) -> SourceRule:
    return SourceRule(rule.name, rule.argument or rule.name, rule.weight, rule.place, judged)


def _turn_on_all_filters(plan: Plan, warn: bool) -> None:
    added = [name for name in filters.default_filters(plan) if name not in plan.filters]
    plan.filters.update(added)
    if added and warn:
        message = f"{listing(added)} now filter nodes, which they did not under the Policy"
        advice = "Pods that fit only without these filters will stay pending."
        plan.warn(Code.FILTERS_ADDED, "predicates", message, advice)


def _plan_other_rules(plan: Plan, algorithm: Algorithm) -> None:
    for rule in algorithm.ignored:
        plan.judge(
            _source_rule(rule), Level.KEPT, Code.NEVER_RAN, f"{rule.name} never ran, and stays off"
        )
    for rule in algorithm.unknown:
        message = "no plugin is known for it, as it is not a rule of that release"
        advice = "If your fork had it, port it to a plugin or an extender."
        plan.judge(_source_rule(rule), Level.LOST, Code.UNKNOWN_RULE, message, advice)
    for point, rules in ("filter", algorithm.predicates), ("score", algorithm.priorities):
        for rule in rules:
            if rule.is_user_defined:
                _plan_users_rule(plan, rule, point, algorithm.registry.successors.get(rule.name))


def _plan_users_rule(plan: Plan, rule: Rule, point: str, plugin: str | None) -> None:
    built_in = plan.target.points.get(plugin or "")
    points = built_in or (user_plugins[plugin].points if plugin in user_plugins else (point,))
    if plugin is None or point not in points:
        message = "it is a rule of your own, and no plugin is named for it"
        if plugin:
            message = f"{plugin} does not run at {point}"
        advice = "Port it to a plugin, and register the rule with plugin=NAME."
        plan.judge(_source_rule(rule), Level.LOST, Code.OWN_RULE, message, advice)
        return
    if point == "score":
        plan.score(plugin, plan.weight_of(plugin) + rule.weight)
    else:
        plan.filters.add(plugin)
    plan.keep(_source_rule(rule), plugin, note=", by your own mapping")
    if not built_in:
        warn_of_out_of_tree_plugin(plan, plugin)
        if (earlier := f"pre{point.title()}") in points:
            plan.enable(earlier, PluginEntry(plugin))


def _plan_settings(plan: Plan, algorithm: Algorithm) -> None:
    key, weight = "hardPodAffinitySymmetricWeight", algorithm.hard_pod_affinity_weight
    if weight != 1:
        plan.configure("InterPodAffinity", hardPodAffinityWeight=weight)
        if plan.scores is not None and not plan.weight_of("InterPodAffinity"):
            message = f"{key} does nothing without InterPodAffinityPriority, as before"
            plan.warn(Code.IDLE_SETTING, key, message, "", algorithm.place)
    if algorithm.always_check_all_predicates:
        key = "alwaysCheckAllPredicates"
        message = f"{key} is gone: events now give one filter's reasons for each node"
        plan.warn(Code.FIRST_REASON_ONLY, key, message, "Placement is the same.", algorithm.place)
