"""Putting a profile together: which plugins run at each point, in which order, at what weight."""

from collections.abc import Iterator, Mapping
from typing import Any

from attrs import field, frozen

from legacy_sched.config import targets
from legacy_sched.config.extenders import ignored_resources
from legacy_sched.config.modern import (
    ALL,
    MULTI_POINT,
    POINTS,
    Configuration,
    PluginEntry,
    ProfileConfig,
)
from legacy_sched.config.modern_reader import Decoded, decode
from legacy_sched.config.plugin_args import ARGS
from legacy_sched.config.release import Release
from legacy_sched.config.targets import Target
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import ConfigError
from legacy_sched.documents.findings import Finding, Level, Place, fault
from legacy_sched.documents.structure import Int32
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.framework.registry import user_plugins


@frozen
class Profile:
    name: str
    points: Mapping[str, tuple[str, ...]]
    weights: Mapping[str, int]
    # Structured for a built-in plugin, with its defaults; as written for any other.
    args: Mapping[str, Any] = field(repr=False)
    # Plugins that nobody has registered, and that were let through on request.
    unknown: tuple[str, ...]
    config: ProfileConfig = field(repr=False)
    document: Document = field(repr=False)

    def runs(self, plugin: str, point: str) -> bool:
        return plugin in self.points[point]

    def to_dict(self) -> dict[str, Any]:
        plugins = {point: list(names) for point, names in self.points.items() if names}
        return {"schedulerName": self.name, "plugins": plugins, "weights": dict(self.weights)}


@frozen
class Loaded:
    config: Configuration
    target: Target
    profiles: tuple[Profile, ...]
    document: Document
    findings: tuple[Finding, ...]


def load(document: Document, release: Release, skip_unknown: bool = False) -> Loaded:
    """Raises ConfigError with every fault that would keep this release from starting."""
    decoded = decode(document, release)
    builders = [_Builder(decoded, n, skip_unknown) for n in range(len(decoded.config.profiles))]
    profiles = tuple(builder.build() for builder in builders)
    findings = [*decoded.faults, *(found for builder in builders for found in builder.findings)]
    if len({profile.points["queueSort"] for profile in profiles}) > 1:
        cause, next_step = (
            "the profiles sort their one queue differently",
            "Give all the same queueSort plugin.",
        )
        findings.append(fault("bad-plugins", document.place("profiles"), cause, next_step))
    findings = list(dict.fromkeys(findings))
    if faults := [finding for finding in findings if finding.level is Level.ERROR]:
        raise ConfigError(*faults)
    return Loaded(decoded.config, decoded.target, profiles, document, tuple(findings))


class _Builder:
    def __init__(self, decoded: Decoded, number: int, skip_unknown: bool) -> None:
        self._decoded, self._skip_unknown = decoded, skip_unknown
        self._target, self._args = decoded.target, decoded.args[number]
        self._config = decoded.config.profiles[number]
        self._part = decoded.document.at("profiles", number)
        self._known = self._target.points | {n: p.points for n, p in user_plugins.items()}
        self._unknown: dict[str, None] = {}
        self.findings: list[Finding] = []

    def build(self) -> Profile:
        multi_point = self._multi_point()
        points = {point: tuple(self._expand(point, multi_point)) for point in POINTS}
        entries = [*self._config.at("score").enabled, *multi_point]
        weights: dict[str, int] = {}
        for entry in entries:
            if "score" in self._known.get(entry.name, ()) or entry.name in points["score"]:
                # Upstream's test for overflow itself overflows once the running sum is negative.
                if entry.name not in weights and sum(weights.values()) < 0:
                    cause = "a negative weight makes the scheduler fear that scores overflow"
                    self._fault(
                        "bad-weight", self._part.place("plugins"), cause, "Make it positive."
                    )
                weights.setdefault(entry.name, entry.weight or 1)
        self._check_needs(points, {entry.name for entry in multi_point})
        args = {entry.name: entry.args for entry in self._config.plugin_config}
        args |= {
            name: self._args[name][0] if name in self._args else cls() for name, cls in ARGS.items()
        }
        scoring = {name: weights[name] for name in points["score"]}
        name = self._config.scheduler_name or ""
        return Profile(name, points, scoring, args, tuple(self._unknown), self._config, self._part)

    def _multi_point(self) -> list[PluginEntry]:
        """An entry that names a surviving default takes its place, and resets its weight."""
        own, weights = self._config.at(MULTI_POINT), self._target.default_weights
        merged = [
            PluginEntry(name, Int32(weights.get(name, 0)))
            for name in self._target.defaults
            if not own.disables(name)
        ]
        last = {entry.name: n for n, entry in enumerate(own.enabled)}
        in_place = {last[entry.name] for entry in merged if entry.name in last}
        merged = [own.enabled[last[one.name]] if one.name in last else one for one in merged]
        return merged + [entry for n, entry in enumerate(own.enabled) if n not in in_place]

    def _expand(self, point: str, multi_point: list[PluginEntry]) -> list[str]:
        own = self._config.at(point)
        named = list(dict.fromkeys(self._enabled(point)))
        if own.disables(ALL):
            return named
        inherited: list[str] = []
        for entry in multi_point:
            if entry.name not in self._known:
                self._not_found(entry.name, self._place_of(MULTI_POINT, entry.name))
            elif self._inherits(entry, point) and not own.disables(entry.name):
                if entry.name in inherited and entry.name not in named:
                    self._twice(entry.name, self._place_of(MULTI_POINT, entry.name))
                inherited.append(entry.name)
        return list(dict.fromkeys([*(n for n in named if n in inherited), *inherited, *named]))

    def _inherits(self, entry: PluginEntry, point: str) -> bool:
        # Before multiPoint the defaults were a list for each point, and not every scorer was on.
        unlisted = point == "score" and not self._target.has_multi_point and entry.weight == 0
        return point in self._known[entry.name] and not unlisted

    def _enabled(self, point: str) -> Iterator[str]:
        seen = set()
        for number, entry in enumerate(self._config.at(point).enabled):
            name, place = entry.name, self._part.place("plugins", point, "enabled", number)
            if name in seen:
                self._twice(name, place)
            elif name not in self._known:
                self._not_found(name, place)
            elif point not in self._known[name] and self._target.release.minor >= 22:
                cause = f"{name} does not run at {point} in {self._target.release}"
                self._fault(
                    "wrong-point",
                    place,
                    cause,
                    f"Its points are {listing(self._known[name])}.",
                    name,
                )
            seen.add(name)
            yield name

    def _check_needs(self, points: Mapping[str, tuple[str, ...]], multi_point: set[str]) -> None:
        place, own = self._part.place("plugins"), self._config.at(MULTI_POINT)
        # An unknown plugin under multiPoint may be the one that sorts or binds.
        may_be_met = any(entry.name in self._unknown for entry in own.enabled)
        if len(points["queueSort"]) > 1 or not (points["queueSort"] or may_be_met):
            cause = (
                f"exactly one queueSort plugin is needed, and there are {len(points['queueSort'])}"
            )
            self._fault(
                "bad-plugins", place, cause, "Enable PrioritySort, or disable it beside your own."
            )
        if not (points["bind"] or may_be_met):
            self._fault("bad-plugins", place, "there is no bind plugin", "Enable DefaultBinder.")
        fit = "NodeResourcesFit"
        fit_is_made = any(fit in names for names in points.values()) or (
            self._target.has_multi_point and fit in multi_point
        )
        if fit_is_made and fit in self._args:
            args, part = self._args[fit]
            self.findings += args.faults(part)
        elif not (fit_is_made or fit in self._args) and ignored_resources(
            self._decoded.config.extenders
        ):
            cause = (
                f"an extender has ignoredByScheduler, which needs args for {fit} in every profile"
            )
            self._fault(
                "bad-plugins", place, cause, f"Add a pluginConfig entry for {fit}, or enable it."
            )

    def _place_of(self, point: str, name: str) -> Place:
        numbers = [
            n for n, entry in enumerate(self._config.at(point).enabled) if entry.name == name
        ]
        return self._part.place("plugins", point, "enabled", numbers[-1])

    def _not_found(self, name: str, place: Place) -> None:
        target = self._target
        if name in targets.PLUGINS:
            cause = f"{target.release} has no plugin {name} in {target.version}"
            self._fault(
                "unknown-plugin", place, cause, "Run `legacy-sched translate` on this file.", name
            )
        elif not self._skip_unknown:
            next_step = did_you_mean(name, self._known) + (
                "If your scheduler is built with it, load it with --plugin, or use --skip-unknown."
            )
            self._fault(
                "unknown-plugin", place, f'the plugin "{name}" does not exist', next_step, name
            )
        elif name not in self._unknown:
            self._unknown[name] = None
            cause = (
                f"{name} is not a plugin of kube-scheduler, so it is neither checked nor run here"
            )
            advice = "Only a scheduler image that is built with it will start."
            self.findings.append(
                Finding("unknown-plugin", Level.WARNING, name, cause, advice, place)
            )

    def _twice(self, name: str, place: Place) -> None:
        self._fault("repeated-plugin", place, f"{name} is enabled twice", "Keep one entry.", name)

    def _fault(
        self, code: str, place: Place, cause: str, next_step: str, subject: str = ""
    ) -> None:
        self.findings.append(fault(code, place, cause, next_step, subject))
