"""How a scheduler is started: the container or the installer setting, and its flags."""

import posixpath
import re
import shlex
from collections.abc import Iterator
from itertools import takewhile
from typing import Any

from attrs import frozen

from legacy_sched.config.flags import parse_flags
from legacy_sched.config.modern import KIND
from legacy_sched.config.release import Release
from legacy_sched.discovery.templates import is_masked, placeholder, unmask
from legacy_sched.documents.document import Document
from legacy_sched.legacy.options import SYSTEM_NAMESPACE, Options

_POD_SPECS = {
    "Pod": ("spec",),
    **dict.fromkeys(
        [
            "Deployment",
            "StatefulSet",
            "DaemonSet",
            "ReplicaSet",
            "ReplicationController",
            "Job",
            "DeploymentConfig",
        ],
        ("spec", "template", "spec"),
    ),
}
_SHELLS = ("sh", "bash", "ash", "dash")
_IMAGE = re.compile(
    r"(?:^|/)(kube-scheduler|hyperkube)(?:-(?:amd64|arm64|arm|ppc64le|s390x))?(?::([^@]*))?(?:@.*)?$"
)
_OWN_FLAGS = {
    "policy-configmap",
    "policy-config-file",
    "algorithm-provider",
    "use-legacy-policy-config",
}
_VARIABLE = re.compile(r"\$\((\w+)\)|\$\{(\w+)\}|\$([A-Za-z_]\w*)")
_COMMAND_ENDS = {"&&", "||", ";", "|", "&"}


@frozen(eq=False)
class Launch:
    options: Options = Options()
    # The workload, or the installer's settings. Empty if the flags were typed, or there are none.
    owner: Document = Document(None)
    pod_spec: Document = Document(None)
    container: Document = Document(None)
    words: tuple[str, ...] = ()
    script: str = ""
    installer: str = ""
    # False for a container that is a scheduler only if its --config turns out to be one's.
    is_certain: bool = True

    @property
    def name(self) -> str:
        return text_at(self.owner, "metadata", "name")

    @property
    def namespace(self) -> str:
        return text_at(self.owner, "metadata", "namespace")

    @property
    def image(self) -> str:
        return text_at(self.container, "image")

    @property
    def release(self) -> Release | None:
        """By the image's tag. A fork's own version number says nothing."""
        found = _IMAGE.search(self.image)
        tag = (
            found[2]
            if found
            else text_at(self.owner, "kubernetesVersion")
            or text_at(self.owner, "spec", "kubernetesVersion")
        )
        return Release.find(tag) if tag and not is_masked(".".join(tag.split(".")[:2])) else None

    def writes(self, path: str) -> bool:
        """Whether its own shell script makes this file."""
        name = re.escape(posixpath.basename(path))
        return (
            bool(re.search(rf"(?:>|\btee\s)\s*(?:-a\s+)?\S*{name}(?!\S)", self.script))
            or KIND in self.script
        )

    def mounted_at(self, path: str) -> tuple[str, str] | None:
        """What is at a path in the container: a ConfigMap and its key, or "" and a host path."""
        mounts = [
            (text_at(m, "mountPath").rstrip("/"), m) for m in self.container.entries("volumeMounts")
        ]
        path = posixpath.normpath(
            posixpath.join(text_at(self.container, "workingDir") or "/", path)
        )
        for point, mount in sorted(mounts, key=lambda pair: -len(pair[0])):
            if path == point or path.startswith(f"{point}/"):
                inner = posixpath.normpath(
                    f"{text_at(mount, 'subPath')}/{path[len(point) :]}"
                ).strip("/")
                for volume in self.pod_spec.entries("volumes"):
                    if text_at(volume, "name") == text_at(mount, "name"):
                        return _in_volume(volume, inner)
        return None


def text_at(document: Document, *steps: str | int) -> str:
    value = document.at(*steps).value
    return value if isinstance(value, str) else ""


def launches_in(document: Document) -> Iterator[Launch]:
    kind = text_at(document, "kind")
    if kind in _POD_SPECS:
        spec = document.at(*_POD_SPECS[kind])
        for container in spec.entries("containers"):
            if launch := _of_container(document, spec, container):
                yield launch
    elif found := _of_installer(kind, document):
        installer, part, flags = found
        if not _OWN_FLAGS.isdisjoint(flags) or "config" in flags:
            yield Launch(Options(flags, part.place()), document, installer=installer)


def _of_container(owner: Document, spec: Document, container: Document) -> Launch | None:
    key = "command" if container.at("command").value else "args"
    values = {text_at(one, "name"): one.at("value").value for one in container.entries("env")}
    words = [str(one.value) for part in ("command", "args") for one in container.entries(part)]
    script = ""
    if words and posixpath.basename(words[0]) in _SHELLS:
        scripts = [
            words[n + 1] for n, word in enumerate(words[:-1]) if re.fullmatch(r"-\w*c\w*", word)
        ]
        script = scripts[0] if scripts else ""
        commands = list(_commands(script))
        words = next(filter(_runs_scheduler, commands), commands[-1] if commands else [])
    words = [_expand(word, values, in_shell=bool(script)) for word in words]
    flags, image = parse_flags(words), text_at(container, "image")
    by_image = (found := _IMAGE.search(image)) is not None and found[1] == "kube-scheduler"
    is_descheduler = any("descheduler" in word for word in (image, *words[:1]))
    is_certain = (
        _runs_scheduler(words) or by_image or not (_OWN_FLAGS.isdisjoint(flags) or is_descheduler)
    )
    if not (is_certain or "config" in flags):
        return None
    options = Options(flags, container.place(key))
    return Launch(options, owner, spec, container, tuple(words), script, is_certain=is_certain)


def _commands(script: str) -> Iterator[list[str]]:
    # A line that starts with a flag continues the one before, as YAML's folding would have it.
    joined = re.sub(r"\\\n|\n(?=\s*-)", " ", re.sub(r"(?m)(?:^|\s)#.*$", "", script))
    for line in joined.split("\n"):
        lexer = shlex.shlex(line, posix=True, punctuation_chars=";&|<>")
        lexer.whitespace_split, lexer.commenters = True, ""
        try:
            words = list(lexer)
        except ValueError:  # part of a quoted text of several lines
            words = line.split()
        command: list[str] = []
        for word in (*words, ";"):
            if word in _COMMAND_ENDS:
                if command:
                    yield command
                command = []
            else:
                command.append(word)


def _runs_scheduler(words: list[str]) -> bool:
    programs = [posixpath.basename(word) for word in takewhile(lambda w: w[:1] not in "-<>", words)]
    if programs[:1] and programs[0] in ("echo", "chmod", "cp", "mkdir", "cat", "cd", "touch"):
        return False
    return (
        "kube-scheduler" in programs
        or programs[-2:] == ["hyperkube", "scheduler"]
        or programs == ["scheduler"]
    )


def _expand(word: str, values: dict[str, Any], in_shell: bool) -> str:
    """Fill in the container's own variables, and mask those whose value is not in the manifest."""

    def value_of(found: re.Match[str]) -> str:
        if found[3] and not in_shell:
            return found[0]
        value = values.get(found[1] or found[2] or found[3])
        return value if isinstance(value, str) else placeholder(found[0])

    if in_shell and is_masked(word) and _VARIABLE.search(unmask(word)) and "{{" not in unmask(word):
        word = unmask(word)
    return _VARIABLE.sub(value_of, word)


def _in_volume(volume: Document, inner: str) -> tuple[str, str] | None:
    if host_path := text_at(volume, "hostPath", "path"):
        return "", posixpath.normpath(f"{host_path}/{inner}")
    holders = [
        volume.at("configMap"),
        *(one.at("configMap") for one in volume.entries("projected", "sources")),
    ]
    for holder in (holder for holder in holders if holder.value):
        keys = {text_at(item, "path"): text_at(item, "key") for item in holder.entries("items")}
        if inner in keys or not keys:
            return text_at(holder, "name"), keys.get(inner, inner)
    return None


def _of_installer(kind: str, document: Document) -> tuple[str, Document, dict[str, str]] | None:
    group = text_at(document, "apiVersion").partition("/")[0]
    if kind in ("ClusterConfiguration", "MasterConfiguration"):
        part = (
            document.at("scheduler", "extraArgs")
            if kind[0] == "C"
            else document.at("schedulerExtraArgs")
        )
        pairs = (
            (one.path[-1], one)
            if isinstance(part.value, dict)
            else (text_at(one, "name"), one.at("value"))
            for one in part.entries()
        )
        words = [
            f"--{name}={str(one.value).lower() if isinstance(one.value, bool) else one.value}"
            for name, one in pairs
        ]
        # kubeadm adds this flag by itself, and beside --config it is ignored.
        return "kubeadm", part, parse_flags(["--kubeconfig=/etc/kubernetes/scheduler.conf", *words])
    if (
        group.startswith("kops")
        and (part := document.at("spec", "kubeScheduler", "usePolicyConfigMap")).value
    ):
        return (
            "kops",
            part,
            {
                "policy-configmap": "scheduler-policy",
                "policy-configmap-namespace": SYSTEM_NAMESPACE,
            },
        )
    if (group, kind) == ("config.openshift.io", "Scheduler") and (
        name := text_at(document, "spec", "policy", "name")
    ):
        flags = {"policy-configmap": name, "policy-configmap-namespace": "openshift-config"}
        return "OpenShift", document.at("spec", "policy", "name"), flags
    return None
