"""Lint: warnings about configurations that load and then misbehave."""

from collections.abc import Iterator, Sequence

from legacy_sched.config.extenders import Extender
from legacy_sched.config.lint import lint_extenders
from legacy_sched.config.modern import ALL
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, KeyPath, Level, Place
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.profiles.assembly import LoadedConfig, Profile
from legacy_sched.profiles.user_plugins import user_plugins
from legacy_sched.releases import targets
from legacy_sched.releases.behaviour import behaviour_of
from legacy_sched.releases.release import Release
from legacy_sched.releases.targets import MULTI_POINT, Target

# A code, the plugin, the keys under the profile, the cause and the advice.
Lint = tuple[Code, str, KeyPath, str, str]

_WITHOUT = {
    "SchedulingGates": "gated pods are tried, and fail at bind",
    "DefaultPreemption": "nothing is ever preempted",
    "DynamicResources": "a pod is bound with no device allocated for its claims",
}
_WITHOUT_EARLIER_STEP = {
    "filter": Code.FILTER_WITHOUT_PREFILTER,
    "preScore": Code.SCORE_WITHOUT_PRESCORE,
    "score": Code.SCORE_WITHOUT_PRESCORE,
    "reserve": Code.RESERVE_WITHOUT_PREFILTER,
}
_REFUSE_AT_PRE_FILTER = ("NodeAffinity", "VolumeRestrictions", "VolumeBinding", "VolumeZone")


def lint_config(loaded: LoadedConfig) -> list[Finding]:
    found = []
    for profile in loaded.profiles:
        for detect in _LINTERS:
            for code, plugin, keys, cause, advice in detect(profile, loaded.target):
                place, data = profile.document.place(*keys), {"profile": profile.name}
                found.append(Finding(code, Level.WARNING, plugin, cause, advice, place, data))
    extenders, listed = loaded.config.extenders, loaded.document.at("extenders")
    places = [listed.place(number) for number in range(len(extenders))]
    found += lint_extenders(extenders, listed)
    return found + list(blinding_extenders(extenders, places, loaded.target.release))


def blinding_extenders(
    extenders: Sequence[Extender], places: Sequence[Place], release: Release
) -> Iterator[Finding]:
    if not behaviour_of(release).scores_returned_nodes_as_empty:
        return
    message = (
        f"{release} scores the nodes this extender returns as if empty, which breaks packing and "
        "balancing"
    )
    advice = "If it can work from NodeNames, set nodeCacheCapable: true."
    for number, (extender, place) in enumerate(zip(extenders, places, strict=True)):
        if extender.filter_verb and not extender.node_cache_capable:
            name, data = extender.name or f"extenders[{number}]", {"extender": number}
            yield Finding(
                Code.EXTENDER_BLINDS_SCORES, Level.WARNING, name, message, advice, place, data
            )


def lacks_earlier_step(profile: Profile, plugin: str, point: str, release: Release) -> str | None:
    """The step that the plugin needs at this point and does not get, if there is one."""
    for (earlier, later), needy in targets.NEEDS_EARLIER_STEP.items():
        is_needed = later == point and plugin in needy and release in needy[plugin]
        if is_needed and not profile.runs(plugin, earlier):
            return earlier
    return None


def _missing_steps(profile: Profile, target: Target) -> Iterator[Lint]:
    for point in _WITHOUT_EARLIER_STEP:
        which = "every pod that has a choice of nodes" if "score" in point.lower() else "every pod"
        for plugin in profile.points[point]:
            if step := lacks_earlier_step(profile, plugin, point, target.release):
                cause = f"{plugin} runs at {point} without its {step}, so {which} fails"
                cause += " with 'not found'"
                advice = f"Enable it at {step} too, or remove it through multiPoint.disabled."
                yield _WITHOUT_EARLIER_STEP[point], plugin, ("plugins", step), cause, advice


def _half_off(profile: Profile, target: Target) -> Iterator[Lint]:
    claims = all(profile.runs("VolumeBinding", point) for point in ("reserve", "preBind"))
    if profile.runs("VolumeBinding", "filter") and not claims:
        cause = "VolumeBinding lacks reserve or preBind, so pods' volumes are never claimed"
        yield Code.VOLUMES_NEVER_CLAIMED, "VolumeBinding", ("plugins",), cause, "Enable it at both."
    for plugin in _REFUSE_AT_PRE_FILTER:
        if profile.runs(plugin, "preFilter") and not profile.runs(plugin, "filter"):
            cause = f"{plugin} is off at filter but on at preFilter, where it still refuses pods"
            advice = "Disable it at preFilter too, or remove it through multiPoint.disabled."
            yield Code.PREFILTER_STILL_ON, plugin, ("plugins", "filter"), cause, advice


def _missing_plugins(profile: Profile, target: Target) -> Iterator[Lint]:
    running = {name for names in profile.points.values() for name in names}
    for plugin, effect in _WITHOUT.items() if profile.config.at(MULTI_POINT).disables(ALL) else ():
        if plugin in target.defaults and plugin not in running:
            cause = f"emptying multiPoint also removed {plugin}, so {effect}"
            advice = "Enable it again, or disable only the unwanted plugins, by name."
            yield Code.MULTIPOINT_EMPTIED, plugin, ("plugins", MULTI_POINT), cause, advice


def _other_scorers(profile: Profile, target: Target) -> Iterator[Lint]:
    own = profile.config.at("score")
    accounted_for = {"VolumeBinding", *_listed_scorers(profile)}  # the first scores nothing
    stay = [f"{name} ({w})" for name, w in profile.weights.items() if name not in accounted_for]
    if own.enabled and not own.disabled and stay:
        cause = f"listing scorers does not turn the others off: {listing(stay)} stay on"
        advice = 'If they should go, add disabled: [{name: "*"}].'
        yield Code.DEFAULT_SCORERS_STAY, "score", ("plugins", "score"), cause, advice


def _weights(profile: Profile, target: Target) -> Iterator[Lint]:
    listed, usual = _listed_scorers(profile), target.default_weights
    for point in ("score", MULTI_POINT):
        for number, entry in enumerate(profile.config.at(point).enabled):
            name, weight, keys = entry.name, entry.weight, ("plugins", point, "enabled", number)
            if name not in profile.weights or (point == MULTI_POINT and name in listed):
                continue
            is_as_meant = weight is None and point == MULTI_POINT and usual.get(name, 1) == 1
            if weight and weight < 0:
                cause = f"a negative weight reverses the ranking of {name}"
                yield Code.NEGATIVE_WEIGHT, name, keys, cause, "Make it positive."
            elif not (weight or is_as_meant):
                cause = f"the weight of {name} is absent or 0, which acts as 1"
                advice = "Write the weight, or disable the plugin at score."
                yield Code.WEIGHT_ACTS_AS_ONE, name, keys, cause, advice


def _side_effects(profile: Profile, target: Target) -> Iterator[Lint]:
    own = profile.config.at(MULTI_POINT)
    for number, name in enumerate(entry.name for entry in own.enabled):
        does_both = profile.runs(name, "filter") and profile.runs(name, "score")
        if does_both and own.disables(name) and name != "VolumeBinding":
            keys = "plugins", MULTI_POINT, "enabled", number
            cause = f"{name} is enabled through multiPoint, so it both filters and scores"
            advice = "If only one was meant, disable it at the other point."
            yield Code.RUNS_AT_ALL_POINTS, name, keys, cause, advice
    spread, configured = "PodTopologySpread", {one.name for one in profile.config.plugin_config}
    if spread in _listed_scorers(profile) - configured:
        cause = f"{spread} scores with no args, so it also spreads every Service and controller"
        advice = "Write defaultingType: System to say so, or List for only pods' own constraints."
        yield Code.SYSTEM_SPREADING_ON, spread, ("plugins", "score"), cause, advice


def _outvoted_packing(profile: Profile, target: Target) -> Iterator[Lint]:
    spread, fit = "PodTopologySpread", "NodeResourcesFit"
    is_meant = any(one.name == spread for one in profile.config.plugin_config)
    against, weight = profile.weights.get(spread, 0), profile.weights.get(fit, 0)
    if profile.packs and not is_meant and against >= weight:
        cause = (
            f"{spread} spreads the replicas of every Service and controller by default, and at "
            f"weight {against} it outvotes packing, at weight {weight}"
        )
        advice = f"Give {spread} the args defaultingType: List, or {fit} a much higher weight."
        yield Code.PACKING_OUTVOTED, spread, ("pluginConfig",), cause, advice


def _misspellings(profile: Profile, target: Target) -> Iterator[Lint]:
    known, config = {*target.points, *user_plugins, *profile.unknown}, profile.config
    named: list[tuple[KeyPath, str]] = [
        (("plugins", point, "disabled", number), entry.name)
        for point, plugins in config.plugins.items()
        for number, entry in enumerate(plugins.disabled)
        if entry.name != ALL
    ]
    named += [(("pluginConfig", n), entry.name) for n, entry in enumerate(config.plugin_config)]
    for keys, name in named:
        if name not in known:
            cause = f'{target.release} has no plugin "{name}", and silently ignores this entry'
            hint = "" if name in targets.PLUGINS else did_you_mean(name, sorted(known))
            yield Code.IGNORED_NAME, name, keys, cause, hint + "Correct it or remove it."


def _listed_scorers(profile: Profile) -> set[str]:
    return {entry.name for entry in profile.config.at("score").enabled}


_LINTERS = (
    _missing_steps,
    _half_off,
    _missing_plugins,
    _other_scorers,
    _weights,
    _side_effects,
    _outvoted_packing,
    _misspellings,
)
