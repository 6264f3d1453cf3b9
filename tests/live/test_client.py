import json
import logging
import os
import sys

import pytest

from legacy_sched.documents.errors import InputError
from legacy_sched.live import listing
from legacy_sched.live.client import connect
from legacy_sched.live.kinds import KINDS
from legacy_sched.objects import manifests
from tests.live.mock_server import CUT, DROP, kubeconfig_for

# Nothing is sent to these: connecting only reads the kubeconfig.
ONE, OTHER = "https://127.0.0.1:1", "https://127.0.0.1:2"


def written(path, value):
    path.parent.mkdir(exist_ok=True)
    path.write_text(value if isinstance(value, str) else json.dumps(value))
    return str(path)


def with_plugin(server, tmp_path, program):
    plugin = {"apiVersion": "v1", "command": sys.executable, "args": ["-c", program]}
    return written(tmp_path / "exec", kubeconfig_for(server.url, {"exec": plugin}))


def test_the_kinds_are_those_that_the_objects_model():
    newest = {name: kind.api_versions[0] for name, kind in KINDS.items()}
    assert newest == {cls.__name__: version for cls, version in manifests.API_VERSIONS.items()}


def test_a_cluster_is_found_as_kubectl_finds_it(tmp_path, monkeypatch):
    one = written(tmp_path / "one", kubeconfig_for(ONE, name="one"))
    other = written(tmp_path / ".kube/config", kubeconfig_for(OTHER, name="other"))
    assert connect().server == OTHER
    monkeypatch.setenv("KUBECONFIG", os.pathsep.join([str(tmp_path / "absent"), one, other]))
    assert connect().server == ONE
    assert connect(context="other").server == OTHER
    assert connect(other).server == OTHER


def test_a_pod_uses_its_service_account(tmp_path, monkeypatch):
    module = "kubernetes.config.incluster_config"
    monkeypatch.setattr(f"{module}.SERVICE_TOKEN_FILENAME", written(tmp_path / "token", "t"))
    monkeypatch.setattr(f"{module}.SERVICE_CERT_FILENAME", written(tmp_path / "ca.crt", "c"))
    monkeypatch.setenv("KUBERNETES_SERVICE_HOST", "127.0.0.1")
    monkeypatch.setenv("KUBERNETES_SERVICE_PORT", "1")
    assert connect().server == ONE


def test_with_no_kubeconfig_there_is_no_default_address():
    with pytest.raises(InputError, match="there is no kubeconfig"):
        connect()


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        pytest.param("", "not a kubeconfig", id="empty"),
        pytest.param("token: [hunter2", "not valid YAML", id="broken"),
        pytest.param({"kind": "Config"}, "no current-context", id="no context"),
        pytest.param(kubeconfig_for(ONE) | {"current-context": "gone"}, "gone", id="bad context"),
        pytest.param(
            kubeconfig_for(ONE) | {"clusters": [{"name": "mock", "cluster": {"a": 1}}]},
            "gives no server",
            id="no server",
        ),
    ],
)
def test_a_bad_kubeconfig_is_refused_and_not_quoted(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause) as raised:
        connect(written(tmp_path / "config", content))
    assert "hunter2" not in str(raised.value)


def test_without_the_extra_it_says_how_to_install_it(server, monkeypatch):
    monkeypatch.setitem(sys.modules, "kubernetes", None)
    with pytest.raises(InputError, match=r"pip install '\.\[live\]'"):
        connect(server.kubeconfig)


def test_a_credential_plugin_gives_the_token(server, tmp_path):
    answer = {"apiVersion": "v1", "kind": "ExecCredential", "status": {"token": "fresh"}}
    connect(with_plugin(server, tmp_path, f"print({json.dumps(answer)!r})")).get("/version")
    assert server.tokens == ["Bearer fresh"]


def test_a_failing_plugin_is_an_error_and_configures_no_logging(server, tmp_path, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    with pytest.raises(InputError, match="session has ended"):
        connect(with_plugin(server, tmp_path, "raise SystemExit('session has ended')"))
    assert logging.root.handlers == []


def test_a_refused_token_is_read_again(server, tmp_path):
    client = connect(server.kubeconfig)
    written(tmp_path / "kubeconfig", kubeconfig_for(server.url, {"token": "rotated"}))
    server.faults["version"] = [401]
    assert client.get("/version") == {"gitVersion": "v1.22.4"}
    assert server.tokens == ["Bearer t0ken", "Bearer rotated"]


def test_a_redirect_is_not_followed(server):
    server.faults["version"] = [302]
    with pytest.raises(InputError, match="answered 302"):
        connect(server.kubeconfig).get("/version")
    assert len(server.requests) == 1


def test_a_list_outlasts_faults_and_waits_as_long_as_it_is_told(server):
    server.faults["nodes"], pauses = [429, 500, 503, DROP, CUT], []
    (page,) = listing.list_pages(connect(server.kubeconfig), KINDS["Node"], pauses.append)
    assert (page.items, pauses) == ([], [7, 0.001, 0.001, 0.001, 0.001])


def test_an_old_server_is_asked_in_the_version_that_it_has(server):
    server.refused["/apis/storage.k8s.io/v1/csinodes"] = 404
    server.objects = [{"kind": "CSINode", "metadata": {"name": "n"}}]
    (page,) = listing.list_pages(connect(server.kubeconfig), KINDS["CSINode"])
    assert page.items == [{"apiVersion": "storage.k8s.io/v1beta1", **server.objects[0]}]
