"""The edits of an installer's settings."""

import posixpath
from collections.abc import Iterator
from typing import Any

from legacy_sched.checks.problem import ChangeFlags
from legacy_sched.config.modern import HEADER
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.ini import SERVICE, span_of_assignment
from legacy_sched.discovery.installer import FlagStyle, MountStyle
from legacy_sched.discovery.installers import catalog, kubeadm
from legacy_sched.discovery.installers.parts import Assembled
from legacy_sched.discovery.launches import Launch, Mount
from legacy_sched.documents.document import Document, plain
from legacy_sched.documents.edits import AddObject, Append, Edit, Remove, ReplaceText, Set
from legacy_sched.documents.findings import Place
from legacy_sched.migration import flag_edits
from legacy_sched.migration.edit_group import EditGroup
from legacy_sched.migration.instructions import flag_steps
from legacy_sched.migration.workload import free_name
from legacy_sched.rewriting.differences import edits_towards
from legacy_sched.translation.result import Translation


def settings_group(launch: Launch, change: ChangeFlags, mount: Mount | None) -> EditGroup:
    """The flags and the mount."""
    installer = launch.installer
    if installer is None or installer.flag_style is None:
        return EditGroup()
    steps = flag_steps(launch.flag_list, change, launch.options.flags)
    if installer.flag_style is FlagStyle.UNIT_WORDS:
        flags = EditGroup.of(_unit_edits(launch, change), shown_as=steps)
    else:
        flags = EditGroup.of(flag_edits.in_settings(launch.flag_list, installer.flag_style, change))
    edits = []
    if mount and installer.mount_style is MountStyle.BINDS:
        edits.append(Append(launch.mount_list, f"{mount.host_path}:{mount.path}:ro"))
    elif mount and installer.mount_style:
        name = free_name("scheduler-config", launch.mount_list)
        paths = {"hostPath": mount.host_path, "mountPath": mount.path}
        edits.append(
            Append(launch.mount_list, {"name": name, **paths, "readOnly": True, "pathType": "File"})
        )
    obstacle = "its flags are encoded, in a template or in several places"
    return flags + EditGroup.of(edits, "" if launch.is_editable else obstacle)


def _unit_edits(launch: Launch, change: ChangeFlags) -> Iterator[Edit]:
    """Flags go from the command and from its variables. New ones join those that name a file."""
    variables = (one for one in launch.other_parts if one.path)
    holders = [launch.flag_list, *variables, *launch.owner.entries(SERVICE, "ExecStart")]
    done = set()
    for holder in holders:
        source, (start, end) = holder.source, span_of_assignment(holder)
        if (source.file, start) not in done:
            done.add((source.file, start))
            drop_only = ChangeFlags((*change.drop, *change.add))
            old = source.text[start:end]
            new = flag_edits.in_text(old, change if holder is launch.flag_list else drop_only)
            yield from [ReplaceText(source, start, end, new)] if new != old else []


def node_mount_edits(launch: Launch, on_node: str, file: str) -> Iterator[Edit]:
    """kind's nodes are containers, which see a file of the host only through extraMounts."""
    if not launch.installer or launch.installer.name != catalog.KIND.name:
        return
    if any(on_node.startswith(f"{one.path.rstrip('/')}/") for one in launch.node_mounts):
        return
    beside = {posixpath.dirname(one.path): one.host_path for one in launch.node_mounts}
    host_path = file
    if sibling := beside.get(posixpath.dirname(on_node)):
        host_path = posixpath.join(posixpath.dirname(sibling), posixpath.basename(file))
    entry = {"hostPath": host_path, "containerPath": on_node, "readOnly": True}
    nodes = [one for one in launch.owner.entries("nodes") if text_at(one, "role") != "worker"]
    yield from (Append(node.at("extraMounts"), entry) for node in nodes)
    if not nodes:
        yield Append(launch.owner.at("nodes"), {"role": "control-plane", "extraMounts": [entry]})


def config_edits(translation: Translation) -> Iterator[Edit]:
    """For the installers that take the configuration itself, and no path to it."""
    main, config = translation.deployment.launch, translation.config
    for launch in (one for one in (main, *main.copies) if not one.container.value):
        name = launch.installer.name if launch.installer else ""
        if name == catalog.TALOS.name:
            above = launch.flag_list.path[len(launch.owner.path) : -1]
            yield Set(launch.owner.at(*above, "config"), config)
        elif name == catalog.KOPS.name:
            if (switch := launch.flag_list.at("usePolicyConfigMap")).value is not None:
                yield Remove(switch)
            yield AddObject(launch.owner, config)
        elif name == catalog.KUBESPRAY.name:
            yield from _kubespray_edits(translation.deployment.found, launch, config)


def _kubespray_edits(
    found: FoundScheduler, launch: Launch, config: dict[str, Any]
) -> Iterator[Edit]:
    old = found.config.document if found.config else None
    written = old.parts if isinstance(old, Assembled) else {}
    rest = {key: value for key, value in config.items() if key not in HEADER}
    rest = plain(rest, Place())
    for name, path in {**kubeadm.KUBESPRAY_VALUES, **kubeadm.KUBESPRAY_OPTIONS}.items():
        holder = Document(rest).at(*path[:-1]).value or {}
        value = holder.pop(path[-1], None) if path else rest
        part = written.get(path) or launch.owner.at(name)
        if value:
            yield from edits_towards(part, value)
        elif part.value:
            yield Remove(part)
