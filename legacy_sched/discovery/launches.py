"""How a scheduler is started: its container, its flags, and what is mounted where."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import dropwhile, takewhile

from attrs import evolve, frozen

from legacy_sched.config.modern import KIND
from legacy_sched.discovery import shell
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.installer import Installer
from legacy_sched.discovery.templates import is_masked
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding
from legacy_sched.policy.options import Options
from legacy_sched.releases.flags import parse_flags
from legacy_sched.releases.release import Release

# Flags that mark a program of any name as a scheduler.
OWN_FLAGS = {
    "policy-configmap",
    "policy-config-file",
    "algorithm-provider",
    "use-legacy-policy-config",
}
_WITH_A_POD_TEMPLATE = (
    *("Deployment", "DeploymentConfig", "StatefulSet", "DaemonSet"),
    *("ReplicaSet", "ReplicationController", "Job"),
)
_REDIRECTION = re.compile(r"[0-9]$|[<>]")
_IMAGE = re.compile(
    r"(?:^|/)(?P<name>kube-scheduler|hyperkube)(?:-(?:amd64|arm64|arm|ppc64le|s390x))?"
    r"(?::(?P<tag>[^@]*))?(?:@.*)?$"
)


@frozen(eq=False, repr=False)
class Launch:
    options: Options = Options()
    # The workload, or the installer's settings. Empty if the user gave the flags directly, or there
    # are none.
    owner: Document = Document(None)
    pod_spec: Document = Document(None)
    container: Document = Document(None)
    words: tuple[str, ...] = ()
    script: str = ""
    installer: Installer | None = None
    # The other places that describe this same scheduler, such as the pods of its Deployment.
    copies: tuple["Launch", ...] = ()
    # False if the container counts as a scheduler only when its --config names a scheduler's
    # configuration.
    is_certain: bool = True
    # Why its flags cannot be known, if they cannot.
    errors: tuple[Finding, ...] = ()

    @property
    def name(self) -> str:
        return text_at(self.owner, "metadata", "name")

    @property
    def namespace(self) -> str:
        return text_at(self.owner, "metadata", "namespace")

    @property
    def file(self) -> str:
        return self.owner.source.file or ""

    @property
    def image(self) -> str:
        return text_at(self.container, "image")

    @property
    def is_custom_build(self) -> bool:
        """An image of another name may have flags, gates and plugins that no release has."""
        return bool(self.image) and not _IMAGE.search(self.image)

    @property
    def arguments(self) -> tuple[str, ...]:
        """The words that the scheduler itself parses: no program, wrapper or redirection."""
        if not self.words:
            return tuple(f"--{flag}={value}" for flag, value in self.options.flags.items())
        own = dropwhile(lambda word: not word.startswith("-"), self.words)
        return tuple(takewhile(lambda word: not _REDIRECTION.match(word), own))

    def is_mounted(self, path: str) -> bool | None:
        """Whether a volume covers this path. None if that cannot be told, as on a plain host."""
        if not self.container.value:
            return None
        path = posixpath.normpath(posixpath.join("/", text_at(self.container, "workingDir"), path))
        points = (text_at(one, "mountPath") for one in self.container.entries("volumeMounts"))
        return any(f"{path}/".startswith(f"{point.rstrip('/')}/") for point in points)

    @property
    def release(self) -> Release | None:
        """The release in the image's tag, or in the installer's kubernetesVersion.

        The tag of any other image is ignored, as a fork has its own version numbers.
        """
        if found := _IMAGE.search(self.image):
            version = found["tag"] or ""
        else:
            key = "kubernetesVersion"
            version = text_at(self.owner, key) or text_at(self.owner, "spec", key)
        major_and_minor = ".".join(version.split(".")[:2])
        return None if is_masked(major_and_minor) else Release.find(version)

    @property
    def has_service_account(self) -> bool | None:
        if not self.container.value:
            return False if self.installer else None
        spec = self.pod_spec
        is_static = text_at(self.owner, "kind") == "Pod" and spec.at("hostNetwork").value
        return not is_static or bool(text_at(spec, "serviceAccountName"))

    @property
    def writes_config(self) -> bool:
        """Whether its own shell script makes the file that --config names."""
        path = self.options.flags.get("config")
        return path is not None and (KIND in self.script or shell.writes(self.script, path))

    def with_flags(self, flags: Mapping[str, str]) -> "Launch":
        return evolve(self, options=evolve(self.options, flags={**self.options.flags, **flags}))

    def mounted_at(self, path: str) -> tuple[str, str] | None:
        """What is mounted at a path in the container: (ConfigMap, key), or ("", host path)."""
        path = posixpath.normpath(posixpath.join("/", text_at(self.container, "workingDir"), path))
        volumes = {text_at(one, "name"): one for one in self.pod_spec.entries("volumes")}
        mounts = {
            text_at(mount, "mountPath").rstrip("/"): mount
            for mount in self.container.entries("volumeMounts")
            if text_at(mount, "name") in volumes
        }
        above = [point for point in mounts if f"{path}/".startswith(f"{point}/")]
        if not above:
            return None
        point = max(above, key=len)
        inner = f"{text_at(mounts[point], 'subPath')}/{path.removeprefix(point)}"
        volume = volumes[text_at(mounts[point], "name")]
        return _in_volume(volume, posixpath.normpath(inner).strip("/"))


def launches_of_workload(document: Document) -> Iterator[Launch]:
    kind = text_at(document, "kind")
    if kind == "Pod" or kind in _WITH_A_POD_TEMPLATE:
        spec = document.at("spec") if kind == "Pod" else document.at("spec", "template", "spec")
        for container in spec.entries("containers"):
            launch = _of_container(document, spec, container)
            if launch.is_certain or "config" in launch.options.flags:
                yield launch


def _of_container(owner: Document, spec: Document, container: Document) -> Launch:
    values = {text_at(one, "name"): one.at("value").value for one in container.entries("env")}
    given = (one.value for part in ("command", "args") for one in container.entries(part))
    # A mapping here is misplaced, perhaps from `env`, so it must not be quoted in any message.
    words = [str(word) for word in given if not isinstance(word, dict | list)]
    if script := shell.script_in(words):
        words = shell.main_command(script)
    words = [shell.expand(word, values, in_shell=bool(script)) for word in words]
    place = container.place("command" if container.at("command").value else "args")
    options = Options(parse_flags(words), place)
    is_certain = _is_a_scheduler(text_at(container, "image"), words, options)
    return Launch(options, owner, spec, container, tuple(words), script, is_certain=is_certain)


def _is_a_scheduler(image: str, words: list[str], options: Options) -> bool:
    found = _IMAGE.search(image)
    if shell.runs_scheduler(words) or (found and found["name"] == "kube-scheduler"):
        return True
    # The descheduler has a --policy-config-file too.
    is_descheduler = any("descheduler" in word for word in (image, *words[:1]))
    return not (is_descheduler or OWN_FLAGS.isdisjoint(options.flags))


def _in_volume(volume: Document, inner: str) -> tuple[str, str] | None:
    if host_path := text_at(volume, "hostPath", "path"):
        return "", posixpath.normpath(f"{host_path}/{inner}")
    for source in (volume, *volume.entries("projected", "sources")):
        holder = source.at("configMap")
        keys = {text_at(item, "path"): text_at(item, "key") for item in holder.entries("items")}
        if holder.value and (inner in keys or not keys):
            return text_at(holder, "name"), keys.get(inner, inner)
    return None
