"""A scheduler that is configured but has no cluster yet, and what it says about its own rules."""

import os
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

from attrs import evolve, field, frozen

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.config.extenders import Extender
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.selectors import label_integer
from legacy_sched.releases.behaviour import Behaviour, behaviour_of
from legacy_sched.releases.release import Release
from legacy_sched.releases.successors import CLOUD_LIMITS
from legacy_sched.scheduling import extenders
from legacy_sched.scheduling.filtering import Rejection

if TYPE_CHECKING:
    from legacy_sched.scheduling.scheduler import Scheduler

MAX_PD_VOLUMES = "KUBE_MAX_PD_VOLS"


@frozen
class RunOptions:
    seed: int = 0
    # Honour percentageOfNodesToScore instead of scoring every node.
    sample: bool = False
    call_extenders: bool = False
    # Take every pod, whatever its schedulerName.
    all_pods: bool = False


@frozen
class RuleSet:
    """A scheduler's rules by today's plugin names, so that any two can be set side by side."""

    # The built-in rules as the release calls them. One with an argument goes by its kind.
    names: frozenset[str]
    # For each filter, the plugins that make its checks today. An extender stands for itself.
    filters: Mapping[str, tuple[str, ...]]
    scorers: Mapping[str, str]
    # Names of resources, and groups such as `example.com/`, whose fit is not checked.
    ignored_resources: frozenset[str]
    # The node labels that the configuration names.
    node_labels: frozenset[str]
    has_user_rules: bool
    # Where a Policy ran as plugins: for a plugin and its point, the name of the entry behind it.
    entries: Mapping[tuple[str, str], str] = field(factory=dict)

    def as_written(self, rule: str, point: str) -> str:
        """The name by which the user knows a rule."""
        return self.entries.get((rule, point), rule)

    def plugin_of_filter(self, rule: str, rejection: Rejection) -> str:
        return rejection.plugin or self.filters.get(rule, (rule,))[0]

    def plugin_of_scorer(self, rule: str) -> str:
        return self.scorers.get(rule, rule)

    def checks(self, plugin: str, resource: str) -> bool:
        """Whether some filter makes the checks of this plugin, and for this resource if any."""
        group, slash, _ = resource.partition("/")
        is_ignored = not self.ignored_resources.isdisjoint([resource, group + slash])
        return not is_ignored and any(plugin in plugins for plugins in self.filters.values())


@frozen(eq=False, kw_only=True)
class SchedulerSpec(ABC):
    release: Release
    options: RunOptions
    extenders: tuple[Extender, ...] = field(repr=False)
    # What was found in reading its configuration.
    notes: tuple[Finding, ...] = field(repr=False)
    # As in a real scheduler, the environment can set the limit on cloud disks. 0 if it does not.
    max_pd_volumes: int = field(
        factory=lambda: max(label_integer(os.environ.get(MAX_PD_VOLUMES)) or 0, 0)
    )

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The values of schedulerName that it answers to."""

    @property
    @abstractmethod
    def rules(self) -> RuleSet: ...

    @abstractmethod
    def on(self, cluster: Cluster) -> "Scheduler": ...

    @cached_property
    def behaviour(self) -> Behaviour:
        return behaviour_of(self.release)

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        skipped = () if self.options.call_extenders else extenders.skipped(self.extenders)
        return (*self.notes, *skipped, *self._about_the_environment())

    def takes(self, pod: Pod) -> bool:
        """Whether the pod is this scheduler's to place."""
        return self.options.all_pods or pod.scheduler_name in self.names

    def with_options(self, **changes: Any) -> Self:
        return evolve(self, options=evolve(self.options, **changes))

    def _about_the_environment(self) -> Iterator[Finding]:
        if self.max_pd_volumes and not self.rules.names.isdisjoint(CLOUD_LIMITS):
            message = (
                f"{MAX_PD_VOLUMES} is set where this tool runs, so a node takes at most "
                f"{self.max_pd_volumes} cloud disks"
            )
            advice = "Unset it, unless the real scheduler had the same value."
            yield Finding(Code.ENVIRONMENT_USED, Level.WARNING, MAX_PD_VOLUMES, message, advice)


def extender_filters(listed: Iterable[Extender]) -> dict[str, tuple[str, ...]]:
    return {one.name: (one.name,) for one in listed if one.filter_verb}
