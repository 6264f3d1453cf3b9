"""The command line of a scheduler whose decisions can be read.

It gets a copy of the Policy or configuration with leader election off, every node scored, and one
more extender: the witness, which passes all nodes and so shows which ones fit.
"""

from __future__ import annotations

import json
from pathlib import Path

from tests.real.harness.answers import LOG_FLAG
from tests.real.harness.binaries import minor
from tests.real.harness.config_text import require_local_extenders
from tests.real.harness.errors import HarnessError
from tests.real.harness.loopback import write_kubeconfig
from tests.real.harness.objects import Object
from tests.real.harness.scheduler import command_line

# From which minor each is the newest version of a configuration.
API_VERSIONS = {25: "v1", 23: "v1beta3", 22: "v1beta2", 19: "v1beta1"}
# These gates only move writes into the background, where their end cannot be seen.
BACKGROUND_GATES = {"SchedulerAsyncPreemption": 33, "SchedulerAsyncAPICalls": 34}
SETTINGS = {
    "clientConnection": {"contentType": "application/json", "qps": 5000, "burst": 5000},
    "leaderElection": {"leaderElect": False},
    "percentageOfNodesToScore": 100,
}


def witnessed_command(
    release: str, folder: Path, url: str, policy: Object | None, config: Object | None
) -> list[str | Path]:
    """With neither a Policy nor a configuration, the release's default profile runs."""
    number = minor(release)
    flags = [f"--feature-gates={gate}=false" for gate, n in BACKGROUND_GATES.items() if number >= n]
    if policy is None:
        if number < 19:
            raise HarnessError("before 1.19, give a Policy")
        newest = next(version for since, version in API_VERSIONS.items() if number >= since)
        config = _with_witness(config or _header(newest), url, timeout="60s")
    elif config is not None or number > 22:
        raise HarnessError("a Policy runs up to 1.22, and without a configuration")
    else:
        path = folder / "policy.json"
        path.write_text(json.dumps(_with_witness(policy, url, timeout=60 * 10**9)))
        if number >= 19:
            config = _header("v1beta1")
            flags.append(f"--policy-config-file={path}")
        else:
            source = {"policy": {"file": {"path": str(path)}}}
            config = _header("v1alpha1") | {"algorithmSource": source}
    kubeconfig = write_kubeconfig(folder, url)
    command = command_line(release, json.dumps(config | SETTINGS), kubeconfig, metrics_port=0)
    return [*command, *flags, LOG_FLAG]


def _header(version: str) -> Object:
    api_version = f"kubescheduler.config.k8s.io/{version}"
    return {"apiVersion": api_version, "kind": "KubeSchedulerConfiguration"}


def _with_witness(document: Object, url: str, timeout: int | str) -> Object:
    require_local_extenders(json.dumps(document))
    witness = {
        "urlPrefix": f"{url}/extender",
        "filterVerb": "filter",
        "httpTimeout": timeout,
        "nodeCacheCapable": True,
        "ignorable": True,  # so it runs last
    }
    return document | {"extenders": [*(document.get("extenders") or []), witness]}
