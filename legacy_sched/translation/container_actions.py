"""What to change in the scheduler's own container: flags, image, mounts and probes."""

from collections.abc import Iterator

from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding
from legacy_sched.documents.text import listing
from legacy_sched.releases.flags import POLICY_FLAGS, SETTINGS, is_gone
from legacy_sched.releases.gates import can_be_set
from legacy_sched.releases.release import LAST_WITH_POLICY
from legacy_sched.translation.move import Move, action

_PLAIN_PORT, _SECURE_PORT = "10251", 10259
_EVERY_ADDRESS = "0.0.0.0"
_SUPERSEDED = {*POLICY_FLAGS, *SETTINGS, "algorithm-provider", "address", "port"}
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")


def flags(move: Move) -> Iterator[Finding]:
    if not move.sees_flags:
        yield from _usual_flags(move)
        return
    given = move.flags
    drop = [f"--{flag}" for flag in given if flag in _SUPERSEDED or is_gone(flag, move.target)]
    if "feature-gates" in given and len(_gates_gone(move)) == len(move.before.feature_gates):
        drop.append("--feature-gates")
    if move.launch.writes_config:
        drop.append("--config")
    add = [] if move.keeps_path else [f"--config={move.path}"]
    if given.get("address", _EVERY_ADDRESS) != _EVERY_ADDRESS and "bind-address" not in given:
        add.append(f"--bind-address={unmask(given['address'])}")
    if steps := [
        f"{verb} {listing(some)}" for verb, some in (("drop", drop), ("add", add)) if some
    ]:
        stops = any(is_gone(flag, move.target) for flag in given)
        advice = "The scheduler does not start with a removed flag." if stops else ""
        place = move.launch.options.place
        yield action(Code.FLAGS, "; ".join(steps), advice, place, drop=drop, add=add)


def _usual_flags(move: Move) -> Iterator[Finding]:
    """The command line was not seen, so only the flags that it must have had can be named."""
    if move.found.config is not None:
        return
    drop, named = ["--algorithm-provider"], "--algorithm-provider"
    if move.found.policy:
        drop, named = [f"--{flag}" for flag in POLICY_FLAGS], "the --policy-* flags"
    message = f"use --config=FILE in place of {named}"
    advice = "To carry over its name and lock, also give the scheduler's manifest."
    yield action(Code.FLAGS, message, advice, drop=drop, add=[f"--config={move.path}"])


def gates(move: Move) -> Iterator[Finding]:
    if gone := _gates_gone(move):
        message = f"stop setting {listing(gone)}: an unknown feature gate stops {move.target}"
        yield action(Code.FEATURE_GATES, message, "", move.launch.options.place, drop=gone)


def _gates_gone(move: Move) -> list[str]:
    return [gate for gate in move.before.feature_gates if not can_be_set(gate, move.target)]


def image(move: Move) -> Iterator[Finding]:
    launch, advice = move.launch, ""
    if not launch.image or launch.release == move.target:
        return
    if launch.script or any("hyperkube" in word for word in (launch.image, *launch.words[:1])):
        advice = "It has no shell or hyperkube: make kube-scheduler the command."
    elif launch.release and launch.release > LAST_WITH_POLICY:
        advice = f"To stay on your image, run this again with --target {launch.release}."
    message = f"replace {launch.image} with the kube-scheduler image of v{move.target}"
    place = launch.container.place("image")
    yield action(
        Code.IMAGE, message, advice, place, image=unmask(launch.image), release=str(move.target)
    )


def mount(move: Move) -> Iterator[Finding]:
    launch, config, path = move.launch, move.found.config, move.path
    printed = move.config_map
    replaces_file = config and not launch.writes_config and (move.sees_container or config.key)
    is_static = text_at(launch.owner, "kind") == "Pod"
    if move.prints_config_map or (move.sees_container and not (replaces_file or is_static)):
        which = "" if move.prints_config_map else " that -o configmap prints"
        message = f"mount the key {printed.key} of the ConfigMap {printed}{which} at {path}"
        place = launch.container.place() if move.sees_container else None
        yield action(
            Code.MOUNT, message, "", place, path=path, configMap=str(printed), key=printed.key
        )
    elif config and replaces_file:
        message = f"put the new file in place of {config}"
        yield action(Code.MOUNT, message, "", config.document.place(), path=path)
    elif move.sees_container:
        message = f"mount the new file at {path}, by hostPath if this is a static pod"
        yield action(Code.MOUNT, message, "", launch.container.place(), path=path)


def kubeconfig(move: Move) -> Iterator[Finding]:
    if move.found.config is not None:
        return
    if path := move.after.client_connection.kubeconfig:
        message = f"keep {path} mounted: the file now names it, as --config overrides --kubeconfig"
        yield action(Code.KUBECONFIG, message, "", move.launch.options.place, kubeconfig=path)
    elif not move.sees_container:
        yield action(
            Code.KUBECONFIG,
            "move any --kubeconfig to clientConnection.kubeconfig, or it is ignored",
        )


def tls_files(move: Move) -> Iterator[Finding]:
    configs = [extender.tls_config for extender in move.after.extenders if extender.tls_config]
    named = (path for tls in configs for path in (tls.ca_file, tls.cert_file, tls.key_file))
    if paths := list(dict.fromkeys(filter(None, named))):
        advice = "The scheduler does not start if one is missing."
        yield action(Code.TLS_FILES, f"keep {listing(paths)} mounted", advice, paths=paths)


def probes(move: Move) -> Iterator[Finding]:
    container, before = move.launch.container, move.before.config
    plain = [key for key in _PROBES if _is_plain(container.at(key), move.flags.get("port"))]
    addresses = (before.healthz_bind_address, before.metrics_bind_address)
    served = any(address and not address.endswith(":0") for address in addresses)
    if not (plain if move.sees_container else served):
        return
    given = move.flags.get("secure-port", "")
    port = (int(given) if given.isdecimal() and len(given) <= 5 else 0) or _SECURE_PORT
    message = f"give {listing(plain) or 'any probe'} scheme: HTTPS and port: {port}"
    advice = "Plain HTTP is gone from 1.23, and /metrics needs a token."
    if given == "0":
        advice = f"Remove --secure-port=0. {advice}"
    place = container.place(plain[0]) if plain else None
    yield action(Code.PROBES, message, advice, place, probes=plain, port=port, scheme="HTTPS")


def _is_plain(probe: Document, plain_port: str | None) -> bool:
    if probe.at("httpGet").value:
        return text_at(probe, "httpGet", "scheme") != "HTTPS"
    return str(probe.at("tcpSocket", "port").value) == (plain_port or _PLAIN_PORT)
