"""Feature gates, two of which insert and remove rules."""

from collections.abc import Mapping

from legacy_sched.policy import providers
from legacy_sched.policy.registry import Entry, Registry
from legacy_sched.releases.gates import GateSetting, parse_gates

DEFAULTS = {
    "TaintNodesByCondition": True,
    "ResourceLimitsPriorityFunction": False,
    "AttachVolumeLimit": True,
    "VolumeScheduling": True,
    "BalanceAttachedNodeVolumes": False,
    "PodPriority": True,
    "BlockVolume": True,
    "StorageObjectInUseProtection": True,
    "EnableEquivalenceClassCache": False,
}
_CONDITION_KEYS = (
    "CheckNodeCondition",
    "CheckNodeMemoryPressure",
    "CheckNodeDiskPressure",
    "CheckNodePIDPressure",
)


def apply_feature_gates(gates: GateSetting = None, registry: Registry | None = None) -> None:
    """Insert and remove rules as the gates call for, in the given registry or the global one.

    A gate that is not named keeps the value last applied there, or else its default.
    """
    registry = registry or providers.registry
    before = {"TaintNodesByCondition": False, "ResourceLimitsPriorityFunction": False}
    before |= registry.feature_gates
    registry.feature_gates = DEFAULTS | registry.feature_gates | parse_gates(gates)
    for gate, switch in _SWITCHES.items():
        if registry.feature_gates[gate] != before[gate]:
            switch(registry, registry.feature_gates[gate])


def gated_copy(registry: Registry | None, gates: Mapping[str, bool]) -> Registry:
    """A copy of the given registry, or of the global one, with the feature gates applied."""
    own = (registry or providers.registry).copy()
    apply_feature_gates(gates, own)
    return own


def _taint_nodes_by_condition(registry: Registry, on: bool) -> None:
    """With the gate on, node conditions become taints, so taint checks replace condition checks."""
    by_taints = ("CheckNodeUnschedulable",)
    for key in _CONDITION_KEYS if on else by_taints:
        registry.remove_fit_predicate(key)
        registry.remove_predicate_key_from_algorithm_provider_map(key)
    for key in (*by_taints, "PodToleratesNodeTaints") if on else _CONDITION_KEYS:
        registry.predicates.setdefault(key, Entry(key))
        registry.insert_predicate_key_to_algorithm_provider_map(key)
    registry.mandatory_predicates.discard("PodToleratesNodeTaints")
    registry.mandatory_predicates.update(
        [*by_taints, "PodToleratesNodeTaints"] if on else ["CheckNodeCondition"]
    )


def _resource_limits_priority_function(registry: Registry, on: bool) -> None:
    key = "ResourceLimitsPriority"
    if on:
        registry.priorities[key] = Entry(key, weight=1)
        registry.insert_priority_key_to_algorithm_provider_map(key)
    else:
        registry.remove_priority_function(key)


_SWITCHES = {
    "TaintNodesByCondition": _taint_nodes_by_condition,
    "ResourceLimitsPriorityFunction": _resource_limits_priority_function,
}
