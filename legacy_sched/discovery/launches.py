"""How a scheduler is started: its container, its flags, and what is mounted where."""

import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence

from attrs import evolve, frozen

from legacy_sched.config.modern import KIND
from legacy_sched.discovery import shell
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.installer import Installer
from legacy_sched.discovery.templates import is_masked
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding
from legacy_sched.objects.base import MIRROR_ANNOTATION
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
PATH_FLAGS = ("config", "policy-config-file")
_WITH_A_POD_TEMPLATE = (
    *("Deployment", "DeploymentConfig", "StatefulSet", "DaemonSet"),
    *("ReplicaSet", "ReplicationController", "Job"),
)
_API_SERVER_IMAGE = re.compile(r"(?:^|/)(?:hardened-)?kube-apiserver(?:-\w+)?:(?P<tag>[^@]*)")
_IMAGE = re.compile(
    r"(?:^|/)(?P<name>kube-scheduler|hyperkube)(?:-(?:amd64|arm64|arm|ppc64le|s390x))?"
    r"(?::(?P<tag>[^@]*))?(?:@.*)?$"
)


@frozen
class Mount:
    """A host path or a ConfigMap that an installer mounts at `path`."""

    path: str
    host_path: str = ""
    config_map: str = ""


@frozen(eq=False, repr=False)
class Launch:
    """A container if `container` has a value, and else an installer's settings or bare flags."""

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
    warnings: tuple[Finding, ...] = ()
    # False if its flags were decoded or put together from several places, or are in a template.
    is_editable: bool = True
    # The flags that the user gave directly. They are in `options` too.
    typed_flags: tuple[str, ...] = ()

    # Where an installer's settings hold the flags and the mounts. The value is None if absent.
    flag_list: Document = Document(None)
    mount_list: Document = Document(None)
    # The other parts of the settings that went into the flags, such as a unit's variables.
    other_parts: tuple[Document, ...] = ()
    # The flags that the installer adds by itself, which the user cannot remove.
    supplied_flags: frozenset[str] = frozenset()
    # All that the installer mounts. None if the scheduler sees the host's files, or if unknown.
    mounts: tuple[Mount, ...] | None = None
    # What the node itself has mounted, where nodes are containers.
    node_mounts: tuple[Mount, ...] = ()
    # The cluster's release and the scheduler's image, as the installer's settings give them.
    version: str = ""
    named_image: str = ""
    # As in ConfigSource.
    carrier: Document | None = None

    @property
    def kind(self) -> str:
        return text_at(self.owner, "kind")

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
        return text_at(self.container, "image") or self.named_image

    @property
    def is_custom_build(self) -> bool:
        """An image of another name may have flags, gates and plugins that no release has."""
        # An image that is still a template's placeholder could be any.
        name = self.image.rpartition("/")[2].partition(":")[0]
        return bool(name) and not is_masked(name) and not _IMAGE.search(self.image)

    @property
    def arguments(self) -> tuple[str, ...]:
        """The words that the scheduler itself parses: no program, wrapper or redirection."""
        if not self.words:
            return tuple(f"--{flag}={value}" for flag, value in self.options.flags.items())
        own = list(self.words[shell.first_argument(self.words) :])
        typed = (f"--{flag}={self.options.flags[flag]}" for flag in self.typed_flags)
        return (*(shell.before_redirection(own) if self.script else own), *typed)

    @property
    def named_files(self) -> dict[str, str]:
        """The flags that name its configuration, Policy or provider."""
        flags = self.options.flags
        return {flag: flags[flag] for flag in (*OWN_FLAGS, "config") if flag in flags}

    @property
    def is_incidental(self) -> bool:
        """Whether these are an installer's settings in which the user has named no file."""
        is_settings = self.installer is not None and not self.container.value
        return is_settings and self.named_files.keys() <= self.supplied_flags

    @property
    def is_mirror_pod(self) -> bool:
        metadata = self.owner.at("metadata")
        owners = [text_at(one, "kind") for one in metadata.entries("ownerReferences")]
        return "Node" in owners or bool(metadata.at("annotations", MIRROR_ANNOTATION).value)

    @property
    def has_service_account(self) -> bool | None:
        """Whether it finds a service account's token. None if nothing is known."""
        spec = self.pod_spec
        if not self.container.value:
            return self.installer.has_service_account if self.installer else None
        volumes = list(spec.entries("volumes"))
        sources = (one for volume in volumes for one in volume.entries("projected", "sources"))
        if any(one.at("serviceAccountToken").value for one in sources):
            return True
        if spec.at("automountServiceAccountToken").value is False or self.is_mirror_pod:
            return False
        is_named = text_at(spec, "serviceAccountName") or text_at(spec, "serviceAccount")
        if self.kind != "Pod" or is_named or self.owner.at("metadata", "ownerReferences").value:
            return True
        return not (spec.at("hostNetwork").value or any(v.at("hostPath").value for v in volumes))

    def is_mounted(self, path: str) -> bool | None:
        """Whether a volume covers this path. None if that cannot be told, as on a plain host."""
        if self.container.value:
            points = [text_at(one, "mountPath") for one in self.container.entries("volumeMounts")]
        elif self.mounts is not None:
            points = [mount.path for mount in self.mounts]
        else:
            return None
        return any(_is_under(self._absolute(path), point) for point in points)

    @property
    def release(self) -> Release | None:
        """The release in the image's tag, or else in the installer's settings.

        The tag of any other image is ignored, as a fork has its own version numbers.
        """
        found = _IMAGE.search(self.image)
        return release_in(found["tag"] or "" if found else "") or release_in(self.version)

    @property
    def writes_config(self) -> bool:
        """Whether its own shell script makes the file that --config names."""
        path = self.options.flags.get("config")
        return path is not None and (KIND in self.script or shell.writes(self.script, path))

    def with_flags(self, flags: Mapping[str, str]) -> "Launch":
        options = evolve(self.options, flags={**self.options.flags, **flags})
        typed = tuple(dict.fromkeys([*self.typed_flags, *flags]))
        return evolve(self, options=options, typed_flags=typed)

    def mounted_at(self, path: str) -> tuple[str, str] | None:
        """What is mounted at a path in the container: (ConfigMap, key), or ("", host path)."""
        path = self._absolute(path)
        found = self._volume_at(path) if self.container.value else _behind(self.mounts or (), path)
        if found and not found[0]:
            return _behind(self.node_mounts, found[1]) or found
        return found

    def _absolute(self, path: str) -> str:
        return posixpath.normpath(posixpath.join("/", text_at(self.container, "workingDir"), path))

    def _volume_at(self, path: str) -> tuple[str, str] | None:
        volumes = {text_at(one, "name"): one for one in self.pod_spec.entries("volumes")}
        mounts = {
            text_at(mount, "mountPath").rstrip("/"): mount
            for mount in self.container.entries("volumeMounts")
            if text_at(mount, "name") in volumes
        }
        above = [point for point in mounts if _is_under(path, point)]
        if not above:
            return None
        point = max(above, key=len)
        inner = f"{text_at(mounts[point], 'subPath')}/{path.removeprefix(point)}"
        volume = volumes[text_at(mounts[point], "name")]
        return _in_volume(volume, posixpath.normpath(inner).strip("/"))


def release_in(version: str) -> Release | None:
    major_and_minor = ".".join(version.split(".")[:2])
    return None if is_masked(major_and_minor) else Release.find(version)


def pod_spec_of(document: Document) -> Document:
    """Its value is None if the document is no workload."""
    kind = text_at(document, "kind")
    if kind in _WITH_A_POD_TEMPLATE:
        return document.at("spec", "template", "spec")
    return document.at("spec") if kind == "Pod" else Document(None)


def launches_of_workload(document: Document) -> Iterator[Launch]:
    spec = pod_spec_of(document)
    for container in spec.entries("containers"):
        launch = _of_container(document, spec, container)
        if launch.is_certain or "config" in launch.options.flags:
            yield launch


def api_server_versions(document: Document) -> Iterator[str]:
    """The API server's version in its own workload, or in the output of `kubectl version`."""
    yield text_at(document, "serverVersion", "gitVersion")
    for container in pod_spec_of(document).entries("containers"):
        if found := _API_SERVER_IMAGE.search(text_at(container, "image")):
            yield found["tag"]


def _is_under(path: str, point: str) -> bool:
    return f"{path}/".startswith(f"{point.rstrip('/')}/")


def _behind(mounts: Sequence[Mount], path: str) -> tuple[str, str] | None:
    above = [mount for mount in mounts if mount.path and _is_under(path, mount.path)]
    if not above:
        return None
    mount = max(above, key=lambda one: len(one.path))
    inner = path.removeprefix(mount.path.rstrip("/"))
    if mount.config_map:
        return mount.config_map, inner.lstrip("/")
    return "", posixpath.normpath(mount.host_path + inner)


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
