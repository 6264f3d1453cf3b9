"""OpenShift: the variables of openshift-ansible, and the two operators of OpenShift 4."""

import ast
import json
import re
from contextlib import suppress
from typing import Any

from attrs import evolve

from legacy_sched.discovery.config_source import ConfigSource, text_at
from legacy_sched.discovery.installers import parts
from legacy_sched.discovery.installers.catalog import (
    OPENSHIFT,
    OPENSHIFT_ANSIBLE,
    SECONDARY_SCHEDULER,
)
from legacy_sched.discovery.installers.kubeadm import variables_in
from legacy_sched.discovery.installers.parts import Assembled, InputFile, Reading
from legacy_sched.discovery.launches import Mount
from legacy_sched.discovery.templates import is_masked
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, plain
from legacy_sched.documents.findings import Finding, KeyPath, Level, error_finding

_VARIABLES = {key: f"openshift_master_scheduler_{key}" for key in ("predicates", "priorities")}
_POLICY_FILE = "/etc/origin/master/scheduler.json"
_OPERATORS_CONFIG = "/etc/kubernetes/static-pod-resources/configmaps/config/config.yaml"
_NONE = {"disabled": [{"name": "*"}]}
# What each spec.profile changes in the default profile.
_PROFILES: dict[str, dict[str, Any]] = {
    "LowNodeUtilization": {},
    "HighNodeUtilization": {
        "plugins": {
            "score": {
                "disabled": [{"name": "NodeResourcesBalancedAllocation"}],
                "enabled": [{"name": "NodeResourcesFit", "weight": 5}],
            }
        },
        "pluginConfig": [
            {"name": "NodeResourcesFit", "args": {"scoringStrategy": {"type": "MostAllocated"}}}
        ],
    },
    "NoScoring": {"plugins": {"preScore": _NONE, "score": _NONE}},
}


def is_ansible(document: Document) -> bool:
    return any(name in document.value for name in (*_VARIABLES.values(), "openshift_release"))


def read_ansible(*files: InputFile) -> Reading:
    variables = variables_in(files)
    lists: dict[KeyPath, Document] = {
        (key,): _evaluated(variables[name]) for key, name in _VARIABLES.items() if name in variables
    }
    if not lists:
        return
    first = next(iter(lists.values()))
    yield ConfigSource(
        Assembled.of({"kind": "Policy", "apiVersion": "v1"}, lists),
        errors=tuple(_not_a_list(one) for one in lists.values() if _is_plain_text(one)),
        path=_POLICY_FILE,
        is_editable=False,
    )
    # OpenShift 3.N is built on Kubernetes 1.N. Unquoted in YAML, 3.10 would arrive as 3.1.
    release = text_at(variables.get("openshift_release", Document(None)))
    minor = re.match(r"v?3\.(\d+)", release.strip("\"'"))
    owner = next(one.document for one in files if one.document.source is first.source)
    absent = (name for name in _VARIABLES.values() if name not in variables)
    yield parts.launch_of(
        OPENSHIFT_ANSIBLE,
        owner,
        first,
        [f"--policy-config-file={_POLICY_FILE}"],
        version=f"1.{minor[1]}" if minor else "",
        warnings=tuple(_left_to_openshift(name, first) for name in absent),
        is_editable=False,
    )


def _evaluated(variable: Document) -> Document:
    """An inventory gives a list as a Python literal or as JSON, perhaps inside quotes."""
    value = variable.value
    for read in (ast.literal_eval, ast.literal_eval, json.loads):
        with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            value = read(value) if isinstance(value, str) else value
    return evolve(variable, value=plain(value, variable.place()))


def _is_plain_text(variable: Document) -> bool:
    return isinstance(variable.value, str) and not is_masked(variable.value)


def _not_a_list(variable: Document) -> Finding:
    cause = "the value is not a list in Python's or JSON's notation"
    next_step = "Write it on one line, as in [{'name': 'GeneralPredicates'}]."
    return error_finding(Code.BAD_VALUE, variable.place(), cause, next_step)


def _left_to_openshift(name: str, other: Document) -> Finding:
    cause = (
        f"{name} is not set, so the masters kept their list or took OpenShift's defaults; "
        "those of Kubernetes are used here"
    )
    advice = f"For the rules that really ran, give {_POLICY_FILE} from a master instead."
    return Finding(Code.INSTALLER_DEFAULTS, Level.WARNING, name, cause, advice, other.place())


def is_scheduler(document: Document) -> bool:
    return parts.is_object(document, "config.openshift.io", "Scheduler")


def read_scheduler(file: InputFile) -> Reading:
    document = file.document
    policy, profile = document.at("spec", "policy", "name"), document.at("spec", "profile")
    if name := text_at(policy):
        words = [f"--policy-configmap={name}", "--policy-configmap-namespace=openshift-config"]
        yield parts.launch_of(OPENSHIFT, document, policy, words)
    elif (changes := _PROFILES.get(text_at(profile) or "LowNodeUtilization")) is not None:
        profiles = evolve(profile, value=[{"schedulerName": "default-scheduler", **changes}])
        config = Assembled.of(parts.configuration_header(), {("profiles",): profiles})
        yield ConfigSource(config, path=_OPERATORS_CONFIG, is_editable=False)
        supplied = {"config": _OPERATORS_CONFIG}
        yield parts.launch_of(OPENSHIFT, document, profile, [], supplied, is_certain=True)


def is_secondary_scheduler(document: Document) -> bool:
    return parts.is_object(document, "operator.openshift.io", "SecondaryScheduler")


def read_secondary_scheduler(file: InputFile) -> Reading:
    config_map = file.document.at("spec", "schedulerConfig")
    yield parts.launch_of(
        SECONDARY_SCHEDULER,
        file.document,
        config_map,
        ["--config=/etc/kubernetes/config.yaml"],
        {"leader-elect-resource-name": SECONDARY_SCHEDULER.workload},
        named_image=text_at(file.document, "spec", "schedulerImage"),
        mounts=(Mount("/etc/kubernetes", config_map=text_at(config_map)),),
    )
