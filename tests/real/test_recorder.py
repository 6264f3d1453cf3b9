"""The recorder gives the recorded answers again, so its new answers can be trusted."""

import itertools

import pytest

from legacy_sched import testing as kit
from tests import recorded
from tests.real.harness import HarnessError, Recorder, Rejected, record
from tests.real.record import ask, new_cases, outcome
from tests.real.releases import asked_releases


def repeatable(answer):
    """Without the node that a preemption picked, which is left to chance among equals."""
    exact = {key: answer[key] for key in ("nodes", "best", "message", "held")}
    return exact | {key: answer[key] is not None for key in ("error", "preemption")}


@pytest.mark.parametrize("version", asked_releases())
def test_a_recording_of_each_outcome_is_reproduced(version):
    cases = recorded.cases("by-release", version)
    by_outcome = {("policy" in case, outcome(case["expect"])): case for case in cases}
    assert len(by_outcome) >= 3
    for case in by_outcome.values():
        assert repeatable(ask(case)) == repeatable(case["expect"]), case["name"]


def test_placed_pods_count_in_later_decisions_and_others_leave_no_trace():
    nodes = kit.cluster(kit.node("a", cpu=2), kit.node("b", cpu=3)).to_manifests()
    first, second, third = kit.cluster(*(kit.pod(name, cpu=2) for name in "xyz")).to_manifests()
    with Recorder("1.34", nodes) as real:
        assert real.decide(first)["best"] == ["b"]
        assert real.decide(second)["best"] == ["b"]
        real.place(second, "a")
        assert {name: row["fits"] for name, row in real.decide(third)["nodes"].items()} == {
            "a": False,
            "b": True,
        }


def test_a_refused_policy_is_no_answer():
    with pytest.raises(Rejected, match="NoSuchRule"):
        record("1.22", [], {}, policy=kit.policy(["NoSuchRule"]))


def test_an_extender_that_is_not_local_stops_the_recorder_before_a_scheduler_starts():
    policy = kit.policy(extenders=[{"urlPrefix": "http://extender.invalid/x"}])
    with pytest.raises(HarnessError, match="extenders must be on"):
        record("1.22", [], {}, policy=policy)


def test_most_drawn_cases_have_a_choice_or_a_preemption():
    cases = itertools.islice(new_cases("1.22", seed=1), 40)
    outcomes = [outcome(case["expect"]) for case in cases]
    assert outcomes.count("choice") + outcomes.count("preemption") > 20
    assert "preemption" in outcomes
