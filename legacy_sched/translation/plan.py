"""What a profile should do, gathered rule by rule, before it is laid out for a target."""

from collections.abc import Mapping
from typing import Any

from attrs import Factory, define, evolve, frozen

from legacy_sched.config.modern import PluginEntry, PluginSet
from legacy_sched.config.policy import Argument
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.documents.text import listing
from legacy_sched.releases.behaviour import Behaviour, behaviour_of
from legacy_sched.releases.release import OLDEST_MODELLED, Release, Span
from legacy_sched.releases.targets import Target

# The labels of each node, by its name.
NodeLabels = Mapping[str, Mapping[str, str]]


@frozen
class SourceRule:
    """One old rule. `kind` is its built-in name, or its argument if it has one."""

    name: str
    kind: str | Argument
    weight: int = 0
    place: Place = Place()
    # Whether it gets a verdict (kept, approximated or lost). True for rules that the user listed,
    # and for defaults written out by `--defaults source`.
    judged: bool = True


@define
class Plan:
    target: Target
    source: Release | None
    # The real nodes, if a dump was given.
    nodes: NodeLabels | None = None
    filters: set[str] = Factory(set)
    # None leaves the target's scorers as they are.
    scores: dict[str, int] | None = None
    args: dict[str, Any] = Factory(dict)
    preempts: bool = True
    # Entries carried over from the user's configuration, by extension point.
    extra: dict[str, PluginSet] = Factory(dict)
    findings: list[Finding] = Factory(list)

    @property
    def source_behaviour(self) -> Behaviour:
        """With no source known, translation aims at v1.13."""
        return behaviour_of(self.source or OLDEST_MODELLED)

    def source_in(self, releases: Span) -> bool:
        return self.source is not None and self.source in releases

    def score(self, plugin: str, weight: int) -> None:
        self.scores = (self.scores or {}) | {plugin: weight}

    def weight_of(self, plugin: str) -> int:
        return (self.scores or {}).get(plugin, 0)

    def configure(self, plugin: str, **args: Any) -> None:
        self.args[plugin] = (self.args.get(plugin) or {}) | args

    def enable(self, point: str, entry: PluginEntry) -> None:
        """Add an entry of the user's own, unless that plugin is already at the point."""
        known = self.extra.get(point, PluginSet())
        if all(one.name != entry.name for one in known.enabled):
            self.extra[point] = evolve(known, enabled=(*known.enabled, entry))

    def judge(
        self,
        rule: SourceRule,
        level: Level,
        code: Code,
        message: str,
        advice: str = "",
        plugins: tuple[str, ...] = (),
    ) -> None:
        """Record a rule's verdict. One that is not `judged` gets a warning, unless it is kept."""
        if rule.judged or level is not Level.KEPT:
            level = level if rule.judged else Level.WARNING
            data = {"plugins": list(plugins)}
            self.findings.append(Finding(code, level, rule.name, message, advice, rule.place, data))

    def keep(self, rule: SourceRule, *plugins: str, note: str = "") -> None:
        message = f"{rule.name} becomes {listing(plugins)}{note}"
        self.judge(rule, Level.KEPT, Code.KEPT, message, "", plugins)

    def warn(
        self,
        code: Code,
        subject: str,
        message: str,
        advice: str,
        place: Place | None = None,
        **data: Any,
    ) -> None:
        place = place or Place()
        self.findings.append(Finding(code, Level.WARNING, subject, message, advice, place, data))
