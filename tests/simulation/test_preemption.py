"""Preemption carried through."""

from legacy_sched.testing import budget, node, pod
from tests.simulation.runs import OLD, apply, both, by_name, delete, placed, run, why
from tests.tables import table

LEAVING = {"deletion_timestamp": "2024-01-01T00:00:00Z"}
VIP = pod("vip", cpu=4, priority=10)


def victim(name, on="n1", cpu=4, grace=30, **fields):
    return pod(name, node=on, cpu=cpu, termination_grace_period_seconds=grace, **fields)


@both
@table("grace, bound_at", {"none": (0, 0), "the usual": (30, 30), "endless": (2**62, 10**9)})
def test_the_pod_is_bound_after_the_grace_period(scheduler, grace, bound_at):
    result = run(scheduler, node("n1"), victim("v", grace=grace), VIP)
    assert result.bound_at == {"default/vip": bound_at}
    assert result.preempted == ["default/v"]
    assert list(result.cluster.pods) == ["default/vip"]


@both
def test_a_pod_waits_for_its_slowest_victim_and_evicts_nobody_else(scheduler):
    chosen = victim("quick", cpu=2, grace=5), victim("slow", cpu=2, grace=900)
    spare = victim("spare", on="n2", priority=1)
    result = run(scheduler, node("n1"), node("n2"), *chosen, spare, VIP)
    assert sorted(result.preempted) == ["default/quick", "default/slow"]
    assert result.bound_at == {"default/vip": 900}


@both
def test_a_nomination_keeps_less_important_pods_out(scheduler):
    victims = victim("quick", cpu=2, grace=5), victim("slow", cpu=2, grace=60)
    result = run(scheduler, node("n1"), *victims, VIP, pod("small", cpu=1))
    assert placed(result) == {"vip": "n1", "small": None}
    assert "default/small" not in result.preempted


@both
def test_two_pods_share_one_victim(scheduler):
    halves = [pod(name, cpu=2, priority=10) for name in "ab"]
    result = run(scheduler, node("n1"), victim("v"), *halves)
    assert by_name(result.bound_at) == {"a": 30, "b": 30}
    assert result.preempted == ["default/v"]


@both
def test_a_more_important_pod_takes_the_nomination_and_the_victim_over(scheduler):
    event = apply(10, pod("boss", cpu=4, priority=20))
    result = run(scheduler, node("n1"), victim("v"), VIP, events=[event])
    assert result.bound_at == {"default/boss": 30}
    assert result.preempted == ["default/v"]
    assert result.cluster.nominated == {}


@both
def test_a_pod_that_was_placed_and_then_preempted_has_no_node(scheduler):
    result = run(scheduler, node("n1"), pod("early", cpu=4), events=[apply(10, VIP)])
    assert placed(result) == {"early": None, "vip": "n1"}
    assert why(result, "early") == "preempted by default/vip on node n1"
    assert result.bound_at == {"default/vip": 40}


@both
def test_an_eviction_uses_its_budget_up(scheduler):
    web = [victim(f"web-{n}", on=f"n{n}", labels={"app": "web"}) for n in (1, 2)]
    objects = *map(node, ("n1", "n2", "n3")), *web, victim("other", on="n3", priority=5)
    second = pod("second", cpu=4, priority=10)
    result = run(scheduler, *objects, budget("web", {"app": "web"}, allowed=1), VIP, second)
    assert [key.split("-")[0] for key in result.preempted] == ["default/web", "default/other"]


@both
def test_a_terminating_pod_of_the_dump_stays(scheduler):
    result = run(scheduler, node("n1"), victim("v", **LEAVING), pod(cpu=1))
    assert placed(result) == {"pod": None}


@both
def test_a_preemption_that_the_dump_caught_under_way_is_finished(scheduler):
    nominee = pod("vip", cpu=4, priority=10, nominated_node_name="n1")
    status = {
        "conditions": [
            {"type": "DisruptionTarget", "status": "True", "reason": "PreemptionByScheduler"}
        ]
    }
    victims = victim("v", grace=7, status=status, **LEAVING), victim("spare", on="n2", priority=-1)
    result = run(scheduler, node("n1"), node("n2"), *victims, nominee)
    assert (result.bound_at, result.preempted) == ({"default/vip": 7}, [])


@both
def test_a_victim_that_is_deleted_early_frees_its_room_then(scheduler):
    result = run(scheduler, node("n1"), victim("v"), VIP, events=[delete(12, "v")])
    assert result.bound_at == {"default/vip": 12}
    assert result.stats["virtual_seconds"] == 12


@both
def test_a_victim_cannot_be_saved_by_applying_it_and_may_be_deleted_when_gone(scheduler):
    events = [apply(5, victim("v", labels={"keep": "me"})), delete(99, "v")]
    result = run(scheduler, node("n1"), victim("v"), VIP, events=events)
    assert result.bound_at == {"default/vip": 30}


@both
def test_a_pod_whose_nominated_node_is_deleted_gives_its_nomination_up(scheduler):
    objects = node("n1"), node("tiny", cpu=1), victim("v"), VIP
    result = run(scheduler, *objects, events=[delete(5, "n1", "Node")])
    assert why(result, "vip") == "0/1 nodes are available: 1 Insufficient cpu."
    assert result.cluster.nominated == {}


def test_v1_13_without_pod_priority_neither_preempts_nor_sorts():
    objects = node("n1"), pod("first", cpu=4), VIP
    result = run(OLD, *objects, feature_gates={"PodPriority": False})
    assert (placed(result), result.preempted) == ({"first": "n1", "vip": None}, [])
