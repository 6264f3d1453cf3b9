"""The checklist: what to change around the file. Only what applies to these inputs is said."""

import posixpath
from collections.abc import Iterator
from typing import Any

from attrs import frozen

from legacy_sched.config import flags as known_flags
from legacy_sched.config.gates import can_be_set
from legacy_sched.config.modern import Configuration
from legacy_sched.config.release import Release, Span
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.launches import text_at
from legacy_sched.discovery.settings import Settings
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.text import listing
from legacy_sched.legacy.options import MAIN_LOCK, SYSTEM_NAMESPACE

CONFIG_KEY = "config.yaml"
_NEW_PATH = f"/etc/kube-scheduler/{CONFIG_KEY}"
_SECURE_PORT = 10259
_BUILT_IN_ROLES = ("system:kube-scheduler", "system:volume-scheduler")


@frozen
class Move:
    found: FoundScheduler
    before: Settings
    after: Configuration
    target: Release

    @property
    def path(self) -> str:
        return unmask(self.found.launch.options.flags.get("config", _NEW_PATH))

    @property
    def lease(self) -> tuple[str, str] | None:
        election = self.after.leader_election
        name = election.resource_namespace or SYSTEM_NAMESPACE, election.resource_name or MAIN_LOCK
        return None if election.leader_elect is False else name


def checklist(move: Move) -> list[Finding]:
    steps = (
        _installer,
        _flags,
        _gates,
        _image,
        _mount,
        _kubeconfig,
        _tls_files,
        _probes,
        _lock,
        _roles,
        _confirm,
    )
    return [finding for step in steps for finding in step(move)]


def _action(
    code: str, message: str, advice: str = "", place: Place | None = None, **data: Any
) -> Finding:
    return Finding(
        code, Level.ACTION, code, unmask(message), unmask(advice), place or Place(), data
    )


def _installer(move: Move) -> Iterator[Finding]:
    found, launch = move.found, move.found.launch
    names = [
        launch.namespace,
        *(piece.namespace for piece in (found.policy, found.config) if piece),
    ]
    names += [
        move.after.leader_election.resource_namespace or "",
        text_at(found.config.document, "algorithmSource", "policy", "configMap", "namespace")
        if found.config
        else "",
    ]
    if launch.installer == "OpenShift" or any(name.startswith("openshift-") for name in names):
        message = "OpenShift's operator takes no free configuration for its own scheduler"
        advice = (
            "Pick a spec.profile on the Scheduler object, or run this file as a secondary "
            "scheduler."
        )
        yield _action("openshift", message, advice, launch.options.place)
    elif launch.installer:
        where = {
            "kubeadm": "scheduler.extraArgs and scheduler.extraVolumes",
            "kops": "spec.kubeScheduler, and remove usePolicyConfigMap",
        }
        message = (
            f"{launch.installer} writes the scheduler's manifest, and would undo changes made there"
        )
        yield _action(
            "installer", message, f"Make them in {where[launch.installer]}.", launch.options.place
        )


def _flags(move: Move) -> Iterator[Finding]:
    found, flags = move.found, move.found.launch.options.flags
    if found.launch.options.place is None and not flags.keys() - {
        "feature-gates",
        "algorithm-provider",
    }:
        if (
            found.config is None
        ):  # the command line was not seen, so only the usual suspects can be named
            drop = [
                f"--{flag}"
                for flag in (known_flags.POLICY_FLAGS if found.policy else ["algorithm-provider"])
            ]
            message = (
                "start the scheduler with --config=FILE, and without "
                f"{'the --policy-* flags' if found.policy else drop[0]}"
            )
            advice = (
                "Give its manifest too, or its flags after --, to carry over its name and lock."
            )
            yield _action("flags", message, advice, drop=drop, add=[f"--config={move.path}"])
        return
    superseded = (*known_flags.POLICY_FLAGS, *known_flags.SETTINGS, "address", "port")
    drop = [
        f"--{flag}"
        for flag in flags
        if flag in superseded or known_flags.is_gone(flag, move.target)
    ]
    gates = move.before.feature_gates
    if "feature-gates" in flags and not any(can_be_set(gate, move.target) for gate in gates):
        drop.append("--feature-gates")
    add = [] if "config" in flags else [f"--config={move.path}"]
    if "address" in flags and "bind-address" not in flags:
        add.append(f"--bind-address={unmask(flags['address'])}")
    if drop or add:
        message = "; ".join(
            f"{verb} {listing(some)}" for verb, some in (("drop", drop), ("add", add)) if some
        )
        advice = (
            "A flag that is gone stops the scheduler, and the values of the others are now in "
            "the file."
            if drop
            else ""
        )
        yield _action("flags", message, advice, found.launch.options.place, drop=drop, add=add)


def _gates(move: Move) -> Iterator[Finding]:
    if gone := [gate for gate in move.before.feature_gates if not can_be_set(gate, move.target)]:
        message = f"take {listing(gone)} out of --feature-gates"
        advice = f"A gate that {move.target} does not have stops the scheduler."
        yield _action("feature-gates", message, advice, move.found.launch.options.place, drop=gone)


def _image(move: Move) -> Iterator[Finding]:
    launch = move.found.launch
    if not launch.image or launch.release == move.target:
        return
    message, advice = (
        f"use the kube-scheduler image of v{move.target}, in place of {launch.image}",
        "",
    )
    if launch.script or any("hyperkube" in word for word in (launch.image, *launch.words[:1])):
        advice = (
            "It has no shell and no hyperkube: make kube-scheduler the command, with the flags "
            "as a list."
        )
    elif launch.release and launch.release.minor > 22:
        advice = (
            f"To stay on the image that you have, run this again with --target {launch.release}."
        )
    yield _action(
        "image",
        message,
        advice,
        launch.container.place("image"),
        image=unmask(launch.image),
        release=str(move.target),
    )


def _mount(move: Move) -> Iterator[Finding]:
    launch, config = move.found.launch, move.found.config
    if config and (launch.container.value or config.key):
        yield _action(
            "mount",
            f"put the new configuration in place of {config}",
            "",
            config.document.place(),
            path=move.path,
        )
    elif launch.container.value:
        is_static = text_at(launch.owner, "kind") == "Pod"
        how = (
            "a hostPath volume, as a static pod cannot use a ConfigMap"
            if is_static
            else "the ConfigMap that -o configmap prints"
        )
        where = move.path if is_static else posixpath.dirname(move.path)
        message = f"mount the new file at {move.path}"
        yield _action(
            "mount",
            message,
            f"Use {how}; its mountPath is {where}.",
            launch.container.place(),
            path=move.path,
        )


def _kubeconfig(move: Move) -> Iterator[Finding]:
    found, path = move.found, move.after.client_connection.kubeconfig
    if path and "kubeconfig" in found.launch.options.flags and found.config is None:
        message = (
            f"keep {path} mounted: the file now names it, as --kubeconfig is ignored beside "
            "--config"
        )
        yield _action("kubeconfig", message, "", found.launch.options.place, kubeconfig=path)
    elif not path and found.config is None and not found.launch.container.value:
        message = (
            "if the scheduler has --kubeconfig, add clientConnection.kubeconfig: the flag is "
            "ignored beside --config"
        )
        yield _action("kubeconfig", message)


def _tls_files(move: Move) -> Iterator[Finding]:
    configs = [extender.tls_config for extender in move.after.extenders if extender.tls_config]
    if paths := list(
        dict.fromkeys(
            path for tls in configs for path in (tls.ca_file, tls.cert_file, tls.key_file) if path
        )
    ):
        yield _action(
            "tls-files",
            f"keep {listing(paths)} mounted",
            "A missing one stops the scheduler at start.",
            paths=paths,
        )


def _probes(move: Move) -> Iterator[Finding]:
    launch, given = move.found.launch, move.before.config
    flags = launch.options.flags
    port = (
        int(flags["secure-port"])
        if flags.get("secure-port", "").isdecimal() and int(flags["secure-port"][:9])
        else _SECURE_PORT
    )
    probes = {
        key: launch.container.at(key, "httpGet")
        for key in ("livenessProbe", "readinessProbe", "startupProbe")
    }
    plain = [
        key for key, probe in probes.items() if probe.value and text_at(probe, "scheme") != "HTTPS"
    ]
    addresses = [
        one
        for one in (given.healthz_bind_address, given.metrics_bind_address)
        if one and not one.endswith(":0")
    ]
    if plain or addresses:
        what = listing(plain) if plain else "any probe or metrics scraper"
        message = f"point {what} at HTTPS port {port}: the plain HTTP port is gone"
        advice = f"Set scheme: HTTPS and port: {port}. /healthz is open; /metrics needs a token."
        if flags.get("secure-port") == "0":
            advice = f"Remove --secure-port=0. {advice}"
        yield _action(
            "probes",
            message,
            advice,
            probes[plain[0]].place() if plain else None,
            probes=plain,
            port=port,
            scheme="HTTPS",
        )


def _lock(move: Move) -> Iterator[Finding]:
    found, lock = move.found, move.before.config.leader_election.resource_lock
    if not lock and (
        found.source in Span(0, 16)
        if found.source
        else found.config or found.launch.container.value
    ):
        is_later = found.config and not move.before.config.api_version.endswith("v1alpha1")
        lock = None if is_later else "endpoints"
    if move.lease and lock in ("endpoints", "configmaps"):
        message = (
            f"stop every old replica before starting a new one: the lock moves from {lock} to "
            f"the Lease {'/'.join(move.lease)}"
        )
        advice = "Schedulers on different kinds of lock do not see each other, and both would lead."
        yield _action("lock", message, advice, was=lock, resourceLock="leases")


def _roles(move: Move) -> Iterator[Finding]:
    launch = move.found.launch
    account = text_at(launch.pod_spec, "serviceAccountName") or text_at(
        launch.pod_spec, "serviceAccount"
    )
    bindings = [
        binding
        for binding in move.found.roles
        if any(
            (text_at(s, "kind"), text_at(s, "name")) == ("ServiceAccount", account)
            for s in binding.entries("subjects")
        )
    ]
    bound = {text_at(binding, "roleRef", "name") for binding in bindings}
    if not bindings or "cluster-admin" in bound:
        return
    missing = [role for role in _BUILT_IN_ROLES if role not in bound]
    # The built-in role covers only the main scheduler's own Lease.
    lease = move.lease if move.lease != (SYSTEM_NAMESPACE, MAIN_LOCK) else None
    steps = (
        [f"bind the service account {account} to the built-in {listing(missing)}"]
        if missing
        else []
    )
    steps += [f"let {account} get, create and update the Lease {'/'.join(lease)}"] if lease else []
    if steps:
        advice = (
            "A hand-written role lacks the kinds that newer schedulers watch."
            if _BUILT_IN_ROLES[0] in missing
            else ""
        )
        yield _action(
            "rbac",
            ", and ".join(steps),
            advice,
            bindings[0].place(),
            clusterRoles=missing,
            lease=lease and "/".join(lease),
        )


def _confirm(move: Move) -> Iterator[Finding]:
    message = "confirm that it loaded the file: run it with --v=2, and its log prints the profiles"
    yield _action("confirm", message, "The file is read at start, and is not for kubectl apply.")
