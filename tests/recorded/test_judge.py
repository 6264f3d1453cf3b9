"""The judge of releases notices each kind of difference, and only those."""

import copy

import pytest

from legacy_sched import FrameworkScheduler
from legacy_sched.testing import cluster, node, pod
from tests import recorded
from tests.recorded.by_release import differences, is_known_crash

NODES = cluster(
    node("a", cpu=2),
    node("b", cpu=2),
    node("c", cpu=1),
    pod("on-a", cpu=1, node="a"),
    pod("on-b", cpu="500m", node="b"),
    pod("on-c", cpu=1, node="c"),
)
CHOICE = FrameworkScheduler(NODES).explain(pod(cpu=1))
LONE = FrameworkScheduler(NODES).explain(pod(cpu="1500m"))
PREEMPTION = FrameworkScheduler(NODES).explain(pod(cpu=2, priority=10))
A, B = (CHOICE.nodes[name].total for name in "ab")


def real(totals=(), best="", victims=None, **others):
    totals = dict(totals)
    nodes = {name: {"fits": name in totals, "total": totals.get(name)} for name in "abc"}
    preemption = victims and {"nodes": list(victims), "victims": victims}
    answer = {"nodes": nodes, "best": list(best), "preemption": preemption}
    return answer | {"error": None, "held": None, "message": "in other words"} | others


@pytest.mark.parametrize(
    ("ours", "answer", "expected"),
    [
        pytest.param(CHOICE, real({"a": A + 7, "b": B + 7}, "b"), [], id="a constant apart"),
        pytest.param(
            CHOICE, real({"a": A, "b": B + 1}, "b"), ["totals above the lowest"], id="one point"
        ),
        pytest.param(CHOICE, real({"a": A, "b": B}, "ab"), ["best nodes"], id="other best"),
        pytest.param(CHOICE, real({"b": None}, "b"), ["nodes that fit"], id="fewer fit"),
        pytest.param(LONE, real({"b": None}, "b"), [], id="a lone node has no total"),
        pytest.param(LONE, real(error="failed"), ["error"], id="only the real one fails"),
        pytest.param(LONE, real({"b": None}, "b", held="NoProfile"), ["held"], id="held"),
        pytest.param(PREEMPTION, real(victims={"b": ["default/on-b"]}), [], id="one of a tie"),
        pytest.param(PREEMPTION, real(victims={"c": ["default/on-c"]}), ["victims"], id="node"),
        pytest.param(PREEMPTION, real(victims={"b": ["default/x"]}), ["victims"], id="victim"),
        pytest.param(PREEMPTION, real(), ["victims"], id="only we preempt"),
    ],
)
def test_differences(ours, answer, expected):
    assert [line.partition(":")[0] for line in differences(ours, answer)] == expected


def test_only_the_panic_on_an_inline_cloud_disk_is_passed_over():
    releases = recorded.themes("by-release")
    cases = [case for release in releases for case in recorded.cases("by-release", release)]
    crashes = list(filter(is_known_crash, cases))
    assert [case["release"] for case in crashes] == ["1.25.3", "1.25.3"]

    without_disks = copy.deepcopy(crashes[0])
    del without_disks["pod"]["spec"]["volumes"]
    assert not is_known_crash(without_disks)
