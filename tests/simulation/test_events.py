"""Workloads that are added, and changes on the clock."""

import pytest

from legacy_sched import InputError, simulate
from legacy_sched.objects.workloads import PriorityClass
from legacy_sched.testing import node, pod, taint
from tests.simulation.runs import NEW, OLD, apply, both, by_name, delete, placed, run, why, workload
from tests.tables import table

FULL = node("n1"), pod("hog", node="n1", cpu=4), pod(cpu=1)


def web(replicas, **fields):
    return workload("Deployment", pod("web", **fields), replicas=replicas)


@table(
    "kind, spec, count",
    {
        "one replica by default": ("Deployment", {}, 1),
        "none": ("Deployment", {"replicas": 0}, 0),
        "a StatefulSet": ("StatefulSet", {"replicas": 3}, 3),
        "a ReplicaSet": ("ReplicaSet", {"replicas": 2}, 2),
        "a Job's parallelism": ("Job", {"parallelism": 3, "completions": 9}, 3),
        "or its completions": ("Job", {"parallelism": 3, "completions": 2}, 2),
        "even if there are none": ("Job", {"parallelism": 3, "completions": 0}, 0),
        "a suspended Job": ("Job", {"suspend": True}, 0),
    },
)
def test_how_many_pods_a_workload_makes(kind, spec, count):
    result = run(NEW, node("n1"), add=workload(kind, pod("w"), **spec))
    assert placed(result) == {f"w-{n}": "n1" for n in range(count)}


@both
def test_the_replicas_of_a_deployment_are_spread(scheduler):
    nodes = node("n1", cpu=5, memory="10Gi"), node("n2")
    result = run(scheduler, *nodes, add=web(2, cpu="1m", memory="1Mi"))
    assert sorted(result.placements.values()) == ["n1", "n2"]


@both
def test_only_added_pods_get_the_api_servers_defaults(scheduler):
    result = run(
        scheduler, node("n1"), pod("dumped", limits={"cpu": 9}), add=web(1, limits={"cpu": 9})
    )
    assert placed(result) == {"dumped": "n1", "web-0": None}


@both
def test_an_added_pod_gets_its_priority_from_a_class_that_comes_after_it(scheduler):
    added = [pod("vip", cpu=4, priority_class_name="gold"), PriorityClass("gold", 7)]
    assert run(scheduler, *FULL, add=added).preempted == ["default/hog"]


@both
@table(
    "event",
    {
        "a node is added": [apply("1m30s", node("n2"))],
        "a node grows": [apply(90, node("n1", cpu=8))],
        "a pod is deleted": [delete(90, "hog")],
        "a pod shrinks": [apply(90, pod("hog", cpu=1))],
        "a pod finishes": [apply(90, pod("hog", phase="Succeeded"))],
    },
)
def test_a_pending_pod_is_placed_when(scheduler, event):
    assert run(scheduler, *FULL, events=[event]).bound_at == {"default/pod": 90}


@both
def test_events_happen_in_order_of_time_and_then_of_the_list(scheduler):
    events = [apply(9, node("n1")), apply(3, node("n1", taints=[taint("t")])), apply(3, pod())]
    assert run(scheduler, node("n1"), events=events).bound_at == {"default/pod": 9}


def test_v1_13_without_pod_priority_notices_room_only_after_its_back_off():
    result = run(OLD, *FULL, events=[delete(20, "hog")], feature_gates={"PodPriority": False})
    assert result.bound_at == {"default/pod": 1 + 2 + 4 + 8 + 16}


@both
def test_a_distant_event_costs_few_attempts(scheduler):
    result = run(
        scheduler, *FULL, pod("broken", volumes=["missing"]), events=[delete("9999h", "hog")]
    )
    assert result.bound_at == {"default/pod": 9999 * 3600}
    assert result.stats["attempts"] < 20


@both
def test_a_deleted_pod_keeps_its_place_in_the_result(scheduler):
    result = run(
        scheduler,
        node("n1"),
        pod("a", cpu=4),
        pod("b", cpu=9),
        events=[delete(5, "a"), delete(5, "b")],
    )
    assert placed(result) == {"a": "n1", "b": None}
    assert why(result, "b") == "the pod was deleted before it was placed"
    assert not result.cluster.pods


@both
def test_a_manifest_may_bind_a_pending_pod(scheduler):
    result = run(scheduler, *FULL, events=[apply(5, pod(cpu=1, node="n1"))])
    assert (placed(result), result.messages) == ({"pod": "n1"}, {})


def test_a_deleted_pod_of_another_scheduler_is_not_counted():
    result = run(NEW, node(), pod(scheduler_name="volcano"), events=[delete(1, "pod")])
    assert result.stats["other_schedulers"] == 0


@both
@table(
    "event, bound_at",
    {
        "scaled up": (apply(5, web(3)), {"web-0": 0, "web-1": 0, "web-2": 5}),
        "scaled down": (apply(5, web(1)), {"web-0": 0}),
        "changed": (apply(5, web(2, cpu=1)), {"web-0": 5, "web-1": 5}),
        "deleted": (delete(5, "web", "Deployment"), {}),
    },
)
def test_the_pods_that_are_left_when_a_deployment_is(scheduler, event, bound_at):
    result = run(scheduler, node(), add=web(2), events=[event])
    assert by_name({key: result.bound_at[key] for key in result.cluster.pods}) == bound_at


def test_a_deployment_of_the_dump_is_known_by_its_replica_set():
    ours = pod("ours", node="n1", replica_set="web-5d9", labels={"pod-template-hash": "5d9"})
    other = pod("other", node="n1", replica_set="web-canary")
    result = run(NEW, node("n1"), ours, other, events=[delete(1, "web", "Deployment")])
    assert list(result.cluster.pods) == ["default/other"]


def test_a_deployment_with_no_replicas_can_be_deleted_and_a_list_applied():
    listed = {"kind": "List", "items": [web(0), workload("Job", pod("j"))]}
    result = run(NEW, node("n1"), events=[apply(1, listed), delete(2, "web", "Deployment")])
    assert placed(result) == {"j-0": "n1"}


@table(
    "options, code",
    {
        "a name that is taken": ({"add": pod("hog")}, "already-exists"),
        "an unknown node": ({"add": pod("new", node="n9")}, "unknown-node"),
        "an unknown class": ({"add": web(1, priority_class_name="x")}, "pod-rejected"),
        "a DaemonSet": ({"add": workload("DaemonSet", pod())}, "unsupported-kind"),
        "too many replicas": ({"add": web(10**9)}, "bad-workload"),
        "no template": ({"add": web(1) | {"spec": {}}}, "bad-workload"),
        "replicas as text": ({"add": web("3")}, "wrong-type"),
        "nothing to delete": ({"events": [delete(1, "ghost")]}, "unknown-object"),
        "deleted twice": ({"events": [delete(1, "hog"), delete(2, "hog")]}, "unknown-object"),
        "no time": ({"events": [{"apply": node()}]}, "bad-event"),
        "a time before the start": ({"events": [apply("-1s", node())]}, "bad-event"),
        "no action": ({"events": {"at": "1s"}}, "bad-event"),
        "both actions": ({"events": [apply(1, node()) | delete(1, "hog")]}, "bad-event"),
        "a path to apply": ({"events": [apply(1, "node.yaml")]}, "bad-event"),
        "no kind to apply": ({"events": [apply(1, {"metadata": {}})]}, "not-an-object"),
        "a list as the kind": ({"events": [apply(1, {"kind": []})]}, "not-an-object"),
        "not an entry": ({"events": [3]}, "wrong-type"),
    },
)
def test_bad_input_is_refused(options, code):
    with pytest.raises(InputError) as raised:
        run(NEW, *FULL, **options)
    assert [finding.code for finding in raised.value.findings] == [code]


@pytest.mark.parametrize(
    ("event", "advice"),
    [
        ({"kind": "Pod", "metadata": {"name": "web"}}, "Give it to --add"),
        ({"at": 1, "delete": {"kind": "node", "name": "a"}}, "Did you mean Node?"),
    ],
)
def test_a_likely_slip_gets_its_own_advice(event, advice):
    with pytest.raises(InputError) as refusal:
        simulate({"kind": "Policy"}, [node("a")], events=[event])
    assert [one.advice.startswith(advice) for one in refusal.value.findings] == [True]
