"""Changes to a cluster, one at a time."""

import pytest

from legacy_sched import FrameworkScheduler, InputError
from legacy_sched.testing import claim, cluster, disk, node, persistent_volume, pod, storage_class
from tests.tables import fitting, on_n1, table

DRIVER = "csi.example.com"
CSI_NODE = {
    "apiVersion": "storage.k8s.io/v1",
    "kind": "CSINode",
    "metadata": {"name": "n1"},
    "spec": {"drivers": [{"name": DRIVER, "allocatable": {"count": 1}}]},
}
OWN = claim("own", volume="own"), persistent_volume("own", disk("csi", "own"))
ON_CSI = persistent_volume("pv", disk("csi", "pv"))


def test_binding_replaces_the_pod_of_that_name():
    state = cluster(node("n1"), node("n2"), on_n1("web", cpu=4))
    state.bind(pod("web", cpu=4), "n2")
    assert fitting("PodFitsResources", pod(cpu=1), state) == {"n1"}


def test_an_unbound_pod_is_pending_and_frees_its_node():
    state = cluster(node("n1"), on_n1("web", cpu=4))
    state.unbind("default/web")
    assert [one.name for one in state.pending] == ["web"]
    assert fitting("PodFitsResources", pod(cpu=1), state) == {"n1"}


def test_a_node_takes_its_pods_with_it():
    state = cluster(node("n1"), node("n2"), on_n1(), pod("stays", node="n2"))
    state.delete("Node", "n1")
    assert list(state.pods) == ["default/stays"]


@table(
    "change, code",
    {
        "binding to no node": (lambda state: state.bind(pod(), "n2"), "unknown-node"),
        "unbinding no pod": (lambda state: state.unbind("default/web"), "unknown-pod"),
        "deleting nothing": (lambda state: state.delete("Service", "web"), "unknown-object"),
    },
)
def test_a_change_to_what_is_not_there_is_refused(change, code):
    with pytest.raises(InputError) as raised:
        change(cluster(node("n1")))
    assert [finding.code for finding in raised.value.findings] == [code]


@table(
    "volume, before, change",
    {
        "its claim appears": ("data", [ON_CSI], claim("data", volume="pv")),
        "its volume appears": ("data", [claim("data", volume="pv")], ON_CSI),
        "its class appears": (
            "data",
            [claim("data", storage_class="fast")],
            storage_class("fast", provisioner=DRIVER),
        ),
        "the claim of an ephemeral volume appears": (
            {"name": "my-tmp", "ephemeral": {}},
            [ON_CSI],
            claim("my-pod-my-tmp", volume="pv", owners=[{"uid": "1", "controller": True}]),
        ),
    },
)
def test_a_bound_pod_comes_to_hold_a_volume_when(volume, before, change):
    state = cluster(node("n1"), CSI_NODE, on_n1("my-pod", uid="1", volumes=[volume]), *OWN, *before)
    scheduler, incoming = FrameworkScheduler(state), pod(volumes=["own"])
    assert scheduler.explain(incoming).feasible == ["n1"]
    state.apply(change)
    assert list(scheduler.explain(incoming).nodes["n1"].failed) == ["NodeVolumeLimits"]


def test_a_pod_in_the_wrong_namespace_is_pointed_to_its_namesake():
    with pytest.raises(InputError, match="Did you mean monitoring/db"):
        cluster(pod("db", namespace="monitoring")).pod("default/db")
