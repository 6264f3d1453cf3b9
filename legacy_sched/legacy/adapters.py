"""The registry's entries as predicates and priorities that can run.

A user's function that wants the metadata producer's result takes it as a parameter named `meta`,
anywhere, or else as one more parameter straight after the pod, which is where upstream has it.
"""

import inspect
from collections.abc import Callable
from typing import Any

from legacy_sched.cluster.columns import Scores
from legacy_sched.cluster.views import NodeView
from legacy_sched.legacy import predicates, priorities
from legacy_sched.legacy.cycle import Cycle, PluginFactoryArgs, Predicate, Priority
from legacy_sched.legacy.predicates.custom import custom_predicate
from legacy_sched.objects.pods import Pod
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
    call = _passing_meta(rule)

    def prepare(pod: Pod, cycle: Cycle) -> Steps:
        yield check_each(name, lambda node: call(pod, node, cycle.meta))

    return Predicate(prepare)


def _from_whole_list(name: str, rule: Function) -> Priority:
    """`rule(pod, nodes)` gives a score for the name of each node."""
    call = _passing_meta(rule)

    def score(pod: Pod, nodes: NodeView, cycle: Cycle) -> Scores:
        return score_all(name, lambda infos: call(pod, infos, cycle.meta), nodes)

    return Priority(score)


def _from_map_reduce(name: str, map_: Function, reduce: Function | None = None) -> Priority:
    """`map_(pod, node)` scores one node. `reduce(pod, scores)` returns or changes the mapping."""
    score_one, rescale = _passing_meta(map_), reduce and _passing_meta(reduce)

    def score_list(pod: Pod, nodes: list[NodeInfo], meta: Any) -> Any:
        scores = {node.name: score_one(pod, node, meta) for node in nodes}
        return (rescale and rescale(pod, scores, meta)) or scores

    return _from_whole_list(name, score_list)


def _passing_meta(function: Function) -> Callable[[Pod, Any, Any], Any]:
    parameters = inspect.signature(function).parameters.values()
    positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
    if named := next((p for p in parameters if p.name in ("meta", "metadata")), None):
        if named in positional[:1]:
            return lambda pod, subject, meta: function(meta, pod, subject)
        if named in positional[2:3]:
            return function
        if named not in positional[1:2]:
            return lambda pod, subject, meta: function(pod, subject, **{named.name: meta})
    elif sum(p.default is p.empty for p in positional) < 3:
        return lambda pod, subject, _: function(pod, subject)
    return lambda pod, subject, meta: function(pod, meta, subject)
