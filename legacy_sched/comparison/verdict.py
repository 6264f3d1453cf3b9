"""The comparison in plain words."""

from collections import Counter
from collections.abc import Iterator

from attrs import evolve, frozen

from legacy_sched.comparison.judging import CONFIGURATION, GAINED, LOST
from legacy_sched.comparison.outcomes import Outcomes
from legacy_sched.comparison.totals import Totals
from legacy_sched.documents.text import counted, listing, percent

# A share must lie this far outside the old scheduler's own range to be called a change.
_MARGIN = 0.02
_CLOSE_AGREEMENT = 0.8


@frozen
class Statement:
    headline: str
    detail: str
    # None if it was not measured, or if no configuration could change it.
    is_good: bool | None

    def __str__(self) -> str:
        return f"{self.headline} {self.detail}"


def verdict(totals: Totals, outcomes: Outcomes | None) -> list[Statement]:
    if not totals.errors:
        return _statements(totals, outcomes)
    causes = Counter(totals.errors.values()).most_common(3)
    failed = Statement(
        f"ERRORS: a rule or an extender failed for {counted(len(totals.errors), 'pod')}.",
        "; ".join(f"{times:,}: {error}" for error, times in causes)
        + f". What follows rests on the {counted(totals.decisions, 'pod')} that could be judged.",
        False,
    )
    # What looks good on the remaining pods is not known of the others.
    rest = _statements(totals, outcomes) if totals.decisions else []
    return [failed, *(evolve(one, is_good=None) if one.is_good else one for one in rest)]


def _statements(totals: Totals, outcomes: Outcomes | None) -> list[Statement]:
    if not totals.decisions:
        detail = (
            "No pod was this scheduler's to place, so this shows neither agreement nor "
            "difference. Try --all-pods."
        )
        return [Statement("NOTHING WAS DECIDED.", detail, False)]
    if outcomes is None:
        unknown = Statement(
            "Packing and spreading were not measured.", "Give --cluster with a dump for that.", None
        )
        return [*_fit(totals, searched=True), _choices(totals), unknown]
    return [
        *_fit(totals, searched=False),
        *_pending(outcomes),
        _packing(outcomes),
        _spreading(outcomes),
        _choices(totals),
    ]


def _fit(totals: Totals, searched: bool) -> Iterator[Statement]:
    among = counted(totals.decisions, "pod") if not searched else f"{totals.decisions:,} tries"
    for kind, headline in (
        (GAINED, "A pod can now land where it could not."),
        (LOST, "A pod can no longer land where it could."),
    ):
        if causes := [cause for cause in totals.causes if cause.kind == kind]:
            blamed = listing(
                (f"{c.rule} for {totals.count(c):,} ({c.origin})" for c in causes), most=3
            )
            yield Statement(
                headline,
                f"Among {among}: {blamed}.",
                False if any(c.origin == CONFIGURATION for c in causes) else None,
            )
        elif kind == GAINED and searched:
            yield Statement(
                "No pod was found that can now land where it could not:",
                f"none in {among}, which is no proof.",
                True,
            )
        elif kind == GAINED:
            yield Statement(
                "No pod can now land where it could not.",
                f"That holds for the {among} judged.",
                True,
            )


def _choices(totals: Totals) -> Statement:
    if (agreement := totals.agreement) is None:
        return Statement(
            "NO CHOICE WAS MADE.",
            "No pod had two nodes that fit, so there is no agreement to measure.",
            False,
        )
    is_close = agreement >= _CLOSE_AGREEMENT
    headline = "The two mostly choose alike." if is_close else "The two often choose differently."
    detail = (
        f"The new pick is one of the old best nodes in {percent(agreement)} of "
        f"{counted(len(totals.agreements), 'choice')}."
    )
    if totals.errors:
        headline = "Only the pods without an error were compared."
    elif agreement == 1:
        headline = "The two chose alike."
    return Statement(headline, detail, is_close)


def _pending(outcomes: Outcomes) -> Iterator[Statement]:
    if change := outcomes.beyond_usual("pending"):
        detail = f"{outcomes.new.pending:,} do, against {outcomes.old.pending:,} before."
        yield Statement(
            f"{'More' if change > 0 else 'Fewer'} pods stay pending.", detail, change < 0
        )


def _packing(outcomes: Outcomes) -> Statement:
    old, new = outcomes.old, outcomes.new
    nodes = outcomes.beyond_usual("nodes_used") / max(old.nodes_used, 1)
    looser = nodes if abs(nodes) > _MARGIN else -outcomes.beyond_usual("fullness")
    detail = (
        f"{counted(new.nodes_used, 'node')} in use, against {old.nodes_used:,}; a typical pod's "
        f"node is {percent(new.fullness)} full, against {percent(old.fullness)}."
    )
    if abs(looser) <= _MARGIN:
        return Statement("Pods are packed as before.", detail, True)
    return Statement(f"Pods are packed {'less' if looser > 0 else 'more'} tightly.", detail, False)


def _spreading(outcomes: Outcomes) -> Statement:
    old, new = outcomes.old, outcomes.new
    if old.node_spread is None or new.node_spread is None:
        return Statement(
            "Spreading was not measured.",
            "No workload with several replicas had a pod to place.",
            None,
        )
    changes = {
        "nodes": outcomes.beyond_usual("node_spread"),
        "zones": -outcomes.beyond_usual("zone_share"),
    }
    detail = (
        f"{percent(new.node_spread)} are on distinct nodes, against {percent(old.node_spread)}; "
        f"{percent(new.zone_share)} are in their fullest zone, against {percent(old.zone_share)}."
    )
    if less := [over for over, change in changes.items() if change < -_MARGIN]:
        return Statement(f"Replicas spread less over {listing(less)}.", detail, False)
    if more := [over for over, change in changes.items() if change > _MARGIN]:
        return Statement(f"Replicas spread more over {listing(more)}.", detail, True)
    return Statement("Replicas still spread as before.", detail, True)
