"""The harness can say both yes and no, so the tests built on it can fail."""

from __future__ import annotations

import pytest

from tests.real.harness import ControlPlane, HarnessError, Rejected, accepts, kubectl, place
from tests.real.harness.objects import Object

pytestmark = pytest.mark.parametrize("release", ["1.22", "1.34"], indirect=True)

# The .invalid domain never resolves.
FOREIGN_EXTENDER = "extenders: [{urlPrefix: 'http://extender.invalid/x', filterVerb: filter}]"


def config(release: str, rest: str = "") -> str:
    version = "v1beta2" if release == "1.22" else "v1"
    return (
        f"apiVersion: kubescheduler.config.k8s.io/{version}\n"
        f"kind: KubeSchedulerConfiguration\n{rest}"
    )


def node(name: str, cpu: str) -> Object:
    room = {"cpu": cpu, "memory": "1Gi", "pods": "10"}
    return {"kind": "Node", "metadata": {"name": name}, "status": {"allocatable": room}}


def pod(name: str, cpu: str) -> Object:
    container = {"name": "main", "image": "app", "resources": {"requests": {"cpu": cpu}}}
    return {"kind": "Pod", "metadata": {"name": name}, "spec": {"containers": [container]}}


def test_accepts_completes_a_good_configuration_and_refuses_a_bad_one(release: str) -> None:
    completed = accepts(release, config(release, FOREIGN_EXTENDER))
    assert "NodeResourcesFit" in completed
    assert "urlPrefix: http://extender.invalid/x" in completed

    unknown_plugin = "profiles: [{plugins: {filter: {enabled: [{name: NoSuchPlugin}]}}}]"
    with pytest.raises(Rejected, match="NoSuchPlugin"):
        accepts(release, config(release, unknown_plugin))


def test_place_reports_placements_and_refusals_each_time(plane: ControlPlane) -> None:
    pending = plane.load([node("small", "1"), node("big", "4"), pod("b", "3"), pod("a", "3")])
    for _ in range(2):
        outcome = place(plane, config(plane.release), pending)
        assert list(outcome.placements.items()) == [("default/b", "big"), ("default/a", None)]
        assert "2 Insufficient cpu" in outcome.messages["default/a"]
        assert outcome.nominated == {}
        assert outcome.algorithm_runs >= 1
        assert outcome.algorithm_seconds > 0
        assert kubectl(plane, "get", "pods", "-o", "name").split() == ["pod/a", "pod/b"]
        plane.delete_pods()


def test_place_refuses_an_extender_that_is_not_local(plane: ControlPlane) -> None:
    with pytest.raises(HarnessError, match="extenders must be on"):
        place(plane, config(plane.release, FOREIGN_EXTENDER), [])
