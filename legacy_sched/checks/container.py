"""Checks of the scheduler's image and probes."""

from collections.abc import Iterator, Mapping

from legacy_sched.checks.deployment import Deployment, may_be_custom
from legacy_sched.checks.problem import Problem, SecureProbes, SetImage
from legacy_sched.config.modern import Configuration
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Level
from legacy_sched.documents.text import listing
from legacy_sched.releases import targets
from legacy_sched.releases.release import LAST_WITH_POLICY, Release

PLAIN_PORT, SECURE_PORT = 10251, 10259
_PROBES = ("livenessProbe", "readinessProbe", "startupProbe")


def image(deployment: Deployment) -> Iterator[Problem]:
    launch, release, note = deployment.launch, deployment.release, ""
    has_patch = release.patch is None or (launch.release or release).patch == release.patch
    if not (deployment.move and launch.image) or (launch.release == release and has_patch):
        return
    remedy = f"replace {launch.image} with the kube-scheduler image of v{release.with_patch}"
    if launch.is_custom_build:
        note = "If it has code of your own, rebuild that on this release."
    elif launch.script or any("hyperkube" in word for word in (launch.image, *launch.words[:1])):
        note = "It has no shell or hyperkube: make kube-scheduler the command."
    elif launch.release and launch.release > LAST_WITH_POLICY:
        note = f"To stay on your image, run this again with --target {launch.release}."
    yield Problem(
        Code.IMAGE,
        remedy,
        note=note,
        place=launch.container.place("image"),
        data={"image": unmask(launch.image), "release": str(release)},
        change=SetImage(),
    )


def version_skew(deployment: Deployment) -> Iterator[Problem]:
    server, release = deployment.found.api_server, deployment.release
    runs_as = Release.find(deployment.flags.get("emulated-version", "").rpartition("=")[2])
    if server and (runs_as or release) > server:
        yield Problem(
            Code.VERSION_SKEW,
            f"upgrade the API server from {server} to {release} first",
            Level.WARNING,
            f"the scheduler is {release} and the API server only {server}, so it may wait forever "
            "for kinds that are not served, and schedule nothing",
            note="A scheduler that is newer than its API server may schedule nothing.",
            place=deployment.launch.options.place,
            data={"apiServer": str(server)},
        )


def probes(deployment: Deployment) -> Iterator[Problem]:
    yield from _probes_of_plain_http(deployment)
    if deployment.release in targets.SERVES_LIVEZ or may_be_custom(deployment.launch):
        return
    for probe in map(deployment.launch.container.at, _PROBES):
        if (path := text_at(probe, "httpGet", "path")) in ("/livez", "/readyz"):
            cause = f"{deployment.release} answers {path} with 404, so {probe.path[-1]} fails"
            remedy = f"give {probe.path[-1]} the path /healthz"
            yield Problem(Code.PROBE_PATH, remedy, Level.WARNING, cause, place=probe.place())


def secure_port(flags: Mapping[str, str]) -> int:
    """One that was off takes the number of a plain port of the user's, as that is surely free."""
    plain = _number(flags.get("port")) if flags.get("secure-port") == "0" else 0
    return _number(flags.get("secure-port")) or (plain != PLAIN_PORT and plain) or SECURE_PORT


def has_probes(container: Document) -> bool:
    return any(container.at(key).value for key in _PROBES)


def _probes_of_plain_http(deployment: Deployment) -> Iterator[Problem]:
    container, move, given = deployment.launch.container, deployment.move, deployment.flags
    if deployment.release not in targets.WITHOUT_PLAIN_HTTP and not (move and move.is_translated):
        return
    port = secure_port(given)
    plain_port = _number(given.get("port")) or PLAIN_PORT
    stale = [key for key in _PROBES if _is_stale(container, key, plain_port, port)]
    before = move.before.config if move else Configuration()
    addresses = (before.healthz_bind_address, before.metrics_bind_address)
    served = any(address and not address.endswith(":0") for address in addresses)
    if not (stale if deployment.sees_container else served):
        return
    yield Problem(
        Code.PROBES,
        f"give {listing(stale) or 'any probe'} scheme: HTTPS and port: {port}",
        Level.WARNING,
        f"{deployment.release} serves only HTTPS, on {port}, so {listing(stale)} will fail",
        note="Plain HTTP is gone from 1.23, and /metrics needs a token.",
        place=container.place(stale[0]) if stale else None,
        data={"probes": stale, "port": port, "scheme": "HTTPS"},
        change=SecureProbes(tuple(stale), port),
    )


def _is_stale(container: Document, key: str, plain_port: int, secure_port: int) -> bool:
    probe = container.at(key)
    if probe.at("httpGet").value and text_at(probe, "httpGet", "scheme") != "HTTPS":
        return True
    given = probe.at("httpGet", "port").value or probe.at("tcpSocket", "port").value
    named = {text_at(one, "name"): one.at("containerPort") for one in container.entries("ports")}
    port = named[given].value if isinstance(given, str) and given in named else given
    return _number(port) == plain_port != secure_port


def _number(value: object) -> int:
    text = str(value)
    return int(text) if text.isdecimal() and len(text) <= 5 else 0
