"""Draining nodes, events that hide an outage, and each pod's way through the queues."""

import pytest

from legacy_sched import InputError, compare
from legacy_sched.testing import node, pod
from tests.simulation.runs import NEW, OLD, both, run

NODES = [node("a", labels={"rack": "r1"}), node("b", labels={"rack": "r1"}), node("c")]
RUNNING = [pod("web", node="a", replica_set="web"), pod("bare", node="b")]


def data_of(result, code):
    return [finding.data for finding in result.findings if finding.code == code]


@both
@pytest.mark.parametrize("drain", [["a", "b"], "rack=r1", "rack", "rack in (r1, r2),!other"])
def test_a_drain_places_controllers_pods_elsewhere_and_names_the_rest(scheduler, drain):
    result = run(scheduler, *NODES, *RUNNING, drain=drain)
    assert result.placements == {"default/web": "c"}
    assert data_of(result, "pods-not-replaced") == [{"pods": ["default/bare"]}]


def test_compare_drains_too():
    assert compare(OLD, cluster=[*NODES, *RUNNING], drain="a").to_dict()["decisions"] == 1


@pytest.mark.parametrize("drain", ["d", "rack=r9", "rack=", "=", ""])
def test_a_drain_of_nothing_is_refused(drain):
    with pytest.raises(InputError, match="no node is called"):
        run(OLD, *NODES, drain=drain)


def test_events_that_would_mislead_are_warned_of():
    events = [
        {"at": 1, "delete": {"kind": "Node", "name": "a"}},
        {"at": 2, "apply": {"kind": "Node", "metadata": {"name": "c"}}},
    ]
    result = run(NEW, *NODES, *RUNNING, events=events)
    assert data_of(result, "pods-not-replaced") == [{"pods": ["default/web"]}]
    assert data_of(result, "partial-node") == [{"nodes": ["c"]}]


@pytest.mark.parametrize(
    ("scheduler", "way"),
    [
        (OLD, [(0, "active"), (0, "active"), (0, "unschedulable"), (30, "active")]),
        (NEW, [(0, "active"), (0, "unschedulable"), (30, "active")]),
    ],
)
def test_a_pods_way_through_the_queues(scheduler, way):
    events = [{"at": 30, "apply": node("big", cpu=64)}]
    moves = run(scheduler, *NODES, pod("p", cpu=32), events=events).queues["default/p"]
    assert [(move.at, move.queue) for move in moves] == way
    assert moves[-2].reason.startswith("it was rejected by")
    assert moves[-1].reason == "the Node big was added"


def test_a_pod_backs_off_after_a_recent_failure():
    events = [{"at": 0.5, "apply": node("big", cpu=64)}]
    moves = run(NEW, *NODES, pod("p", cpu=32), events=events).queues["default/p"]
    assert [move.queue for move in moves] == ["active", "unschedulable", "backoff", "active"]
