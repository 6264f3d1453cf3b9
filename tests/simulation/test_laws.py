"""What holds of every run, and how its work grows."""

import pytest
from attrs import evolve
from hypothesis import given, settings
from hypothesis import strategies as st

from legacy_sched import FrameworkScheduler, GenericScheduler, load_scheduler, simulate
from legacy_sched.framework import queueing_hints
from legacy_sched.simulation.backlog import MOST_RETRIES
from legacy_sched.simulation.simulation import run_simulation
from legacy_sched.testing import clusters, node, nodes, plus, pod, pod_term, pods
from tests.simulation.runs import NEW, OLD, apply, both, delete, run

_EVENTS = st.lists(st.builds(apply, st.sampled_from([0, 7, 400]), nodes() | pods()), max_size=2)


@pytest.mark.parametrize(
    "scheduler, options",
    [(OLD, {}), (OLD, {"feature_gates": {"PodPriority": False}}), (NEW, {})],
    ids=["v1.13", "v1.13 first in, first out", "v1.34"],
)
@settings(max_examples=settings().max_examples * 3 // 5)
@given(clusters(max_nodes=3, max_pods=6, max_pending=6, storage=True), st.booleans(), _EVENTS)
def test_a_run_ends_with_every_pod_that_fits_placed_and_no_node_overfilled(
    scheduler, options, state, reschedule, events
):
    events = list({type(event["apply"]): event for event in events}.values())
    before = state.to_manifests()
    result = simulate(scheduler, state, reschedule=reschedule, events=events, **options)
    assert state.to_manifests() == before
    final = result.cluster
    judge = load_scheduler(scheduler, final, **options)
    for pending in final.pending:
        decision = judge.explain(pending)
        assert (decision.best, decision.preemption) == ([], None)
        assert result.messages[pending.key] == (decision.message or decision.error)
    for key, name in result.placements.items():
        assert (key in result.messages) == (name is None)
        assert name is None or final.pods[key].node_name == name
    for key in result.bound_at:
        assert_within_its_node(final.pods[key], final)


def assert_within_its_node(placed, state):
    """A node may have been overfilled from the start, but only with what this pod does not use."""
    name = placed.node_name
    room, there = (
        state.nodes.get(name).allocatable,
        [p for p in state.pods.values() if p.node_name == name],
    )
    assert len(there) <= room["pods"].value
    requests = [one for pod in there for c in pod.spec.containers for one in c.requests.items()]
    for wanted in {
        r for c in placed.spec.containers for r, size in c.requests.items() if size.nanos
    }:
        assert sum(size.nanos for r, size in requests if r == wanted) <= room[wanted].nanos


@both
def test_binds_do_not_send_hopeless_pods_round_and_round(scheduler):
    web = {"app": "web"}
    eager = {"priority": 9, "affinity": [pod_term(web, "rack")]}
    hopeless = [pod(f"h{n}", **eager) for n in range(5)]
    result = run(scheduler, node(), *hopeless, *(pod(f"w{n}", labels=web) for n in range(100)))
    assert len(result.messages) == 5
    assert result.stats["attempts"] <= 100 + 5 * (MOST_RETRIES + 2)


def test_a_bind_is_put_only_to_the_pods_that_want_its_company(monkeypatch):
    asked = []
    monkeypatch.setattr(
        queueing_hints, "could_help", lambda *cached_query: asked.append(cached_query[2].name)
    )
    lonely = [pod(f"l{n}", affinity=[pod_term({"app": f"a{n}"})]) for n in range(5)]
    run(NEW, node(), *lonely, pod("a3", labels={"app": "a3"}), pod("other"))
    assert asked == ["l3"]


@both
def test_replicas_that_fit_nowhere_share_one_attempt_for_each_state(scheduler, monkeypatch):
    kind, tried = GenericScheduler if scheduler is OLD else FrameworkScheduler, []
    attempt = kind.attempt
    monkeypatch.setattr(kind, "attempt", lambda self, pod: tried.append(pod) or attempt(self, pod))
    replicas = [pod(f"r{n}", cpu=9) for n in range(20)]
    result = run(scheduler, node("n1"), pod(node="n1"), *replicas, events=[delete(60, "pod")])
    assert (len(tried), len(result.messages)) == (2, 20)


@both
@settings(max_examples=settings().max_examples * 2 // 5)
@given(clusters(max_nodes=2, max_pods=5, max_pending=3, storage=True), st.randoms())
def test_sharing_failures_among_replicas_changes_no_answer(scheduler, state, random):
    replicas = [evolve(one, name=f"{one.name}-{n}") for one in state.pending for n in range(4)]
    random.shuffle(replicas)

    def outcome(apart):
        subject = load_scheduler(scheduler, plus(state, *replicas))
        subject.tells_replicas_apart = apart
        result = run_simulation(subject)
        return result.placements, result.messages, result.preempted, result.stats["attempts"]

    assert outcome(apart=False) == outcome(apart=True)
