"""Where one configuration differs from the one that is called for."""

from collections.abc import Iterator
from fractions import Fraction
from statistics import median_low

from legacy_sched.comparison.args_settings import args_differences, strategy_of
from legacy_sched.comparison.extender_settings import extender_differences
from legacy_sched.comparison.mismatch import differs
from legacy_sched.config.modern import MULTI_POINT
from legacy_sched.documents.findings import Finding, Level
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
        found += args_differences(profile, other)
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
                what += f" ({strategy_of((wanted if name in a else given).args[name])})"
            yield differs("scorer-differs", name, what, name in a, name in b, plugin=name)
        elif a[name] * scale != b[name]:
            in_step = float(f"{float(a[name] * scale):.6g}")
            expected = int(in_step) if in_step.is_integer() else in_step
            yield differs(
                "weight-differs", name, f"the weight of {name}", expected, b[name], plugin=name
            )
