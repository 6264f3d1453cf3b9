"""An Algorithm: the rules in force, which `check` prints, a scheduler runs and translation maps."""

from attrs import field, frozen

from legacy_sched.config.extenders import Extender
from legacy_sched.config.policy import ARGUMENT_NAMES, Argument
from legacy_sched.documents.findings import Finding, Place
from legacy_sched.policy.registry import Entry, Registry
from legacy_sched.releases.release import Release, Span


@frozen
class ResolveOptions:
    """How to read: as one release did or, if `release` is None, as written."""

    registry: Registry  # with its gates applied
    release: Release | None = None
    # Also refuse what only that release's decoder and checks refused.
    strict: bool = False
    skip_unknown: bool = False
    hard_pod_affinity_weight: int = 1

    def within(self, releases: Span) -> bool:
        return self.release is not None and self.release in releases


@frozen
class Rule:
    name: str
    # None if v1.13 has no such rule, which is then translated but not simulated.
    entry: Entry | None = field(eq=False, repr=False)
    weight: int = 0
    place: Place = field(default=Place(), eq=False)
    # False for one that came from the defaults, or that the release always checked.
    listed: bool = True

    @property
    def argument(self) -> Argument | None:
        return self.entry.argument if self.entry else None

    @property
    def kind(self) -> str:
        """The name of its argument if it has one, which then alone gives it its meaning."""
        return ARGUMENT_NAMES[type(self.argument)] if self.argument else self.name

    @property
    def is_users(self) -> bool:
        return self.entry is not None and not self.entry.is_built_in


@frozen
class Algorithm:
    # The release that it was read as; None if it was read as written.
    source: Release | None
    registry: Registry = field(repr=False)
    predicates: tuple[Rule, ...]  # in the order of evaluation
    priorities: tuple[Rule, ...]  # in the order of their names
    # Listed and accepted, but never evaluated by the source.
    ignored: tuple[Rule, ...] = ()
    # Listed but not known, and let through on request.
    unknown: tuple[Rule, ...] = ()
    extenders: tuple[Extender, ...] = ()
    extender_places: tuple[Place, ...] = ()
    hard_pod_affinity_weight: int = 1
    always_check_all_predicates: bool = False
    # The provider whose keys stand in for each list that was not given.
    default_predicates: str | None = None
    default_priorities: str | None = None
    place: Place = Place()
    findings: tuple[Finding, ...] = ()

    @property
    def feature_gates(self) -> dict[str, bool]:
        return self.registry.feature_gates
