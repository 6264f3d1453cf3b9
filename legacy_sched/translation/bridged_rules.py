"""Which of an old scheduler's rules the bridge runs. `translate` and `serve` both ask this."""

from attrs import frozen

from legacy_sched.config.policy import RatioArguments
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.settings import Settings, algorithm_of
from legacy_sched.documents.findings import Level
from legacy_sched.policy.algorithm import Algorithm, Rule
from legacy_sched.profiles.assembly import LoadedConfig, Profile
from legacy_sched.releases import successors, targets
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.release import DEFAULT_TARGET, OLDEST_MODELLED, Release, nearest_modelled
from legacy_sched.releases.targets import target_for
from legacy_sched.translation.old_profiles import load_old_profiles


@frozen
class BridgedRules:
    """What `serve` runs of a scheduler, by the names that the verdicts use."""

    release: Release
    filters: frozenset[str]
    scorers: frozenset[str]
    # Rules that the profile scores by and the bridge does not.
    outvoted: frozenset[str] = frozenset()


def bridged_predicates(algorithm: Algorithm) -> tuple[Rule, ...]:
    return tuple(
        rule for rule in algorithm.predicates if rule.is_user_defined or _lacks_a_plugin(rule.kind)
    )


def bridged_plugins(profile: Profile) -> tuple[str, ...]:
    """The filter plugins of an old profile that are gone, or only approximated."""
    retired = successors.RETIRED_PLUGINS
    predicates = {name: retired[name][0] for name in profile.points["filter"] if name in retired}
    return tuple(name for name, kind in predicates.items() if kind and _lacks_a_plugin(kind))


def _lacks_a_plugin(predicate: str) -> bool:
    """Judged for the newest target, which has the fewest plugins, so that one bridge fits all.

    Required labels count too, since a Policy could name a label that no profile can.
    """
    successor = (successors.PREDICATES | successors.ARGUMENTS).get(predicate)
    is_kept = successor and successor.on(target_for(DEFAULT_TARGET)).level is Level.KEPT
    return not is_kept or predicate == "labelsPresence"


def rules_of(found: FoundScheduler, settings: Settings, skip_unknown: bool) -> BridgedRules:
    if found.is_legacy or found.config is None:
        return _rules_of_algorithm(algorithm_of(found, settings, skip_unknown), found.source)
    return _rules_of_profiles(load_old_profiles(found.config.document, found.source))


def _rules_of_algorithm(algorithm: Algorithm, source: Release | None) -> BridgedRules:
    release = nearest_modelled(source or OLDEST_MODELLED)
    behaviour = behaviour_of(release)

    def is_modelled(rule: Rule) -> bool:
        if rule.is_user_defined or behaviour.has_framework:
            return True
        if isinstance(rule.argument, RatioArguments) and rule.argument.resources:
            return behaviour.ratio_takes_resources
        return rule.runs_without_framework(release)

    return BridgedRules(
        release,
        frozenset(rule.name for rule in bridged_predicates(algorithm) if is_modelled(rule)),
        frozenset(rule.name for rule in algorithm.priorities if is_modelled(rule)),
        frozenset(rule.name for rule in algorithm.priorities if not is_modelled(rule)),
    )


def _rules_of_profiles(loaded: LoadedConfig) -> BridgedRules:
    scorers = frozenset(name for profile in loaded.profiles for name in profile.weights)
    filters = frozenset(name for profile in loaded.profiles for name in bridged_plugins(profile))
    built_in = scorers & frozenset(targets.PLUGINS)
    return BridgedRules(loaded.target.release, filters, built_in, scorers - built_in)
