"""Each law catches a rule that breaks it, and says how."""

from itertools import count

import pytest

from legacy_sched import FrameworkScheduler, SchedulingError, fit_predicate, plugin, priority
from legacy_sched.testing import (
    assert_order_does_not_matter,
    assert_scores_in_range,
    assert_smaller_request_loses_no_node,
    assert_toleration_loses_no_node,
    assert_victims_are_enough,
    cluster,
    node,
    pod,
    toleration,
)
from tests.tables import on_n1, table

STATE = cluster(node("n1"), on_n1("a"), on_n1("b"))


def framework_with(name):
    config = {
        "apiVersion": "kubescheduler.config.k8s.io/v1",
        "kind": "KubeSchedulerConfiguration",
        "profiles": [{"plugins": {"multiPoint": {"enabled": [{"name": name}]}}}],
    }
    return lambda state: FrameworkScheduler(state, config)


def as_predicate(check):
    fit_predicate("Odd")(check)
    return "Odd"


def as_plugin(check):
    plugin("Odd")(type("Odd", (), {"filter": staticmethod(check)}))
    return framework_with("Odd")


either_scheduler = pytest.mark.parametrize("register", [as_predicate, as_plugin])


@either_scheduler
def test_a_rule_that_minds_tolerations(register):
    rule = register(lambda pod, node: ["too tolerant"] if pod.spec.tolerations else [])
    with pytest.raises(
        AssertionError, match="onto n1, but not with one more toleration: too tolerant"
    ):
        assert_toleration_loses_no_node(rule, pod(), STATE, toleration())


@either_scheduler
def test_a_rule_that_wants_large_pods(register):
    rule = register(
        lambda pod, node: ["small"] * (pod.spec.containers[0].requests["memory"].value < 2)
    )
    assert_smaller_request_loses_no_node(rule, pod(cpu=1, memory=3), STATE)
    with pytest.raises(AssertionError, match="not with half the request for memory: small"):
        assert_smaller_request_loses_no_node(rule, pod(cpu=1, memory=2), STATE)


@either_scheduler
def test_a_rule_that_reads_the_first_pod(register):
    rule = register(lambda pod, node: [node.pods[0].name])
    with pytest.raises(AssertionError, match="when the cluster's objects are reversed"):
        assert_order_does_not_matter(rule, pod(), STATE)


def test_a_priority_that_reads_the_first_pod():
    priority("Odd")(lambda pod, node: int(node.pods[0].name == "a"))
    with pytest.raises(AssertionError, match="Odd answers 1 for n1, but 0"):
        assert_order_does_not_matter({"name": "Odd", "weight": 2}, pod(), STATE)


@pytest.mark.parametrize("score", [-1, 11])
def test_a_score_out_of_range(score):
    priority("Odd")(lambda pod, node: score)
    with pytest.raises(AssertionError, match=f"Odd gives n1 the score {score}, outside 0 to 10"):
        assert_scores_in_range("Odd", pod(), STATE)


@either_scheduler
def test_a_rule_that_goes_back_on_its_word(register):
    visits = count()
    rule = register(lambda pod, node: ["busy"] if node.pods or next(visits) else [])
    with pytest.raises(AssertionError, match=r"evicting .*default/a.* does not free n1: busy"):
        assert_victims_are_enough(rule, pod(priority=1), STATE)


@table(
    "make_rule, incoming, text",
    {
        "a predicate that crashes": (
            lambda: as_predicate(lambda p, n: 1 / 0),
            pod(),
            "ZeroDivision",
        ),
        "a plugin that crashes": (lambda: as_plugin(lambda p, n: 1 / 0), pod(), "ZeroDivision"),
        "a pod that is never tried": (
            lambda: FrameworkScheduler,
            pod(scheduler_name="x"),
            "not tried",
        ),
    },
)
def test_no_law_holds_for_want_of_an_answer(make_rule, incoming, text):
    with pytest.raises(SchedulingError, match=text):
        assert_order_does_not_matter(make_rule(), incoming, STATE)
