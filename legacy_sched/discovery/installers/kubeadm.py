"""kubeadm, and the installers that hand it their settings: kind, Cluster API and kubespray."""

import posixpath
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import PurePath

from attrs import evolve

from legacy_sched.discovery.config_source import ConfigSource, text_at
from legacy_sched.discovery.installer import FlagStyle, Installer
from legacy_sched.discovery.installers import catalog, parts
from legacy_sched.discovery.installers.catalog import KUBEADM_KUBECONFIG
from legacy_sched.discovery.installers.parts import Assembled, InputFile, Reading
from legacy_sched.discovery.launches import Launch, Mount
from legacy_sched.documents.document import Document, parse
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, KeyPath
from legacy_sched.releases.release import Release

_OWN_FLAGS = {
    "kubeconfig": KUBEADM_KUBECONFIG,
    "authentication-kubeconfig": KUBEADM_KUBECONFIG,
    "authorization-kubeconfig": KUBEADM_KUBECONFIG,
    "leader-elect": "true",
}
# Where each kind of document has its flags and its mounts.
_KEYS = {
    "ClusterConfiguration": (("scheduler", "extraArgs"), ("scheduler", "extraVolumes")),
    "MasterConfiguration": (("schedulerExtraArgs",), ("schedulerExtraVolumes",)),
}
_KUBESPRAY_CONFIG = "/etc/kubernetes/kubescheduler-config.yaml"
# The part of the configuration that each of kubespray's variables fills.
KUBESPRAY_VALUES: dict[str, KeyPath] = {
    "kube_scheduler_profiles": ("profiles",),
    "kube_scheduler_extenders": ("extenders",),
    "kube_scheduler_leader_elect_lease_duration": ("leaderElection", "leaseDuration"),
    "kube_scheduler_leader_elect_renew_deadline": ("leaderElection", "renewDeadline"),
}
# These are mappings, whose keys are added to that part.
KUBESPRAY_OPTIONS: dict[str, KeyPath] = {
    "kube_scheduler_client_conn_extra_opts": ("clientConnection",),
    "kube_scheduler_leader_elect_extra_opts": ("leaderElection",),
    "kube_scheduler_config_extra_opts": (),
}
_KUBESPRAY_LAUNCH = ("kube_kubeadm_scheduler_extra_args", "scheduler_extra_volumes", "kube_version")
# kubespray writes the newest API version of its release. Each is given with its first minor.
_FIRST_RELEASES = {"v1": 25, "v1beta3": 23, "v1beta2": 22, "v1beta1": 0}


def is_kubeadm(document: Document) -> bool:
    group = text_at(document, "apiVersion").rpartition("/")[0]
    return text_at(document, "kind") in _KEYS and group in ("", "kubeadm.k8s.io")


def read_kubeadm(file: InputFile) -> Reading:
    document = file.document
    flags, volumes = (document.at(*keys) for keys in _KEYS[text_at(document, "kind")])
    is_listed = text_at(document, "apiVersion").endswith("/v1beta4")
    version = text_at(document, "kubernetesVersion")
    launch = _launch(_styled(catalog.KUBEADM, flags, is_listed), document, flags, volumes, version)
    has_version = bool(text_at(document, "apiVersion"))
    yield evolve(launch, warnings=tuple(_refusals(flags, is_listed)) if has_version else ())


def _refusals(flags: Document, is_listed: bool) -> Iterator[Finding]:
    if flags.value and isinstance(flags.value, list) != is_listed:
        shape = "a list of name and value pairs" if is_listed else "a mapping"
        what = "extraArgs of this shape in this API version"
        yield parts.refusal(catalog.KUBEADM, flags, what, f"Write them as {shape}.")
        return
    for entry in flags.entries():
        if isinstance((entry.at("value") if is_listed else entry).value, int | float):
            what = "an unquoted number or boolean"
            yield parts.refusal(catalog.KUBEADM, entry, what, "Put the value in quotes.")


def is_cluster_api(document: Document) -> bool:
    kinds = ("KubeadmControlPlane", "KubeadmControlPlaneTemplate", "KubeadmConfig")
    return text_at(document, "kind") in kinds


def read_cluster_api(file: InputFile) -> Reading:
    document, kind = file.document, text_at(file.document, "kind")
    spec = document.at("spec", *(("template", "spec") if kind.endswith("Template") else ()))
    settings = spec if kind == "KubeadmConfig" else spec.at("kubeadmConfigSpec")
    scheduler = settings.at("clusterConfiguration", "scheduler")
    flags, volumes = scheduler.at("extraArgs"), scheduler.at("extraVolumes")
    is_listed = text_at(document, "apiVersion").endswith("/v1beta2")
    installer = _styled(catalog.CLUSTER_API, flags, is_listed)
    yield _launch(installer, document, flags, volumes, text_at(spec, "version"))
    yield from parts.written_files(catalog.CLUSTER_API_FILES, settings.at("files"))


def is_kind(document: Document) -> bool:
    groups = ("kind.x-k8s.io", "kind.sigs.k8s.io")
    return any(parts.is_object(document, group, "Cluster") for group in groups)


def read_kind(file: InputFile) -> Reading:
    cluster = file.document
    nodes = [one for one in cluster.entries("nodes") if text_at(one, "role") != "worker"]
    shared = list(_kind_patches(cluster))
    for node in nodes or [cluster.at("nodes", 0)]:
        yield _kind_node(cluster, node, [*shared, *_kind_patches(node)])


def _kind_node(cluster: Document, node: Document, patches: Sequence[Document]) -> Launch:
    flag_lists, volume_lists = (
        [patch.at(*keys) for patch in patches if patch.at(*keys).value]
        for keys in _KEYS["ClusterConfiguration"]
    )
    last = patches[-1] if patches else cluster.at("kubeadmConfigPatches", 0)
    flags = flag_lists[-1] if flag_lists else last.at("scheduler", "extraArgs")
    volumes = volume_lists[-1] if volume_lists else last.at("scheduler", "extraVolumes")
    version = parts.tag_of(text_at(node, "image"))
    supplied = {**_OWN_FLAGS}
    for gates in parts.gate_words(cluster.at("featureGates")):
        supplied["feature-gates"] = gates.partition("=")[2]
    on_node = [
        Mount(text_at(one, "containerPath"), text_at(one, "hostPath"))
        for one in node.entries("extraMounts")
    ]
    launch = parts.launch_of(
        _styled(catalog.KIND, flags, is_listed=False),
        cluster,
        flags,
        (word for one in flag_lists for word in parts.flag_words(one)),
        supplied,
        version=version,
        mount_list=volumes,
        mounts=tuple(_mounts(volumes)),
        node_mounts=tuple(on_node),
    )
    is_one_patch = bool(patches) and len(flag_lists) <= 1 and not isinstance(flags, Assembled)
    return evolve(launch, is_editable=is_one_patch)


def _kind_patches(holder: Document) -> Iterator[Document]:
    """The patches of the ClusterConfiguration, each in the shape of one."""
    for text in holder.entries("kubeadmConfigPatches"):
        yield from filter(is_kubeadm, _documents_in(text))
    for patch in holder.entries("kubeadmConfigPatchesJSON6902"):
        operations = (
            one for listed in _documents_in(patch.at("patch")) for one in listed.entries()
        )
        for operation in operations:
            path = tuple(text_at(operation, "path").split("/")[1:])
            if path[:1] != ("scheduler",) or text_at(operation, "op") not in ("add", "replace"):
                continue
            value = operation.at("value")
            if path[-1] == "-" or path[-1].isdigit():
                path, value = path[:-1], evolve(value, value=[value.value])
            yield Assembled.of({}, {path: value})


def _documents_in(text: Document) -> list[Document]:
    with suppress(InputError):
        return parse(text.embedded()) if text_at(text) else []
    return []


def is_kubespray(document: Document) -> bool:
    names = (*KUBESPRAY_VALUES, *KUBESPRAY_OPTIONS, *_KUBESPRAY_LAUNCH)
    return any(name in document.value for name in names)


def inventory_of(file: InputFile) -> object:
    """Ansible merges the files of one inventory's group_vars."""
    before, is_grouped, _ = file.path.rpartition("group_vars/")
    return before if is_grouped else file


def variables_in(files: Sequence[InputFile]) -> dict[str, Document]:
    """Each variable that has a value. The group `all` yields to any other."""

    def precedence(file: InputFile) -> tuple[bool, str]:
        return "all" not in PurePath(file.path).with_suffix("").parts[-2:], file.path

    ordered = sorted(files, key=precedence) if len(files) > 1 else files
    return {
        str(entry.path[-1]): entry
        for file in ordered
        for entry in file.document.entries()
        if entry.value is not None
    }


def read_kubespray(*files: InputFile) -> Reading:
    variables = {name: one for name, one in variables_in(files).items() if one.value}
    settings = {
        path: variables[name] for name, path in KUBESPRAY_VALUES.items() if name in variables
    }
    for name, path in KUBESPRAY_OPTIONS.items():
        entries = variables[name].entries() if name in variables else ()
        settings |= {(*path, str(entry.path[-1])): entry for entry in entries}
    own = [
        *(variables[name] for name in _KUBESPRAY_LAUNCH[:1] if name in variables),
        *settings.values(),
    ]
    holders = (one for part in own for one in files if one.document.source is part.source)
    owner = next(holders, files[0]).document
    flags, volumes, version = (variables.get(name, owner.at(name)) for name in _KUBESPRAY_LAUNCH)
    supplied = {"config": _KUBESPRAY_CONFIG} if settings else {}
    launch = _launch(catalog.KUBESPRAY, owner, flags, volumes, text_at(version), supplied)
    if "config" in launch.supplied_flags:
        minor = (launch.release or Release(_FIRST_RELEASES["v1"])).minor
        api_version = next(name for name, first in _FIRST_RELEASES.items() if minor >= first)
        config = Assembled.of(parts.configuration_header(api_version), settings)
        yield ConfigSource(config, path=_KUBESPRAY_CONFIG, is_editable=False)
        mounts = (*(launch.mounts or ()), Mount(_KUBESPRAY_CONFIG, _KUBESPRAY_CONFIG))
        launch = evolve(launch, is_certain=True, mounts=mounts)
    yield launch


def _launch(
    installer: Installer,
    owner: Document,
    flags: Document,
    volumes: Document,
    version: str,
    supplied: Mapping[str, str] | None = None,
) -> Launch:
    return parts.launch_of(
        installer,
        owner,
        flags,
        parts.flag_words(flags),
        {**_OWN_FLAGS, **(supplied or {})},
        version=version,
        mount_list=volumes,
        mounts=tuple(_mounts(volumes)),
    )


def _mounts(volumes: Document) -> Iterator[Mount]:
    # A volume of this name displaces kubeadm's own.
    if all(text_at(one, "name") != "kubeconfig" for one in volumes.entries()):
        yield Mount(KUBEADM_KUBECONFIG, KUBEADM_KUBECONFIG)
    for one in volumes.entries():
        if path := text_at(one, "mountPath"):
            yield Mount(posixpath.normpath(path), text_at(one, "hostPath"))


def _styled(installer: Installer, flags: Document, is_listed: bool) -> Installer:
    """The installer with the style that the flags have or, if absent, that their version takes."""
    if isinstance(flags.value, list) or (is_listed and not flags.value):
        return evolve(installer, flag_style=FlagStyle.NAME_VALUE_LIST)
    return installer
