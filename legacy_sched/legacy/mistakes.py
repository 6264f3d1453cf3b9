"""Warnings about a Policy that loads, but that probably did not do what its author meant."""

from collections.abc import Iterator

from legacy_sched.config import old_releases as old
from legacy_sched.config.extender_mistakes import extender_mistakes
from legacy_sched.config.policy import (
    LabelPreference,
    LabelsPresence,
    Policy,
    RatioArguments,
    low_32_bits,
)
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import listing
from legacy_sched.legacy.algorithm import Algorithm, Rule
from legacy_sched.legacy.predicates import ORDER

GENERAL_PARTS = ("HostName", "PodFitsHostPorts", "MatchNodeSelector", "PodFitsResources")
_ASK_FOR_SOURCE = "Give --source to translate what your release really ran."


def find(policy: Policy, algorithm: Algorithm, document: Document) -> Iterator[Finding]:
    yield from _in_rules(algorithm)
    yield from extender_mistakes(algorithm.extenders, document.at("extenders"))
    if algorithm.source is None:
        yield from _where_releases_differ(algorithm)
    if (written := policy.hard_pod_affinity_symmetric_weight) != low_32_bits(written):
        key = "hardPodAffinitySymmetricWeight"
        cause = f"only the low 32 bits of {written} were read, which are {low_32_bits(written)}"
        yield Finding(
            "weight-wrapped", Level.WARNING, key, cause, "Write that.", document.place(key)
        )


def _warn(code: str, rule: Rule, cause: str, advice: str) -> Finding:
    return Finding(code, Level.WARNING, rule.name, cause, advice, rule.place)


def _in_rules(algorithm: Algorithm) -> Iterator[Finding]:
    rules = (*algorithm.predicates, *algorithm.priorities)
    plain = {rule.name: rule for rule in rules if rule.listed and not rule.argument}
    if "GeneralPredicates" in plain and (parts := [p for p in GENERAL_PARTS if p in plain]):
        cause = f"GeneralPredicates already holds {listing(parts)}"
        yield _warn("redundant-rule", plain["GeneralPredicates"], cause, "No harm is done.")
    if (least := plain.get("LeastRequestedPriority")) and (
        most := plain.get("MostRequestedPriority")
    ):
        winner = "packing" if most.weight > least.weight else "spreading"
        effect = "cancel out" if most.weight == least.weight else f"leave only a weaker {winner}"
        cause = (
            "LeastRequestedPriority and MostRequestedPriority pull against each other, and "
            f"{effect}"
        )
        yield _warn(
            "least-with-most", most, cause, "Keep Most to pack pods, or Least to spread them."
        )
    if bare := plain.get("RequestedToCapacityRatioPriority"):
        cause = (
            f"{bare.name} has no argument, so it prefers empty nodes as LeastRequestedPriority does"
        )
        yield _warn("ratio-without-shape", bare, cause, "To pack pods, give it a rising shape.")
    for rule in (*rules, *algorithm.ignored):
        if (
            isinstance(rule.argument, LabelsPresence | LabelPreference)
            and rule.argument.presence is None
        ):
            cause = (
                f"{rule.name} leaves out presence, which then is false: it favours nodes without "
                "the label"
            )
            yield _warn("presence-left-out", rule, cause, "Write presence as true or false.")
        if (
            algorithm.source
            and algorithm.source in old.CONVERTS_TO_PLUGINS
            and rule.weight >= 2**31
        ):
            cause = (
                f"{algorithm.source} cut the weight of {rule.name} to {low_32_bits(rule.weight)}"
            )
            yield _warn("weight-wrapped", rule, cause, "The weight as written is used. Check it.")


def _where_releases_differ(algorithm: Algorithm) -> Iterator[Finding]:
    for rule in algorithm.predicates:
        cause = ""
        if rule.argument and rule.name not in (*ORDER, "PodFitsPorts"):
            cause = (
                f"{old.SKIPS_FREE_NAMES} never evaluated a predicate under a free name like "
                f"{rule.name}"
            )
        elif rule.argument:
            cause = f"1.18 and later dropped or refused an argument under the name {rule.name}"
        elif rule.name == "PodFitsPorts":
            cause = f"{old.SKIPS_POD_FITS_PORTS} accepted PodFitsPorts but never evaluated it"
        if cause:
            yield _warn(
                "releases-differ", rule, f"{cause}; read as written, it counts", _ASK_FOR_SOURCE
            )
        elif (
            rule.name == "PodToleratesNodeTaints"
            and not rule.listed
            and not algorithm.default_predicates
        ):
            cause = (
                "the list has no taint check. Taints are checked all the same, as from 1.12; "
                "before, they were not"
            )
            advice = "If your pods relied on that, give them tolerations."
            yield Finding(
                "releases-differ", Level.WARNING, rule.name, cause, advice, algorithm.place
            )
    for rule in algorithm.priorities:
        if isinstance(rule.argument, RatioArguments) and not rule.argument.resources:
            cause = (
                f"{rule.name} lists no resources, so on {old.RATIO_NEEDS_RESOURCES} it gave "
                "every node 0"
            )
            yield _warn(
                "releases-differ",
                rule,
                f"{cause}; read as written, it scores cpu and memory",
                _ASK_FOR_SOURCE,
            )
