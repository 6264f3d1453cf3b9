"""Which rule of one scheduler answers to which of the other: each goes by its 1.34 plugin."""

from collections import Counter
from functools import cached_property

from legacy_sched.config.extenders import ignored_resources
from legacy_sched.framework.plugin import MAX_SCORE
from legacy_sched.framework.scheduler import FrameworkScheduler
from legacy_sched.legacy.generic_scheduler import GenericScheduler
from legacy_sched.policy.algorithm import Rule
from legacy_sched.releases import successors
from legacy_sched.releases.policies import MAX_PRIORITY
from legacy_sched.releases.targets import MODEL
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.scheduler import Scheduler

# Required labels are a filter of their own, though a profile has them inside NodeAffinity.
NODE_LABELS = "addedAffinity"
# No old scheduler had these, so any upgrade brings them.
NEW_SINCE_V1_13 = ("PodTopologySpread", "SchedulingGates")

_SUCCESSORS = successors.PREDICATES | successors.PRIORITIES | successors.ARGUMENTS
_BY_REASON = {
    "Insufficient": "NodeResourcesFit",
    "requested hostname": "NodeName",
    "free ports": "NodePorts",
    "match node selector": "NodeAffinity",
    "scheduler-enforced": NODE_LABELS,
}


class Side:
    def __init__(self, scheduler: Scheduler) -> None:
        self.scheduler = scheduler
        self._plugins: dict[str, str] = {}
        self.filters: set[str] = set()
        if isinstance(scheduler, GenericScheduler):
            self._read_algorithm(scheduler)
        elif isinstance(scheduler, FrameworkScheduler):
            self._read_profiles(scheduler)

    def plugin(self, rule: str, reason: str = "") -> str:
        if rule in ("GeneralPredicates", "NodeAffinity"):
            return next((to for words, to in _BY_REASON.items() if words in reason), rule)
        return self._plugins.get(rule, rule)

    def checks(self, plugin: str, reason: str) -> bool:
        """Whether it runs a filter that could give this reason."""
        resource = reason.removeprefix("Insufficient ")
        group, slash, _ = resource.partition("/")
        is_ignored = resource in self._ignored or (slash and group in self._ignored_groups)
        return plugin in self.filters and not is_ignored

    def full_marks(self, attempt: Attempt) -> Counter[str]:
        """The most that each plugin can add to a node's total."""
        marks: Counter[str] = Counter()
        most = MAX_SCORE if self.scheduler.modern else MAX_PRIORITY
        for rule, weight in attempt.weights.items():
            marks[self.plugin(rule)] += abs(weight) * most
        return marks

    @cached_property
    def _ignored(self) -> frozenset[str]:
        if isinstance(self.scheduler, GenericScheduler):
            return ignored_resources(self.scheduler.algorithm.extenders)
        assert isinstance(self.scheduler, FrameworkScheduler)
        loaded = self.scheduler.loaded
        own = (
            name
            for one in loaded.profiles
            for name in one.args["NodeResourcesFit"].ignored_resources
        )
        return ignored_resources(loaded.config.extenders) or frozenset(own)

    @cached_property
    def _ignored_groups(self) -> frozenset[str]:
        if not isinstance(self.scheduler, FrameworkScheduler):
            return frozenset()
        args = (one.args["NodeResourcesFit"] for one in self.scheduler.loaded.profiles)
        return frozenset(group for one in args for group in one.ignored_resource_groups)

    def _read_algorithm(self, scheduler: GenericScheduler) -> None:
        algorithm = scheduler.algorithm

        def plugins_of(rule: Rule) -> tuple[str, ...]:
            if rule.kind == "labelsPresence":
                return (NODE_LABELS,)
            if rule.is_users:
                return (algorithm.registry.successors.get(rule.name, rule.name),)
            return _SUCCESSORS[rule.kind].on(MODEL).plugins or (rule.kind,)

        self._plugins = {
            r.name: plugins_of(r)[0] for r in (*algorithm.predicates, *algorithm.priorities)
        }
        self.filters = {plugin for rule in algorithm.predicates for plugin in plugins_of(rule)}
        self.filters |= {extender.name for extender in algorithm.extenders if extender.filter_verb}

    def _read_profiles(self, scheduler: FrameworkScheduler) -> None:
        loaded = scheduler.loaded
        self.filters = {
            extender.name for extender in loaded.config.extenders if extender.filter_verb
        }
        for profile in (one for one in loaded.profiles if one.name in scheduler.names):
            self.filters.update(profile.points["filter"], profile.points["preEnqueue"])
            if (
                profile.runs("NodeAffinity", "filter")
                and profile.args["NodeAffinity"].added_affinity.required
            ):
                self.filters.add(NODE_LABELS)
