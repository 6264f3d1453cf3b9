"""Cutting an example down until nothing more can go.

Hypothesis shrinks the choices behind an example, which takes many seconds for each kind of
difference. Taking parts out of the objects themselves takes a few dozen runs.
"""

from collections.abc import Callable, Iterator
from typing import Any

import attrs

from legacy_sched.documents.frozen_dict import FrozenDict
from legacy_sched.objects.manifests import AnyObject
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.quantities import CPU, MEMORY, PODS, Quantity
from legacy_sched.objects.selectors import GA_LABEL, HOSTNAME, Labels

# Fields that an object is valid without, and fields to look inside but never to empty.
_OPTIONAL = {
    *("labels", "owners", "taints", "conditions", "images", "unschedulable", "prefer_avoid_pods"),
    *("init_containers", "requests", "limits", "ports", "node_selector", "tolerations", "volumes"),
    *("node_affinity", "pod_affinity", "pod_anti_affinity", "topology_spread_constraints"),
    *("required", "preferred", "priority", "start_time", "deletion_timestamp", "phase"),
}
_NEEDED = {"allocatable", "template", "spec", "containers", "terms"}
_ZONE_LABELS = {*GA_LABEL, *GA_LABEL.values()}


def shrink(objects: list[AnyObject], holds: Callable[[list[AnyObject]], bool]) -> list[AnyObject]:
    """Remove objects and their parts while `holds` stays true. The last, the pod, is kept."""
    while True:
        before = objects
        for number in reversed(range(len(objects) - 1)):
            if number < len(objects) - 1 and holds(fewer := _without(objects, objects[number])):
                objects = fewer
        for number in reversed(range(len(objects))):
            trials: Iterator[list[AnyObject]] = iter([objects])
            while trial := next(trials, None):
                objects = trial
                options = (
                    [*trial[:number], one, *trial[number + 1 :]] for one in _simpler(trial[number])
                )
                trials = filter(holds, options)
        if objects == before:
            return objects


def _without(objects: list[AnyObject], gone: AnyObject) -> list[AnyObject]:
    node = gone.name if isinstance(gone, Node) else None
    *others, pod = objects
    return [
        *(o for o in others if o is not gone and not (isinstance(o, Pod) and o.node_name == node)),
        pod,
    ]


def _simpler(value: Any, may_empty: bool = True) -> Iterator[Any]:
    if isinstance(value, tuple):
        for n, item in enumerate(value):
            if len(value) > 1 or may_empty:
                yield value[:n] + value[n + 1 :]
            yield from ((*value[:n], one, *value[n + 1 :]) for one in _simpler(item))
    elif isinstance(value, FrozenDict):
        # Zone labels go together, or the commands would fill them in again.
        kept = {HOSTNAME, *_ZONE_LABELS, *((CPU, MEMORY, PODS) if PODS in value else ())}
        groups = [_ZONE_LABELS, *({key} for key in value if key not in kept)]
        for group in (group for group in groups if group & value.keys()):
            yield Labels((key, item) for key, item in value.items() if key not in group)
    elif attrs.has(type(value)) and not isinstance(value, Quantity):
        for field in attrs.fields(type(value)):
            inner = getattr(value, field.name)
            is_optional = field.name in _OPTIONAL and (
                isinstance(value, Pod) or field.name != "phase"
            )
            if is_optional and inner != field.default and not isinstance(inner, FrozenDict):
                yield attrs.evolve(value, **{field.name: field.default})
            if is_optional or field.name in _NEEDED:
                yield from (
                    attrs.evolve(value, **{field.name: one}) for one in _simpler(inner, is_optional)
                )
