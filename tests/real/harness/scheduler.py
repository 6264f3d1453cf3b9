"""Start kube-scheduler on a configuration.

To keep it on 127.0.0.1 it is given a copy with a few settings replaced, so their values are not
judged: clientConnection.kubeconfig and, up to 1.22, healthzBindAddress and metricsBindAddress.
"""

from __future__ import annotations

import contextlib
import http.server
import re
import tempfile
import threading
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from tests.real.harness.binaries import minor, server_binary
from tests.real.harness.config_text import mask_urls, require_local_extenders, with_settings
from tests.real.harness.control_plane import ControlPlane
from tests.real.harness.errors import Rejected
from tests.real.harness.loopback import LOOPBACK, free_ports, get, write_kubeconfig
from tests.real.harness.processes import Child

# Up to this minor, a scheduler serves plain HTTP, and on every interface unless told otherwise.
LAST_WITH_PLAIN_HTTP = 22


def accepts(release: str, config: str) -> str:
    """Have the scheduler build its profiles. Returns the configuration with defaults filled in.

    --write-config-to acts after the profiles are built, so its exit status is the answer.
    Extender URLs that are not on 127.0.0.1 are hidden from the scheduler and put back afterwards.
    """
    with tempfile.TemporaryDirectory(prefix="kube-") as name, _empty_api_server() as port:
        folder = Path(name)
        kubeconfig = write_kubeconfig(folder, f"http://{LOOPBACK}:{port}")
        config, originals = mask_urls(config, port)

        def unmasked(text: str) -> str:
            for stand_in, url in originals.items():
                text = text.replace(stand_in, url)
            return text.replace(str(kubeconfig), '""').replace(f"{folder}/", "")

        written = folder / "completed.yaml"
        command = command_line(release, config, kubeconfig, metrics_port=0)
        with Child([*command, f"--write-config-to={written}"], folder) as child:
            child.wait_until(lambda: False)
            if child.process.returncode or not written.exists():
                raise Rejected(unmasked(child.complaint()))
        return unmasked(re.sub(r"(?m)^(healthz|metrics)BindAddress: .*\n", "", written.read_text()))


@contextlib.contextmanager
def running(
    plane: ControlPlane, config: str, percentage: int | None
) -> Iterator[tuple[Child, Callable[[str], float]]]:
    """Run a scheduler for the plane. Yields the process and a function that reads one metric."""
    require_local_extenders(config)
    settings: dict[str, Any] = {
        "clientConnection": {"qps": 5000, "burst": 5000},
        "leaderElection": {"leaderElect": False},
    }
    if percentage is not None:
        settings["percentageOfNodesToScore"] = percentage
    (port,) = free_ports(1)
    command = command_line(plane.release, with_settings(config, settings), plane.kubeconfig, port)

    def page() -> str:
        return get(port, "/metrics", tls=minor(plane.release) > LAST_WITH_PLAIN_HTTP)

    def metric(name: str) -> float:
        return sum(map(float, re.findall(rf"(?m)^{name}(?:{{.*}})? (\S+)$", page())))

    def caught_up() -> bool:
        # Scheduling can start while the cache is still filling, so wait for the process to rest.
        before = metric("process_cpu_seconds_total")
        time.sleep(0.5)
        return metric("process_cpu_seconds_total") - before < 0.05

    with Child(command, plane.folder) as child:
        if not (child.wait_until(page) and child.wait_until(caught_up)):
            raise Rejected(child.complaint())
        yield child, metric


def command_line(
    release: str, config: str, kubeconfig: Path, metrics_port: int
) -> list[str | Path]:
    """Write the configuration beside the kubeconfig. Port 0 means that no metrics are wanted."""
    settings: dict[str, Any] = {"clientConnection": {"kubeconfig": str(kubeconfig)}}
    secure_port = metrics_port
    if minor(release) <= LAST_WITH_PLAIN_HTTP:
        address = f"{LOOPBACK}:{metrics_port or free_ports(1)[0]}"  # port 0 is not valid here
        settings.update(healthzBindAddress=address, metricsBindAddress=address)
        secure_port = 0
    path = kubeconfig.with_name("config.yaml")
    path.write_text(with_settings(config, settings), encoding="utf-8")
    flags = [f"--config={path}", f"--bind-address={LOOPBACK}", f"--secure-port={secure_port}"]
    if secure_port:
        flags.append("--authorization-always-allow-paths=/metrics")
    return [server_binary(release, "kube-scheduler"), *flags]


class _NotFound(http.server.BaseHTTPRequestHandler):
    def handle(self) -> None:
        with contextlib.suppress(OSError):  # the scheduler exits in mid-request as a rule
            super().handle()

    def do_GET(self) -> None:
        self.send_error(404)

    def log_message(self, *_: object, **__: object) -> None:
        pass


@contextlib.contextmanager
def _empty_api_server() -> Iterator[int]:
    """Yields the port of a server that has nothing, for the plugins that probe for an API."""
    with http.server.ThreadingHTTPServer((LOOPBACK, 0), _NotFound) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server.server_port
        finally:
            server.shutdown()
