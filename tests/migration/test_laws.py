"""Generated deployments, in generated layouts, keep the laws of a migration."""

import difflib
import json
import re
import tempfile
from pathlib import Path

import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.discovery.manifests import PACKING, config_map, configuration, workload
from tests.migration.runs import assert_finished, migrated

OTHER_FLAGS = [
    *("--v=2", "--leader-elect=true", "--kube-api-qps=80", "--address=0.0.0.0", "--port=10251"),
    *("--logtostderr", "--feature-gates=PodPriority=true", "--scheduler-name=batch"),
]
UNRELATED = {"apiVersion": "v1", "kind": "Service", "metadata": {"name": "kept-as-it-is"}}
# What an old line may hold if a migration changes or removes it.
MAY_GO = re.compile(
    r"--|image|10251|\bsh\b|hyperkube|-c\b|args|command|kubescheduler|Policy|policy|algorithmSource|file|"
    r"path|schedulerName|\[\]|^\W*$"
)


@st.composite
def deployments(draw):
    flags = draw(st.lists(st.sampled_from(OTHER_FLAGS), unique=True, max_size=4))
    rules, mounts, files = config_map("rules", {"policy.cfg": PACKING}), {}, {}
    objects = [UNRELATED, rules]
    match draw(st.sampled_from(["by name", "mounted", "on the host", "by a configuration"])):
        case "by name":
            flags.append("--policy-configmap=rules")
        case "mounted":
            flags.append("--policy-config-file=/rules/policy.cfg")
            mounts = {"/rules": {"configMap": {"name": "rules"}}}
        case "on the host":
            flags.append("--policy-config-file=/srv/policy.json")
            mounts = {"/srv/policy.json": {"hostPath": {"path": "/opt/policy.json"}}}
            objects, files = [UNRELATED], {"policy.json": json.dumps(PACKING)}
        case _:
            flags.append("--config=/rules/old.yaml")
            source = {"policy": {"file": {"path": "/rules/policy.cfg"}}}
            old = configuration(schedulerName="batch", algorithmSource=source)
            rules["data"]["old.yaml"] = yaml.safe_dump(old)
            mounts = {"/rules": {"configMap": {"name": "rules"}}}
    flags = draw(st.permutations(flags))
    if draw(st.booleans()):
        flags = [word for flag in flags for word in apart(flag)]
    command = draw(
        st.sampled_from(
            [
                {"command": ["kube-scheduler", *flags]},
                {"command": ["/usr/local/bin/kube-scheduler"], "args": flags},
                {"command": ["/hyperkube", "scheduler", *flags]},
                {"command": ["sh", "-c", "exec kube-scheduler " + " ".join(flags)]},
            ]
        )
    )
    probe = {"livenessProbe": {"httpGet": {"path": "/healthz", "port": 10251}}}
    tag = draw(st.sampled_from(["v1.13.12", "v1.16.4", "v1.18.8"]))
    scheduler = workload(tag=tag, mounts=mounts, **command, **draw(st.sampled_from([probe, {}])))
    return draw(st.permutations([*objects, scheduler])), files


def apart(flag):
    is_switch = flag.startswith(("--leader-elect=", "--logtostderr"))
    return [flag] if is_switch else flag.split("=", 1)


@st.composite
def layouts(draw):
    indent, line_end = draw(st.sampled_from([2, 4])), draw(st.sampled_from(["\n", "\r\n"]))
    form = draw(st.sampled_from(["documents", "list", "json"]))

    def lay_out(objects):
        listed = {"apiVersion": "v1", "kind": "List", "items": objects}
        if form == "json":
            return json.dumps(listed, indent=indent).replace("\n", line_end) + line_end
        text = yaml.safe_dump_all([listed] if form == "list" else objects, indent=indent, width=999)
        text = re.sub(r"(?m)^( *)(metadata:)$", r"\1\2  # a comment", f"# The top.\n{text}")
        return text.replace("\n", line_end)

    return lay_out


@settings(max_examples=25, deadline=None)
@given(deployments(), layouts(), st.sampled_from(["1.22", "1.24", "1.30.3", "1.34", "1.37"]))
def test_a_migration_starts_is_final_applies_and_moves_no_other_line(deployment, lay_out, target):
    objects, files = deployment
    before = lay_out(objects)
    with tempfile.TemporaryDirectory() as name:
        result = migrated(Path(name), {"all.yaml": before, **files}, target=target)
        assert_finished(Path(name), result, target=target)
    old, new = (
        [line.replace(",", "") for line in text.splitlines(keepends=True)]  # JSON's may come and go
        for text in (before, result.files["in/all.yaml"])
    )
    changes = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    gone = [line for what, start, end, *_ in changes if what != "equal" for line in old[start:end]]
    values = {word for flag in OTHER_FLAGS for word in apart(flag)} | {"rules", "scheduler"}
    unexplained = [line for line in gone if not MAY_GO.search(line) and line not in new]
    assert [line for line in unexplained if line.strip('-" \r\n').strip("'") not in values] == []
    assert "".join(new).count("# ") >= before.count("# ")
    assert {line.endswith("\r\n") for line in new} == {before.endswith("\r\n")}
