"""An API server that serves objects from memory, changes nothing by itself, and notes writes.

It is also an extender that passes every node, and so learns which nodes passed the filters.
"""

from __future__ import annotations

import contextlib
import http.server
import io
import json
import re
import threading
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tests.real.harness.loopback import LOOPBACK
from tests.real.harness.objects import KINDS, Object, pod_key

LIST_KINDS = {kind.resource: f"{name}List" for name, kind in KINDS.items()}


class Write(NamedTuple):
    action: str  # "filter", a subresource such as "status", or a method such as "delete"
    pod: str
    body: Object


class StubServer(http.server.ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, listed: Iterable[Object]) -> None:
        super().__init__((LOOPBACK, 0), _Handler)
        self.url = f"http://{LOOPBACK}:{self.server_port}"
        self.lists: dict[str, list[Object]] = {}
        self.pods: dict[str, Object] = {}
        self.watches: dict[str, io.BufferedIOBase] = {}
        self.writes: list[Write] = []
        self.revision = 1
        for item in listed:
            # Without a version of its own, an item is read as whichever the client asked for.
            plain = {key: value for key, value in item.items() if key not in ("kind", "apiVersion")}
            plain["metadata"] = {**item["metadata"], "resourceVersion": "1"}
            self.lists.setdefault(KINDS[item["kind"]].resource, []).append(plain)

    def announce(self, change: str, items: Iterable[Object]) -> None:
        """Send a change of pods or nodes down the scheduler's watch."""
        for item in items:
            self.revision += 1
            metadata = {**item["metadata"], "resourceVersion": str(self.revision)}
            item = {**item, "apiVersion": "v1", "metadata": metadata}
            if item["kind"] == "Pod":
                self.pods[pod_key(item)] = item
            line = json.dumps({"type": change, "object": item}) + "\n"
            self.watches[KINDS[item["kind"]].resource].write(line.encode())


@contextlib.contextmanager
def serving(listed: Iterable[Object]) -> Iterator[StubServer]:
    with StubServer(listed) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


class _Handler(http.server.BaseHTTPRequestHandler):
    server: StubServer
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the scheduler is stopped in mid-request as a rule
            super().handle()

    def log_message(self, *_: object, **__: object) -> None:
        pass

    def _answer(self) -> None:
        path, _, query = self.path.partition("?")
        length = int(self.headers.get("Content-Length") or 0)
        data = self.rfile.read(length)
        if len(data) < length:
            raise ConnectionAbortedError
        body = json.loads(data) if data.startswith(b"{") else {}
        listed = re.fullmatch(r"/apis?/((?:[^/]+/)?v[^/]+)/(\w+)", path)
        about_pod = re.fullmatch(r"/api/v1/namespaces/([^/]+)/pods/([^/]+)/?(\w*)", path)
        if path == "/extender/filter":
            asked = {key.lower(): value for key, value in body.items()}
            self.server.writes.append(Write("filter", pod_key(asked["pod"]), asked))
            self._reply({"NodeNames": asked["nodenames"]})
        elif listed and "watch=" in query:
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Type: application/json\r\n\r\n")
            self.server.watches[listed[2]] = self.wfile
            self.close_connection = True
            self.rfile.read()  # until the scheduler is gone
        elif listed:
            # Only newer clients ask for kinds that are not known here, and they need none stated.
            head = {"apiVersion": listed[1], "kind": LIST_KINDS.get(listed[2], "")}
            items = self.server.lists.get(listed[2], [])
            self._reply({**head, "metadata": {"resourceVersion": "1"}, "items": items})
        elif about_pod and (key := f"{about_pod[1]}/{about_pod[2]}") in self.server.pods:
            self.server.writes.append(Write(about_pod[3] or self.command.lower(), key, body))
            self._reply(self.server.pods[key])
        elif self.command == "GET":
            self._reply({}, 404)
        else:
            self._reply(body)

    do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = _answer

    def _reply(self, document: Object, code: int = 200) -> None:
        data = json.dumps(document).encode()
        head = f"HTTP/1.1 {code} -\r\nContent-Type: application/json\r\n"
        self.wfile.write(f"{head}Content-Length: {len(data)}\r\n\r\n".encode() + data)
