"""Built and derived pods and nodes have annotations, like those that are read."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from legacy_sched import InputError, load_cluster
from legacy_sched import testing as kit
from legacy_sched.objects.manifests import whole_manifest
from legacy_sched.testing import changed, node, pod

TEAM = {"team": "shop"}
AVOID = "scheduler.alpha.kubernetes.io/preferAvoidPods"
METADATA = {"name": "web", "annotations": TEAM}
MANIFESTS = [
    {"kind": "Node", "metadata": {"name": "n1", "annotations": TEAM}},
    {"kind": "Pod", "metadata": METADATA, "spec": {"nodeName": "n1", "containers": [{}]}},
]


@pytest.fixture
def dump(tmp_path):
    path = tmp_path / "dump.json"
    path.write_text(json.dumps({"kind": "List", "items": MANIFESTS}))
    return path


@pytest.mark.parametrize("origin", ["built", "manifest", "file", "whole pods"])
def test_deriving_keeps_annotations(origin, dump):
    state = {
        "built": kit.cluster(node("n1", annotations=TEAM), pod("web", node="n1", annotations=TEAM)),
        "manifest": load_cluster(MANIFESTS),
        "file": load_cluster(dump),
        "whole pods": load_cluster(dump, whole_pods=True),
    }[origin]
    host, web = state.objects()
    derived = [
        changed(web, priority=1),
        changed(web, name="other", namespace="shop"),
        kit.with_requests(kit.with_volume(web, "data"), cpu=1),
        kit.with_labels(kit.with_taint(host, kit.taint("a")), {"rack": "1"}),
    ]
    assert [one.annotations for one in derived] == [TEAM] * len(derived)
    assert changed(web, annotations={"a": "b"}).annotations == {"a": "b"}
    assert changed(web, annotations={}).annotations == {}


def test_a_dump_that_has_gone_matters_only_to_who_reads_annotations(dump):
    web = load_cluster(dump).pods["default/web"]
    dump.unlink()
    renamed = changed(web, name="other")
    with pytest.raises(InputError, match="changed or gone"):
        dict(renamed.annotations)


def test_extenders_are_sent_the_annotations_with_the_change():
    sent = whole_manifest(changed(pod(annotations=TEAM), priority=2))
    assert (sent["metadata"]["annotations"], sent["spec"]["priority"]) == (TEAM, 2)


def test_an_annotation_that_is_also_a_field_agrees_with_it():
    host = node(annotations={AVOID: "{}", **TEAM})
    assert host.prefer_avoid_pods == "{}"
    assert changed(host, prefer_avoid_pods="").annotations == TEAM
    assert node(prefer_avoid_pods="{}").annotations == {AVOID: "{}"}
    assert changed(host, annotations=TEAM).prefer_avoid_pods == ""
    assert pod(annotations={"kubernetes.io/config.mirror": "a"}).template.belongs_to_node


def test_an_annotation_is_text():
    with pytest.raises(InputError):
        pod(annotations={"replicas": 3})


@settings(max_examples=10)
@given(
    kit.clusters(
        node=st.just(node(annotations=TEAM)), pod=st.just(pod(annotations=TEAM)), max_pending=1
    )
)
def test_a_drawn_cluster_keeps_the_annotations_of_its_parts(state):
    found = [one for one in state.objects() if hasattr(one, "annotations")]
    assert [one.annotations for one in found] == [TEAM] * (len(state.nodes) + len(state.pods))
