"""Priorities to scorers and their weights."""

from collections.abc import Sequence
from fractions import Fraction

from attrs import evolve

from legacy_sched.config.extenders import Extender
from legacy_sched.config.policy import LabelPreference, ResourceWeight
from legacy_sched.documents.text import listing
from legacy_sched.releases import policies as old
from legacy_sched.releases import successors
from legacy_sched.releases.release import Span
from legacy_sched.translation.filters import follow, has_invalid_label, no_effect
from legacy_sched.translation.plan import Plan, Wish
from legacy_sched.translation.resource_scores import add_resource_scores, is_resource_score
from legacy_sched.translation.spreading import SPREAD, add_spreading, is_spreading

BALANCED = "NodeResourcesBalancedAllocation"
MAX_WEIGHT = 2**31 - 1
_PREFERRED = "preferredDuringSchedulingIgnoredDuringExecution"
_USUAL_TERM_WEIGHT, _MAX_TERM_WEIGHT = 50, 100


def add_scores(
    plan: Plan, wishes: Sequence[Wish], resources: Sequence[ResourceWeight] = ()
) -> None:
    plan.scores = plan.scores or {}
    for wish in wishes:
        if isinstance(wish.kind, str) and not (is_resource_score(wish) or is_spreading(wish)):
            _add_plain(plan, wish, successors.PRIORITIES[wish.kind])
    add_resource_scores(plan, [wish for wish in wishes if is_resource_score(wish)], resources)
    add_spreading(plan, [wish for wish in wishes if is_spreading(wish)])
    _prefer_labels(plan, {w: w.kind for w in wishes if isinstance(w.kind, LabelPreference)})


def _add_plain(plan: Plan, wish: Wish, successor: successors.Successor) -> None:
    if not (successor.plugins or successor.caveat):
        no_effect(plan, wish)
    elif successor.plugins == (BALANCED,) and not plan.source_in(Span(22)):
        plan.score(BALANCED, 2 * wish.weight)
        plan.keep(wish, BALANCED, note=" at twice its weight, as its scores now vary half as much")
    else:
        for plugin in successor.plugins:
            plan.score(plugin, wish.weight)
        if successor.plugins == (SPREAD,):  # with no args it would also spread every Service
            plan.configure(SPREAD, defaultingType="List")
        follow(plan, wish, successor)


def _prefer_labels(plan: Plan, rules: dict[Wish, LabelPreference]) -> None:
    """Each term is weighed against a typical term of a pod's own, and the plugin gets the sum."""
    rules = {
        wish: rule for wish, rule in rules.items() if not has_invalid_label(plan, wish, rule.label)
    }
    if not rules:
        return
    own, heaviest = plan.weight_of("NodeAffinity"), max(wish.weight for wish in rules)
    per_weight = Fraction(_MAX_TERM_WEIGHT, heaviest)
    per_weight = min(per_weight, Fraction(_USUAL_TERM_WEIGHT, own)) if own else per_weight
    added = (plan.args.get("NodeAffinity") or {}).get("addedAffinity") or {}
    terms = list(added.get(_PREFERRED) or ())
    for wish, rule in rules.items():
        expression = {"key": rule.label, "operator": "Exists" if rule.presence else "DoesNotExist"}
        terms.append(
            {
                "weight": max(1, round(wish.weight * per_weight)),
                "preference": {"matchExpressions": [expression]},
            }
        )
        follow(
            plan,
            wish,
            successors.ARGUMENTS["labelPreference"],
            "" if own else "; those were ignored before",
        )
    plan.configure("NodeAffinity", addedAffinity=added | {_PREFERRED: terms})
    plan.score("NodeAffinity", own + sum(wish.weight for wish in rules))


def warn_of_strict_ranking(plan: Plan, wishes: Sequence[Wish]) -> None:
    """With scores up to 10, a weight above ten times all lighter ones always decided."""
    if plan.source and plan.source not in old.SCORES_TO_TEN:
        return
    scoring = [w for w in wishes if w.kind not in ("EqualPriority", "NodePreferAvoidPodsPriority")]
    below = {
        wish: sum(other.weight for other in scoring if other.weight < wish.weight)
        for wish in scoring
    }
    ranked = sorted(
        (w for w in scoring if 10 * below[w] < w.weight <= 100 * below[w]), key=lambda w: -w.weight
    )
    if ranked:
        message = (
            f"on scores up to 10, {listing(w.name for w in ranked)} always outranked lighter "
            "rules; on scores up to 100 small differences no longer do"
        )
        advice = "The ratios are kept. For a strict order, make each weight 101 times the next."
        plan.warn("strict-ranking", ranked[0].name, message, advice, ranked[0].place)


def fit_weights(plan: Plan, extenders: Sequence[Extender]) -> list[Extender]:
    """A plugin's weight has 32 bits. Extenders' scores go into the same sum, so they shrink too."""
    if not plan.scores or (largest := max(plan.scores.values())) <= MAX_WEIGHT:
        return list(extenders)
    divisor = -(-largest // MAX_WEIGHT)
    raised = [name for name, weight in plan.scores.items() if weight < divisor]

    def shrink(weight: int) -> int:
        return max(1, round(Fraction(weight, divisor)))

    plan.scores = {name: shrink(weight) for name, weight in plan.scores.items()}
    message = f"weights above {MAX_WEIGHT} are refused, so all are divided by {divisor}"
    message += f"; {listing(raised)} cannot go below 1" if raised else ""
    plan.warn(
        "weights-scaled", "weights", message, "Check that the order of importance is as you meant."
    )
    return [
        evolve(one, weight=shrink(one.weight)) if one.prioritize_verb else one for one in extenders
    ]
