"""One pod before both schedulers on the same state: how far they agree, and who is to blame."""

from collections import Counter
from collections.abc import Collection, Iterator

import numpy as np
from attrs import frozen

from legacy_sched.cluster.columns import Mask, Rows
from legacy_sched.comparison.sides import NEW_SINCE_V1_13, NODE_LABELS, Side
from legacy_sched.scheduling.decision import Attempt

# Nodes that fit only under the new scheduler, or only under the old; or another choice among them.
GAINED, LOST, RANKED = "fits now", "no longer fits", "ranks differently"
CONFIGURATION, UPGRADE = "configuration", "upgrade"
_AN_ERROR = "an error"


@frozen
class Cause:
    kind: str
    rule: str
    origin: str
    # Only one of the two runs the filter.
    one_sided: bool = False

    @property
    def is_fit(self) -> bool:
        return self.kind != RANKED


@frozen(eq=False)
class Difference:
    cause: Cause
    reason: str
    # For a fit, the nodes in question. For a ranking, the old choice and the new.
    rows: Rows


@frozen(eq=False)
class Judgement:
    old: Attempt
    new: Attempt
    # None unless there was a choice to make.
    agreement: float | None
    fits_differ: bool
    differences: list[Difference]

    @property
    def error(self) -> str | None:
        """The first failure of a user's rule or an extender, after which nothing can be told."""
        return next(map(str, (*self.old.rule_errors, *self.new.rule_errors)), None)


@frozen
class Judge:
    old: Side
    new: Side
    # The scorers that the new side sets up otherwise than a faithful translation would.
    reconfigured: Collection[str]

    def judge(self, old: Attempt, new: Attempt) -> Judgement:
        was, now, was_best = (_mask(old, rows) for rows in (old.feasible, new.feasible, old.best))
        differences: list[Difference] = []
        if fits_differ := bool((was != now).any()):
            differences += self._blame_filters(GAINED, old, now & ~was, self.old, self.new)
            differences += self._blame_filters(LOST, new, was & ~now, self.new, self.old)
        if max(len(old.feasible), len(new.feasible)) < 2:
            return Judgement(old, new, None, fits_differ, differences)
        agreed = was_best[new.best]
        if not agreed.all():
            # Where a filter took the choice away, or opened a new one, no score is to blame.
            strays, passed_over = new.best[~agreed & was[new.best]], old.best[now[old.best]]
            if len(strays) and len(passed_over):
                differences.append(self._blame_scores(old, new, passed_over, int(strays[0])))
        return Judgement(
            old, new, float(agreed.mean()) if len(agreed) else 0.0, fits_differ, differences
        )

    def _blame_filters(
        self, kind: str, refusing: Attempt, nodes: Mask, own: Side, other: Side
    ) -> Iterator[Difference]:
        if not nodes.any():
            return
        if refusing.filtering is None:
            # v1.13 gives up on some claims that 1.34 judges. A profile errs only if it is broken.
            rule = "SchedulingGates" if refusing.held else _AN_ERROR
            is_trap = own.scheduler.modern and not refusing.held
            cause = Cause(kind, rule, CONFIGURATION if is_trap else UPGRADE, is_trap)
            yield Difference(
                cause, str(refusing.error or "the pod is gated"), np.flatnonzero(nodes)
            )
            return
        found: dict[Cause, tuple[str, Mask]] = {}
        for rule, rejection in refusing.filtering.alone():
            if (where := rejection.where & nodes).any() and not rejection.error:
                cause = self._filter_cause(kind, rule, rejection.reason, own, other)
                reason, earlier = found.get(cause, (rejection.reason, where))
                found[cause] = reason, earlier | where
        for cause, (reason, where) in found.items():
            yield Difference(cause, reason, np.flatnonzero(where))

    def _filter_cause(self, kind: str, rule: str, reason: str, own: Side, other: Side) -> Cause:
        plugin = own.plugin(rule, reason)
        is_upgrade = own.scheduler.modern != other.scheduler.modern
        if is_upgrade and plugin in NEW_SINCE_V1_13:
            return Cause(kind, rule, UPGRADE)
        one_sided = plugin == NODE_LABELS or not other.checks(plugin, reason)
        return Cause(
            kind, rule, UPGRADE if is_upgrade and not one_sided else CONFIGURATION, one_sided
        )

    def _blame_scores(self, old: Attempt, new: Attempt, old_best: Rows, chosen: int) -> Difference:
        """The rule whose say between the two nodes has moved furthest toward the new choice."""
        preferred = int(old_best[new.totals[np.searchsorted(new.feasible, old_best)].argmax()])
        before, after = (_leads(attempt, preferred, chosen) for attempt in (old, new))
        shifts: Counter[str] = Counter()
        for side, leads, unit in zip(
            (self.old, self.new), (before, after), self._units(old, new), strict=True
        ):
            for rule, lead in leads.items():
                shifts[side.plugin(rule)] += lead * unit
        plugin = max(shifts, key=shifts.__getitem__, default="a nomination")
        rule = max(
            (r for r in before if self.old.plugin(r) == plugin),
            key=before.__getitem__,
            default=plugin,
        )
        is_upgrade = (
            self.old.scheduler.modern != self.new.scheduler.modern
            and plugin not in self.reconfigured
        )
        return Difference(
            Cause(RANKED, rule, UPGRADE if is_upgrade else CONFIGURATION),
            "",
            np.array([preferred, chosen]),
        )

    def _units(self, old: Attempt, new: Attempt) -> tuple[int, int]:
        """What puts both sides' points on one scale: the scorers that they share weigh the same."""
        was, now = self.old.full_marks(old), self.new.full_marks(new)
        shared = was.keys() & now.keys()
        old_sum, new_sum = (sum(marks[p] for p in shared or marks) or 1 for marks in (was, now))
        return new_sum, -old_sum


def weighted_scores(attempt: Attempt, row: int) -> dict[str, int]:
    at = int(np.searchsorted(attempt.feasible, row))
    scores = attempt.scores.items()
    return {
        rule: (s if isinstance(s, int) else s.item(at)) * attempt.weights[rule]
        for rule, s in scores
    }


def _leads(attempt: Attempt, ahead: int, behind: int) -> dict[str, int]:
    others = weighted_scores(attempt, behind)
    return {rule: score - others[rule] for rule, score in weighted_scores(attempt, ahead).items()}


def _mask(attempt: Attempt, rows: Rows) -> Mask:
    mask = np.zeros(len(attempt.nodes), np.bool_)
    mask[rows] = True
    return mask
