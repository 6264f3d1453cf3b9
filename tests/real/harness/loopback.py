"""Ports, connections and kubeconfigs, all on 127.0.0.1."""

from __future__ import annotations

import contextlib
import http.client
import json
import socket
import ssl
from pathlib import Path

LOOPBACK = "127.0.0.1"


def free_ports(count: int) -> list[int]:
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [sock.getsockname()[1] for sock in held]


def connect(port: int, *, tls: bool, timeout: float | None = 120) -> http.client.HTTPConnection:
    if not tls:
        return http.client.HTTPConnection(LOOPBACK, port, timeout=timeout)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)  # our own child, with a self-signed key
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return http.client.HTTPSConnection(LOOPBACK, port, timeout=timeout, context=context)


def get(port: int, path: str, *, tls: bool) -> str:
    """The body of a successful GET, else the empty string."""
    with contextlib.closing(connect(port, tls=tls)) as connection:
        connection.request("GET", path)
        with connection.getresponse() as response:
            return response.read().decode() if response.status == 200 else ""


def write_kubeconfig(folder: Path, server: str, token: str = "unused") -> Path:
    path = folder / "kubeconfig"
    cluster = {"server": server, "insecure-skip-tls-verify": True}
    document = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "test",
        "clusters": [{"name": "test", "cluster": cluster}],
        "users": [{"name": "test", "user": {"token": token}}],
        "contexts": [{"name": "test", "context": {"cluster": "test", "user": "test"}}],
    }
    path.write_text(json.dumps(document))
    return path
