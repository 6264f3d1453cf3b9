"""Reserve, Permit and Bind, as users' plugins drive them."""

from collections import Counter
from itertools import cycle

import pytest

from legacy_sched import Wait, plugin
from legacy_sched.simulation.backlog import MOST_RETRIES
from legacy_sched.simulation.binder import ASKED_PER_CHANGE
from legacy_sched.testing import claim, node, persistent_volume, pod, storage_class
from tests.simulation.runs import apply, by_name, config, delete, placed, run, why
from tests.tables import table


def member(name, **fields):
    return pod(name, labels={"gang": "g"}, **{"cpu": 1} | fields)


def gang_of(size, timeout=60):
    """A configuration that holds the members of the gang until so many have a node."""

    @plugin("Gang")
    class Gang:
        def __init__(self):
            self.reserved = set()

        def reserve(self, pod, node):
            self.reserved |= {pod.name} if pod.labels else set()

        def unreserve(self, pod, node):
            self.reserved.discard(pod.name)

        def permit(self, pod, node):
            return Wait(timeout) if pod.labels and len(self.reserved) < size else None

    return config("Gang")


def test_a_gang_is_bound_when_its_last_member_comes():
    result = run(gang_of(3), node(), member("a"), member("b"), events=[apply(20, member("c"))])
    assert by_name(result.bound_at) == {"a": 20, "b": 20, "c": 20}
    assert result.stats["virtual_seconds"] == 20


def test_a_gang_may_be_larger_than_the_stack_is_deep():
    members = [member(f"m{n}", cpu=0) for n in range(350)]
    assert run(gang_of(350), node(pods=350), *members).messages == {}


def test_a_waiting_pod_holds_its_room_until_it_times_out():
    result = run(gang_of(2), node("n1"), member("a", cpu=4), pod("other", cpu=4))
    assert result.bound_at == {"default/other": 60}


def test_a_gang_that_cannot_fit_ends_with_no_member_on_a_node():
    result = run(gang_of(3), node(), *(member(name, cpu=2) for name in "abc"))
    assert len(result.cluster.pending) == len(result.messages) == 3
    assert set(result.messages.values()) == {"rejected due to timeout after waiting at plugin Gang"}


def test_members_that_were_given_up_on_return_for_a_late_one():
    result = run(gang_of(3), node(), member("a"), member("b"), events=[apply("9h", member("c"))])
    assert result.messages == {}


def test_no_wait_is_longer_than_fifteen_minutes():
    result = run(gang_of(2, timeout=10**6), node(), member("a"))
    assert result.stats["virtual_seconds"] == 900


def test_each_plugin_has_its_own_timeout():
    def waiting(name, seconds, until):
        @plugin(name)
        class Waiting:
            def __init__(self, cluster):
                self.cluster = cluster

            def permit(self, pod, node):
                return None if self.cluster.nodes.get(until) else Wait(seconds)

    waiting("Patient", 100, until="second")
    waiting("Hasty", 10, until="first")
    scheduler, events = (
        config("Patient", "Hasty"),
        [apply(5, node("first")), apply(50, node("second"))],
    )
    assert why(run(scheduler, node(), pod()), "pod").endswith("at plugin Hasty")
    result = run(scheduler, node(), pod(), events=events)
    assert (result.bound_at, result.stats["attempts"]) == ({"default/pod": 50}, 1)


def test_a_waiting_victim_gives_way_at_once_and_is_not_deleted():
    event = apply(5, pod("vip", cpu=4, priority=9))
    result = run(gang_of(2), node(), member("a"), events=[event])
    assert (result.bound_at, result.preempted) == ({"default/vip": 5}, [])
    assert "Insufficient cpu" in why(result, "a")


@table(
    "event, message",
    {
        "itself": (delete(5, "a"), "the pod was deleted before it was placed"),
        "its node": (delete(5, "n1", "Node"), "no nodes available to schedule pods"),
    },
)
def test_a_waiting_pod_may_lose(event, message):
    assert why(run(gang_of(2), node("n1"), member("a"), events=[event]), "a") == message


def test_volumes_are_given_back_with_the_room():
    storage = storage_class("local"), persistent_volume("disk", storage_class="local")
    claims = [claim(name, storage_class="local") for name in "ab"]
    pods = member("a", volumes=["a"]), pod("b", volumes=["b"])
    result = run(gang_of(2), node(), *storage, *claims, *pods)
    # VolumeBinding does not listen for a pod's going, so it takes the timed flush.
    assert result.bound_at == {"default/b": 330}
    assert result.cluster.find("PersistentVolumeClaim", "a").spec.volume_name == ""


def failing(step, times, calls):
    def answer(self, pod, node):
        calls[step] += 1
        if calls[step] <= times:
            raise OSError("busy")

    methods = {
        "reserve": lambda *_: None,
        "unreserve": lambda *_: calls.update(["unreserve"]),
        step: answer,
    }
    plugin("Flaky")(type("Flaky", (), methods))
    scheduler = config("Flaky")
    if step == "bind":
        scheduler["profiles"][0]["plugins"]["bind"] = {"disabled": [{"name": "DefaultBinder"}]}
    return scheduler


@pytest.mark.parametrize("step", ["reserve", "permit", "pre_bind", "bind"])
def test_a_failed_step_is_undone_and_backed_off_from(step):
    calls = Counter()
    result = run(failing(step, 3, calls), node(), pod(cpu=4))
    assert calls == {step: 4, "unreserve": 3}
    assert result.bound_at == {"default/pod": (1 + 1) + (2 + 1) + (4 + 1)}


def test_a_bind_that_always_fails_is_given_up():
    calls = Counter()
    result = run(failing("bind", 10**6, calls), node(), pod())
    assert calls["bind"] == MOST_RETRIES
    assert why(result, "pod") == 'running Bind plugin "Flaky": Flaky raised OSError: busy'


def test_failures_for_lack_of_room_use_up_no_retries_of_a_bind():
    useless = [apply(20 * n, node(f"n{n}", pods=0)) for n in range(1, 2 * MOST_RETRIES)]
    events = [*useless, apply(1000, node("roomy"))]
    result = run(failing("bind", 1, Counter()), pod(), events=events)
    assert placed(result) == {"pod": "roomy"}


def test_a_refusal_at_reserve_waits_for_a_change():
    plugin("Quota")(type("Quota", (), {"reserve": lambda *_: "over quota"}))
    result = run(config("Quota"), node(), pod())
    assert why(result, "pod") == 'running Reserve plugin "Quota": over quota'
    assert result.stats["attempts"] == 1


def test_a_run_ends_when_a_plugin_holds_back_a_pod_that_has_failed():
    @plugin("Hold")
    class Hold:
        def __init__(self, cluster):
            self.cluster = cluster

        def pre_enqueue(self, pod):
            return "closed" if pod.name == "held" and len(self.cluster.nodes) > 1 else None

    objects = node("n1"), pod("held", cpu=9), pod("other", cpu=9)
    result = run(config("Hold"), *objects, events=[apply(5, node("n2"))])
    assert why(result, "held") == "SchedulingGated: closed"


def test_a_run_ends_when_a_plugin_nominates_without_end():
    turns = {name: cycle(["n1", "n2"]) for name in "ab"}
    plugin("Restless")(
        type("Restless", (), {"post_filter": lambda _, pod, __: next(turns[pod.name])})
    )
    result = run(config("Restless"), node("n1"), node("n2"), pod("a", cpu=9), pod("b", cpu=9))
    assert placed(result) == {"a": None, "b": None}


def test_a_gate_that_closes_of_its_own_accord_still_leaves_a_message():
    answers = iter([None])
    plugin("Fickle")(type("Fickle", (), {"pre_enqueue": lambda *_: next(answers, "closed")}))
    assert why(run(config("Fickle"), node(), pod()), "pod") == "SchedulingGated"


def test_a_large_gang_is_not_asked_in_full_after_each_member():
    size, asked = 6 * ASKED_PER_CHANGE, Counter()

    @plugin("Gang")
    class Gang:
        def permit(self, pod, node):
            asked[pod.name] += 1
            return Wait(60) if len(asked) < size else None

    result = run(config("Gang"), node(pods=size), *(member(f"m{n}", cpu=0) for n in range(size)))
    assert list(result.bound_at.values()) == [0] * size
    assert asked.total() < size * (ASKED_PER_CHANGE + 2)
