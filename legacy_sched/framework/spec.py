"""What a FrameworkScheduler runs: a configuration's profiles, or the one made of a Policy."""

from collections.abc import Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any

from attrs import evolve, field, frozen

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.config.extenders import ignored_resources
from legacy_sched.config.modern import Configuration
from legacy_sched.config.v1alpha1 import OldConfiguration
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.legacy.generic_scheduler import not_simulated
from legacy_sched.legacy.rule_runner import plugins_by_rule
from legacy_sched.objects.base import DEFAULT_SCHEDULER
from legacy_sched.policy.algorithm import Algorithm
from legacy_sched.policy.as_profile import as_profile, entries_by_plugin
from legacy_sched.profiles.assembly import LoadedConfig, Profile
from legacy_sched.profiles.lint import lint_config
from legacy_sched.profiles.user_plugins import user_plugins
from legacy_sched.releases import successors
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.doubts import doubts_about_model, doubts_about_plugins
from legacy_sched.releases.release import Release, nearest_modelled
from legacy_sched.releases.successors import REQUIRED_LABELS, plugins_today
from legacy_sched.scheduling.spec import RuleSet, RunOptions, SchedulerSpec, extender_filters

if TYPE_CHECKING:
    from legacy_sched.framework.scheduler import FrameworkScheduler


@frozen(eq=False, kw_only=True)
class FrameworkSpec(SchedulerSpec):
    profiles: tuple[Profile, ...]
    # The settings around the profiles, such as sampling and back-off.
    settings: Configuration = field(repr=False)
    # The Policy that the profile was made of, with only the user's own rules left in it.
    policy: Algorithm | None = None
    entries: Mapping[tuple[str, str], str] = field(factory=dict, repr=False)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(profile.name for profile in self.profiles)

    @cached_property
    def rules(self) -> RuleSet:
        profiles = self.profiles
        filters = {n for one in profiles for at in ("filter", "preEnqueue") for n in one.points[at]}
        scorers = {name for one in profiles for name in one.weights}
        everywhere = {name for one in profiles for names in one.points.values() for name in names}
        by_filter = {name: _today(name, at_score=False) for name in filters}
        by_scorer = {name: _today(name, at_score=True) for name in scorers}
        if any(map(_requires_labels, profiles)):
            by_filter["NodeAffinity"] += (REQUIRED_LABELS,)
        if policy := self.policy:
            by_filter |= plugins_by_rule(policy.predicates, policy.registry)
            by_scorer |= plugins_by_rule(policy.priorities, policy.registry)
        fit_args = [one.args["NodeResourcesFit"] for one in profiles]
        ignored = ignored_resources(self.extenders) or frozenset(
            name for args in fit_args for name in args.ignored_resources
        )
        groups = {f"{group}/" for args in fit_args for group in args.ignored_resource_groups}
        return RuleSet(
            names=frozenset(filters | scorers),
            filters=by_filter | extender_filters(self.extenders),
            scorers={name: plugins[0] for name, plugins in by_scorer.items()},
            ignored_resources=ignored | groups,
            node_labels=frozenset(label for one in profiles for label in _labels_in(one.args)),
            has_user_rules=bool(everywhere & user_plugins.keys()) or self.has_own_policy_rules,
            entries=self.entries,
        )

    @property
    def has_own_policy_rules(self) -> bool:
        return bool(self.policy and (self.policy.predicates or self.policy.priorities))

    def on(self, cluster: Cluster) -> "FrameworkScheduler":
        from legacy_sched.framework.scheduler import FrameworkScheduler  # which imports this module

        return FrameworkScheduler(cluster, self)


def spec_of_profiles(
    loaded: LoadedConfig, release: Release, options: RunOptions, only: str | None = None
) -> FrameworkSpec:
    """With `only`, the profile of that name is given every pod."""
    profiles = tuple(profile for profile in loaded.profiles if only in (None, profile.name))
    if not profiles:
        names = [profile.name for profile in loaded.profiles]
        cause = f'the configuration has no profile "{only}"'
        next_step = did_you_mean(only or "", names) + f"It has {listing(names)}."
        raise ConfigError(
            error_finding(Code.UNKNOWN_PROFILE, Place(), cause, next_step, only or "")
        )
    doubts = (
        *doubts_about_model(release),
        *doubts_about_plugins(release, lambda *step: any(one.runs(*step) for one in profiles)),
    )
    return FrameworkSpec(
        release=nearest_modelled(release),
        options=evolve(options, all_pods=True) if only is not None else options,
        extenders=loaded.config.extenders,
        notes=(*loaded.findings, *lint_config(loaded), *doubts),
        profiles=profiles,
        settings=loaded.config,
    )


def spec_of_policy(
    algorithm: Algorithm, settings: OldConfiguration, options: RunOptions, release: Release
) -> FrameworkSpec:
    preempts = behaviour_of(release).policy_preempts and not settings.disable_preemption
    name = settings.scheduler_name or DEFAULT_SCHEDULER
    unknown = (not_simulated(rule, release) for rule in algorithm.unknown)
    return FrameworkSpec(
        release=release,
        options=options,
        extenders=algorithm.extenders,
        notes=(*algorithm.findings, *unknown, *doubts_about_model(release)),
        profiles=(as_profile(algorithm, release, name, preempts),),
        settings=Configuration(percentage_of_nodes_to_score=settings.percentage_of_nodes_to_score),
        entries=entries_by_plugin(algorithm, release),
        policy=evolve(
            algorithm,
            predicates=tuple(rule for rule in algorithm.predicates if rule.is_user_defined),
            priorities=tuple(rule for rule in algorithm.priorities if rule.is_user_defined),
        ),
    )


def _today(plugin: str, at_score: bool) -> tuple[str, ...]:
    rule = successors.RETIRED_PLUGINS.get(plugin, (None, None))[at_score]
    return plugins_today(rule or plugin)


def _requires_labels(profile: Profile) -> bool:
    required = profile.args["NodeAffinity"].added_affinity.required
    return bool(required) and profile.runs("NodeAffinity", "filter")


def _labels_in(args: Mapping[str, Any]) -> Iterator[str]:
    yield from (one.topology_key for one in args["PodTopologySpread"].default_constraints)
    added = args["NodeAffinity"].added_affinity
    required = added.required.terms if added.required else ()
    for term in (*required, *(one.preference for one in added.preferred)):
        yield from (part.key for part in term.match_expressions)
    by_label, by_service = args["NodeLabel"], args["ServiceAffinity"]
    yield from by_label.present_labels + by_label.present_labels_preference
    yield from by_label.absent_labels + by_label.absent_labels_preference
    yield from by_service.affinity_labels + by_service.anti_affinity_labels_preference
