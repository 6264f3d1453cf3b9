"""A throw-away cluster with no kubelets and no controllers."""

from __future__ import annotations

import contextlib
import json
import re
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

from tests.real.harness import servers
from tests.real.harness.binaries import kubectl_binary
from tests.real.harness.errors import HarnessError
from tests.real.harness.objects import (
    KINDS,
    Object,
    creatable,
    is_pending,
    namespace_of,
    status_to_restore,
)
from tests.real.harness.processes import bare_environment

REDIRECTING_FLAG = re.compile(r"-s.*|--(server|kubeconfig)(=.*)?")


class ControlPlane:
    """etcd and the kube-apiserver of one release, alive for the length of a `with` block."""

    def __init__(self, release: str, rbac: bool = False) -> None:
        self.release, self._rbac = release, rbac
        self._api_versions: dict[str, str] = {}
        self._loaded: list[str] = []

    def __enter__(self) -> Self:
        with contextlib.ExitStack() as stack:
            self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="kube-")))
            etcd_url = stack.enter_context(servers.etcd(self.folder))
            api, self.kubeconfig, self._server = stack.enter_context(
                servers.api_server(self.release, self.folder, etcd_url, self._rbac)
            )
            self.reader_kubeconfig = self.folder / servers.READER / "kubeconfig"
            self.call, self.watch_pods = api.call, api.watch_pods
            self._stack = stack.pop_all()
        return self

    def __exit__(self, *_: object) -> None:
        self._stack.close()

    @contextlib.contextmanager
    def api_server_down(self) -> Iterator[None]:
        """Kill the API server. After the block it is back, on the same port and the same etcd."""
        self._server.kill()
        try:
            yield
        finally:
            self._server.start()
            if not self._server.wait_until(lambda: self.call("GET", "/readyz")[0] == 200):
                raise HarnessError(f"kube-apiserver did not restart:\n{self._server.complaint()}")

    def load(self, items: Iterable[Object]) -> list[Object]:
        """Create everything but the pending pods, which are returned in their order.

        Kinds that no scheduler reads are left out.
        """
        items = [item for item in items if item.get("kind") in KINDS]
        names = {namespace_of(item) for item in items}
        namespaces = {name: {"kind": "Namespace", "metadata": {"name": name}} for name in names}
        namespaces |= {i["metadata"]["name"]: i for i in items if i["kind"] == "Namespace"}
        others = [i for i in items if i["kind"] != "Namespace" and not is_pending(i)]
        with ThreadPoolExecutor(8) as pool:
            list(pool.map(self.create, namespaces.values()))
            list(pool.map(self.create, others))
        return [item for item in items if is_pending(item)]

    def create(self, item: Object) -> None:
        kind = item["kind"]
        body = {**creatable(item), "apiVersion": self._api_version(kind)}
        collection = self._collection(item)
        path = f"{collection}/{item['metadata']['name']}"
        code, reply = self.call("POST", collection, body)
        if code == 409 and kind in ("Namespace", "Service", "PriorityClass"):
            # The API server makes some of these for itself, and namespaces survive `clear`.
            if kind == "Namespace" and body["metadata"].get("labels"):
                self._require("PUT", path, body)
            return
        if code >= 300:
            raise HarnessError(f"the API server refused {path}: {reply.decode()[:1000]}")
        if kind not in ("Namespace", "Pod"):
            self._loaded.append(path)
        if status := status_to_restore(item):
            self._require("PUT", f"{path}/status", {**json.loads(reply), "status": status})
        if kind == "Pod" and item["metadata"].get("deletionTimestamp"):
            self._require("DELETE", f"{path}?gracePeriodSeconds=3600")

    def delete_pods(self) -> None:
        """Remove every pod, including the bound ones that were loaded."""
        pods = self._require("GET", "/api/v1/pods")["items"]
        for namespace in {namespace_of(pod) for pod in pods}:
            self._require("DELETE", f"/api/v1/namespaces/{namespace}/pods?gracePeriodSeconds=0")

    def clear(self) -> None:
        """Remove all that was loaded, except namespaces: only a controller can finish those off."""
        self.delete_pods()
        while self._loaded:
            self._require("DELETE", self._loaded.pop())

    def _require(self, method: str, path: str, body: Object | None = None) -> Object:
        code, reply = self.call(method, path, body)
        if code >= 300 and (method, code) != ("DELETE", 404):
            raise HarnessError(f"the API server refused {method} {path}: {reply.decode()[:1000]}")
        return json.loads(reply)

    def _api_version(self, kind: str) -> str:
        """The newest version under which this release serves the kind."""
        group, resource = KINDS[kind].group, KINDS[kind].resource
        if not group:
            return "v1"
        if kind not in self._api_versions:
            for version in ("v1", "v1beta2", "v1beta1"):
                if self.call("GET", f"/apis/{group}/{version}/{resource}?limit=1")[0] == 200:
                    self._api_versions[kind] = f"{group}/{version}"
                    break
            else:
                raise HarnessError(f"{self.release} does not serve {kind}")
        return self._api_versions[kind]

    def _collection(self, item: Object) -> str:
        kind = KINDS[item["kind"]]
        root = "apis" if kind.group else "api"
        scope = f"/namespaces/{namespace_of(item)}" if kind.namespaced else ""
        return f"/{root}/{self._api_version(item['kind'])}{scope}/{kind.resource}"


def kubectl(plane: ControlPlane, *args: str) -> str:
    """Run kubectl against the plane and return its standard output."""
    if flags := [arg for arg in args if REDIRECTING_FLAG.fullmatch(arg)]:
        raise HarnessError(f"kubectl may talk to the test's control plane only: {flags}")
    done = subprocess.run(
        [kubectl_binary(), *args],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        env={**bare_environment(plane.folder), "KUBECONFIG": str(plane.kubeconfig)},
        timeout=300,
        check=False,
    )
    if done.returncode:
        raise HarnessError(f"kubectl {' '.join(args)} failed:\n{done.stderr}")
    return done.stdout
