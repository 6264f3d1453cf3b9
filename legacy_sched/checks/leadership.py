"""Checks of leader election: no two leaders, and no scheduler that never leads."""

from collections.abc import Iterator

from attrs import evolve

from legacy_sched.checks.deployment import MAIN_LEASE, Deployment
from legacy_sched.checks.problem import Problem
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Level
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.profiles.reader import validate_election
from legacy_sched.releases import policies as old


def election_flags(deployment: Deployment) -> Iterator[Problem]:
    """The scheduler validates its election only after the flags have overridden the file."""
    if deployment.move or not sets_election(deployment.found):
        return
    election = deployment.settings.leader_election
    if "leader-elect-resource-lock" in deployment.flags:  # it is judged as a flag
        election = evolve(election, resource_lock=None)
    for error in validate_election(election, Document({}), deployment.release):
        cause = f"with the --leader-elect flags in force, {error.message}"
        place = deployment.launch.options.place
        yield Problem(Code.FLAGS, error.advice, Level.ERROR, cause, place=place)


def sets_election(found: FoundScheduler) -> bool:
    return any(flag.startswith("leader-elect") for flag in found.launch.options.flags)


def old_lock(deployment: Deployment) -> Iterator[Problem]:
    if deployment.move is None or deployment.lease is None:
        return
    before, source = deployment.move.before.config, deployment.found.source
    lock, unless = before.leader_election.resource_lock, ""
    may_be_old = (
        before.version == "v1alpha1"
        if deployment.found.config
        else deployment.sees_container and not deployment.launch.release
    )
    if not lock and source:
        lock = "endpoints" if source in old.LOCKS_ON_ENDPOINTS else None
    elif not lock and before.api_version.startswith("componentconfig"):
        lock = "endpoints"
    elif not lock and may_be_old:
        lock, unless = "endpoints", " if they run 1.16 or earlier"
    if lock in ("endpoints", "configmaps"):
        remedy = (
            f"stop all old replicas first{unless}: their {lock} lock and the new Lease "
            f"{deployment.lease} do not exclude each other, so both schedulers would lead"
        )
        yield Problem(Code.LOCK, remedy, data={"was": lock, "resourceLock": "leases"})


def shared_lease(deployment: Deployment) -> Iterator[Problem]:
    launch, found = deployment.launch, deployment.found
    names = [profile.name for profile in deployment.profiles] or [found.name]
    is_second = launch.has_service_account and not launch.installer
    if is_second and DEFAULT_SCHEDULER not in names and deployment.lease == MAIN_LEASE:
        has_file = found.config or deployment.move
        setting = "leaderElection.resourceName" if has_file else "--leader-elect-resource-name"
        yield Problem(
            Code.SHARED_LEASE,
            f"give it a lock of its own, with {setting}",
            Level.WARNING,
            f"{names[0]} competes for the main scheduler's lock {MAIN_LEASE}, so one of the two "
            "passes every probe and schedules nothing",
            note=f"It competes for the main scheduler's, {MAIN_LEASE}.",
            place=(found.config.document.place("leaderElection") if found.config else None),
            data={"lease": MAIN_LEASE},
        )
