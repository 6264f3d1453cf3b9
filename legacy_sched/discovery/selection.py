"""From the inputs and the user's options to the one scheduler that is meant."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypedDict, Unpack

from attrs import evolve

from legacy_sched.config.gates import GateSetting, parse_gates
from legacy_sched.config.release import LAST_WITH_POLICY, Release
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.inventory import Inventory, take_inventory
from legacy_sched.discovery.linking import link
from legacy_sched.documents.errors import InputError, PolicyError
from legacy_sched.documents.findings import Finding, Level, Place, fault
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.legacy.options import Options

# A path, a directory, `-`, a parsed mapping or a FoundScheduler; or a list of them.
Inputs = Any


class ReadOptions(TypedDict, total=False):
    """The keywords of every verb that takes inputs. They mirror the flags."""

    source: str | None
    feature_gates: GateSetting
    scheduler_name: str | None
    algorithm_provider: str | None
    flags: str | Sequence[str] | None
    select: str | None
    skip_unknown: bool


def find_schedulers(inputs: Inputs) -> list[FoundScheduler]:
    """Every scheduler in the inputs. One that lacks its Policy says so when it is used."""
    return link(take_inventory(as_list(inputs)), Options())


def as_list(inputs: Inputs) -> list[Any]:
    if inputs is None:
        return []
    is_many = isinstance(inputs, Iterable) and not isinstance(inputs, str | bytes | Mapping)
    return list(inputs) if is_many else [inputs]


def discover(
    inputs: Inputs, inventory: Inventory | None = None, **given: Unpack[ReadOptions]
) -> FoundScheduler:
    """Raises InputError unless the inputs describe exactly one scheduler that can be used."""
    if unknown := given.keys() - ReadOptions.__annotations__.keys():
        raise TypeError(f"unexpected keyword argument {min(unknown)!r}")
    source = source_release(given.get("source"))
    typed, items = Options.from_flags(given.get("flags") or ()), as_list(inputs)
    if provider := given.get("algorithm_provider"):
        typed = Options({**typed.flags, "algorithm-provider": provider})
    if items and all(isinstance(item, FoundScheduler) for item in items):
        candidates, inventory = [_with_flags(item, typed.flags) for item in items], Inventory()
    else:
        inventory = inventory or take_inventory(items)
        _add_typed_files(inventory, typed)
        candidates = link(inventory, typed)
    found = _choose(candidates, given.get("select"), inventory)
    if faults := [finding for finding in found.findings if finding.level is Level.ERROR]:
        raise (PolicyError if found.policy else InputError)(*faults)
    gates = parse_gates(given.get("feature_gates"))
    if gates:
        both = found.launch.options.feature_gates | gates
        text = ",".join(f"{name}={str(on).lower()}" for name, on in both.items())
        found = _with_flags(found, {"feature-gates": text})
    if provider and found.provider:
        found = evolve(found, provider=provider)
    elif provider:
        cause = f"--algorithm-provider has no effect, as {found.policy or found.config} decides"
        ignored = Finding(
            "flag-ignored", Level.WARNING, "--algorithm-provider", cause, "Give one of the two."
        )
        found = evolve(found, findings=(*found.findings, ignored))
    return evolve(
        found, source=source or found.source, name=given.get("scheduler_name") or found.name
    )


def source_release(given: str | None) -> Release | None:
    source = None if given is None else Release.parse(given, "source")
    if source and source > LAST_WITH_POLICY:
        cause = (
            f"{source} cannot be a source: the last release to read a Policy was {LAST_WITH_POLICY}"
        )
        next_step = "Give the release that the old scheduler ran, and the new one as the target."
        raise InputError(fault("bad-release", Place(), cause, next_step, "source"))
    return source


def _with_flags(found: FoundScheduler, flags: Mapping[str, str]) -> FoundScheduler:
    options = found.launch.options
    merged = Options({**options.flags, **flags}, options.place)
    name = found.name if found.config else flags.get("scheduler-name") or found.name
    return evolve(found, name=name, launch=evolve(found.launch, options=merged))


def _add_typed_files(inventory: Inventory, typed: Options) -> None:
    """A path among the typed flags is the user's own word, so it is read if no input serves."""
    for flag, pieces in ("config", inventory.configs), ("policy-config-file", inventory.policies):
        if not pieces and os.path.isfile(typed.flags.get(flag, "")):
            inventory.add(typed.flags[flag])


def _choose(
    candidates: list[FoundScheduler], select: str | None, inventory: Inventory
) -> FoundScheduler:
    if not candidates:
        raise InputError(*(inventory.lookalikes or [_nothing_found(inventory)]))
    labels = [one.label for one in candidates]
    if select is not None:
        chosen = [one for one in candidates if one.label == select] or [
            one for one in candidates if select in one.aliases
        ]
        if not chosen:
            next_step = (
                did_you_mean(select, labels) + f"The inputs hold {listing(labels, most=20)}."
            )
            raise InputError(
                fault(
                    "unknown-scheduler",
                    Place(),
                    f'no scheduler in the inputs is called "{select}"',
                    next_step,
                    select,
                )
            )
        candidates = chosen
    if len(candidates) == 1:
        return candidates[0]
    strays = [
        one
        for one in candidates
        if one.config is None and one.policy and not one.launch.owner.value and not _names(one)
    ]
    running = [one for one in candidates if one not in strays]
    faults = [f for one in running for f in one.findings if f.level is Level.ERROR]
    if len(running) == 1 and running[0].policy:
        return evolve(running[0], findings=(*running[0].findings, *map(_unused, strays)))
    cause = (
        f"the inputs hold {len(candidates)} schedulers: "
        f"{listing(map(_describe, candidates), most=12)}"
    )
    several = fault(
        "several-schedulers",
        Place(),
        cause,
        f"Pick one, as in --select {candidates[0].label}",
        "inputs",
    )
    raise InputError(
        *dict.fromkeys(faults[:5]),
        evolve(several, data={"choices": [one.label for one in candidates]}),
    )


def _names(found: FoundScheduler) -> bool:
    """Whether typed flags name this Policy."""
    flags, piece = found.launch.options.flags, found.policy
    assert piece is not None
    named = (os.path.basename(flags.get("policy-config-file", "")), flags.get("policy-configmap"))
    return piece.file_name == named[0] or (bool(piece.config_map) and piece.config_map == named[1])


def _describe(found: FoundScheduler) -> str:
    what = (
        "a Policy"
        if found.policy
        else found.provider or ("a configuration" if found.config else "flags")
    )
    return f"{found.label} ({what})"


def _unused(stray: FoundScheduler) -> Finding:
    assert stray.policy is not None
    cause = f"nothing refers to the Policy in {stray.policy}, so it was not in force"
    advice = f"To use it instead, add --select {stray.label}"
    return Finding(
        "unused-policy", Level.WARNING, stray.label, cause, advice, stray.policy.document.place()
    )


def _nothing_found(inventory: Inventory) -> Finding:
    place = Place(inventory.sources[0].file) if len(inventory.sources) == 1 else Place()
    cause = (
        "the inputs hold no Policy, no KubeSchedulerConfiguration and no kube-scheduler container"
    )
    next_step = "Give the scheduler's files, or --algorithm-provider if it ran on the defaults."
    return fault("nothing-found", place, cause, next_step)
