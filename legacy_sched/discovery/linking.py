"""Follows references from flags, through mounts and ConfigMaps, to the files that were in force."""

import os
from collections.abc import Collection, Iterator, Sequence

from attrs import Factory, define, evolve

from legacy_sched.config.v1alpha1 import API_VERSIONS, AlgorithmSource
from legacy_sched.discovery.choosing import labelled
from legacy_sched.discovery.config_source import ConfigSource, scheduler_names, text_at
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.inventory import Inventory
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.references import Reference
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, Place, error_finding
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.policy.options import Options, read_old_configuration
from legacy_sched.releases.flags import POLICY_FLAGS
from legacy_sched.releases.policies import DEFAULT_PROVIDER
from legacy_sched.releases.release import LAST_WITH_POLICY

_PATH_FLAGS = ("config", "policy-config-file")


@define(eq=False)
class _Draft:
    """A FoundScheduler whose references are still being resolved."""

    launch: Launch
    config: ConfigSource | None = None
    policy: ConfigSource | None = None
    provider: str | None = None
    # A Policy that a flag names, but that the configuration overrides.
    overridden: ConfigSource | None = None
    # A reference that matches no input.
    dangling: Reference | None = None
    findings: list[Finding] = Factory(list)

    @property
    def has_no_errors(self) -> bool:
        return all(finding.level is not Level.ERROR for finding in self.findings)


def link(inventory: Inventory, typed: Options) -> list[FoundScheduler]:
    """Every scheduler in the inventory. `typed` holds the flags that the user gave directly."""
    drafts = list(_launched(inventory, typed))
    _pair_by_elimination(drafts, _unclaimed(inventory.configs, drafts))
    drafts += [_Draft(Launch(typed), one) for one in _unclaimed(inventory.configs, drafts)]
    for draft in drafts:
        draft.findings += draft.config.errors if draft.config else ()
        if draft.has_no_errors:
            try:
                _follow_to_policy(draft, inventory.policies)
            except InputError as error:
                draft.findings += error.findings
    _pair_by_elimination(drafts, _unclaimed(inventory.policies, drafts))
    unclaimed = _unclaimed(inventory.policies, drafts)
    if len(drafts) == len(unclaimed) == 1 and _only_has_settings(drafts[0]):
        drafts[0].policy = policy = unclaimed.pop()
        cause = f"{policy} is assumed to be the Policy that ran with {drafts[0].config}"
        drafts[0].findings.append(_paired(cause, policy.document.place()))
    found = [_finish(draft, inventory) for draft in drafts]
    unreferenced = (_finish(_Draft(Launch(typed), policy=one), inventory) for one in unclaimed)
    return labelled([*found, *(evolve(one, is_unreferenced=True) for one in unreferenced)])


def _launched(inventory: Inventory, typed: Options) -> Iterator[_Draft]:
    drafts = [
        _draft_of(one.with_flags(typed.flags), inventory) for one in _distinct(inventory.launches)
    ]
    drafts = [draft for draft in drafts if draft.launch.is_certain or draft.config]
    yield from drafts
    # Typed flags that name no file merely add to whichever scheduler the inputs describe.
    names_a_file = bool(typed.flags.keys() & {*_PATH_FLAGS, "policy-configmap"})
    has_files = bool(inventory.policies or inventory.configs)
    if not drafts and (names_a_file or ("algorithm-provider" in typed.flags and not has_files)):
        yield _draft_of(Launch(typed), inventory)


def _draft_of(launch: Launch, inventory: Inventory) -> _Draft:
    draft = _Draft(launch, findings=list(launch.errors))
    if path := launch.options.flags.get("config"):
        reference = Reference(False, launch, launch.options.place or Place(), path)
        draft.config = reference.match(inventory.configs)
        draft.dangling = None if draft.config else reference
    return draft


def _distinct(launches: Sequence[Launch]) -> Iterator[Launch]:
    """One Launch for each scheduler.

    An export repeats it: as a Deployment, its ReplicaSets and its pods, or as a mirror pod on each
    node.
    """
    present = {(text_at(launch.owner, "kind"), launch.name) for launch in launches}
    seen = set()
    for launch in sorted(launches, key=lambda one: text_at(one.owner, "kind") == "Pod"):
        references = launch.owner.entries("metadata", "ownerReferences")
        owners = {(text_at(one, "kind"), text_at(one, "name")) for one in references}
        flags, folder = launch.options.flags, os.path.dirname(launch.file)
        mounts = [launch.mounted_at(flags[flag]) for flag in _PATH_FLAGS if flag in flags]
        identity = (folder, launch.namespace, launch.image, launch.script, *flags.items(), *mounts)
        if identity not in seen and not owners & present:
            seen.add(identity)
            yield launch


def _follow_to_policy(draft: _Draft, policies: list[ConfigSource]) -> None:
    """Sets the Policy or the provider, unless the scheduler runs profiles."""
    launch, config = draft.launch, draft.config
    source, place = launch.options.algorithm_source(), launch.options.place or Place()
    if config and text_at(config.document, "apiVersion") in API_VERSIONS:
        if source != AlgorithmSource():
            draft.findings.append(_flag_overridden(launch.options))
        if source.policy:
            draft.overridden = Reference.to_policy(source.policy, launch, place, config).match(
                policies
            )
        source = read_old_configuration(config.document).algorithm_source
        place = config.document.place("algorithmSource")
    elif config and source.policy is None:
        return
    if source.provider or source.policy is None:
        draft.provider = source.provider or DEFAULT_PROVIDER
    elif source.policy.file or source.policy.config_map:
        reference = Reference.to_policy(source.policy, launch, place, config)
        draft.policy = reference.match(policies)
        draft.dangling = None if draft.policy else reference
    else:
        cause = "algorithmSource.policy names no file or ConfigMap"
        draft.findings.append(error_finding(Code.MISSING_POLICY, place, cause, "Name one."))


def _flag_overridden(options: Options) -> Finding:
    flag = next(f"--{one}" for one in (*POLICY_FLAGS, "algorithm-provider") if one in options.flags)
    cause = f"{flag} had no effect, because the algorithmSource of the --config file overrides it"
    advice = "To translate the Policy or provider that the flag names, give it as the only input."
    return Finding(Code.FLAG_IGNORED, Level.WARNING, flag, cause, advice, options.place or Place())


def _unclaimed(candidates: list[ConfigSource], drafts: list[_Draft]) -> list[ConfigSource]:
    claimed = {one for d in drafts for one in (d.config, d.policy, d.overridden)}
    return [one for one in candidates if one not in claimed]


def _pair_by_elimination(drafts: list[_Draft], unclaimed: Collection[ConfigSource]) -> None:
    """Pair a dangling reference with an unclaimed input, if neither has another possible match."""
    dangling = {draft: draft.dangling for draft in drafts if draft.dangling}
    for draft, reference in dangling.items():
        draft.dangling = None
        candidates = [one for one in unclaimed if reference.could_be(one)]
        rivals = {str(one) for one in dangling.values() if any(map(one.could_be, candidates))}
        if len(candidates) != 1 or len(rivals) != 1:
            draft.findings.append(reference.missing())
            continue
        if reference.is_to_policy:
            draft.policy = candidates[0]
        else:
            draft.config = candidates[0]
        draft.findings.append(
            _paired(f"{candidates[0]} is assumed to be {reference}", reference.place)
        )


def _paired(cause: str, place: Place) -> Finding:
    advice = "Check that they belong together."
    return Finding(Code.PAIRED_BY_ELIMINATION, Level.WARNING, "inputs", cause, advice, place)


def _only_has_settings(draft: _Draft) -> bool:
    """Whether this is a configuration with no rules, which may have run with a Policy.

    From 1.19 only a flag could name the Policy, so the configuration has no reference to follow.
    """
    is_settled = draft.launch.owner.value or draft.provider or draft.policy
    if draft.config is None or is_settled or not draft.has_no_errors:
        return False
    document = draft.config.document
    profiles = list(document.entries("profiles"))
    rules = [profile.at(key).value for profile in profiles for key in ("plugins", "pluginConfig")]
    ran_policies = text_at(document, "apiVersion").endswith(("/v1beta1", "/v1beta2"))
    return ran_policies and not any([*rules, document.at("extenders").value])


def _finish(draft: _Draft, inventory: Inventory) -> FoundScheduler:
    launch, config, policy = draft.launch, draft.config, draft.policy
    names = scheduler_names(config) if config else [launch.options.flags.get("scheduler-name")]
    release = launch.release
    return FoundScheduler(
        name=unmask(next(iter(names), None) or DEFAULT_SCHEDULER),
        findings=(*inventory.warnings, *draft.findings, *(policy.errors if policy else ())),
        policy=policy,
        provider=draft.provider,
        config=config,
        launch=launch,
        source=release if release and release <= LAST_WITH_POLICY else None,
        bindings=tuple(inventory.bindings),
        roles=tuple(inventory.roles),
        config_maps=tuple(inventory.config_maps),
        key_files=inventory.key_files,
    )
