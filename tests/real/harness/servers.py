"""Start etcd and kube-apiserver."""

from __future__ import annotations

import contextlib
import secrets
from collections.abc import Iterator
from pathlib import Path

from tests.real.harness.api_client import ApiClient
from tests.real.harness.binaries import etcd_binary, minor, server_binary
from tests.real.harness.errors import HarnessError
from tests.real.harness.loopback import LOOPBACK, free_ports, get, write_kubeconfig
from tests.real.harness.processes import Child

# A user with no role until a test binds one. Its kubeconfig is in a folder of this name.
READER = "reader"


@contextlib.contextmanager
def etcd(folder: Path) -> Iterator[str]:
    """Yields the URL for clients."""
    binary = etcd_binary()
    client_port, peer_port = free_ports(2)
    client_url, peer_url = (f"http://{LOOPBACK}:{port}" for port in (client_port, peer_port))
    flags = [
        f"--data-dir={folder}/etcd-data",
        f"--listen-client-urls={client_url}",
        f"--advertise-client-urls={client_url}",
        f"--listen-peer-urls={peer_url}",
        f"--initial-advertise-peer-urls={peer_url}",
        f"--initial-cluster=default={peer_url}",
        "--unsafe-no-fsync",
    ]
    with Child([binary, *flags], folder) as child:
        if not child.wait_until(lambda: get(client_port, "/health", tls=False)):
            raise HarnessError(f"etcd did not start:\n{child.complaint()}")
        yield client_url


@contextlib.contextmanager
def api_server(
    release: str, folder: Path, etcd_url: str, rbac: bool = False
) -> Iterator[tuple[ApiClient, Path, Child]]:
    """Yields a client, the path of a kubeconfig and the process."""
    binary = server_binary(release, "kube-apiserver")
    (port,) = free_ports(1)
    url, token = f"https://{LOOPBACK}:{port}", secrets.token_hex(16)
    reader_token = secrets.token_hex(16)
    users = f"{token},admin,admin,system:masters\n{reader_token},{READER},{READER}\n"
    (folder / "tokens.csv").write_text(users)
    (folder / READER).mkdir()
    write_kubeconfig(folder / READER, url, reader_token)
    flags = [
        f"--etcd-servers={etcd_url}",
        f"--bind-address={LOOPBACK}",
        f"--advertise-address={LOOPBACK}",
        f"--secure-port={port}",
        f"--cert-dir={folder}/certs",
        f"--token-auth-file={folder}/tokens.csv",
        f"--authorization-mode={'RBAC' if rbac else 'AlwaysAllow'}",
        # No admission: objects stay as dumped, with no new taints, tolerations or priorities.
        "--admission-control=AlwaysAdmit",
        "--allow-privileged=true",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.0.0.0/24",
        "--max-requests-inflight=0",
        "--max-mutating-requests-inflight=0",
        *(["--enable-priority-and-fairness=false"] if minor(release) >= 18 else []),
        *(["--insecure-port=0"] if minor(release) < 20 else []),
        # A signing key is compulsory, and the serving key is generated early enough to be it.
        f"--service-account-issuer={url}",
        f"--service-account-key-file={folder}/certs/apiserver.key",
        f"--service-account-signing-key-file={folder}/certs/apiserver.key",
    ]
    with (
        Child([binary, *flags], folder) as child,
        contextlib.closing(ApiClient(port, token)) as api,
    ):
        if not child.wait_until(lambda: api.call("GET", "/healthz")[0] == 200):
            raise HarnessError(f"kube-apiserver did not start:\n{child.complaint()}")
        yield api, write_kubeconfig(folder, url, token), child
