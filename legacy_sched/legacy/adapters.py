"""The registry's entries as predicates and priorities that can run."""

from typing import Any

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Scores
from legacy_sched.cluster.views import NodeView
from legacy_sched.legacy import predicates, priorities
from legacy_sched.legacy.cycle import Cycle, PluginFactoryArgs, Predicate, Priority
from legacy_sched.legacy.predicates.custom import custom_predicate
from legacy_sched.objects.pods import Pod
from legacy_sched.policy.parameters import calling
from legacy_sched.policy.registry import Entry, Function
from legacy_sched.scheduling.filtering import Steps
from legacy_sched.scheduling.user_rules import NodeInfo, check_each, score_all


def make_predicate(name: str, entry: Entry, args: PluginFactoryArgs) -> Predicate:
    if callable(entry.rule):
        return _as_predicate(name, entry.rule(args))
    if isinstance(entry.rule, str):
        return predicates.BUILT_IN[entry.rule]
    return custom_predicate(entry.rule)


def make_priority(name: str, entry: Entry, args: PluginFactoryArgs) -> Priority:
    if isinstance(entry.rule, str):
        return priorities.BUILT_IN[entry.rule]
    if not callable(entry.rule):
        return priorities.custom_priority(entry.rule)
    made = entry.rule(args)
    if entry.scores_whole_list:
        return _from_whole_list(name, made)
    return _from_map_reduce(name, *(made if isinstance(made, tuple) else (made,)))


def _as_predicate(name: str, rule: Function) -> Predicate:
    """`rule(pod, node)` gives the reasons why the pod does not fit."""
    call = calling(rule)

    def prepare(pod: Pod, cycle: Cycle) -> Steps:
        yield check_each(name, lambda node: call(pod, node, cycle.meta, cycle.cluster))

    return Predicate(prepare)


def _from_whole_list(name: str, rule: Function) -> Priority:
    """`rule(pod, nodes)` gives a score for the name of each node."""
    call = calling(rule)

    def score(pod: Pod, nodes: NodeView, cycle: Cycle) -> Scores:
        return score_all(name, lambda infos: call(pod, infos, cycle.meta, cycle.cluster), nodes)

    return Priority(score)


def _from_map_reduce(name: str, map_: Function, reduce: Function | None = None) -> Priority:
    """`map_(pod, node)` scores one node. `reduce(pod, scores)` returns or changes the mapping."""
    score_one, rescale = calling(map_), reduce and calling(reduce)

    def score_list(pod: Pod, nodes: list[NodeInfo], meta: Any, cluster: Cluster) -> Any:
        scores = {node.name: score_one(pod, node, meta, cluster) for node in nodes}
        return (rescale and rescale(pod, scores, meta, cluster)) or scores

    return _from_whole_list(name, score_list)
