"""The warning that lists what changes when the target's default rules replace the source's."""

from collections.abc import Iterator

from legacy_sched.documents.codes import Code
from legacy_sched.documents.text import listing
from legacy_sched.policy.algorithm import Algorithm
from legacy_sched.releases import policies as old
from legacy_sched.releases import successors
from legacy_sched.releases.release import OLDEST_MODELLED
from legacy_sched.translation.filters import default_filters
from legacy_sched.translation.plan import Plan


def warn_of_changed_defaults(
    plan: Plan, algorithm: Algorithm, for_filters: bool, for_scores: bool
) -> None:
    changes = [
        *(_changes_in_scores(plan, algorithm) if for_scores else ()),
        *(_changes_in_filters(plan, algorithm) if for_filters else ()),
    ]
    lists = "rules" if for_filters and for_scores else "predicates" if for_filters else "priorities"
    message = (
        f"the default {lists} of {plan.source or OLDEST_MODELLED} become {plan.target.release}'s"
    )
    if changes:
        message += f": {'; '.join(changes)}"
    advice = "Use --defaults source to keep the old ones."
    plan.warn(Code.TARGET_DEFAULTS, "defaults", message, advice, algorithm.place)


def _changes_in_scores(plan: Plan, algorithm: Algorithm) -> Iterator[str]:
    rules = sorted(algorithm.priorities, key=lambda rule: rule.weight)
    plugins = {rule: successors.PRIORITIES[rule.name].plugins for rule in rules}
    # Where two rules share a plugin, the heavier one comes last and counts.
    before = {plugin: rule.weight for rule in rules for plugin in plugins[rule]}
    scorers = {p: w for p, w in plan.target.default_weights.items() if p != "VolumeBinding"}
    if raised := [f"{p} ({w})" for p, w in scorers.items() if w > before.get(p, w)]:
        yield f"more weight for {listing(raised)}"
    if added := [plugin for plugin in scorers if plugin not in before]:
        yield f"new scores by {listing(added)}"
    if not plan.source_in(old.SPREADS_BY_TOPOLOGY):
        yield "a different spreading formula"
    if gone := [rule.name for rule in rules if not plugins[rule]]:
        yield f"no {listing(gone)}"


def _changes_in_filters(plan: Plan, algorithm: Algorithm) -> Iterator[str]:
    had = {p for rule in algorithm.predicates for p in successors.PREDICATES[rule.name].plugins}
    if added := [name for name in default_filters(plan) if name not in had]:
        yield f"new checks by {listing(added)}"
    if "EBSLimits" not in plan.target.points:
        yield "volume limits need a CSINode"
