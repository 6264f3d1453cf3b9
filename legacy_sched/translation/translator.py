"""One scheduler to one configuration for the target."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from attrs import evolve, frozen

from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.config import targets
from legacy_sched.config.extender_mistakes import extender_mistakes
from legacy_sched.config.extenders import ignored_resources
from legacy_sched.config.modern import Configuration, PluginEntry, ProfileConfig
from legacy_sched.config.names import is_subdomain
from legacy_sched.config.release import MODERN_MODEL, Release
from legacy_sched.config.targets import Target, target_for
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.settings import Settings, algorithm_of, settings_of
from legacy_sched.documents.document import Document, plain
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.structure import unstructure
from legacy_sched.documents.text import listing
from legacy_sched.framework.profiles import load
from legacy_sched.framework.traps import find_traps
from legacy_sched.legacy.options import SYSTEM_NAMESPACE
from legacy_sched.objects.pods import DEFAULT_SCHEDULER
from legacy_sched.translation.actions import Move, checklist
from legacy_sched.translation.from_policy import plan_algorithm
from legacy_sched.translation.from_profile import keep_foreign_entries, plan_profile
from legacy_sched.translation.layout import lay_out
from legacy_sched.translation.old_profiles import load_old_profiles
from legacy_sched.translation.plan import Plan
from legacy_sched.translation.result import Translation
from legacy_sched.translation.scores import fit_weights
from legacy_sched.translation.spreading import warn_of_unlabelled_nodes
from legacy_sched.translation.surroundings import fit_settings, judge_extenders

_USUAL_BIND_TIMEOUT = 600


@frozen
class Aim:
    release: Release = MODERN_MODEL
    spell_out_defaults: bool = False
    keep_filters: bool = False
    skip_unknown: bool = False
    nodes: NodeTable | None = None

    @property
    def target(self) -> Target:
        return target_for(self.release)


def translate_scheduler(found: FoundScheduler, aim: Aim) -> Translation:
    target, settings = aim.target, settings_of(found)
    if (unchanged := _if_already_modern(found, aim)) is not None:
        return unchanged
    rules, findings = (_from_algorithm if found.is_legacy else _from_profiles)(found, settings, aim)
    names = [profile.scheduler_name or "" for profile in rules.profiles]
    around, more = fit_settings(settings, names, found.source, target)
    config = evolve(around, profiles=rules.profiles, extenders=rules.extenders)
    value = unstructure(config)
    _check_that_it_loads(value, found, target)
    findings += [*more, *checklist(Move(found, settings, config, aim.release))]
    return _result(value, findings, found, aim)


def _from_algorithm(
    found: FoundScheduler, settings: Settings, aim: Aim
) -> tuple[Configuration, list[Finding]]:
    algorithm = algorithm_of(found, settings, aim.skip_unknown)
    plan = Plan(aim.target, found.source, aim.nodes)
    plan_algorithm(plan, algorithm, aim.spell_out_defaults, aim.keep_filters)
    _keep_plugins_beside_policy(plan, found, settings)
    extenders = fit_weights(plan, algorithm.extenders)
    profile = _finish(plan, found.name, settings, bool(ignored_resources(algorithm.extenders)))
    verdicts = judge_extenders(extenders, algorithm.extender_places, found.source, aim.target)
    return Configuration(profiles=(profile,), extenders=tuple(extenders)), [
        *plan.findings,
        *algorithm.findings,
        *verdicts,
    ]


def _keep_plugins_beside_policy(plan: Plan, found: FoundScheduler, settings: Settings) -> None:
    given, *others = settings.config.profiles or (ProfileConfig(),)
    place = found.config.document.place() if found.config else Place()
    keep_foreign_entries(plan, given.plugins, with_scores=True)
    if "queueSort" in plan.extra:
        plan.extra["queueSort"] = evolve(
            plan.extra["queueSort"], disabled=(PluginEntry("PrioritySort"),)
        )
    plan.args |= {
        one.name: one.args for one in given.plugin_config if one.name not in targets.PLUGINS
    }
    named = [e.name for point in given.plugins.values() for e in (*point.enabled, *point.disabled)]
    named += [one.name for one in given.plugin_config]
    if dropped := [name for name in dict.fromkeys(named) if name in targets.PLUGINS]:
        message = (
            f"the entries for {listing(dropped)} beside the Policy are left out: the Policy decides"
        )
        plan.warn(
            "setting-dropped",
            "plugins",
            message,
            "Add them to the new profile if you need them.",
            place,
        )
    if others:
        message = (
            "a Policy ran one profile only, so "
            f"{listing(str(one.scheduler_name) for one in others)} are left out"
        )
        plan.warn(
            "setting-dropped",
            "profiles",
            message,
            "Add them to the new file if you need them.",
            place,
        )
    if (
        found.source == Release(22)
        and found.config
        and given.scheduler_name not in (None, DEFAULT_SCHEDULER)
    ):
        message = (
            f"with a Policy, 1.22 ran as {DEFAULT_SCHEDULER} whatever the file said; now it runs "
            f"as {found.name}"
        )
        plan.warn(
            "name-was-reset", "schedulerName", message, "Check which name your pods ask for.", place
        )


def _from_profiles(
    found: FoundScheduler, settings: Settings, aim: Aim
) -> tuple[Configuration, list[Finding]]:
    assert found.config is not None
    document, target = found.config.document, aim.target
    loaded = load_old_profiles(document, found.source)
    extenders, profiles = loaded.config.extenders, []
    message = (
        f"the {loaded.target.version} file is brought to {target.version}, with the plugins and "
        f"weights that it ran on {loaded.target.release}"
    )
    findings = [
        Finding(
            "brought-to-target",
            Level.WARNING,
            loaded.target.version,
            message,
            "Where the defaults have changed, the old ones are written out.",
            document.place("apiVersion"),
        )
    ]
    for profile in loaded.profiles:
        plan = Plan(target, found.source, aim.nodes)
        plan_profile(plan, profile, loaded.target, aim.keep_filters)
        fit_weights(plan, ())
        name = found.name if profile is loaded.profiles[0] else profile.name
        laid_out = _finish(plan, name, settings, bool(ignored_resources(extenders)))
        percentage = profile.config.percentage_of_nodes_to_score
        if percentage is not None and target.release not in targets.PERCENTAGE_PER_PROFILE:
            message = (
                f"{target.release} has no percentageOfNodesToScore for one profile, so that of "
                f"{name} is left out"
            )
            plan.warn(
                "setting-dropped", "percentageOfNodesToScore", message, "Set it for the whole file."
            )
            percentage = None
        profiles.append(evolve(laid_out, percentage_of_nodes_to_score=percentage))
        findings += plan.findings
    places = [document.place("extenders", n) for n in range(len(extenders))]
    findings += [
        *found.findings,
        *settings.findings,
        *extender_mistakes(extenders, document.at("extenders")),
    ]
    findings += judge_extenders(extenders, places, loaded.target.release, target)
    findings += (
        trap
        for trap in find_traps(loaded)
        if trap.code == "ignored-name" and trap.subject not in targets.PLUGINS
    )
    return Configuration(profiles=tuple(profiles), extenders=extenders), findings


def _finish(plan: Plan, name: str, settings: Settings, needs_fit_args: bool) -> ProfileConfig:
    plan.preempts = settings.preempts
    if (timeout := settings.config.bind_timeout_seconds) not in (None, _USUAL_BIND_TIMEOUT):
        plan.configure("VolumeBinding", bindTimeoutSeconds=timeout)
    warn_of_unlabelled_nodes(plan)
    return lay_out(plan, name, needs_fit_args)


def _if_already_modern(found: FoundScheduler, aim: Aim) -> Translation | None:
    if found.is_legacy or found.config is None or aim.keep_filters:
        return None
    document = found.config.document
    with suppress(ConfigError):
        loaded = load(document, aim.target.release, skip_unknown=True)
        if loaded.target == aim.target and loaded.profiles[0].name == found.name:
            message = f"{aim.release} already loads this file, so it is left as it is"
            note = Finding(
                "already-modern",
                Level.WARNING,
                loaded.target.version,
                message,
                "",
                document.place(),
            )
            return _result(
                plain(document.value, Place()),
                [note, *found.findings, *loaded.findings, *find_traps(loaded)],
                found,
                aim,
            )
    return None


def _check_that_it_loads(value: object, found: FoundScheduler, target: Target) -> None:
    """Old releases let through some settings that the target refuses. The user must hear now."""
    try:
        load(Document(value), target.release, skip_unknown=True)
    except ConfigError as error:
        place = (
            found.config.document.place() if found.config else found.launch.options.place or Place()
        )
        restated = (
            evolve(
                one,
                place=evolve(place, path=one.place.path),
                message=f"{target.release} would refuse this setting: {one.message}",
            )
            for one in error.findings
        )
        raise ConfigError(*restated) from None


def _result(
    value: dict[str, Any], findings: Iterable[Finding], found: FoundScheduler, aim: Aim
) -> Translation:
    findings = [*findings, *target_notes(aim.release)]
    namespaces = (
        found.launch.namespace,
        *(piece.namespace for piece in (found.config, found.policy) if piece),
    )
    namespace = next(filter(is_subdomain, namespaces), SYSTEM_NAMESPACE)
    return Translation(
        value,
        in_order(findings),
        str(found.source) if found.source else None,
        str(aim.release),
        namespace,
    )


def target_notes(release: Release) -> Iterator[Finding]:
    if release > MODERN_MODEL:
        message = (
            f"{release} is newer than this tool knows, so this is the output for {MODERN_MODEL}"
        )
        yield Finding(
            "target-unknown",
            Level.WARNING,
            str(release),
            message,
            "Try it with kube-scheduler --write-config-to.",
        )


def in_order(findings: Iterable[Finding]) -> tuple[Finding, ...]:
    """Gravest first. A rule that has several verdicts keeps its worst."""
    levels, judged, kept = list(Level), set(), []
    for finding in sorted(findings, key=lambda finding: levels.index(finding.level)):
        key = (
            (finding.subject, finding.place.path[-3:-2], finding.data.get("extender"))
            if finding.is_verdict
            else finding
        )
        if key not in judged:
            judged.add(key)
            kept.append(finding)
    return tuple(kept)
