"""The bridge, behind a real scheduler.

LEGACY_SCHED_BURST sets the number of pods in a burst. With LEGACY_SCHED_BRIDGE=all, every kind of
Policy is run with each source.
"""

import os
import runpy
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

import legacy_sched as ls
from legacy_sched import testing
from legacy_sched.objects.manifests import to_manifest
from legacy_sched.objects.selectors import ZONE
from tests.benchmarks import ten_kinds, workload
from tests.real.bridging import (
    BridgeProcess,
    await_placed,
    misplaced,
    placed,
    plane_with_the_role,
    pods_in,
    scheduler,
)
from tests.real.harness import accepts
from tests.real.harness.objects import pod_key
from tests.real.releases import targets
from tests.serving.scenes import service_affinity

BURST = int(os.environ.get("LEGACY_SCHED_BURST", "40"))
OWN_RULES = Path(__file__).with_name("bridge_rules.py")
KINDS = ["service-affinity", "own-rules", *ten_kinds.KINDS]
CASES = [("defaults", "1.13"), ("service-affinity", "1.22"), ("own-rules", "1.13")]
if os.environ.get("LEGACY_SCHED_BRIDGE") == "all":
    CASES = [(kind, source) for kind in KINDS for source in ("1.13", "1.22")]

on_the_newest = pytest.mark.parametrize("release", ["1.34"], indirect=True)


@pytest.fixture(scope="module")
def shared_plane(release):
    with plane_with_the_role(release) as started:
        yield started


def policy_of(kind, source):
    usual, weights = ten_kinds.USUAL.split(), ten_kinds.SPREADING
    if kind == "service-affinity":
        return testing.policy([*usual, service_affinity(ZONE, source)], weights)
    if kind == "own-rules":
        return testing.policy([*usual, "FewOfOneApp"], weights | {"OddNumberOfPods": 1})
    return ten_kinds.KINDS[kind]


def burst(plane, kind, source):
    """The pods that the old scheduler would have placed otherwise."""
    runpy.run_path(str(OWN_RULES))
    policy = policy_of(kind, source)
    objects = list(workload.objects(max(12, BURST // 8), BURST // 2, BURST))
    pending = plane.load(objects)
    # The queue is sorted by priority, so this fixes the order in which the pods are tried.
    for number, pod in enumerate(pending):
        pod["spec"] = pod["spec"] | {"priority": -number, "preemptionPolicy": "Never"}
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(plane.create, pending))
    bridge = BridgeProcess(plane, policy, source, OWN_RULES)
    for entry in bridge.translation.config["extenders"]:
        entry["httpTimeout"] = "60s"  # on a starved host, a retried pod would change the order
    with bridge.running(), scheduler(plane, bridge.translation.config):
        nodes = await_placed(plane, pending, patience=60)
        overruled = bridge.metric('assumptions_total{outcome="corrected"')
        slow = bridge.metric("call_seconds_count") - bridge.metric('call_seconds_bucket{le="0.5"')
    print(f"{len(nodes)} of {BURST} placed, {overruled:.0f} overruled, {slow:.0f} slow calls")
    assert len(nodes) > 0.9 * BURST
    return misplaced(ls.load_scheduler(policy, objects, source=source), pending, nodes)


@on_the_newest
@pytest.mark.parametrize(("kind", "source"), CASES)
def test_every_pod_of_a_burst_lands_on_a_best_node_of_the_old_scheduler(plane, kind, source):
    assert burst(plane, kind, source) == []


def test_a_burst_on_an_earlier_target():
    with plane_with_the_role("1.24") as plane:
        assert burst(plane, "service-affinity", "1.13") == []


@pytest.mark.parametrize("kind", ["defaults", "service-affinity"])
@pytest.mark.parametrize("target", targets())
def test_the_entries_load(target, kind):
    output = ls.translate(policy_of(kind, "1.13"), target=target, bridge="http://127.0.0.1:8888")
    assert "prioritizeVerb: prioritize" in accepts(target, output.to_yaml())


def manifests(*objects):
    return [to_manifest(one) for one in objects]


def services_in_three_zones(plane):
    """Loads the cluster and a burst of pods, which spreading would put in every zone."""
    apps = [f"app-{n}" for n in range(BURST // 5)]
    nodes = [testing.node(f"{zone}-{n}", zone=zone, cpu=64) for zone in "abc" for n in range(6)]
    plane.load(manifests(*nodes, *(testing.service(app, {"app": app}) for app in apps)))
    pods = manifests(
        *(testing.pod(f"{app}.{n}", labels={"app": app}) for n in range(5) for app in apps)
    )
    for pod in pods:
        plane.create(pod)
    return pods


def split_services(nodes):
    zones = {}
    for key, node in nodes.items():
        zones.setdefault(key.partition(".")[0], set()).add(node[0])
    return [app for app, found in zones.items() if len(found) > 1]


def slow_scheduler(plane, bridge):
    """Its bindings take some seconds, so that a test can strike in the middle of them."""
    return scheduler(plane, bridge.translation.config, qps=max(5, BURST // 10))


@on_the_newest
def test_pods_wait_for_a_killed_bridge_and_then_keep_the_hard_rule(plane):
    pods = services_in_three_zones(plane)
    bridge = BridgeProcess(plane, policy_of("service-affinity", "1.13"), "1.13")
    with bridge.running() as first, scheduler(plane, bridge.translation.config) as real:
        assert real.wait_until(lambda: bridge.metric('calls_total{result="ok"'))
        first.process.kill()
        late = manifests(testing.pod("app-0.late", labels={"app": "app-0"}))
        plane.create(late[0])
        time.sleep(3)
        assert placed(plane, late) == {}
        print(f"{len(placed(plane, pods))} of {len(pods)} pods were placed before the kill")
        with bridge.running() as second:
            nodes = await_placed(plane, pods + late)
            second.process.terminate()
            assert second.process.wait(20) == 0
    assert (len(nodes), split_services(nodes)) == (len(pods) + 1, [])


@on_the_newest
def test_without_a_hard_rule_the_profile_places_pods_while_the_bridge_is_down(plane):
    pods = services_in_three_zones(plane)
    with scheduler(
        plane, BridgeProcess(plane, policy_of("defaults", "1.13"), "1.13").translation.config
    ):
        nodes = await_placed(plane, pods)
    assert len(nodes) == len(pods)
    assert split_services(nodes)  # which shows that the other tests need the hard rule


@on_the_newest
def test_a_restart_of_the_api_server_loses_no_pod_and_breaks_no_hard_rule(plane):
    pods = services_in_three_zones(plane)
    bridge = BridgeProcess(plane, policy_of("service-affinity", "1.22"), "1.22")
    with bridge.running() as process, slow_scheduler(plane, bridge):
        before = await_placed(plane, pods, count=1)
        with plane.api_server_down():
            assert process.wait_until(lambda: not bridge.is_ready())
        assert len(before) < len(pods)
        late = manifests(testing.pod("app-0.late", labels={"app": "app-0"}))
        plane.create(late[0])
        nodes = await_placed(plane, pods + late)
    assert (len(nodes), split_services(nodes)) == (len(pods) + 1, [])


@on_the_newest
def test_nobody_is_evicted_from_a_node_that_the_hard_rule_refuses(plane):
    web = {"app": "web"}
    plane.load(
        manifests(
            *(testing.node(zone, zone=zone, cpu=4) for zone in "ab"),
            testing.service("web", web),
            testing.pod("sibling", labels=web, node="b", priority=100),
            testing.pod("cheap-victim", cpu=4, node="a", priority=1),
            testing.pod("dear-victim", cpu=4, node="b", priority=50),
        )
    )
    plane.create(urgent := to_manifest(testing.pod("urgent", cpu=4, labels=web, priority=100)))
    bridge = BridgeProcess(plane, policy_of("service-affinity", "1.13"), "1.13")

    def leaving():
        now = pods_in(plane).values()
        return [pod_key(pod) for pod in now if pod["metadata"].get("deletionTimestamp")]

    with bridge.running(), scheduler(plane, bridge.translation.config) as real:
        assert real.wait_until(leaving)
        assert leaving() == ["default/dear-victim"]
        plane.call("DELETE", "/api/v1/namespaces/default/pods/dear-victim?gracePeriodSeconds=0")
        assert await_placed(plane, [urgent]) == {"default/urgent": "b"}
