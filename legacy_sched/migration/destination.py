"""Where the new configuration goes: where the old one was, or beside the Policy, which stays."""

import os
import posixpath

from attrs import evolve, frozen

from legacy_sched.discovery.config_source import ConfigSource, text_at
from legacy_sched.discovery.installers import catalog
from legacy_sched.discovery.installers.parts import Assembled
from legacy_sched.discovery.launches import Launch, Mount
from legacy_sched.discovery.templates import first_placeholder, unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.edits import AddObject, Append, Edit, NewFile, ReplaceText, Set
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding
from legacy_sched.documents.text import numbered_names
from legacy_sched.migration import installers
from legacy_sched.migration.edit_group import EditGroup, to_do
from legacy_sched.rewriting.differences import edits_towards
from legacy_sched.translation.config_map import config_map_for
from legacy_sched.translation.result import Translation

_FILE_NAME = "scheduler-config"
_HOST_FOLDER = "/etc/kubernetes"
_MOUNT_POINTS = ("/etc/kube-scheduler", "/etc/kube-scheduler-config")
# Where cloud-init and the kinds of Cluster API list the files that they write.
_FILE_LISTS = (
    ("write_files",),
    ("spec", "files"),
    ("spec", "kubeadmConfigSpec", "files"),
    ("spec", "template", "spec", "kubeadmConfigSpec", "files"),
)


@frozen
class Destination:
    # The path by which the scheduler will open it. None if it needs no flag for that.
    path: str | None
    group: EditGroup
    # What must be mounted, where the path is not yet.
    mount: Mount | None = None
    left_to_do: tuple[Finding, ...] = ()


def destination_of(translation: Translation, config_map: str | None) -> Destination:
    found = translation.deployment.found
    launch, installer = found.launch, found.launch.installer
    if (
        found.config
        and not launch.writes_config
        and not isinstance(found.config.document, Assembled)
    ):
        path = unmask(launch.options.flags.get("config", "")) or None
        return Destination(path, _in_place(found.config, translation))
    if installer and installer.supplies_config_flag:
        return Destination(None, _group(translation, *installers.config_edits(translation)))
    policy_path = launch.options.flags.get("policy-config-file", "") if found.policy else ""
    holder, _ = (launch.mounted_at(policy_path) if policy_path else None) or (None, "")
    is_static = launch.kind == "Pod" and not launch.has_service_account
    if launch.container.value and not is_static and holder != "":
        return _in_config_map(translation, config_map, policy_path)
    if found.policy and found.policy.key and not (launch.container.value or installer):
        return _in_config_map(translation, config_map, policy_path)
    return _on_the_host(translation, unmask(policy_path))


def _group(translation: Translation, *edits: Edit, obstacle: str = "") -> EditGroup:
    loaded = translation.loaded
    # The args of a plugin that we do not know may hold anything.
    holds_secrets = any(one.holds_secrets for one in loaded.config.extenders) or any(
        profile.unknown for profile in loaded.profiles
    )
    return EditGroup.of(edits, obstacle, holds_secrets)


def _in_place(old: ConfigSource, translation: Translation) -> EditGroup:
    document = old.document
    group = _group(translation, *edits_towards(document, translation.config))
    if not (document.repairs or group.why_not()):
        return group
    if first_placeholder(document.source.text) or document.path or not old.is_editable:
        obstacle = "" if old.is_editable else "it is encoded, or part of a template"
        return _group(translation, Set(document, translation.config), obstacle=obstacle)
    return _group(translation, ReplaceText(document.source, *document.span, translation.to_yaml()))


def _in_config_map(translation: Translation, name: str | None, policy_path: str) -> Destination:
    found, text = translation.deployment.found, translation.to_yaml()
    launch, policy = found.launch, found.policy
    # A pod can mount only the ConfigMaps of its own namespace.
    asked = (name or "").rpartition("/")[0]
    if asked and launch.namespace not in ("", asked) and not first_placeholder(launch.namespace):
        cause = f"a pod in {launch.namespace} cannot mount a ConfigMap of {asked}"
        raise bad_option(cause, "Give the name without a namespace.", "configmap")
    if policy and policy.key and launch.namespace in ("", policy.namespace or launch.namespace):
        beside = config_map_for(translation.config, found, unmask(policy.config_map), strict=False)
        name = name or (None if beside.existing.at("immutable").value else beside.name)
    config_map = config_map_for(translation.config, found, name, strict=False)
    edit: Edit = Set(config_map.existing.at("data", config_map.key), text)
    entry = policy.document.source.holder if policy and policy.key else None
    if config_map.existing.value is None and policy and entry and name == unmask(policy.config_map):
        # The ConfigMap is in a template, where a second of its name would replace the Policy.
        edit = Set(evolve(entry, path=(*entry.path[:-1], config_map.key), value=None), text)
    elif config_map.existing.value is None:
        namespace = launch.namespace or (config_map.namespace if "/" in (name or "") else "")
        metadata = {"name": config_map.name} | ({"namespace": namespace} if namespace else {})
        manifest = {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata}
        owner = launch.owner if launch.owner.value or not policy else policy.document
        edit = AddObject(owner, manifest | {"data": {config_map.key: text}})
    path = posixpath.join(posixpath.dirname(policy_path), config_map.key)
    mounted = launch.mounted_at(path) if policy_path else None
    if mounted and (unmask(mounted[0]), mounted[1]) == (config_map.name, config_map.key):
        return Destination(path, _group(translation, edit))
    folder = next((one for one in _MOUNT_POINTS if _is_free(launch, one)), _MOUNT_POINTS[-1])
    path, mount = f"{folder}/{config_map.key}", Mount(folder, config_map=config_map.name)
    advice = f"mount the ConfigMap {config_map.name} at {folder}"
    left = () if launch.container.value else (to_do(Code.MOUNT, advice),)
    return Destination(path, _group(translation, edit), mount, left)


def _is_free(launch: Launch, folder: str) -> bool:
    points = (text_at(one, "mountPath") for one in launch.container.entries("volumeMounts"))
    return not launch.is_mounted(folder) and not any(one.startswith(folder) for one in points)


def _on_the_host(translation: Translation, policy_path: str) -> Destination:
    found, text = translation.deployment.found, translation.to_yaml()
    launch = evolve(found.launch, node_mounts=())  # kind's nodes are the hosts
    folder = os.path.dirname((found.policy.file if found.policy else "") or launch.file)
    names = (f"{stem}.yaml" for stem in numbered_names(_FILE_NAME))
    name = next(one for one in names if not os.path.lexists(os.path.join(folder, one)))
    path = posixpath.join(posixpath.dirname(policy_path) or _HOST_FOLDER, name)
    _, old = (launch.mounted_at(policy_path) if policy_path else None) or ("", policy_path)
    holder, on_host = launch.mounted_at(path) or ("", "")
    mount = None
    if holder or not on_host:
        on_host = posixpath.join(posixpath.dirname(old) or _HOST_FOLDER, name)
        mount = Mount(path, on_host)
    carrier = (found.policy and found.policy.carrier) or launch.carrier or launch.owner
    if files := _list_of_files(carrier):
        entry = {"path": on_host, "content": text}
        return Destination(path, _group(translation, Append(files, entry)), mount)
    file = os.path.join(folder, name)
    left = to_do(Code.MOUNT, f"copy {file} to {on_host} on each host that runs the scheduler")
    edits = [NewFile(file, text), *installers.node_mount_edits(found.launch, on_host, file)]
    is_kind = launch.installer and launch.installer.name == catalog.KIND.name
    return Destination(path, _group(translation, *edits), mount, () if is_kind else (left,))


def _list_of_files(carrier: Document) -> Document | None:
    for *above, key in _FILE_LISTS:
        holder = carrier.at(*above)
        if holder.at(key).value or holder.at("clusterConfiguration").value:
            return holder.at(key)
    return None
