"""From a translation to the edits of the user's files, and to what is left for the user."""

from collections.abc import Iterator, Sequence
from typing import TypeVar

from attrs import evolve, frozen

from legacy_sched.checks.catalogue import problems_of
from legacy_sched.checks.deployment import Deployment, runs_on_defaults
from legacy_sched.checks.problem import ChangeFlags, Grant, Problem, SecureProbes, SetImage
from legacy_sched.config.modern import HEADER
from legacy_sched.discovery.launches import Launch, Mount
from legacy_sched.documents.codes import Code
from legacy_sched.documents.edits import Edit, Remove
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.migration import exports, flag_edits, installers, remarks, workload
from legacy_sched.migration.destination import Destination, destination_of
from legacy_sched.migration.edit_group import EditGroup
from legacy_sched.migration.rbac import rbac_group
from legacy_sched.releases.flags import SETTINGS, is_gone
from legacy_sched.releases.release import LAST_WITH_POLICY, OLDEST_MODELLED
from legacy_sched.rewriting.differences import edits_towards
from legacy_sched.translation.result import Translation

C = TypeVar("C")
# Steps of translate's checklist that the edits leave nothing of.
_REMINDERS = (Code.KUBECONFIG, Code.TLS_FILES, Code.INSTALLER, Code.MOUNT)
# Without a file, these settings stay flags.
_CAN_BE_FLAGS = {*HEADER, "profiles", "clientConnection", "leaderElection"}


@frozen
class Plan:
    edits: tuple[Edit, ...]
    left_to_do: tuple[Finding, ...]
    # False if the scheduler goes on without a configuration file.
    uses_translation: bool


def plan_migration(translation: Translation, image: str | None, config_map: str | None) -> Plan:
    deployment, found = translation.deployment, translation.deployment.found
    move = deployment.move
    assert move is not None
    if needs_file := _needs_a_file(translation):
        destination = destination_of(translation, config_map)
    else:
        destination = Destination(None, EditGroup())
        deployment = evolve(deployment, settings=move.before.config)
    move = evolve(
        move,
        path=destination.path,
        is_translated=needs_file and move.is_translated,
        prints_config_map=False,
        is_carried_out=True,
    )
    deployment = evolve(deployment, move=move)
    problems = problems_of(deployment)
    groups = [destination.group]
    for launch in (found.launch, *found.launch.copies):
        groups.append(_launch_group(deployment, launch, destination.mount, image))
    groups.append(rbac_group(found, _changes(problems, Grant)))
    reasons = [(group, group.why_not()) for group in groups]
    left = [*_left_by_the_checks(deployment, problems, image), *destination.left_to_do]
    left += [group.by_hand(why) for group, why in reasons if why]
    edits = _distinct([edit for group, why in reasons if not why for edit in group.edits])
    left += remarks.about_the_pod(deployment, image)
    if any(group.edits for group in groups):
        left += remarks.last_steps(deployment, problems)
    elif found.is_legacy:  # nothing can be edited, so the installer's own way is all there is
        left += (one.as_action() for one in problems if one.code == Code.INSTALLER)
    return Plan(edits, tuple(left), needs_file)


def _needs_a_file(translation: Translation) -> bool:
    found, release = translation.deployment.found, translation.deployment.release
    flags, config = found.launch.options.flags, translation.config
    if not runs_on_defaults(found) or any(is_gone(f, release) for f in flags if f in SETTINGS):
        return True
    is_plain = config.keys() <= _CAN_BE_FLAGS and all(len(one) == 1 for one in config["profiles"])
    return not (is_plain or (found.launch.release or OLDEST_MODELLED) > LAST_WITH_POLICY)


def _changes(problems: Sequence[Problem], kind: type[C]) -> list[C]:
    return [one.change for one in problems if isinstance(one.change, kind)]


def _distinct(edits: Sequence[Edit]) -> tuple[Edit, ...]:
    """Copies may share a part, as kind's nodes share a patch, which must be added to only once."""

    def identity(edit: Edit) -> object:
        part = getattr(edit, "part", None)
        return (
            (part.source, part.span, part.path, repr(getattr(edit, "value", "")))
            if part
            else id(edit)
        )

    return tuple({identity(edit): edit for edit in edits}.values())


def _launch_group(
    deployment: Deployment, launch: Launch, mount: Mount | None, image: str | None
) -> EditGroup:
    """Each copy is checked by itself, as a pod has flags that its installer's settings lack."""
    problems = problems_of(evolve(deployment, found=evolve(deployment.found, launch=launch)))
    flags = flag_edits.combined(_changes(problems, ChangeFlags))
    if mount and launch.is_mounted(mount.path) and launch.mounted_at(mount.path):
        mount = None if launch.mounted_at(mount.path) == ("", mount.host_path) else mount
    if not launch.container.value:
        return installers.settings_group(launch, flags, mount)
    if not image and _changes(problems, SetImage):
        image = workload.new_image(launch, deployment.release)
    new_image = list(edits_towards(launch.container.at("image"), image)) if image else []
    is_official = bool(new_image) and workload.has_no_shell(image or "")
    rest = [
        e for one in _changes(problems, SecureProbes) for e in workload.probe_edits(launch, one)
    ]
    rest += workload.mount_edits(launch, mount) if mount else ()
    # A new image with old flags would not start, so a container changes whole or not at all.
    is_opaque = not launch.is_editable and launch.carrier is not None
    group = EditGroup.of(new_image, "it is encoded, or in a template" if is_opaque else "")
    group += workload.command_group(launch, flags, is_official) + EditGroup.of(rest)
    if group.edits and exports.can_be_left_out(launch, deployment.launch):
        return EditGroup.of([Remove(launch.owner)])
    return group


def _left_by_the_checks(
    deployment: Deployment, problems: Sequence[Problem], image: str | None
) -> Iterator[Finding]:
    launch = deployment.launch
    is_seen = bool(launch.container.value or launch.installer)
    for problem in problems:
        is_a_reminder = problem.code in _REMINDERS and problem.level is Level.ACTION
        if isinstance(problem.change, SetImage):
            is_left = not launch.container.value or not (
                image or workload.new_image(launch, deployment.release)
            )
            yield from [problem.as_action()] if is_left and image != launch.image else []
        elif problem.code != Code.CONFIRM and not (is_seen and (problem.change or is_a_reminder)):
            yield problem.as_action()
