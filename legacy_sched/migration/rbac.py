"""The roles and bindings that a second scheduler lacks, as new objects beside the user's own."""

from collections.abc import Iterator, Sequence
from typing import Any

from legacy_sched.checks.access import Access, access_of
from legacy_sched.checks.problem import Grant
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.documents.edits import AddObject
from legacy_sched.documents.text import numbered_names
from legacy_sched.migration.edit_group import EditGroup
from legacy_sched.policy.options import SYSTEM_NAMESPACE
from legacy_sched.releases.permissions import AUTHENTICATION_READER, SCHEDULER_ROLE

_GROUP = "rbac.authorization.k8s.io"
_UNKNOWN_NAMESPACE = "NAMESPACE"


def rbac_group(found: FoundScheduler, grants: Sequence[Grant]) -> EditGroup:
    access = access_of(found)
    namespace = found.launch.namespace or access.namespace
    subject = {
        "kind": "ServiceAccount",
        "name": access.account,
        "namespace": namespace or _UNKNOWN_NAMESPACE,
    }
    taken = {text_at(one, "metadata", "name") for one in (*found.bindings, *found.roles)}
    beside = access.bound[0].binding if access.bound else found.launch.owner
    objects = (one for grant in grants for one in _objects(grant, subject, taken, access))
    obstacle = "" if namespace else "no manifest names the namespace of the service account"
    return EditGroup.of((AddObject(beside, one) for one in objects), obstacle)


def _objects(
    grant: Grant, subject: dict[str, str], taken: set[str], access: Access
) -> Iterator[dict[str, Any]]:
    def header(kind: str, purpose: str, namespace: str = "") -> dict[str, Any]:
        # A binding's role cannot be changed, so a name that is in use would fail to apply.
        names = numbered_names(f"{subject['name']}-{purpose}")
        metadata = {"name": next(name for name in names if name not in taken)}
        metadata |= {"namespace": namespace} if namespace else {}
        return {"apiVersion": f"{_GROUP}/v1", "kind": kind, "metadata": metadata}

    def binding(kind: str, role: str, purpose: str, namespace: str = "") -> dict[str, Any]:
        reference = {"apiGroup": _GROUP, "kind": kind, "name": role}
        return header(f"{kind}Binding", purpose, namespace) | {
            "roleRef": reference,
            "subjects": [subject],
        }

    for role in grant.cluster_roles:
        yield binding("ClusterRole", role, f"as-{role.removeprefix('system:')}")
    if grant.lease:
        namespace, _, name = grant.lease.partition("/")
        leases = {"apiGroups": ["coordination.k8s.io"], "resources": ["leases"]}
        rules = [leases | {"resourceNames": [name], "verbs": ["get", "update"]}]
        if SCHEDULER_ROLE not in grant.cluster_roles and not access.has_role(SCHEDULER_ROLE):
            rules.append(leases | {"verbs": ["create"]})  # which cannot be limited to one name
        own = header("Role", "lease", namespace)
        yield own | {"rules": rules}
        yield binding("Role", own["metadata"]["name"], "lease", namespace)
    if grant.reads_authentication:
        yield binding("Role", AUTHENTICATION_READER, "authentication-reader", SYSTEM_NAMESPACE)
