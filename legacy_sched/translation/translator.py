"""Translates one scheduler to a configuration for the target. The package lists the steps."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from attrs import evolve, frozen

from legacy_sched.checks.catalogue import checklist
from legacy_sched.checks.deployment import Deployment, Move
from legacy_sched.checks.files import kubeconfig_for
from legacy_sched.config.extenders import Extender, ignored_resources
from legacy_sched.config.lint import URGENT_CODES, lint_extenders
from legacy_sched.config.modern import Configuration, ProfileConfig
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.settings import Settings, algorithm_of, settings_of
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, plain
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.structure import Int32, unstructure
from legacy_sched.profiles.assembly import LoadedConfig, Profile, load
from legacy_sched.profiles.lint import lint_config
from legacy_sched.releases import targets
from legacy_sched.releases.doubts import doubts_about_target
from legacy_sched.releases.release import DEFAULT_TARGET, OLDEST_MODELLED, Release
from legacy_sched.releases.targets import Target, target_for
from legacy_sched.translation import bridge
from legacy_sched.translation.bridged_rules import rules_of
from legacy_sched.translation.config_map import config_map_for
from legacy_sched.translation.config_with_policy import plan_config_entries
from legacy_sched.translation.extender_findings import judge_extenders
from legacy_sched.translation.formulas import with_changed_formulas
from legacy_sched.translation.from_policy import plan_algorithm
from legacy_sched.translation.from_profile import plan_profile
from legacy_sched.translation.layout import lay_out
from legacy_sched.translation.mending import mended
from legacy_sched.translation.old_profiles import load_to_translate
from legacy_sched.translation.plan import NodeLabels, Plan
from legacy_sched.translation.result import Translation
from legacy_sched.translation.scores import fit_weights
from legacy_sched.translation.spreading import warn_of_unlabelled_nodes
from legacy_sched.translation.surroundings import fit_settings, warn_of_dropped_settings

_USUAL_BIND_TIMEOUT = 600
_USUAL_FOLDER = "/etc/kube-scheduler"


@frozen
class TranslateOptions:
    release: Release = DEFAULT_TARGET
    spell_out_defaults: bool = False
    keep_filters: bool = False
    skip_unknown: bool = False
    nodes: NodeLabels | None = None
    # The name of the ConfigMap to output, True for the default name, or False for a plain file.
    configmap: str | bool = False
    # The URL at which `serve` will run the old rules.
    bridge: str | None = None

    @property
    def configmap_name(self) -> str | None:
        return self.configmap if isinstance(self.configmap, str) else None

    @property
    def target(self) -> Target:
        return target_for(self.release)


def translate_scheduler(found: FoundScheduler, options: TranslateOptions) -> Translation:
    found = mended(found)
    target, settings = options.target, settings_of(found)
    if (unchanged := _if_already_modern(found, settings, options)) is not None:
        return unchanged
    rules, findings, source = (_from_algorithm if found.is_legacy else _from_profiles)(
        found, settings, options
    )
    names = [profile.scheduler_name or "" for profile in rules.profiles]
    around, more = fit_settings(settings, names, found.source, target)
    config = evolve(around, profiles=rules.profiles, extenders=rules.extenders)
    value, about_kubeconfig = _with_kubeconfig(unstructure(config), found)
    loaded = _load_output(value, found, target)
    findings = [*with_changed_formulas(findings, source, loaded, options.nodes), *more]
    findings += about_kubeconfig if found.config else ()
    findings += warn_of_dropped_settings(found.config.document, config) if found.config else ()
    if options.bridge is not None:
        old = rules_of(found, settings, options.skip_unknown)
        config, findings = bridge.add_bridge(options.bridge, old, loaded, config, findings)
        loaded = _load_output(_with_kubeconfig(unstructure(config), found)[0], found, target)
    return _result(loaded, findings, _deployment(found, settings, loaded, options, True), options)


def _with_kubeconfig(
    value: dict[str, Any], found: FoundScheduler
) -> tuple[dict[str, Any], list[Finding]]:
    """The configuration with the kubeconfig that its surroundings need, or forbid."""
    connection = dict(value.get("clientConnection") or {})
    named = connection.pop("kubeconfig", None) or None
    if (needed := kubeconfig_for(found.launch, named)) == named:
        return value, []
    connection |= {"kubeconfig": needed} if needed else {}
    value = {k: v for k, v in (value | {"clientConnection": connection}).items() if v != {}}
    message = f"clientConnection.kubeconfig is set to {needed}, as it cannot start without one"
    if not needed:
        message = "clientConnection.kubeconfig is left out, as the installer sets its own"
    return value, [Finding(Code.SETTING_CHANGED, Level.WARNING, "kubeconfig", message)]


def _deployment(
    found: FoundScheduler,
    before: Settings,
    loaded: LoadedConfig,
    options: TranslateOptions,
    is_translated: bool,
) -> Deployment:
    config_map = config_map_for(loaded.document.value, found, options.configmap_name)
    path = unmask(found.launch.options.flags.get("config", ""))
    # The new image has no shell, so a file that a script wrote must come from a mount.
    if not path or found.launch.writes_config:
        path = f"{_USUAL_FOLDER}/{config_map.key}"
    move = Move(
        before, path, is_translated, str(config_map), config_map.key, bool(options.configmap)
    )
    settings = loaded.config
    if not is_translated:  # so the flags stay, and go on overriding the file
        settings = evolve(settings, leader_election=before.config.leader_election)
    return Deployment(found, options.release, settings, loaded.profiles, move)


def _from_algorithm(
    found: FoundScheduler, settings: Settings, options: TranslateOptions
) -> tuple[Configuration, list[Finding], Release]:
    algorithm = algorithm_of(found, settings, options.skip_unknown)
    plan = Plan(options.target, found.source, options.nodes)
    plan_algorithm(plan, algorithm, options.spell_out_defaults, options.keep_filters)
    if found.config:
        plan_config_entries(plan, settings.config, found.config.document.place())
    extenders = tuple(fit_weights(plan, algorithm.extenders))
    profile = _finish(plan, found.name, settings, extenders)
    about_extenders = judge_extenders(
        extenders, algorithm.extender_places, found.source, options.target.release
    )
    findings = [*plan.findings, *algorithm.findings, *about_extenders]
    source = found.source or OLDEST_MODELLED
    return Configuration(profiles=(profile,), extenders=extenders), findings, source


def _from_profiles(
    found: FoundScheduler, settings: Settings, options: TranslateOptions
) -> tuple[Configuration, list[Finding], Release]:
    assert found.config is not None
    loaded = load_to_translate(found.config.document, found.source)
    source = _source_of_profiles(found, loaded)
    extenders, profiles = loaded.config.extenders, []
    findings = [
        *found.findings,
        *settings.findings,
        *_about_old_file(loaded, found.config.document, options.target),
    ]
    for profile in loaded.profiles:
        plan = Plan(options.target, source, options.nodes)
        plan_profile(plan, profile, loaded.target, options.keep_filters)
        fit_weights(plan, ())
        name = found.name if profile is loaded.profiles[0] else profile.name
        laid_out = _finish(plan, name, settings, extenders)
        profiles.append(
            evolve(laid_out, percentage_of_nodes_to_score=_own_percentage(plan, profile))
        )
        findings += plan.findings
    return Configuration(profiles=tuple(profiles), extenders=extenders), findings, source


def _source_of_profiles(found: FoundScheduler, loaded: LoadedConfig) -> Release:
    """A file cannot have run on a release later than the one that it was loaded for."""
    return min(found.source or loaded.target.release, loaded.target.release)


def _about_old_file(loaded: LoadedConfig, document: Document, target: Target) -> Iterator[Finding]:
    was, extenders = loaded.target, loaded.config.extenders
    message = (
        f"the {was.version} file is converted to {target.version}, with the plugins and weights "
        f"that it ran on {was.release}"
    )
    advice = "Defaults that have changed are written out."
    place = document.place("apiVersion")
    yield Finding(Code.BROUGHT_TO_TARGET, Level.WARNING, was.version, message, advice, place)
    yield from lint_extenders(extenders, document.at("extenders"))
    places = [document.place("extenders", n) for n in range(len(extenders))]
    yield from judge_extenders(extenders, places, was.release, target.release)
    for finding in lint_config(loaded):
        if finding.code == Code.IGNORED_NAME and finding.subject not in targets.PLUGINS:
            yield finding


def _own_percentage(plan: Plan, profile: Profile) -> Int32 | None:
    percentage, release = profile.config.percentage_of_nodes_to_score, plan.target.release
    if percentage is None or release in targets.PERCENTAGE_PER_PROFILE:
        return percentage
    key = "percentageOfNodesToScore"
    message = f"{release} has no per-profile {key}, so that of {profile.name} is left out"
    plan.warn(Code.SETTING_DROPPED, key, message, "Set it for the whole file.")
    return None


def _finish(
    plan: Plan, name: str, settings: Settings, extenders: tuple[Extender, ...]
) -> ProfileConfig:
    plan.preempts = settings.preempts
    if (timeout := settings.config.bind_timeout_seconds) not in (None, _USUAL_BIND_TIMEOUT):
        plan.configure("VolumeBinding", bindTimeoutSeconds=timeout)
    warn_of_unlabelled_nodes(plan)
    return lay_out(plan, name, needs_fit_args=bool(ignored_resources(extenders)))


def _if_already_modern(
    found: FoundScheduler, settings: Settings, options: TranslateOptions
) -> Translation | None:
    if found.is_legacy or found.config is None or options.keep_filters:
        return None
    document = found.config.document
    value, about_kubeconfig = _with_kubeconfig(document.value, found)
    try:
        loaded = load(evolve(document, value=value), options.target.release, skip_unknown=True)
    except ConfigError:
        return None
    if loaded.target != options.target or loaded.profiles[0].name != found.name:
        return None
    message = f"{options.release} already loads this file, so it is left as it is"
    if document.repairs:
        message = (
            f"{options.release} loads these settings as they are, so only the file's syntax is "
            "repaired"
        )
    version = loaded.target.version
    note = Finding(Code.ALREADY_MODERN, Level.WARNING, version, message, "", document.place())
    is_changed = about_kubeconfig or any(one.code == Code.MENDED for one in found.findings)
    findings = [*(about_kubeconfig if is_changed else [note]), *found.findings, *loaded.findings]
    findings += [] if options.bridge is None else [bridge.ignored("there are no old rules to keep")]
    source = found.source or min(DEFAULT_TARGET, loaded.target.release)
    findings = with_changed_formulas(
        [*findings, *lint_config(loaded)], source, loaded, options.nodes
    )
    return _result(loaded, findings, _deployment(found, settings, loaded, options, False), options)


def _load_output(value: object, found: FoundScheduler, target: Target) -> LoadedConfig:
    """Load the output as the target would, to catch old settings that the target refuses."""
    place = found.config.document.place() if found.config else found.launch.options.place

    def restated(error: Finding) -> Finding:
        message = f"{target.release} would refuse this setting: {error.message}"
        return evolve(
            error,
            place=evolve(place or Place(), path=error.place.path),
            message=message,
        )

    try:
        return load(Document(value), target.release, skip_unknown=True)
    except ConfigError as error:
        raise ConfigError(*map(restated, error.findings)) from None


def _result(
    loaded: LoadedConfig,
    findings: Iterable[Finding],
    deployment: Deployment,
    options: TranslateOptions,
) -> Translation:
    source = deployment.found.source
    findings = [*findings, *checklist(deployment), *doubts_about_target(options.release)]
    return Translation(
        config=plain(loaded.document.value, Place()),
        loaded=loaded,
        findings=sorted_findings(findings),
        source=str(source) if source else None,
        target=str(options.release),
        deployment=deployment,
        configmap=options.configmap_name,
    )


def sorted_findings(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """The findings, most severe first and without duplicates. A rule keeps its worst verdict."""
    levels = list(Level)
    first: dict[Hashable, Finding] = {}
    for finding in sorted(
        findings, key=lambda f: (levels.index(f.level), f.code not in URGENT_CODES)
    ):
        first.setdefault(_rule_judged(finding) if finding.is_verdict else finding, finding)
    return tuple(first.values())


def _rule_judged(verdict: Finding) -> Hashable:
    """Identifies the rule of a verdict.

    Its name is not enough: a predicate and a priority may share a name, and two extenders a URL.
    """
    list_name = verdict.place.path[-3:-2]
    return verdict.subject, list_name, verdict.data.get("extender")
