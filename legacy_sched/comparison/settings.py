"""Where one configuration differs from the one that is called for."""

from collections.abc import Iterator
from fractions import Fraction
from statistics import median_low
from typing import Any

from legacy_sched.comparison.extender_settings import extender_differences
from legacy_sched.comparison.mismatch import differs
from legacy_sched.config.modern import MULTI_POINT
from legacy_sched.config.plugin_args import CPU_AND_MEMORY, RATIO
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import listing
from legacy_sched.framework.profiles import Loaded, Profile
from legacy_sched.legacy.options import MAIN_LOCK, SYSTEM_NAMESPACE
from legacy_sched.translation.successors import WITHOUT_FILTER

_NEARLY_ALL = 12  # default plugins


def differences(wanted: Loaded, given: Loaded, ignore_scores: bool = False) -> list[Finding]:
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
            found.append(differs("name-differs", "schedulerName", what, *names, effect))
        found += _filters(profile, other)
        scaled_by_extender = any(one.prioritize_verb for one in wanted.config.extenders)
        found += () if ignore_scores else _weights(profile, other, scaled_by_extender)
        found += _args(profile, other)
    return found


def rescored(wanted: Loaded, given: Loaded) -> set[str]:
    """The scorers whose weight or args differ."""
    return {finding.data.get("plugin", "") for finding in differences(wanted, given)}


def counterpart(profile: Profile, given: Loaded) -> Profile:
    return next((one for one in given.profiles if one.name == profile.name), given.profiles[0])


def frozen_defaults(written: Loaded) -> Iterator[Finding]:
    for profile in written.profiles:
        named = {entry.name for entry in profile.config.at(MULTI_POINT).enabled}
        if len(named & set(written.target.defaults)) >= _NEARLY_ALL:
            message = (
                f"the profile {profile.name} spells out one release's default plugins, and stops "
                "loading once any is removed"
            )
            place = profile.document.place("plugins", MULTI_POINT)
            yield Finding(
                "frozen-defaults",
                Level.WARNING,
                MULTI_POINT,
                message,
                "List only what differs.",
                place,
            )


def _around_profiles(wanted: Loaded, given: Loaded) -> Iterator[Finding]:
    a, b = wanted.config.leader_election, given.config.leader_election
    elected, elects = a.leader_elect is not False, b.leader_elect is not False
    if elected != elects:
        yield differs("lock-differs", "leaderElect", "leader election", elected, elects)
    locks = [
        f"{one.resource_namespace or SYSTEM_NAMESPACE}/{one.resource_name or MAIN_LOCK}"
        for one in (a, b)
    ]
    if locks[0] != locks[1] and elects:
        yield differs("lock-differs", "resourceName", "the lock's name", *locks)
    paths = [one.config.client_connection.kubeconfig or "" for one in (wanted, given)]
    if paths[0] and paths[0] != paths[1]:
        yield differs("setting-differs", "kubeconfig", "the kubeconfig", *paths)
    key = "percentageOfNodesToScore"
    before, after = (one.config.percentage_of_nodes_to_score or 0 for one in (wanted, given))
    if before != after:
        yield differs("setting-differs", key, key, before, after)


def _filters(wanted: Profile, given: Profile) -> Iterator[Finding]:
    for name in dict.fromkeys([*wanted.points["filter"], *given.points["filter"]]):
        before, after = (profile.runs(name, "filter") for profile in (wanted, given))
        if before != after:
            effect = f": {WITHOUT_FILTER[name]}" if before and name in WITHOUT_FILTER else ""
            yield differs("filter-differs", name, f"the filter {name}", before, after, effect)
    before, after = (profile.runs("DefaultPreemption", "postFilter") for profile in (wanted, given))
    if before != after:
        yield differs("setting-differs", "DefaultPreemption", "preemption", before, after)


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
                what += f" ({_strategy(wanted if name in a else given)})"
            yield differs("scorer-differs", name, what, name in a, name in b, plugin=name)
        elif a[name] * scale != b[name]:
            in_step = float(f"{float(a[name] * scale):.6g}")
            expected = int(in_step) if in_step.is_integer() else in_step
            yield differs(
                "weight-differs", name, f"the weight of {name}", expected, b[name], plugin=name
            )


def _args(wanted: Profile, given: Profile) -> Iterator[Finding]:
    for plugin, key, describe, only_if_scoring in _ARGS:
        if only_if_scoring and not (plugin in wanted.weights and plugin in given.weights):
            continue
        if (before := describe(wanted)) != (after := describe(given)):
            what = f"the {key} of {plugin}"
            yield differs("args-differ", key, what, before, after, plugin=plugin)


def _strategy(profile: Profile) -> str:
    strategy = profile.args["NodeResourcesFit"].scoring_strategy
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


def _spreading(profile: Profile) -> str:
    args = profile.args["PodTopologySpread"]
    keys = sorted(
        f"{c.topology_key} (maxSkew {c.max_skew}, {c.when_unsatisfiable})"
        for c in args.default_constraints
    )
    return (listing(keys) or "an empty List") if args.defaulting_type == "List" else "System"


def _added_affinity(profile: Profile) -> list[str]:
    added = profile.args["NodeAffinity"].added_affinity
    terms = [("required", term) for term in (added.required.terms if added.required else ())]
    terms += [(f"preferred at {one.weight}", one.preference) for one in added.preferred]
    return sorted(
        f"{p.key} {' '.join([p.operator, *p.values])} ({how})"
        for how, t in terms
        for p in (*t.match_expressions, *t.match_fields)
    )


# The plugin, its key, how to show the value, and whether it matters only where both sides score.
_ARGS: list[tuple[str, str, Any, bool]] = [
    ("NodeResourcesFit", "scoringStrategy", _strategy, True),
    ("PodTopologySpread", "defaultConstraints", _spreading, True),
    ("NodeAffinity", "addedAffinity", _added_affinity, False),
    (
        "InterPodAffinity",
        "hardPodAffinityWeight",
        lambda p: p.args["InterPodAffinity"].hard_pod_affinity_weight,
        False,
    ),
    (
        "NodeResourcesFit",
        "ignoredResources",
        lambda p: sorted(p.args["NodeResourcesFit"].ignored_resources),
        False,
    ),
    (
        "NodeResourcesFit",
        "ignoredResourceGroups",
        lambda p: sorted(p.args["NodeResourcesFit"].ignored_resource_groups),
        False,
    ),
    (
        "VolumeBinding",
        "bindTimeoutSeconds",
        lambda p: p.args["VolumeBinding"].bind_timeout_seconds,
        False,
    ),
]
