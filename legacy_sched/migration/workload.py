"""The edits of a pod or a pod template: its image, command, probes and volumes."""

import posixpath
import re
from collections.abc import Iterator, Sequence

from legacy_sched.checks.container import PLAIN_PORT
from legacy_sched.checks.problem import ChangeFlags, SecureProbes
from legacy_sched.discovery import shell
from legacy_sched.discovery.config_source import text_at
from legacy_sched.discovery.launches import Launch, Mount
from legacy_sched.discovery.templates import is_masked, unmask
from legacy_sched.documents.document import Document
from legacy_sched.documents.edits import Append, Edit, Remove, Set
from legacy_sched.documents.text import numbered_names
from legacy_sched.migration import flag_edits
from legacy_sched.migration.edit_group import EditGroup
from legacy_sched.migration.instructions import flag_steps
from legacy_sched.releases.flags import FLAGS
from legacy_sched.releases.images import OFFICIAL_IMAGE, OFFICIAL_REPOSITORIES, image_tag
from legacy_sched.releases.release import Release
from legacy_sched.rewriting.differences import edits_towards

_PROGRAM = "kube-scheduler"
_IN_THE_OFFICIAL_IMAGE = (_PROGRAM, f"/usr/local/bin/{_PROGRAM}")
_WITHOUT_SHELL = re.compile(rf"(?:^|/){_PROGRAM}(?:-(?:amd64|arm64|arm|ppc64le|s390x))?(?:[:@]|$)")
_PLAIN_TAG = re.compile(r":v?1\.\d+\.\d+(?:@|$)")
_SHELL_VARIABLE = re.compile(r"\$\{(\w+)\}|\$([A-Za-z_]\w*)")
_AS_BEFORE = "<as before>"
_LOOPBACK = ("127.0.0.1", "::1")


def new_image(launch: Launch, release: Release) -> str | None:
    """None for a custom build, and for a vendor's tag, whose successor we cannot know."""
    repository, _, name = launch.image.partition("@")[0].rpartition("/")
    name, tag = name.partition(":")[0], image_tag(release)
    if launch.is_custom_build or is_masked(repository + name):
        return None
    if repository in OFFICIAL_REPOSITORIES:
        return f"{OFFICIAL_IMAGE}:{tag}"
    if not _PLAIN_TAG.search(launch.image):
        return None
    return posixpath.join(repository, f"{name.replace('hyperkube', _PROGRAM)}:{tag}")


def has_no_shell(image: str) -> bool:
    """Whether this is the official image, or a mirror of it."""
    return _WITHOUT_SHELL.search(image) is not None


def command_group(launch: Launch, change: ChangeFlags, is_official: bool) -> EditGroup:
    """`is_official` says that the new image has only kube-scheduler: no shell and no hyperkube."""
    command, args = launch.container.at("command"), launch.container.at("args")
    items = [*command.entries(), *args.entries()]
    if launch.script and is_official:
        return _without_shell(launch, change)
    if launch.script:
        script = next(item for item in items if item.value == launch.script)
        steps = flag_steps(script, change, launch.options.flags)
        old = unmask(launch.script)
        new = _in_script(old, change)
        edits = [Set(script, new, is_script="{{" not in old)] if new != old else []
        return EditGroup.of(edits, shown_as=steps)
    return EditGroup.of(_program_edits(launch, items) if is_official else ()) + EditGroup.of(
        flag_edits.in_words(items, args if args.value else command, change),
        shown_as=flag_steps(launch.container, change, launch.options.flags),
    )


def _program_edits(launch: Launch, items: Sequence[Document]) -> Iterator[Edit]:
    before_flags = items[: shell.first_argument([str(item.value) for item in items])]
    if not before_flags:  # the official entry point is a wrapper, which must be given the program
        yield Set(launch.container.at("command"), [_PROGRAM])
    elif before_flags[0].value not in (*_IN_THE_OFFICIAL_IMAGE, "/go-runner"):
        yield Set(before_flags[0], _PROGRAM)
        yield from map(Remove, before_flags[1:])


def _in_script(script: str, change: ChangeFlags) -> str:
    """Only the scheduler's own command is edited, as others may have flags of the same names."""
    start, end = shell.span_of_main_command(script)
    return script[:start] + flag_edits.in_text(script[start:end], change) + script[end:]


def _without_shell(launch: Launch, change: ChangeFlags) -> EditGroup:
    container, script = launch.container, unmask(launch.script)
    declared = {text_at(one, "name") for one in container.entries("env")}
    written = shell.before_redirection(shell.main_command(script))
    gone = flag_edits.positions_to_drop(written, change)
    kept = [
        w for n, w in enumerate(written) if n >= shell.first_argument(written) and n not in gone
    ]
    used = {one[1] or one[2] for word in kept for one in _SHELL_VARIABLE.finditer(word)}
    words = [_SHELL_VARIABLE.sub(lambda one: f"$({one[1] or one[2]})", word) for word in kept]
    command, is_script = [_PROGRAM, *words, *flag_edits.new_words(change)], "{{" not in script
    edits: list[Edit] = [Set(container.at("command"), command, is_script)]
    edits += [Remove(container.at("args"), is_script)] if container.at("args").value else []
    shown = [Set(container.at("command"), _without_secrets(command)), *edits[1:]]
    obstacle, first = "", ""
    if not shell.is_one_command(script) or re.search(r"`|\$\{\w+[^\w}]|\$\(\w*[^\w)]", script):
        obstacle = "its script does more than start the scheduler, and the new image has no shell"
        first = "# Move the rest of the script to an init container, or into env.\n"
    elif used - declared:
        obstacle = f"the new image has no shell to fill in ${min(used - declared)}"
        first = f"# Under env, define {', '.join(sorted(used - declared))}.\n"
    return EditGroup.of(edits, obstacle, shown_as=[first, *shown])


def _without_secrets(command: Sequence[str]) -> list[str]:
    """No upstream flag takes a secret but --master, in its URL. Any other flag may."""
    shown, is_safe = [command[0]], False
    for word in command[1:]:
        name, equals, _ = word.partition("=")
        if re.fullmatch(r"--?[\w.-]+", name):
            flag = name.lstrip("-").replace("_", "-")
            is_safe = flag in FLAGS and flag != "master"
            shown.append(word if is_safe or not equals else f"{name}={_AS_BEFORE}")
        else:
            shown.append(word if is_safe else _AS_BEFORE)
    return shown


def probe_edits(launch: Launch, change: SecureProbes) -> Iterator[Edit]:
    container, flags = launch.container, launch.options.flags
    old_ports = {flags.get("port", str(PLAIN_PORT)), str(PLAIN_PORT)}
    address = flags.get("bind-address") or flags.get("address")
    for key in change.probes:
        kind = "httpGet" if container.at(key, "httpGet").value else "tcpSocket"
        probe = container.at(key, kind)
        if not any(_is_renumbered(one, probe, old_ports) for one in container.entries("ports")):
            yield from edits_towards(probe.at("port"), change.port)
        if kind == "httpGet":
            yield Set(probe.at("scheme"), "HTTPS")
        if address in _LOOPBACK and launch.pod_spec.at("hostNetwork").value:
            yield from edits_towards(probe.at("host"), address)
    declared = [one.at("containerPort").value for one in container.entries("ports")]
    for port in container.entries("ports") if change.port not in declared else ():
        numbers = (port.at(key) for key in ("containerPort", "hostPort"))
        yield from (Set(one, change.port) for one in numbers if str(one.value) in old_ports)


def _is_renumbered(port: Document, probe: Document, old_ports: set[str]) -> bool:
    """Whether the probe names this port, and so follows when its number changes."""
    is_named = text_at(probe, "port") and text_at(probe, "port") == text_at(port, "name")
    return bool(is_named) and str(port.at("containerPort").value) in old_ports


def mount_edits(launch: Launch, mount: Mount) -> Iterator[Edit]:
    name = free_name("scheduler-config", launch.pod_spec.at("volumes"))
    source = (
        {"configMap": {"name": mount.config_map}}
        if mount.config_map
        else {"hostPath": {"path": mount.host_path, "type": "File"}}
    )
    entry = {"name": name, "mountPath": mount.path, "readOnly": True}
    yield Append(launch.container.at("volumeMounts"), entry)
    yield Append(launch.pod_spec.at("volumes"), {"name": name, **source})


def free_name(wanted: str, entries: Document) -> str:
    taken = {text_at(entry, "name") for entry in entries.entries()}
    return next(name for name in numbered_names(wanted) if name not in taken)
