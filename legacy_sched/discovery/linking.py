"""Following references, from flag to mount to ConfigMap to file, to what was really in force."""

import os
import re
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from attrs import Factory, define, evolve

from legacy_sched.config.flags import POLICY_FLAGS
from legacy_sched.config.old_releases import DEFAULT_PROVIDER
from legacy_sched.config.release import LAST_WITH_POLICY
from legacy_sched.config.v1alpha1 import API_VERSIONS, POLICY_KEY, AlgorithmSource, PolicySource
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.inventory import Inventory, Piece
from legacy_sched.discovery.launches import Launch, text_at
from legacy_sched.discovery.references import file_at, in_config_map, nearest_piece
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, Place, fault
from legacy_sched.legacy.options import SYSTEM_NAMESPACE, Options, read_old_configuration
from legacy_sched.objects.pods import DEFAULT_SCHEDULER

REFERENCES = ("config", "policy-config-file", "policy-configmap")


@define(eq=False)
class _Draft:
    launch: Launch
    config: Piece | None = None
    policy: Piece | None = None
    provider: str | None = None
    # A reference that matches no input, in words, and where it stands.
    dangling: tuple[str, Place] | None = None
    findings: list[Finding] = Factory(list)


def link(inventory: Inventory, typed: Options) -> list[FoundScheduler]:
    """Every scheduler in the inventory. `typed` are flags that the user gave by hand."""
    drafts = _launched(inventory, typed)
    _pair(drafts, "config", inventory.configs)
    used = {draft.config for draft in drafts}
    drafts += [_Draft(Launch(typed), piece) for piece in inventory.configs if piece not in used]
    shadowed: set[Piece] = set()
    for draft in drafts:
        draft.findings += draft.config.faults if draft.config else ()
        if not (draft.dangling or _errors(draft)):
            try:
                shadowed.update(_follow_to_policy(draft, inventory))
            except InputError as error:
                draft.findings += error.findings
    _pair([draft for draft in drafts if not _errors(draft)], "policy", inventory.policies, shadowed)
    used = {draft.policy for draft in drafts} | shadowed
    unclaimed = [piece for piece in inventory.policies if piece not in used]
    if len(drafts) == len(unclaimed) == 1 and _only_has_settings(drafts[0]):
        drafts[0].policy = piece = unclaimed.pop()
        cause = f"{piece} is taken to be the Policy that ran beside {drafts[0].config}"
        drafts[0].findings.append(_paired(cause, piece.document.place()))
    drafts += [_Draft(Launch(typed), policy=piece) for piece in unclaimed]
    return _labelled([_finish(draft, inventory) for draft in drafts])


def _launched(inventory: Inventory, typed: Options) -> list[_Draft]:
    drafts = []
    for launch, faults in _distinct(inventory.launches):
        flags = {**launch.options.flags, **typed.flags}
        draft = _Draft(
            evolve(launch, options=evolve(launch.options, flags=flags)), findings=[*faults]
        )
        if "config" in flags:
            draft.config = file_at(flags["config"], draft.launch, inventory.configs)
        if launch.is_certain or draft.config:
            drafts.append(draft)
    # Typed flags that name no file merely add to whichever scheduler the inputs describe.
    stands_alone = "algorithm-provider" in typed.flags and not (
        inventory.policies or inventory.configs
    )
    if not drafts and (stands_alone or any(flag in typed.flags for flag in REFERENCES)):
        drafts.append(
            _Draft(
                Launch(typed), file_at(typed.flags.get("config", ""), Launch(), inventory.configs)
            )
        )
    for draft in drafts:
        if (path := draft.launch.options.flags.get("config")) is None:
            continue
        place = draft.launch.options.place or Place()
        if draft.launch.writes(path):
            draft.config = None
            cause = (
                f"the configuration {path} is written by a shell script when the container starts"
            )
            next_step = (
                "Copy it out of the running pod, or write down what the script makes, and give "
                "that file with the Policy."
            )
            draft.findings.append(fault("written-by-script", place, cause, next_step))
        elif draft.config is None:
            draft.dangling = f"the configuration {unmask(path)}", place
    return drafts


def _distinct(
    launches: Sequence[tuple[Launch, tuple[Finding, ...]]],
) -> Iterator[tuple[Launch, tuple[Finding, ...]]]:
    """An export holds a Deployment, its ReplicaSets and its pods, or a mirror pod on each node."""
    present = {(text_at(launch.owner, "kind"), launch.name) for launch, _ in launches}
    seen = set()
    for launch, faults in sorted(
        launches, key=lambda pair: text_at(pair[0].owner, "kind") == "Pod"
    ):
        owners = {
            (text_at(o, "kind"), text_at(o, "name"))
            for o in launch.owner.entries("metadata", "ownerReferences")
        }
        flags = launch.options.flags
        mounts = [launch.mounted_at(flags[flag]) for flag in REFERENCES[:2] if flag in flags]
        folder = os.path.dirname(launch.owner.source.file or "")
        identity = (folder, launch.namespace, launch.image, launch.script, *flags.items(), *mounts)
        if identity not in seen and not owners & present:
            seen.add(identity)
            yield launch, faults


def _follow_to_policy(draft: _Draft, inventory: Inventory) -> list[Piece]:
    """Sets the Policy or the provider. Gives any Policy that flags name but the file overrides."""
    options, config = draft.launch.options, draft.config
    source, place, shadowed = options.algorithm_source(), options.place or Place(), []
    if config and text_at(config.document, "apiVersion") in API_VERSIONS:
        if source.policy and (piece := _policy_at(source.policy, draft, inventory)):
            shadowed.append(piece)
        if source != AlgorithmSource():
            flag = next(f for f in (*POLICY_FLAGS, "algorithm-provider") if f in options.flags)
            cause = f"beside --config, --{flag} had no effect: the file's algorithmSource decided"
            advice = "To translate what the flag names, give that alone."
            draft.findings.append(
                Finding("flag-ignored", Level.WARNING, f"--{flag}", cause, advice, place)
            )
        source = read_old_configuration(config.document).algorithm_source
        place = config.document.place("algorithmSource")
    elif config and source.policy is None:
        return shadowed
    if source.provider or source.policy is None:
        draft.provider = source.provider or DEFAULT_PROVIDER
    elif (piece := _policy_at(source.policy, draft, inventory)) is not None:
        draft.policy = piece
    elif source.policy.file or source.policy.config_map:
        named = source.policy.config_map
        where = (
            f"the file {source.policy.file}"
            if source.policy.file or not named
            else f"the key {POLICY_KEY} of the ConfigMap "
            f"{named.namespace or SYSTEM_NAMESPACE}/{named.name}"
        )
        draft.dangling = f"the Policy in {unmask(where)}", place
    else:
        draft.findings.append(
            fault(
                "missing-policy",
                place,
                "algorithmSource.policy names no file or ConfigMap",
                "Name one.",
            )
        )
    return shadowed


def _policy_at(source: PolicySource, draft: _Draft, inventory: Inventory) -> Piece | None:
    if source.file:
        if draft.launch.writes(source.file):
            cause = (
                f"the Policy {source.file} is written by a shell script when the container starts"
            )
            next_step = (
                "Copy it out of the running pod, and give that file alone, with the flags after --."
            )
            raise InputError(
                fault("written-by-script", draft.launch.options.place or Place(), cause, next_step)
            )
        return file_at(source.file, draft.launch, inventory.policies, draft.config)
    if named := source.config_map:
        namespace = named.namespace or SYSTEM_NAMESPACE
        return nearest_piece(
            in_config_map(inventory.policies, named.name, namespace, POLICY_KEY),
            draft.launch,
            draft.config,
        )
    return None


def _pair(
    drafts: list[_Draft], field: str, pieces: list[Piece], taken: set[Piece] | None = None
) -> None:
    """One dangling reference and one unclaimed piece belong together."""
    wanting = [draft for draft in drafts if draft.dangling]
    claimed = {getattr(draft, field) for draft in drafts} | (taken or set())
    free = [piece for piece in pieces if piece not in claimed]
    pairs_up = len(free) == len({draft.dangling[0] for draft in wanting if draft.dangling}) == 1
    for draft in wanting:
        assert draft.dangling is not None
        (wanted, place), draft.dangling = draft.dangling, None
        if pairs_up:
            setattr(draft, field, free[0])
            draft.findings.append(
                _paired(f"{wanted} is not among the inputs, and {free[0]} is taken for it", place)
            )
        else:
            draft.findings.append(_missing(field, wanted, place, draft.launch))


def _paired(cause: str, place: Place) -> Finding:
    return Finding(
        "paired-by-elimination",
        Level.WARNING,
        "inputs",
        cause,
        "Check that they belong together.",
        place,
    )


def _missing(field: str, wanted: str, place: Place, launch: Launch) -> Finding:
    cause = f"{wanted} is not among the inputs"
    if launch.installer:
        cause = (
            f"these {launch.installer} settings only name {wanted}, which is not among the inputs"
        )
    next_step = "Add that file to the inputs; a path inside a manifest is never opened."
    if found := re.search(r"ConfigMap (\S+)/(\S+)$", wanted):
        next_step = (
            f"Add it to the inputs: kubectl get configmap {shlex.quote(found[2])} -n "
            f"{shlex.quote(found[1])} -o yaml"
        )
    return fault(f"missing-{field}", place, cause, next_step)


def _only_has_settings(draft: _Draft) -> bool:
    """From 1.19 only a flag named the Policy, so the file beside it has no reference to follow."""
    if (
        draft.config is None
        or draft.launch.owner.value
        or draft.provider
        or draft.policy
        or _errors(draft)
    ):
        return False
    document = draft.config.document
    has_rules = any(
        p.at("plugins").value or p.at("pluginConfig").value for p in document.entries("profiles")
    )
    return text_at(document, "apiVersion").endswith(("/v1beta1", "/v1beta2")) and not (
        has_rules or document.at("extenders").value
    )


def _errors(draft: _Draft) -> bool:
    return any(finding.level is Level.ERROR for finding in draft.findings)


def _finish(draft: _Draft, inventory: Inventory) -> FoundScheduler:
    launch, config = draft.launch, draft.config
    names = [launch.options.flags.get("scheduler-name", "")]
    if config:
        profiles = config.document.entries("profiles")
        names = [
            text_at(config.document, "schedulerName"),
            *(text_at(p, "schedulerName") for p in profiles),
        ]
    names = [name for name in names if name] or [DEFAULT_SCHEDULER]
    pieces = [piece for piece in (config, draft.policy) if piece]
    aliases = [*names, launch.name, launch.namespace and f"{launch.namespace}/{launch.name}"]
    aliases += [
        name for piece in pieces for name in (piece.config_map, piece.file_name, piece.file)
    ]
    aliases += [f"{piece.config_map}/{piece.key}" for piece in pieces if piece.key]
    places = [
        *([launch.options.place] if launch.options.place else []),
        *(p.document.place() for p in pieces),
    ]
    aliases += [name for place in places for name in (place.file or "", place.location or "")]
    return FoundScheduler(
        name=unmask(names[0]),
        findings=(
            *inventory.warnings,
            *draft.findings,
            *(draft.policy.faults if draft.policy else ()),
        ),
        policy=draft.policy,
        provider=draft.provider,
        config=config,
        launch=launch,
        source=launch.release if launch.release and launch.release <= LAST_WITH_POLICY else None,
        aliases=tuple(dict.fromkeys(unmask(alias) for alias in aliases if alias)),
        roles=tuple(inventory.roles),
        key_files=inventory.key_files,
    )


def _labelled(found: list[FoundScheduler]) -> list[FoundScheduler]:
    uses = Counter(alias for one in found for alias in one.aliases)
    labels = (
        next((alias for alias in one.aliases if uses[alias] == 1), f"#{n}")
        for n, one in enumerate(found, 1)
    )
    return [evolve(one, label=label) for one, label in zip(found, labels, strict=True)]
