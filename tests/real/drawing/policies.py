"""Policies from the kit, cut down to what one release accepts."""

import copy

from legacy_sched import testing as kit
from tests import recorded
from tests.real.drawing.sampling import chance, samples, some
from tests.real.harness.binaries import BUILDS, minor

GENERAL_PARTS = {
    "PodFitsResources",
    "PodFitsHostPorts",
    "PodFitsPorts",
    "HostName",
    "MatchNodeSelector",
}
FREE_NAMES = {"CheckServiceAffinity": "SameRack", "CheckNodeLabelPresence": "RequireLabels"}
WEIGHTS = (1, 1, 2, 3, 10)


def policies(release, random):
    known = recorded.releases()["sources"][BUILDS[release]]
    for drawn in samples(kit.policies(any_release=True), random, thinning=3):
        policy = copy.deepcopy(drawn)
        for key in ("predicates", "priorities"):
            if key in policy:
                policy[key] = [e for e in policy[key] if e["name"] in known[key] or "argument" in e]
        # The kit's lists are short, and most rules would seldom decide anything.
        if "predicates" in policy:
            _fit_custom_predicates(policy["predicates"], minor(release), random)
            more = [
                *some(random, ["GeneralPredicates"], 0.8),
                *some(random, known["predicates"], 0.3),
            ]
            _add(policy["predicates"], [{"name": name} for name in more])
            if 17 <= minor(release) <= 19:
                policy["predicates"] = _without_repeats(policy["predicates"])
        if "priorities" in policy and chance(random, 0.9):
            more = some(random, known["priorities"], 0.35)
            _add(
                policy["priorities"], [{"name": n, "weight": random.choice(WEIGHTS)} for n in more]
            )
        _fit_arguments(policy.get("priorities", []), minor(release))
        yield policy


def _add(entries, more):
    for entry in more:
        if all(entry["name"] != other["name"] for other in entries):
            entries.append(entry)


def _fit_custom_predicates(predicates, minor, random):
    for entry in [entry for entry in predicates if "argument" in entry]:
        if chance(random, 0.4):  # each rules out most nodes
            predicates.remove(entry)
        elif minor >= 18 and entry["name"] in FREE_NAMES:
            # Under a built-in name the arguments are not read, so another entry must give them.
            _add(predicates, [entry | {"name": FREE_NAMES[entry["name"]]}])


def _without_repeats(predicates):
    """These releases do not start with GeneralPredicates next to one of its parts."""
    if {"name": "GeneralPredicates"} not in predicates:
        return predicates
    return [entry for entry in predicates if entry["name"] not in GENERAL_PARTS]


def _fit_arguments(priorities, minor):
    first_weights = {}
    for entry in priorities:
        for kind, argument in entry.get("argument", {}).items():
            if minor >= 17:  # entries of a kind become one plugin, so they must weigh the same
                entry["weight"] = first_weights.setdefault(kind, entry["weight"])
            if minor < 16:
                argument.pop("resources", None)
