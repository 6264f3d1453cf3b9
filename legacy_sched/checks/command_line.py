"""Checks of the scheduler's flags and feature gates."""

from collections.abc import Iterator

from attrs import evolve

from legacy_sched.checks.container import has_probes, secure_port
from legacy_sched.checks.deployment import Deployment, Move, may_be_custom
from legacy_sched.checks.problem import ChangeFlags, Problem
from legacy_sched.discovery.installer import FlagStyle
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Level
from legacy_sched.documents.text import listing
from legacy_sched.releases.command_line import refusals
from legacy_sched.releases.flags import POLICY_FLAGS, SETTINGS, is_gone
from legacy_sched.releases.gates import is_known
from legacy_sched.releases.refusal import Refusal

_EVERY_ADDRESS = "0.0.0.0"
# The translated file takes their place.
_SUPERSEDED = {*POLICY_FLAGS, *SETTINGS, "algorithm-provider", "address", "port"}
# Installers set these too, and their --leader-elect would override the file, so the user's stay.
_INSTALLERS_OWN = {"kubeconfig", "leader-elect"}


def flags(deployment: Deployment) -> Iterator[Problem]:
    refused = [one for one in _refusals(deployment) if not one.gate]
    if deployment.move is None:
        yield from (_refused(deployment, Code.FLAGS, one, one.flag) for one in refused)
    elif deployment.sees_flags:
        yield from _new_flags(deployment, deployment.move, refused)
    elif deployment.found.config is None:
        yield _usual_flags(deployment, deployment.move)


def gates(deployment: Deployment) -> Iterator[Problem]:
    refused = [one for one in _refusals(deployment) if one.gate]
    if deployment.move is None:
        yield from (_refused(deployment, Code.FEATURE_GATES, one, one.gate) for one in refused)
    elif gone := _gates_to_drop(deployment):
        left = ",".join(_gates_left(deployment))
        yield Problem(
            Code.FEATURE_GATES,
            f"stop setting {listing(gone)}: a feature gate that it refuses stops "
            f"{deployment.release}",
            place=deployment.launch.options.place,
            data={"drop": gone},
            change=ChangeFlags(("feature-gates",), {"feature-gates": left} if left else {}),
        )


def discarded(deployment: Deployment) -> list[Refusal]:
    """The flags and gates that a move takes out, and that no setting of the new file replaces."""
    return [
        one
        for one in _refusals(deployment)
        if not _is_a_forks_own(deployment, one)
        and (one.gate or one.flag.removeprefix("--") in deployment.flags.keys() - _SUPERSEDED)
    ]


def _refusals(deployment: Deployment) -> list[Refusal]:
    # The file may turn the election off, and then the values of its flags are not validated.
    from_file = ["--leader-elect=false"] * (
        deployment.settings.leader_election.leader_elect is False
    )
    return list(refusals([*from_file, *deployment.launch.arguments], deployment.release))


def _refused(deployment: Deployment, code: Code, refusal: Refusal, subject: str) -> Problem:
    return Problem(
        code,
        refusal.next_step,
        deployment.level_unless_custom if refusal.is_unknown else Level.ERROR,
        refusal.cause,
        subject=subject,
        place=deployment.launch.options.place,
        data={"drop": [subject]},
    )


def _is_a_forks_own(deployment: Deployment, refusal: Refusal) -> bool:
    """A custom build keeps the flags and gates that no release has had."""
    name = refusal.flag.lstrip("-")
    was_upstreams = is_known(refusal.gate) if refusal.gate else is_gone(name, deployment.release)
    return refusal.is_unknown and not was_upstreams and may_be_custom(deployment.launch)


def _gates_to_drop(deployment: Deployment) -> list[str]:
    refused = (one for one in _refusals(deployment) if not _is_a_forks_own(deployment, one))
    return list(dict.fromkeys(one.gate for one in refused if one.gate))


def _gates_left(deployment: Deployment) -> list[str]:
    gone, entries = _gates_to_drop(deployment), deployment.flags["feature-gates"].split(",")
    return [one for one in entries if one.strip() and one.partition("=")[0].strip() not in gone]


def _new_flags(deployment: Deployment, move: Move, refused: list[Refusal]) -> Iterator[Problem]:
    given, launch = deployment.flags, deployment.launch
    sets_its_own = launch.installer and launch.installer.flag_style is not FlagStyle.UNIT_WORDS
    superseded = _SUPERSEDED - (_INSTALLERS_OWN if sets_its_own else set())
    fatal = {one.flag for one in refused if not _is_a_forks_own(deployment, one)}
    drop = [f for f in given if f"--{f}" in fatal or (move.is_translated and f in superseded)]
    if launch.installer and launch.installer.flag_style is None and not deployment.sees_container:
        drop = [f for f in drop if f not in POLICY_FLAGS]  # they only stand for its own fields
    if _gates_to_drop(deployment) and not _gates_left(deployment):
        drop.append("feature-gates")
    if launch.writes_config:
        drop.append("config")
    add = {}
    is_passed = launch.installer and launch.installer.supplies_config_flag
    if move.path and move.path != unmask(given.get("config", "")) and not is_passed:
        add["config"] = move.path
    if "address" in drop and given["address"] != _EVERY_ADDRESS and "bind-address" not in given:
        add["bind-address"] = unmask(given["address"])
    if given.get("secure-port") == "0" and has_probes(launch.container):
        add["secure-port"] = str(secure_port(given))
    words = {"drop": [f"--{f}" for f in drop], "add": [f"--{f}={v}" for f, v in add.items()]}
    if steps := [f"{verb} {listing(some)}" for verb, some in words.items() if some]:
        yield Problem(
            Code.FLAGS,
            "; ".join(steps),
            note="The scheduler does not start with a removed flag." if fatal else "",
            place=launch.options.place,
            data=dict(words),
            change=ChangeFlags(tuple(drop), add),
        )
    for stray in (one for one in refused if one.flag.lstrip("-") not in given):
        problem = _refused(deployment, Code.FLAGS, stray, stray.flag)
        yield evolve(problem, remedy=stray.cause, note=stray.next_step)


def _usual_flags(deployment: Deployment, move: Move) -> Problem:
    """The command line was not seen, so only the flags that it must have had can be named."""
    drop, named = ["--algorithm-provider"], "--algorithm-provider"
    if deployment.found.policy:
        drop, named = [f"--{flag}" for flag in POLICY_FLAGS], "the --policy-* flags"
    return Problem(
        Code.FLAGS,
        f"use --config=FILE in place of {named}",
        note="To carry over its name and lock, also give the scheduler's manifest.",
        data={"drop": drop, "add": [f"--config={move.path}"]},
    )
