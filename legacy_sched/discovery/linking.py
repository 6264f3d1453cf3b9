"""Follows references from flags, through mounts and ConfigMaps, to the files that were in force."""

from collections.abc import Collection, Iterator

from attrs import Factory, define, evolve

from legacy_sched.config.v1alpha1 import API_VERSIONS, AlgorithmSource
from legacy_sched.discovery.choosing import labelled
from legacy_sched.discovery.config_source import ConfigSource, scheduler_names, text_at
from legacy_sched.discovery.copies import merged
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.installers.catalog import KOPS
from legacy_sched.discovery.inventory import Inventory
from legacy_sched.discovery.launches import PATH_FLAGS, Launch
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


@define(eq=False)
class _Draft:
    """A FoundScheduler whose references are still being resolved."""

    launch: Launch
    config: ConfigSource | None = None
    policy: ConfigSource | None = None
    provider: str | None = None
    # A Policy that a flag names, but that the configuration overrides.
    overridden: ConfigSource | None = None
    # The files that the copies of the launch name.
    of_copies: list[ConfigSource] = Factory(list)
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
    unnamed = _unclaimed(inventory.configs, drafts)
    drafts += [_Draft(Launch(typed), one) for one in unnamed]
    for draft in drafts:
        draft.findings += draft.config.errors if draft.config else ()
        if draft.has_no_errors:
            try:
                _follow_to_policy(draft, inventory.policies)
            except InputError as error:
                draft.findings += error.findings
    _pair_by_elimination(drafts, _unclaimed(inventory.policies, drafts))
    unclaimed = _unclaimed(inventory.policies, drafts)
    unnamed += unclaimed
    main = [draft for draft in drafts if not draft.launch.is_incidental]
    if len(main) == len(unclaimed) == 1 and _only_has_settings(main[0]):
        main[0].policy = policy = unclaimed.pop()
        cause = f"{policy} is assumed to be the Policy that ran with {main[0].config}"
        main[0].findings.append(_paired(cause, policy.document.place()))
    shared = FoundScheduler(
        DEFAULT_SCHEDULER,
        findings=(*dict.fromkeys(inventory.warnings), *inventory.not_read()),
        bindings=tuple(inventory.bindings),
        roles=tuple(inventory.roles),
        api_server=inventory.api_server,
        config_maps=tuple(inventory.config_maps),
        key_files=inventory.key_files,
    )
    found = [_finish(draft, shared, unnamed) for draft in drafts]
    unreferenced = (_finish(_Draft(Launch(typed), policy=one), shared, []) for one in unclaimed)
    return labelled([*found, *(evolve(one, is_unreferenced=True) for one in unreferenced)])


def _launched(inventory: Inventory, typed: Options) -> Iterator[_Draft]:
    launches = merged(inventory.launches, [*inventory.configs, *inventory.policies])
    drafts = [_draft_of(one, typed, inventory) for one in launches]
    _give_kops_its_object(drafts, inventory.configs)
    drafts = [draft for draft in drafts if draft.launch.is_certain or draft.config]
    yield from drafts
    # Typed flags that name no file merely add to whichever scheduler the inputs describe.
    names_a_file = bool(typed.flags.keys() & {*PATH_FLAGS, "policy-configmap"})
    has_files = bool(inventory.policies or inventory.configs)
    if not drafts and (names_a_file or ("algorithm-provider" in typed.flags and not has_files)):
        yield _draft_of(Launch(), typed, inventory)


def _draft_of(launch: Launch, typed: Options, inventory: Inventory) -> _Draft:
    launch = launch.with_flags(typed.flags)
    draft = _Draft(launch, findings=[*launch.errors, *launch.warnings])
    if path := launch.options.flags.get("config"):
        reference = Reference(False, launch, launch.options.place or Place(), path)
        draft.config = reference.match(inventory.configs)
        draft.dangling = None if draft.config else reference
    for copy in launch.copies:
        for flag, files in zip(PATH_FLAGS, (inventory.configs, inventory.policies), strict=True):
            if path := copy.options.flags.get(flag):
                named = Reference(flag != "config", copy, Place(), path).match(files)
                draft.of_copies += [named] if named else []
    return draft


def _give_kops_its_object(drafts: list[_Draft], configs: list[ConfigSource]) -> None:
    """kops takes the configuration as an object beside the Cluster, which does not name it."""
    for draft in drafts:
        if draft.launch.installer is KOPS and not draft.launch.named_files:
            objects = [one for one in _unclaimed(configs, drafts) if not (one.key or one.path)]
            objects = [one for one in objects if one.file == draft.launch.file] or objects
            draft.config = objects[0] if len(objects) == 1 else None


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
    claimed = {one for d in drafts for one in (d.config, d.policy, d.overridden, *d.of_copies)}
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


def _is_chosen(config: ConfigSource) -> bool:
    """An installer's own field describes a scheduler once it has profiles or extenders."""
    return not config.path or any(config.document.at(k).value for k in ("profiles", "extenders"))


def _finish(draft: _Draft, shared: FoundScheduler, unnamed: list[ConfigSource]) -> FoundScheduler:
    launch, config, policy = draft.launch, draft.config, draft.policy
    names = scheduler_names(config) if config else [launch.options.flags.get("scheduler-name")]
    release = launch.release
    has_command_line = bool(launch.words or launch.container.value)
    return evolve(
        shared,
        name=unmask(next(iter(names), None) or DEFAULT_SCHEDULER),
        findings=(*shared.findings, *draft.findings, *(policy.errors if policy else ())),
        policy=policy,
        provider=draft.provider,
        config=config,
        launch=launch,
        source=release if release and release <= LAST_WITH_POLICY else None,
        is_incidental=launch.is_incidental and not (config and _is_chosen(config)),
        unnamed_files=tuple(unnamed) if has_command_line else (),
    )
