import pytest

from legacy_sched.live import listing, watching
from tests.live.mock_server import MockServer


@pytest.fixture(autouse=True)
def no_cluster_of_the_user(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    for name in ("KUBECONFIG", "KUBERNETES_SERVICE_HOST", "KUBERNETES_SERVICE_PORT"):
        monkeypatch.delenv(name, raising=False)


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr(listing, "RETRY_PAUSES", (0.001,) * 5)
    monkeypatch.setattr(watching, "RECONNECT_PAUSES", (0.01,))


@pytest.fixture
def server(tmp_path):
    with MockServer(tmp_path) as started:
        yield started
