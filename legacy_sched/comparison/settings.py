"""Findings for each setting in which the user's configuration differs from our translation."""

from collections.abc import Callable, Iterator
from fractions import Fraction
from statistics import median_low
from typing import Any

from legacy_sched.comparison.extenders import extender_differences
from legacy_sched.comparison.wording import differs
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.structure import unstructure
from legacy_sched.documents.text import listing
from legacy_sched.policy.options import DEFAULTS, MAIN_LOCK, SYSTEM_NAMESPACE
from legacy_sched.profiles.assembly import LoadedConfig, Profile
from legacy_sched.profiles.plugin_args import CPU_AND_MEMORY, RATIO
from legacy_sched.profiles.reader import ELECTION_PERIODS
from legacy_sched.releases.successors import WITHOUT_FILTER
from legacy_sched.releases.targets import MULTI_POINT

# A multiPoint list that enables this many default plugins was copied from some release's defaults.
_NEARLY_ALL = 12
_DEFAULT_SETTINGS: dict[str, dict[str, Any]] = {
    "clientConnection": {
        key: value for key, value in DEFAULTS["clientConnection"].items() if key != "kubeconfig"
    },
    "leaderElection": {key: f"{seconds}s" for key, seconds in ELECTION_PERIODS.items()},
}


def differences(
    wanted: LoadedConfig, given: LoadedConfig, ignore_scores: bool = False
) -> list[Finding]:
    """Weights count by their ratios, and an absent value as its default."""
    found = [
        *_around_profiles(wanted, given),
        *extender_differences(wanted.config.extenders, given.config.extenders),
    ]
    for profile in wanted.profiles:
        other = counterpart(profile, given)
        if other.name != profile.name:
            effect = f", so pods that ask for {profile.name} are left alone"
            what, names = "the scheduler's name", (profile.name, other.name)
            found.append(differs(Code.NAME_DIFFERS, "schedulerName", what, *names, effect))
        found += _filters(profile, other)
        scaled_by_extender = any(one.prioritize_verb for one in wanted.config.extenders)
        found += () if ignore_scores else _weights(profile, other, scaled_by_extender)
        found += args_differences(profile, other)
    return found


def rescored(wanted: LoadedConfig, given: LoadedConfig) -> set[str]:
    """The scorers whose weight or args differ."""
    return {finding.data.get("plugin", "") for finding in differences(wanted, given)}


def counterpart(profile: Profile, given: LoadedConfig) -> Profile:
    return next((one for one in given.profiles if one.name == profile.name), given.profiles[0])


def frozen_defaults(written: LoadedConfig) -> Iterator[Finding]:
    for profile in written.profiles:
        named = {entry.name for entry in profile.config.at(MULTI_POINT).enabled}
        if len(named & set(written.target.defaults)) >= _NEARLY_ALL:
            message = (
                f"the profile {profile.name} spells out one release's default plugins, and stops "
                "loading once any is removed"
            )
            place = profile.document.place("plugins", MULTI_POINT)
            yield Finding(
                Code.FROZEN_DEFAULTS,
                Level.WARNING,
                MULTI_POINT,
                message,
                "List only what differs.",
                place,
            )


def _around_profiles(wanted: LoadedConfig, given: LoadedConfig) -> Iterator[Finding]:
    a, b = wanted.config.leader_election, given.config.leader_election
    elected, elects = a.leader_elect is not False, b.leader_elect is not False
    if elected != elects:
        yield differs(Code.LOCK_DIFFERS, "leaderElect", "leader election", elected, elects)
    locks = [
        f"{one.resource_namespace or SYSTEM_NAMESPACE}/{one.resource_name or MAIN_LOCK}"
        for one in (a, b)
    ]
    if locks[0] != locks[1] and elects:
        yield differs(Code.LOCK_DIFFERS, "resourceName", "the lock's name", *locks)
    paths = [one.config.client_connection.kubeconfig or "" for one in (wanted, given)]
    if paths[0] and paths[0] != paths[1]:
        yield differs(Code.SETTING_DIFFERS, "kubeconfig", "the kubeconfig", *paths)
    key = "percentageOfNodesToScore"
    before, after = (one.config.percentage_of_nodes_to_score or 0 for one in (wanted, given))
    if before != after:
        yield differs(Code.SETTING_DIFFERS, key, key, before, after)
    yield from _lost_settings(wanted, given, elects)


def _lost_settings(wanted: LoadedConfig, given: LoadedConfig, elects: bool) -> Iterator[Finding]:
    """The client's and the lease's settings that the old scheduler had set by itself."""
    a, b = (unstructure(one.config) for one in (wanted, given))
    for section, defaults in _DEFAULT_SETTINGS.items():
        for key, default in defaults.items() if elects or section != "leaderElection" else ():
            before, after = (one.get(section, {}).get(key) or default for one in (a, b))
            if key in a.get(section, {}) and before != after:
                yield differs(Code.SETTING_DIFFERS, key, f"{section}.{key}", before, after)


def _filters(wanted: Profile, given: Profile) -> Iterator[Finding]:
    for name in dict.fromkeys([*wanted.points["filter"], *given.points["filter"]]):
        before, after = (profile.runs(name, "filter") for profile in (wanted, given))
        if before != after:
            effect = f": {WITHOUT_FILTER[name]}" if before and name in WITHOUT_FILTER else ""
            yield differs(Code.FILTER_DIFFERS, name, f"the filter {name}", before, after, effect)
    before, after = (profile.runs("DefaultPreemption", "postFilter") for profile in (wanted, given))
    if before != after:
        yield differs(Code.SETTING_DIFFERS, "DefaultPreemption", "preemption", before, after)


def _weights(wanted: Profile, given: Profile, absolute: bool) -> Iterator[Finding]:
    a, b = (
        {n: w for n, w in one.weights.items() if n != "VolumeBinding"} for one in (wanted, given)
    )
    ratios = [Fraction(b[name], a[name]) for name in a if name in b]
    scale = 1 if absolute or not ratios else median_low(ratios)
    for name in {**a, **b}:
        if (name in a) != (name in b):
            what = f"scoring by {name}"
            if name == "NodeResourcesFit":
                what += f" ({strategy_of((wanted if name in a else given).args[name])})"
            yield differs(Code.SCORER_DIFFERS, name, what, name in a, name in b, plugin=name)
        elif a[name] * scale != b[name]:
            in_step = float(f"{float(a[name] * scale):.6g}")
            expected = int(in_step) if in_step.is_integer() else in_step
            yield differs(
                Code.WEIGHT_DIFFERS, name, f"the weight of {name}", expected, b[name], plugin=name
            )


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
                    Code.ARGS_DIFFER, key, f"the {key} of {plugin}", before, after, plugin=plugin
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


# For each arg, a function that normalises it, so that args which mean the same compare equal.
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
