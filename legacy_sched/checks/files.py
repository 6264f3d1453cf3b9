"""Checks of the files that a scheduler opens: its configuration, kubeconfig and certificates."""

from collections.abc import Iterator

from legacy_sched.checks.deployment import Deployment
from legacy_sched.checks.problem import PlaceConfig, Problem
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.templates import first_placeholder, is_masked, unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Level
from legacy_sched.documents.text import listing

_PATH_FLAGS = (
    *("authentication-kubeconfig", "authorization-kubeconfig", "client-ca-file"),
    *("requestheader-client-ca-file", "tls-cert-file", "tls-private-key-file"),
)
# The kubelet mounts this by itself.
_SERVICE_ACCOUNT_FOLDERS = ("/var/run/secrets/", "/run/secrets/")


def new_configuration(deployment: Deployment) -> Iterator[Problem]:
    launch, config, move = deployment.launch, deployment.found.config, deployment.move
    if not (move and move.path and (move.is_translated or move.prints_config_map)):
        return
    sees_container, data = deployment.sees_container, {"path": move.path}
    replaces_file = config and not launch.writes_config and (sees_container or config.key)
    is_static = text_at(launch.owner, "kind") == "Pod"
    place = launch.container.place() if sees_container else None
    if move.prints_config_map or (sees_container and not (replaces_file or is_static)):
        which = "" if move.prints_config_map else " that -o configmap prints"
        remedy = (
            f"mount the key {move.key} of the ConfigMap {move.config_map}{which} at {move.path}"
        )
        data |= {"configMap": move.config_map, "key": move.key}
    elif config and replaces_file:
        remedy, place = f"put the new file in place of {config}", config.document.place()
    elif sees_container:
        remedy = f"mount the new file at {move.path}, by hostPath if this is a static pod"
    else:
        return
    yield Problem(Code.MOUNT, remedy, place=place, data=data, change=PlaceConfig())


def kubeconfig_for(launch: Launch, named: str | None) -> str | None:
    """What clientConnection.kubeconfig must be, where a configuration has `named` there."""
    if launch.installer and launch.installer.supplies_kubeconfig:
        return None
    if named or launch.has_service_account is not False or "master" in launch.options.flags:
        return named
    by_installer = launch.installer.kubeconfig if launch.installer else None
    return unmask(launch.options.flags.get("kubeconfig", "")) or by_installer


def kubeconfig(deployment: Deployment) -> Iterator[Problem]:
    launch, found, move = deployment.launch, deployment.found, deployment.move
    named, place = deployment.settings.client_connection.kubeconfig, launch.options.place
    if launch.installer and launch.installer.supplies_kubeconfig:
        if named and found.config:
            cause = f"{launch.installer.name} sets the kubeconfig, and takes none from this file"
            remedy = "remove clientConnection.kubeconfig"
            yield Problem(Code.KUBECONFIG, remedy, Level.WARNING, cause, place=place)
    elif not named and launch.has_service_account is False and "master" not in deployment.flags:
        yield from _cannot_connect(deployment)
    elif move and move.path and found.config is None:
        if named:
            is_on_a_host = launch.installer and launch.is_mounted(named) is None
            kept = f"keep {named} {'in place' if is_on_a_host else 'mounted'}"
            remedy = f"{kept}: the file now names it, as --config overrides --kubeconfig"
            yield Problem(Code.KUBECONFIG, remedy, place=place, data={"kubeconfig": named})
        elif not deployment.sees_container:
            remedy = "move any --kubeconfig to clientConnection.kubeconfig, or it is ignored"
            yield Problem(Code.KUBECONFIG, remedy)


def _cannot_connect(deployment: Deployment) -> Iterator[Problem]:
    launch = deployment.launch
    path, has_file = kubeconfig_for(launch, None), deployment.found.config or deployment.move
    if path and not has_file:  # the installer passes it as a flag
        return
    cause = "it has no kubeconfig and no service account, so it cannot reach the API server"
    if "kubeconfig" in deployment.flags:
        cause += ": --kubeconfig is ignored beside --config"
    setting = "clientConnection.kubeconfig" if has_file else "--kubeconfig"
    remedy = f"set {setting} to {path or 'the path of a kubeconfig'}"
    yield Problem(
        Code.KUBECONFIG,
        remedy,
        Level.ERROR,
        cause,
        note="With no service account, it has no other way to reach the API server.",
        place=launch.options.place,
        data={"kubeconfig": path},
    )


def tls_files(deployment: Deployment) -> Iterator[Problem]:
    if deployment.move and deployment.move.is_translated and (paths := _certificates(deployment)):
        note = "The scheduler does not start if one is missing."
        remedy = f"keep {listing(paths)} mounted"
        yield Problem(Code.TLS_FILES, remedy, note=note, data={"paths": paths})


def _certificates(deployment: Deployment) -> list[str]:
    configs = [one.tls_config for one in deployment.settings.extenders if one.tls_config]
    named = (path for tls in configs for path in (tls.ca_file, tls.cert_file, tls.key_file))
    return list(dict.fromkeys(filter(None, named)))


def missing_files(deployment: Deployment) -> Iterator[Problem]:
    launch, move, flags = deployment.launch, deployment.move, deployment.flags
    opened = [*(flags.get(flag) for flag in _PATH_FLAGS), *_certificates(deployment)]
    opened.append(deployment.settings.client_connection.kubeconfig)
    if not (move and move.is_translated):
        opened.append(flags.get("config"))
        opened.append(flags.get("policy-config-file") if deployment.found.policy else None)
    for path in dict.fromkeys(filter(None, opened)):
        if why := _why_missing(deployment, path):
            yield Problem(
                Code.NOT_MOUNTED,
                f"mount {path}, or correct the path",
                deployment.level_unless_custom,
                f"the scheduler opens {path}, but {why}",
                note=f"The scheduler opens it, but {why}.",
                subject=path,
                place=launch.options.place,
                data={"path": path},
            )


def _why_missing(deployment: Deployment, path: str) -> str:
    launch = deployment.launch
    if is_masked(path) or launch.script or path.startswith(_SERVICE_ACCOUNT_FOLDERS):
        return ""  # a script may make any file
    if launch.is_mounted(path) is False and not first_placeholder(launch.container.value):
        return "no volume is mounted there"
    name, key = launch.mounted_at(path) or ("", "")
    holders = [
        one for one in deployment.found.config_maps if text_at(one, "metadata", "name") == name
    ]
    keys = [one.at(part, key).value for one in holders for part in ("data", "binaryData")]
    if name and holders and all(value is None for value in keys):
        return f"the ConfigMap {name} that is mounted there has no key {key}"
    return ""


def unparsable(deployment: Deployment) -> Iterator[Problem]:
    """We read a file with small slips of syntax, but a scheduler does not."""
    config, move = deployment.found.config, deployment.move
    if config and config.document.repairs and move is None:
        repairs = listing(config.document.repairs)
        cause = f"the scheduler cannot parse {config}, which has {repairs}"
        remedy = "take them out, or use the file that `legacy-sched translate` prints"
        yield Problem(Code.SYNTAX, remedy, Level.ERROR, cause, place=config.document.place())


def never_read(deployment: Deployment) -> Iterator[Problem]:
    found = deployment.found
    reported = {finding.place for finding in found.findings}
    for unnamed in found.unnamed_files if deployment.move is None else ():
        if unnamed.document.place() not in reported:
            cause = f"no flag of this scheduler names {unnamed}, so it has no effect"
            remedy = "if it is meant for this scheduler, run `legacy-sched translate` on it"
            place = unnamed.document.place()
            yield Problem(Code.NEVER_READ, remedy, Level.WARNING, cause, "", str(unnamed), place)
