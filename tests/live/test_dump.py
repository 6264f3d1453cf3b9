import json
from pathlib import Path

import pytest

import legacy_sched as ls
from legacy_sched.cli.main import main
from legacy_sched.live import listing
from legacy_sched.live.kinds import KINDS

POLICIES = Path(__file__).parents[2] / "policies"
SECRET = "hunter2"


@pytest.fixture
def dump(server, capsys, monkeypatch):
    monkeypatch.setattr(listing, "PAGE_SIZE", 5)
    server.objects = json.loads((POLICIES / "cluster.json").read_text())["items"]
    return lambda: (main(["dump", "--kubeconfig", server.kubeconfig]), *capsys.readouterr())


def test_a_dump_and_read_cluster_give_the_cluster(server, dump):
    status, out, err = dump()
    assert (status, err) == (0, "")
    expected = ls.load_cluster(POLICIES / "cluster.json").to_manifests()
    assert ls.load_cluster(json.loads(out)).to_manifests() == expected
    assert ls.read_cluster(kubeconfig=Path(server.kubeconfig)).to_manifests() == expected
    resources = {path.rpartition("/")[2] for path, _ in server.requests}
    assert resources == {kind.resource for kind in KINDS.values()}


def test_an_expired_token_starts_the_list_again_and_repeats_nothing(server, dump):
    undisturbed = dump()
    server.faults["pods"] = [None, None, 410]
    assert dump() == undisturbed
    assert server.faults["pods"] == []


@pytest.mark.parametrize(
    ("resource", "status"),
    [("volumeattachments", 503), ("nodes", 404), ("pods", 410), ("services", 401)],
)
def test_a_failure_leaves_nothing_on_standard_output(server, dump, resource, status):
    server.refused[resource] = status
    code, out, err = dump()
    assert (code, out) == (2, "")
    assert f"answered {status}" in err


def test_credentials_that_may_read_nothing_are_an_error(server, dump):
    server.refused = {kind.resource: 403 for kind in KINDS.values()}
    assert dump()[:2] == (2, "")


def test_kinds_that_were_not_read_are_named_and_recorded(server, dump):
    server.refused = {"services": 403, "csistoragecapacities": 404}
    status, out, err = dump()
    record = json.loads(out)["legacySchedKinds"]
    assert (status, record["forbidden"], record["notServed"]) == (
        0,
        ["Service"],
        ["CSIStorageCapacity"],
    )
    assert "not allowed to read Service" in err
    assert "does not serve CSIStorageCapacity" in err
    assert [one.data for one in ls.load_cluster(json.loads(out)).findings] == [
        {"kinds": ["Service"]}
    ]
    codes = [finding.code for finding in ls.read_cluster(server.kubeconfig).findings]
    assert codes == ["kind-forbidden", "kind-not-served"]


@pytest.mark.parametrize(("refused", "missing"), [({}, []), ({"services": 403}, ["Service"])])
def test_none_is_not_taken_for_missing(server, dump, tmp_path, refused, missing):
    server.objects = [item for item in server.objects if item["kind"] != "Service"]
    server.refused = refused
    (tmp_path / "dump.json").write_text(dump()[1])
    for cluster in (tmp_path / "dump.json", ls.read_cluster(server.kubeconfig)):
        findings = ls.simulate(None, cluster, algorithm_provider="DefaultProvider").findings
        assert [one.subject for one in findings if one.code == "kind-missing"] == missing


def test_what_may_hold_a_password_is_left_out(server, dump):
    container = {
        "name": "app",
        "env": [{"name": "KEY", "value": SECRET}],
        "command": [SECRET],
        "args": [SECRET],
        "livenessProbe": {"exec": {"command": [SECRET]}},
        "lifecycle": {"preStop": {"exec": {"command": [SECRET]}}},
    }
    annotations = {"kubectl.kubernetes.io/last-applied-configuration": SECRET, "team": "shop"}
    metadata = {"name": "a", "annotations": annotations, "managedFields": [{"manager": SECRET}]}
    spec = {name: [container] for name in ("containers", "initContainers", "ephemeralContainers")}
    status = {"containerStatuses": [{"lastState": {"terminated": {"message": SECRET}}}]}
    template = {"metadata": metadata, "spec": spec}
    server.objects = [
        {"kind": "Pod", **template, "status": status},
        {"kind": "ReplicaSet", "metadata": metadata, "spec": {"template": template}},
        {"kind": "StorageClass", "metadata": metadata, "parameters": {"restuserkey": SECRET}},
    ]
    out = dump()[1]
    assert SECRET not in out
    kept = [item["metadata"]["annotations"] for item in json.loads(out)["items"]]
    assert kept == [{"team": "shop"}] * 3


def test_a_running_pod_keeps_its_annotations_for_the_users_rules(server):
    metadata = {"name": "a", "annotations": {"team": "shop"}}
    server.objects = [
        {"kind": "Node", "metadata": {"name": "n"}},
        {"kind": "Pod", "metadata": metadata, "spec": {"nodeName": "n"}},
    ]
    assert ls.read_cluster(server.kubeconfig).pods["default/a"].annotations == {"team": "shop"}
