"""Where the args of two profiles' plugins differ."""

from collections.abc import Callable, Iterator
from typing import Any

from legacy_sched.comparison.mismatch import differs
from legacy_sched.config.plugin_args import CPU_AND_MEMORY, RATIO
from legacy_sched.documents.findings import Finding
from legacy_sched.documents.text import listing
from legacy_sched.framework.profiles import Profile

_ONLY_FOR_SCORES = (
    "scoringStrategy",
    "defaultConstraints",
    "resources",
    "ignorePreferredTermsOfExistingPods",
)


def args_differences(wanted: Profile, given: Profile) -> Iterator[Finding]:
    for plugin, values in _VALUES.items():
        both_score = plugin in wanted.weights and plugin in given.weights
        for key, value_of in values.items():
            before, after = (value_of(profile.args[plugin]) for profile in (wanted, given))
            if before != after and (both_score or key not in _ONLY_FOR_SCORES):
                yield differs(
                    "args-differ", key, f"the {key} of {plugin}", before, after, plugin=plugin
                )


def strategy_of(args: Any) -> str:
    strategy = args.scoring_strategy
    shape = (
        " ".join(f"{p.utilization}:{p.score}" for p in strategy.ratio.shape)
        if strategy.type == RATIO
        else ""
    )
    heaviest = max(one.weight for one in strategy.weights)
    shares = sorted((one.name, one.weight / heaviest) for one in strategy.weights)
    is_usual = shares == [(one.name, 1) for one in CPU_AND_MEMORY]
    over = "" if is_usual else "over " + listing(f"{name} x{share:.3g}" for name, share in shares)
    return " ".join(filter(None, [strategy.type, shape, over]))


def _spreading(args: Any) -> str:
    keys = sorted(
        f"{c.topology_key} (maxSkew {c.max_skew}, {c.when_unsatisfiable})"
        for c in args.default_constraints
    )
    return (listing(keys) or "an empty List") if args.defaulting_type == "List" else "System"


def _added_affinity(args: Any) -> list[str]:
    added = args.added_affinity
    terms = [("required", term) for term in (added.required.terms if added.required else ())]
    terms += [(f"preferred at {one.weight}", one.preference) for one in added.preferred]
    return sorted(
        f"{p.key} {' '.join([p.operator, *p.values])} ({how})"
        for how, t in terms
        for p in (*t.match_expressions, *t.match_fields)
    )


# Each value in a form that is the same wherever its meaning is.
_VALUES: dict[str, dict[str, Callable[[Any], object]]] = {
    "NodeResourcesFit": {
        "scoringStrategy": strategy_of,
        "ignoredResources": lambda args: sorted(args.ignored_resources),
        "ignoredResourceGroups": lambda args: sorted(args.ignored_resource_groups),
    },
    "NodeResourcesBalancedAllocation": {
        "resources": lambda args: sorted(one.name for one in args.resources or CPU_AND_MEMORY),
    },
    "PodTopologySpread": {"defaultConstraints": _spreading},
    "NodeAffinity": {"addedAffinity": _added_affinity},
    "InterPodAffinity": {
        "hardPodAffinityWeight": lambda args: args.hard_pod_affinity_weight,
        "ignorePreferredTermsOfExistingPods": lambda args: (
            args.ignore_preferred_terms_of_existing_pods
        ),
    },
    "VolumeBinding": {"bindTimeoutSeconds": lambda args: args.bind_timeout_seconds},
    "DefaultPreemption": {
        "minCandidateNodesPercentage": lambda args: args.min_candidate_nodes_percentage,
        "minCandidateNodesAbsolute": lambda args: args.min_candidate_nodes_absolute,
    },
}
