"""The checklist: what to change around the file. Only what applies to these inputs is said."""

from collections.abc import Iterator

from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.installers import OPENSHIFT
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding
from legacy_sched.documents.text import listing
from legacy_sched.policy.options import MAIN_LOCK, SYSTEM_NAMESPACE
from legacy_sched.releases import policies as old
from legacy_sched.translation import container_actions as container
from legacy_sched.translation.move import Move, action

_SCHEDULER_ROLE, _VOLUME_ROLE = "system:kube-scheduler", "system:volume-scheduler"


def checklist(move: Move) -> list[Finding]:
    steps = (
        _installer,
        container.flags,
        container.gates,
        container.image,
        container.mount,
        container.kubeconfig,
        container.tls_files,
        container.probes,
        _lock,
        _roles,
        _confirm,
    )
    return [finding for step in steps for finding in step(move)]


def _installer(move: Move) -> Iterator[Finding]:
    installer, place = move.launch.installer, move.launch.options.place
    if installer is OPENSHIFT or any(name.startswith("openshift-") for name in _namespaces(move)):
        message = "OpenShift's operator accepts no custom configuration for its own scheduler"
        advice = "Pick a spec.profile on the Scheduler object, or run a secondary scheduler."
        yield action(Code.OPENSHIFT, message, advice, place)
    elif installer:
        message = (
            f"{installer.name} writes the scheduler's manifest, and would undo changes made there"
        )
        yield action(Code.INSTALLER, message, installer.where, place)


def _namespaces(move: Move) -> Iterator[str]:
    found = move.found
    yield from (found.launch.namespace, move.lease or "")
    yield from (source.namespace for source in (found.policy, found.config) if source)
    if found.config:
        yield text_at(found.config.document, "algorithmSource", "policy", "configMap", "namespace")


def _lock(move: Move) -> Iterator[Finding]:
    before, source = move.before.config, move.found.source
    lock, unless = before.leader_election.resource_lock, ""
    if not lock and source:
        lock = "endpoints" if source in old.LOCKS_ON_ENDPOINTS else None
    elif not lock and before.api_version.startswith("componentconfig"):
        lock = "endpoints"
    elif not lock and (before.version == "v1alpha1" if move.found.config else move.sees_container):
        lock, unless = "endpoints", " if they run 1.16 or earlier"
    if move.lease and lock in ("endpoints", "configmaps"):
        message = (
            f"stop all old replicas first{unless}: their {lock} lock and the new Lease "
            f"{move.lease} do not exclude each other, so both schedulers would lead"
        )
        yield action(Code.LOCK, message, was=lock, resourceLock="leases")


def _roles(move: Move) -> Iterator[Finding]:
    spec = move.launch.pod_spec
    account = text_at(spec, "serviceAccountName") or text_at(spec, "serviceAccount")
    bindings = [binding for binding in move.found.bindings if _binds(binding, account)]
    bound = {text_at(binding, "roleRef", "name") for binding in bindings}
    if not bindings or "cluster-admin" in bound:
        return
    missing = [role for role in (_SCHEDULER_ROLE, _VOLUME_ROLE) if role not in bound]
    # The built-in role covers only the main scheduler's own Lease.
    lease = move.lease if move.lease != f"{SYSTEM_NAMESPACE}/{MAIN_LOCK}" else None
    grants = [f"the built-in {listing(missing)}"] if missing else []
    grants += [f"get, create and update on the Lease {lease}"] if lease else []
    if grants:
        message = f"grant the service account {account} {', and '.join(grants)}"
        is_hand_written = _SCHEDULER_ROLE in missing
        advice = "A hand-written role lacks what newer schedulers watch." if is_hand_written else ""
        yield action(
            Code.RBAC, message, advice, bindings[0].place(), clusterRoles=missing, lease=lease
        )


def _binds(binding: Document, account: str) -> bool:
    subjects = ((text_at(one, "kind"), text_at(one, "name")) for one in binding.entries("subjects"))
    return ("ServiceAccount", account) in subjects


def _confirm(move: Move) -> Iterator[Finding]:
    advice = "" if move.prints_config_map else "The file is not for kubectl apply."
    if not any(extender.holds_secrets for extender in move.after.extenders):
        message = 'restart it with --v=2, and check the profile logged as "Using component config"'
        yield action(Code.CONFIRM, message, advice)
        return
    verbosity = move.flags.get("v", "0")
    lower = "lower --v to 1, " if verbosity.isdecimal() and verbosity not in ("0", "1") else ""
    message = f"{lower}restart it, and check that a test pod gets a Scheduled event from it"
    secrets = (
        "The file holds an extender's credentials, which /configz and any log level above 1 show "
        "in full. Put a private key in a Secret, and name it in tlsConfig.keyFile."
    )
    yield action(Code.CONFIRM, message, f"{secrets} {advice}".rstrip())
