"""Checks of the permissions of a scheduler that runs under a service account."""

from collections.abc import Iterator

from attrs import evolve

from legacy_sched.checks.access import Access, access_of
from legacy_sched.checks.deployment import MAIN_LEASE, Deployment
from legacy_sched.checks.problem import Grant, Problem
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Level
from legacy_sched.documents.text import listing
from legacy_sched.policy.options import SYSTEM_NAMESPACE
from legacy_sched.releases.gates import GO_BOOLEANS
from legacy_sched.releases.permissions import (
    AUTHENTICATION_READER,
    SCHEDULER_ROLE,
    VOLUME_ROLE,
    Need,
    needs_of,
)

_LEASES = ("coordination.k8s.io", "leases")


def permissions(deployment: Deployment) -> Iterator[Problem]:
    if (access := _access_to_judge(deployment)) is None:
        return
    lacking, lease = _lacking(deployment, access), _lacking_lease(deployment, access)
    roles = [role for role in (SCHEDULER_ROLE, VOLUME_ROLE) if not access.has_role(role)]
    roles = roles if lacking else []
    grants = [f"the built-in {listing(roles)}"] if roles else []
    grants += [f"get, create and update on the Lease {lease}"] if lease else []
    if not grants:
        return
    rules = [f"{listing(verbs)} {listing(kinds)}" for verbs, kinds in _by_verbs(lacking).items()]
    rules += [f"hold the Lease {lease}"] if lease else []
    cause = f"its roles do not let it {', or '.join(rules)}"
    yield Problem(
        Code.RBAC,
        f"grant the service account {access.account} {', and '.join(grants)}",
        Level.WARNING if access.is_known else Level.ACTION,
        f"{access.account} may run and schedule nothing on {deployment.release}: {cause}",
        note=f"{cause.capitalize()}." if access.is_known and lacking else "",
        place=access.bound[0].binding.place() if access.bound else None,
        data={
            "clusterRoles": roles,
            "lease": lease,
            "missing": list(dict.fromkeys(map(str, lacking))) if access.is_known else None,
        },
        change=Grant(tuple(roles), lease),
    )


def authentication_reader(deployment: Deployment) -> Iterator[Problem]:
    access, flags = _access_to_judge(deployment), deployment.flags
    if access is None or GO_BOOLEANS.get(flags.get("authentication-skip-lookup", "")):
        return
    config_map = AUTHENTICATION_READER.removesuffix("-reader")
    if access.has_role(AUTHENTICATION_READER, SYSTEM_NAMESPACE) or access.allows(
        "get", "", "configmaps", SYSTEM_NAMESPACE, config_map
    ):
        return
    is_fatal = GO_BOOLEANS.get(flags.get("authentication-tolerate-lookup-failure", "")) is False
    effect = "stops" if is_fatal else "logs errors, and accepts no client certificate"
    yield Problem(
        Code.AUTHENTICATION_READER,
        f"bind {access.account} to the Role {SYSTEM_NAMESPACE}/{AUTHENTICATION_READER}",
        Level.ACTION if not access.is_known else Level.ERROR if is_fatal else Level.WARNING,
        f"{access.account} cannot read the ConfigMap {config_map}, so the scheduler {effect}",
        place=access.bound[0].binding.place() if access.bound else None,
        change=Grant(reads_authentication=True),
    )


def _access_to_judge(deployment: Deployment) -> Access | None:
    """With no binding among the inputs there is nothing to judge, but `migrate` can add some."""
    access, move = access_of(deployment.found), deployment.move
    uses_account = access.account and not deployment.settings.client_connection.kubeconfig
    is_worth_it = access.bound or (move and move.is_carried_out)
    return access if uses_account and is_worth_it and deployment.profiles else None


def _lacking(deployment: Deployment, access: Access) -> list[Need]:
    """The needs that no role meets, each with just the verbs that are missing."""
    points = (names for profile in deployment.profiles for names in profile.points.values())
    lacking = []
    for need in needs_of(deployment.release, {name for names in points for name in names}):
        verbs = tuple(v for v in need.verbs if not access.allows(v, need.group, need.resource))
        if verbs and not access.has_role(need.role):
            lacking.append(evolve(need, verbs=verbs))
    return lacking


def _by_verbs(needs: list[Need]) -> dict[tuple[str, ...], list[str]]:
    grouped: dict[tuple[str, ...], list[str]] = {}
    for need in needs:
        grouped.setdefault(need.verbs, []).append(str(need))
    return grouped


def _lacking_lease(deployment: Deployment, access: Access) -> str | None:
    """The built-in role may create any Lease, but read and update only the main scheduler's."""
    lease = deployment.lease
    if lease is None or lease == MAIN_LEASE or access.has_role("cluster-admin"):
        return None
    namespace, _, name = lease.partition("/")
    # A rule with resourceNames never allows `create`.
    creates = access.has_role(SCHEDULER_ROLE) or access.allows("create", *_LEASES, namespace)
    holds = all(access.allows(verb, *_LEASES, namespace, name) for verb in ("get", "update"))
    return None if creates and holds else lease
