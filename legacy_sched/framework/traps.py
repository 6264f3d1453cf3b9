"""Configurations that load cleanly and then misbehave."""

from collections.abc import Iterator

from legacy_sched.config import targets
from legacy_sched.config.extender_mistakes import extender_mistakes
from legacy_sched.config.modern import ALL, MULTI_POINT
from legacy_sched.config.release import Release
from legacy_sched.config.targets import Target
from legacy_sched.documents.findings import Finding, KeyPath, Level
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.framework.profiles import Loaded, Profile
from legacy_sched.framework.registry import user_plugins

# A code, the plugin, the keys under the profile, the cause and the advice.
Trap = tuple[str, str, KeyPath, str, str]

_WITHOUT = {
    "SchedulingGates": "gated pods are tried, and fail at bind",
    "DefaultPreemption": "nothing is ever preempted",
    "DynamicResources": "a pod is bound with no device allocated for its claims",
}
_REFUSE_AT_PRE_FILTER = ("NodeAffinity", "VolumeRestrictions", "VolumeBinding", "VolumeZone")


def find_traps(loaded: Loaded) -> list[Finding]:
    found = [
        Finding(
            code,
            Level.WARNING,
            plugin,
            cause,
            advice,
            profile.document.place(*keys),
            {"profile": profile.name},
        )
        for profile in loaded.profiles
        for look in (_missing_steps, _missing_plugins, _weights, _side_effects, _misspellings)
        for code, plugin, keys, cause, advice in look(profile, loaded.target)
    ]
    return found + list(extender_mistakes(loaded.config.extenders, loaded.document.at("extenders")))


def lacks_earlier_step(profile: Profile, plugin: str, point: str, release: Release) -> str | None:
    """The step that the plugin needs at this point and does not get, if there is one."""
    for (earlier, later), needy in targets.NEEDS_EARLIER_STEP.items():
        if later == point and plugin in needy and release in needy[plugin]:
            return None if profile.runs(plugin, earlier) else earlier
    return None


def _missing_steps(profile: Profile, target: Target) -> Iterator[Trap]:
    for point in ("filter", "score", "reserve"):
        for plugin in profile.points[point]:
            if step := lacks_earlier_step(profile, plugin, point, target.release):
                which = "every pod that has a choice of nodes" if point == "score" else "every pod"
                cause = (
                    f"{plugin} runs at {point} without its {step}, so {which} fails with "
                    "'not found'"
                )
                advice = f"Enable it at {step} too, or remove it through multiPoint.disabled."
                yield f"{point}-without-{step.lower()}", plugin, ("plugins", step), cause, advice
    if profile.runs("VolumeBinding", "filter") and not all(
        profile.runs("VolumeBinding", point) for point in ("reserve", "preBind")
    ):
        cause = (
            "VolumeBinding lacks reserve or preBind, so pods are bound but their volumes are "
            "never claimed"
        )
        yield "volumes-never-claimed", "VolumeBinding", ("plugins",), cause, "Enable it at both."
    refusing = [
        p
        for p in _REFUSE_AT_PRE_FILTER
        if profile.runs(p, "preFilter") and not profile.runs(p, "filter")
    ]
    for plugin in refusing:
        cause = f"{plugin} is off at filter but on at preFilter, where it still refuses some pods"
        yield (
            "prefilter-still-on",
            plugin,
            ("plugins", "filter"),
            cause,
            "Disable it at preFilter too.",
        )


def _missing_plugins(profile: Profile, target: Target) -> Iterator[Trap]:
    if profile.config.at(MULTI_POINT).disables(ALL):
        for plugin, effect in _WITHOUT.items():
            if plugin in target.defaults and not any(
                plugin in names for names in profile.points.values()
            ):
                cause = f"emptying multiPoint also removed {plugin}, so {effect}"
                advice = "Enable it again, or disable only the unwanted plugins, by name."
                yield "multipoint-emptied", plugin, ("plugins", MULTI_POINT), cause, advice


def _weights(profile: Profile, target: Target) -> Iterator[Trap]:
    own = profile.config.at("score")
    listed = {entry.name for entry in own.enabled}
    stay = [
        f"{p} ({w})" for p, w in profile.weights.items() if p not in listed and p != "VolumeBinding"
    ]
    if own.enabled and not own.disabled and stay:
        cause = f"listing scorers does not turn the others off: {listing(stay)} stay on"
        yield (
            "default-scorers-stay",
            "score",
            ("plugins", "score"),
            cause,
            'If they should go, add disabled: [{name: "*"}].',
        )
    for point in ("score", MULTI_POINT):
        for number, entry in enumerate(profile.config.at(point).enabled):
            name, keys = entry.name, ("plugins", point, "enabled", number)
            if name not in profile.weights or (point == MULTI_POINT and name in listed):
                continue
            usual = target.default_weights.get(name, 1)
            if (entry.weight or 0) < 0:
                yield (
                    "negative-weight",
                    name,
                    keys,
                    f"a negative weight reverses the ranking of {name}",
                    "Make it positive.",
                )
            elif not entry.weight and (usual != 1 or point == "score"):
                cause = (
                    f"a weight that is absent or 0 acts as 1: {name} is neither off nor left at "
                    "its default"
                )
                yield (
                    "weight-acts-as-one",
                    name,
                    keys,
                    cause,
                    "Write the weight, or disable the plugin at score.",
                )


def _side_effects(profile: Profile, target: Target) -> Iterator[Trap]:
    own = profile.config.at(MULTI_POINT)
    for number, entry in enumerate(own.enabled):
        name = entry.name
        if (
            own.disables(name)
            and profile.runs(name, "filter")
            and profile.runs(name, "score")
            and name != "VolumeBinding"
        ):
            cause = f"{name} is enabled through multiPoint, so it both filters and scores"
            advice = "If only one was meant, disable it at the other point."
            yield (
                "runs-at-all-points",
                name,
                ("plugins", MULTI_POINT, "enabled", number),
                cause,
                advice,
            )
    configured = {entry.name for entry in profile.config.plugin_config}
    listed = {entry.name for entry in profile.config.at("score").enabled}
    if "PodTopologySpread" in listed - configured:
        cause = (
            "PodTopologySpread scores with no args, so it also spreads every Service and controller"
        )
        advice = (
            "Write defaultingType: System to say so, or List to follow only pods' own constraints."
        )
        yield "system-spreading-on", "PodTopologySpread", ("plugins", "score"), cause, advice


def _misspellings(profile: Profile, target: Target) -> Iterator[Trap]:
    known = {ALL, *target.points, *user_plugins, *profile.unknown}
    named: list[tuple[KeyPath, str]] = [
        (("plugins", point, "disabled", number), entry.name)
        for point, plugins in profile.config.plugins.items()
        for number, entry in enumerate(plugins.disabled)
    ]
    named += [
        (("pluginConfig", n), entry.name) for n, entry in enumerate(profile.config.plugin_config)
    ]
    for keys, name in named:
        if name not in known:
            cause = (
                f'{target.release} has no plugin "{name}", and ignores this entry without a word'
            )
            hint = "" if name in targets.PLUGINS else did_you_mean(name, known - {ALL})
            yield "ignored-name", name, keys, cause, hint + "Mend it or remove it."
