"""Predicates to filters."""

from collections.abc import Sequence

from legacy_sched.config.names import qualified_name_complaints
from legacy_sched.config.policy import LabelsPresence, ServiceAffinity
from legacy_sched.documents.findings import Level, Place
from legacy_sched.documents.text import listing
from legacy_sched.releases import policies as old
from legacy_sched.releases import successors
from legacy_sched.releases.release import LEGACY_MODEL
from legacy_sched.releases.successors import Successor
from legacy_sched.translation.plan import Plan, Wish

REQUIRED = "requiredDuringSchedulingIgnoredDuringExecution"


def default_filters(plan: Plan) -> list[str]:
    return [name for name in plan.target.defaults if "filter" in plan.target.points[name]]


def add_filters(plan: Plan, wishes: Sequence[Wish]) -> None:
    for wish in wishes:
        if isinstance(wish.kind, str):
            successor = successors.PREDICATES[wish.kind].on(plan.target)
            plan.filters.update(successor.plugins)
            follow(plan, wish, successor)
    checked_selectors = "NodeAffinity" in plan.filters
    for wish in wishes:
        if isinstance(wish.kind, LabelsPresence):
            _require_labels(plan, wish, wish.kind, checked_selectors)
        elif isinstance(wish.kind, ServiceAffinity) and wish.kind.labels:
            labels = f" ({listing(wish.kind.labels)})"
            follow(plan, wish, successors.ARGUMENTS["serviceAffinity"], labels)
        elif isinstance(wish.kind, ServiceAffinity):
            no_effect(plan, wish)


def follow(plan: Plan, wish: Wish, successor: Successor, detail: str = "") -> None:
    if successor.caveat:
        caveat = successor.caveat + detail
        plan.judge(
            wish, successor.level, successor.code, caveat, successor.advice, successor.plugins
        )
    else:
        plan.keep(wish, *successor.plugins)


def no_effect(plan: Plan, wish: Wish) -> None:
    message = f"{wish.name} had no effect on any choice, and needs no plugin"
    plan.judge(wish, Level.KEPT, "no-effect", message)


def has_invalid_label(plan: Plan, wish: Wish, *labels: str) -> bool:
    """A Policy took any text, but a profile with such a key does not load."""
    invalid = [label for label in labels if qualified_name_complaints(label)]
    if invalid:
        message = (
            f'"{invalid[0]}" is not a valid label, so no node has it and no profile can name it'
        )
        plan.judge(wish, Level.LOST, "invalid-label", message, "Mend the label and run this again.")
    return bool(invalid)


def keep_newer_filters(plan: Plan, gates: old.Gates) -> None:
    """A Policy cannot have meant to leave out a filter that its release did not have."""
    source = plan.source or LEGACY_MODEL
    known = (name for name, facts in old.PREDICATES.items() if facts.is_known(source, gates))
    had = {plugin for name in known for plugin in successors.PREDICATES[name].plugins}
    plan.filters.update(name for name in default_filters(plan) if name not in had)


def warn_of_filters_off(plan: Plan, place: Place) -> None:
    for name in default_filters(plan):
        if name not in plan.filters:
            risk = successors.WITHOUT_FILTER[name]
            message = f"{name} is off, as before: {risk}"
            plan.warn(
                "filter-off", name, message, "Use --keep-filters to turn on all.", place, risk=risk
            )


def _require_labels(plan: Plan, wish: Wish, rule: LabelsPresence, checked_selectors: bool) -> None:
    if not rule.labels:
        no_effect(plan, wish)
        return
    if has_invalid_label(plan, wish, *rule.labels):
        return
    operator = "Exists" if rule.presence else "DoesNotExist"
    added = dict((plan.args.get("NodeAffinity") or {}).get("addedAffinity") or {})
    more = [{"key": label, "operator": operator} for label in dict.fromkeys(rule.labels)]
    terms = (added.get(REQUIRED) or {}).get("nodeSelectorTerms") or [{}]
    terms = [
        term | {"matchExpressions": [*(term.get("matchExpressions") or ()), *more]}
        for term in terms
    ]
    plan.configure("NodeAffinity", addedAffinity=added | {REQUIRED: {"nodeSelectorTerms": terms}})
    plan.filters.add("NodeAffinity")
    if checked_selectors:
        plan.keep(wish, "NodeAffinity", note=", as a required addedAffinity")
    else:
        message = (
            "it needs the NodeAffinity filter, so pods' own node selectors are now enforced too"
        )
        advice = "Check for pods whose selector matches no node."
        plan.judge(
            wish, Level.APPROXIMATED, "selectors-enforced", message, advice, ("NodeAffinity",)
        )
