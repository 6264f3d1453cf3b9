"""Requests to a kube-apiserver on 127.0.0.1."""

from __future__ import annotations

import contextlib
import http.client
import json
import socket
import threading
import time
from collections.abc import Iterator

from tests.real.harness.loopback import connect
from tests.real.harness.objects import Object, pod_key

# Well short of the 90 seconds after which the API server hangs up on an idle connection.
IDLE_SECONDS = 30.0


class ApiClient:
    """Safe to share between threads. Connections are reused because TLS handshakes are slow."""

    def __init__(self, port: int, token: str) -> None:
        self._port = port
        self._headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        self._idle: list[tuple[http.client.HTTPConnection, float]] = []

    def close(self) -> None:
        while self._idle:
            self._idle.pop()[0].close()

    def call(self, method: str, path: str, body: Object | None = None) -> tuple[int, bytes]:
        try:
            connection, last_used = self._idle.pop()
            if time.monotonic() - last_used > IDLE_SECONDS:
                connection.close()  # the next request opens it again
        except IndexError:
            connection = connect(self._port, tls=True)
        try:
            data = None if body is None else json.dumps(body).encode()
            connection.request(method, path, data, self._headers)
            response = connection.getresponse()
            reply = response.read()
        except BaseException:
            connection.close()
            raise
        self._idle.append((connection, time.monotonic()))
        return response.status, reply

    @contextlib.contextmanager
    def watch_pods(self) -> Iterator[dict[str, Object]]:
        """Yields a dict that a background thread keeps filled with the pods that change."""
        listing = json.loads(self.call("GET", "/api/v1/pods?limit=1")[1])
        version = listing["metadata"]["resourceVersion"]
        path = f"/api/v1/pods?watch=1&timeoutSeconds=86400&resourceVersion={version}"
        pods: dict[str, Object] = {}

        def follow(response: http.client.HTTPResponse) -> None:
            with contextlib.suppress(OSError, ValueError, http.client.HTTPException), response:
                for line in response:
                    pod = json.loads(line)["object"]
                    if pod.get("kind") == "Pod":
                        pods[pod_key(pod)] = pod

        with contextlib.closing(connect(self._port, tls=True, timeout=None)) as connection:
            connection.request("GET", path, headers=self._headers)
            thread = threading.Thread(target=follow, args=(connection.getresponse(),), daemon=True)
            thread.start()
            try:
                yield pods
            finally:
                with contextlib.suppress(OSError):
                    connection.sock.shutdown(socket.SHUT_RDWR)  # closing would not wake the reader
                thread.join()
