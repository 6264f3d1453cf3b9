"""Laws that sound right and are not. Only pods that are related to each other can break them."""

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st

from legacy_sched import run_priority
from legacy_sched.testing import changed, clusters, pods, without
from tests.tables import fitting

EXAMPLES = 100
SITUATIONS = {
    "drawn apart": st.tuples(pods(), clusters()),
    "drawn for the cluster": clusters().flatmap(
        lambda state: st.tuples(pods(cluster=state), st.just(state))
    ),
}


def removing_a_pod_never_loses_a_node(pod, state):
    """It may be the one that the pod must be near."""
    before = _fitting(pod, state)
    return all(before <= _fitting(pod, without(state, one)) for one in state.pods.values())


def a_pod_without_terms_fits_everywhere(pod, state):
    """The anti-affinity of running pods counts too."""
    return _fitting(_without_terms(pod), state) == set(state.nodes.names)


def anti_affinity_never_rules_out_an_empty_node(pod, state):
    """A term can cover a zone or a rack."""
    return _empty_nodes(state) <= _fitting(changed(pod, pod_affinity={}), state)


def a_pod_that_requires_company_never_fits_an_empty_node(pod, state):
    """The company may be elsewhere in the zone, and the first pod of a group needs none."""
    return not (pod.spec.pod_affinity.required and _empty_nodes(state) & _fitting(pod, state))


def a_pod_without_terms_prefers_no_node(pod, state):
    """Running pods attract and repel it."""
    return not any(run_priority("InterPodAffinityPriority", _without_terms(pod), state).values())


def spreading_gives_an_empty_node_the_top_score(pod, state):
    """The replicas in the rest of its zone count against it."""
    scores = run_priority("SelectorSpreadPriority", pod, state)
    return all(scores[name] == 10 for name in _empty_nodes(state))


FALSE_LAWS = (
    removing_a_pod_never_loses_a_node,
    a_pod_without_terms_fits_everywhere,
    anti_affinity_never_rules_out_an_empty_node,
    a_pod_that_requires_company_never_fits_an_empty_node,
    a_pod_without_terms_prefers_no_node,
    spreading_gives_an_empty_node_the_top_score,
)


def unbroken(situations, chosen_seed):
    """The names of the laws that hold for all of one run's examples."""
    standing = list(FALSE_LAWS)

    @seed(chosen_seed)
    @settings(
        max_examples=EXAMPLES,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        suppress_health_check=[HealthCheck.too_slow],
    )
    @given(situations)
    def try_laws(situation):
        standing[:] = [law for law in standing if law(*situation)]

    try_laws()
    return [law.__name__ for law in standing]


def _fitting(pod, state):
    return fitting("MatchInterPodAffinity", pod, state)


def _without_terms(pod):
    return changed(pod, pod_affinity={}, pod_anti_affinity={})


def _empty_nodes(state):
    return set(state.nodes.names) - {one.node_name for one in state.pods.values()}
