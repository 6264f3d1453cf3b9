"""Scorers whose formula differs between the source and the target."""

from collections.abc import Callable, Sequence

from attrs import evolve, frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.objects.selectors import ZONE
from legacy_sched.profiles.assembly import LoadedConfig, Profile
from legacy_sched.releases.behaviour import Behaviour, behaviour_of
from legacy_sched.releases.release import Release
from legacy_sched.translation.plan import NodeLabels
from legacy_sched.translation.scores import BALANCED
from legacy_sched.translation.spreading import BY_SELECTOR, SPREAD


@frozen
class _Change:
    plugin: str
    # The priorities that become the plugin.
    rules: tuple[str, ...]
    # The switches of the formula. Two releases rank alike if this is equal for both.
    switch: Callable[[Behaviour], object]
    what: str
    # True if ordinary pods are ranked as before, so that the rule still counts as kept.
    is_rare: bool = True
    # Given the new profile, the source and the nodes' labels: whether the change can show at all.
    applies: Callable[[Profile, Behaviour, NodeLabels | None], bool] = lambda *_: True


def _meets_nodes_without_zone(profile: Profile, was: Behaviour, nodes: NodeLabels | None) -> bool:
    by_system = was.has_system_spreading and profile.args[SPREAD].defaulting_type != "List"
    return by_system and (nodes is None or any(ZONE not in labels for labels in nodes.values()))


_ADVICE = "Measure the change with `legacy-sched compare`."
_CHANGES = (
    _Change(
        BALANCED,
        ("BalancedResourceAllocation",),
        lambda one: one.balance_scores_the_gain,
        "from 1.36 it scores how much the pod improves a node's balance, not the balance itself",
        is_rare=False,
    ),
    _Change(
        SPREAD,
        BY_SELECTOR,
        lambda one: one.system_spreading_keeps_unlabelled_nodes,
        f"from 1.20 to 1.22.4, replicas did not spread over nodes without {ZONE}, such as those "
        "with only the beta label; from 1.22.6 they do",
        is_rare=False,
        applies=_meets_nodes_without_zone,
    ),
    _Change(
        SPREAD,
        ("EvenPodsSpreadPriority",),
        lambda one: one.spread_score_is_logarithmic,
        "from 1.19, spread constraints are scored by another formula, in which maxSkew counts",
        is_rare=False,
        applies=lambda _, was, __: was.has_framework,
    ),
    _Change(
        BALANCED,
        ("BalancedResourceAllocation",),
        lambda one: (one.balances_plain_requests, one.balance_skips_best_effort),
        "pods without requests are scored differently",
    ),
    _Change(
        "SelectorSpread",
        BY_SELECTOR,
        lambda one: (one.siblings_match_all_selectors, one.finds_controller_by_owner),
        "a pod that several Services or controllers select may count other pods as its replicas",
    ),
    _Change(
        "ImageLocality",
        ("ImageLocalityPriority",),
        lambda one: (one.image_cap_grows_with_containers, one.counts_init_container_images),
        "pods with several containers are scored differently",
    ),
    _Change(
        "NodeAffinity",
        ("NodeAffinityPriority",),
        lambda one: one.prefers_by_match_fields,
        "matchFields in a preferred term counts only from 1.20",
    ),
)


def with_changed_formulas(
    findings: Sequence[Finding], source: Release, output: LoadedConfig, nodes: NodeLabels | None
) -> list[Finding]:
    """The findings, with each kept rule that now ranks nodes differently made approximated.

    Where the user listed no such rule, as with defaults or profiles, a warning is added instead.
    """
    was, now, result = behaviour_of(source), behaviour_of(output.target.release), list(findings)
    for change in _CHANGES:
        profiles = (one for one in output.profiles if change.plugin in one.weights)
        if change.switch(was) == change.switch(now) or not any(
            change.applies(profile, was, nodes) for profile in profiles
        ):
            continue
        judged = [one for one in result if one.is_verdict and one.subject in change.rules]
        result = [_revised(one, change) if one in judged else one for one in result]
        if not (judged or change.is_rare):
            message = f"{change.plugin} ranks nodes differently: {change.what}"
            result.append(
                Finding(Code.FORMULA_CHANGED, Level.WARNING, change.plugin, message, _ADVICE)
            )
    return result


def _revised(verdict: Finding, change: _Change) -> Finding:
    if verdict.code != Code.KEPT:
        return verdict
    if change.is_rare:
        return evolve(verdict, message=f"{verdict.message}; {change.what}")
    level, code = Level.APPROXIMATED, Code.FORMULA_CHANGED
    return evolve(verdict, code=code, level=level, message=change.what, advice=_ADVICE)
