"""Type checkers and `help` know each keyword of a builder, and no others."""

import inspect
import pydoc
import re
import subprocess
import sys
from pathlib import Path
from typing import get_args

import pytest

from legacy_sched import testing as kit
from legacy_sched.testing.deriving import _field_names

ROOT = Path(__file__).parents[2]
# Each builder's arguments, and the fields that it sets from them and so cannot take.
BUILDERS = {
    kit.pod: ((), ()),
    kit.node: ((), ()),
    kit.container: ((), ()),
    kit.service: (("web", {}), ("match_labels",)),
    kit.replica_set: (("web", {}), ()),
    kit.budget: (("web", {}), ("disruptions_allowed",)),
    kit.claim: (("data",), ()),
    kit.persistent_volume: (("data",), ()),
    kit.storage_class: (("fast",), ()),
    kit.disk: (("ebs", "vol-1"), ()),
}


@pytest.mark.parametrize("builder", BUILDERS)
def test_the_typed_keywords_are_the_fields_of_the_object_and_help_names_them(builder):
    arguments, taken = BUILDERS[builder]
    built = builder(*arguments)
    fields = _field_names(built.ebs if builder is kit.disk else built)
    *own, rest = inspect.signature(builder).parameters.values()
    typed = set(get_args(rest.annotation)[0].__annotations__)
    assert typed == fields - {*taken, *(parameter.name for parameter in own)}
    assert typed <= set(re.findall(r"\w+", pydoc.plaintext.document(builder)))


ACCEPTED = """
kit.pod(cpu=1, labels={"app": "web"}, priority=5, annotations={"team": "shop"})
kit.pod(tolerations=[{"operator": "Exists"}, kit.toleration()], node_affinity={}, priority=None)
kit.pod(init_containers=[kit.container(limits={"cpu": 2, "memory": "1Gi"})])
kit.node(unschedulable=True, taints=map(kit.taint, "ab"))
kit.service("web", None, namespace="shop")
kit.claim("data", namespace="shop", access_modes=["ReadWriteMany"])
kit.persistent_volume("data", kit.disk("gce", "pd", read_only=True), labels={"a": "b"})
kit.storage_class("fast", is_default="true")
kit.policy(hardPodAffinitySymmetricWeight=5, extenders=[{"weight": 1}])
kit.releases(max_release="1.22")
"""
REFUSED = """
kit.pod(cpus=1)
kit.pod(priority="high")
kit.pod(tolerations=[kit.taint("a")])
kit.node(taint=[])
kit.container(limit={})
kit.service("web", {}, labels={})
kit.replica_set("web", {}, replicas=3)
kit.budget("web", {}, allow=1)
kit.claim("data", sizes="1Gi")
kit.persistent_volume("data", namespace="shop")
kit.storage_class("fast", wait=True)
kit.disk("ebs", "vol-1", readonly=True)
kit.policy(alwaysCheckAllPredicate=True)
kit.releases(max_release=1.22)
"""


@pytest.mark.packaging
def test_mypy_refuses_just_the_slips(tmp_path):
    pytest.importorskip("mypy")
    lines = f"from legacy_sched import testing as kit{ACCEPTED}{REFUSED}".splitlines()
    script = tmp_path / "script.py"
    script.write_text("\n".join(lines))
    command = [sys.executable, "-m", "mypy", "--strict", str(script)]
    output = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout
    refused = {lines[int(n) - 1] for n in re.findall(r"script\.py:(\d+): error", output)}
    assert refused == set(REFUSED.strip().splitlines()), output
