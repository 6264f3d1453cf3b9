"""The settings around the profiles, fitted to the target: lock, client, sampling and extenders."""

import re
from collections.abc import Iterator, Sequence
from typing import TypeVar

from attrs import asdict, evolve

from legacy_sched.config import targets
from legacy_sched.config.durations import Duration
from legacy_sched.config.extenders import Extender
from legacy_sched.config.modern import KIND, ClientConnection, Configuration, LeaderElection
from legacy_sched.config.release import Release, Span
from legacy_sched.config.targets import Target
from legacy_sched.discovery.settings import Settings
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.structure import Int32
from legacy_sched.legacy import feature_gates
from legacy_sched.legacy.options import MAIN_LOCK, SYSTEM_NAMESPACE
from legacy_sched.objects.pods import DEFAULT_SCHEDULER

T = TypeVar("T", LeaderElection, ClientConnection)

_GATES_WITH_NO_SUCCESSOR = {
    "VolumeScheduling": "claims are now checked and bound by the scheduler",
    "AttachVolumeLimit": "the nodes' own volume limits now count",
    "BalanceAttachedNodeVolumes": "volumes no longer count in balanced allocation",
    "BlockVolume": "volumeMode now counts when volumes are matched",
    "StorageObjectInUseProtection": "volumes that are being deleted are no longer matched",
    "TaintNodesByCondition": "node conditions now count only through taints",
}


def fit_settings(
    settings: Settings, names: Sequence[str], source: Release | None, target: Target
) -> tuple[Configuration, list[Finding]]:
    """The configuration without its profiles and extenders."""
    given, findings = settings.config, list(_lost_gates(settings))
    election = _without_zeros(given.leader_election)
    lock = (election.resource_namespace or SYSTEM_NAMESPACE, election.resource_name or MAIN_LOCK)
    if (
        DEFAULT_SCHEDULER not in names
        and election.leader_elect is not False
        and lock == (SYSTEM_NAMESPACE, MAIN_LOCK)
    ):
        own = object_name(names[0], "-scheduler" if object_name(names[0]) == MAIN_LOCK else "")
        election = evolve(election, resource_name=own, resource_namespace=SYSTEM_NAMESPACE)
        message = (
            f"{names[0]} had no lock name of its own and would fight the main scheduler for its "
            f"lock, so it gets {SYSTEM_NAMESPACE}/{own}"
        )
        advice = "Let its service account get, create and update that Lease."
        findings.append(
            Finding(
                "own-lock",
                Level.WARNING,
                "leaderElection",
                message,
                advice,
                data={"resourceName": own},
            )
        )
    if election.resource_lock or election.resource_name or election.resource_namespace:
        election = evolve(election, resource_lock="leases")
    percentage = _percentage(given, source)
    if percentage != (given.percentage_of_nodes_to_score or None):
        message = (
            f"percentageOfNodesToScore is written as {percentage}, which is what the old "
            "release did"
        )
        advice = "Remove it to let large clusters be sampled, which is faster."
        findings.append(
            Finding("sampling-kept", Level.WARNING, "percentageOfNodesToScore", message, advice)
        )
    keeps_delay = target.release in targets.FIELDS["delayCacheUntilActive"][0]
    if given.delay_cache_until_active and not keeps_delay:
        message = f"{target.release} has no delayCacheUntilActive, so it is left out"
        findings.append(
            Finding(
                "setting-dropped",
                Level.WARNING,
                "delayCacheUntilActive",
                message,
                "A standby replica uses more memory.",
            )
        )
    config = Configuration(
        api_version=target.api_version,
        kind=KIND,
        client_connection=_without_zeros(given.client_connection),
        leader_election=election,
        enable_profiling=given.enable_profiling,
        enable_contention_profiling=given.enable_contention_profiling,
        percentage_of_nodes_to_score=percentage,
        pod_initial_backoff_seconds=given.pod_initial_backoff_seconds,
        pod_max_backoff_seconds=given.pod_max_backoff_seconds,
        parallelism=given.parallelism,
        delay_cache_until_active=given.delay_cache_until_active if keeps_delay else None,
    )
    return config, findings


def object_name(name: str, suffix: str = "") -> str:
    """A scheduler's name as the name of an API object."""
    return (re.sub(r"[^a-z0-9]+", "-", name.lower())[:200].strip("-") or "scheduler") + suffix


def judge_extenders(
    extenders: Sequence[Extender], places: Sequence[Place], source: Release | None, target: Target
) -> Iterator[Finding]:
    for number, (extender, place) in enumerate(zip(extenders, places, strict=True)):
        name = extender.name or f"extenders[{number}]"
        yield Finding(
            "kept",
            Level.KEPT,
            name,
            f"the extender {name} is carried over",
            "",
            place,
            {"extender": number},
        )
    filtering = [
        (one, place) for one, place in zip(extenders, places, strict=True) if one.filter_verb
    ]
    whole = {one.name: place for one, place in filtering if not one.node_cache_capable}
    if target.release in targets.SCORES_RETURNED_NODES_AS_EMPTY:
        for name, place in whole.items():
            message = (
                f"{target.release} scores the nodes that a filter extender sends back as if they "
                "were empty, so packing and balancing stop working for its pods"
            )
            advice = "If the extender can work from NodeNames, set nodeCacheCapable: true."
            yield Finding("extender-blinds-scores", Level.WARNING, name, message, advice, place)
    ignorable = [one.ignorable for one in extenders]
    if ignorable != sorted(ignorable) and not (source and source in Span(18)):
        message = (
            "ignorable extenders are now called after the others, whatever the order in the file"
        )
        yield Finding(
            "extender-order",
            Level.WARNING,
            "extenders",
            message,
            "Check any that depend on the order.",
            places[0],
        )


def _without_zeros(given: T) -> T:
    """A zero got the default in every release, so it is no setting. False is one."""
    zeros = [
        k
        for k, v in asdict(given, recurse=False).items()
        if v is not False and v in ("", 0, Duration())
    ]
    return evolve(given, **dict.fromkeys(zeros))


def _percentage(given: Configuration, source: Release | None) -> Int32 | None:
    percentage = given.percentage_of_nodes_to_score
    if (source and source.minor <= 11) or given.api_version.startswith("componentconfig"):
        return Int32(100)
    if percentage:
        return percentage if 0 < percentage <= 100 else Int32(100)
    return Int32(50) if source and source in Span(12, 13) else None


def _lost_gates(settings: Settings) -> Iterator[Finding]:
    for gate, effect in _GATES_WITH_NO_SUCCESSOR.items():
        if (value := settings.feature_gates.get(gate)) not in (None, feature_gates.DEFAULTS[gate]):
            message = f"{gate}={str(value).lower()} can no longer be set: {effect}"
            yield Finding(
                "gate-lost", Level.WARNING, gate, message, "Check the effect with compare."
            )
