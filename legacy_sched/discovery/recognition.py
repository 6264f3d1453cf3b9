"""Tells a scheduler's files from the other files among the inputs."""

import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from legacy_sched.config.modern import KIND
from legacy_sched.documents.codes import Code
from legacy_sched.documents.directories import walk
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, error_finding
from legacy_sched.policy.reader import header
from legacy_sched.releases.targets import GROUP

_LISTS = {"predicates", "priorities"}
_POLICY_KEYS = {
    *_LISTS,
    "extenders",
    "extenderconfigs",
    "hardpodaffinitysymmetricweight",
    "alwayscheckallpredicates",
}
_HOLDS_A_FILE = re.compile(
    rf"""{KIND}|(?i:\bkind["']?\s*:\s*["']?Policy\b|\b(?:predicates|priorities|extenders)["']?\s*:)"""
)
_MENTIONS_A_SCHEDULER = re.compile(
    rf"{_HOLDS_A_FILE.pattern}|kube-scheduler|hyperkube|policy-config"
)
_MAY_MATTER = re.compile(
    rf"{_MENTIONS_A_SCHEDULER.pattern}|Role|ConfigMap|Scheduler|Policy|--config"
    r"|scheduler|kube-apiserver|serverVersion|write_files|Kubeadm|kubeadm|kops|kind\.x-k8s"
    r"|kube_version|openshift_release|data-dir|\[Service\]|(?m:^[A-Z_]+=)"
)
_RULE_NAME = re.compile(r"[a-z]Priority$|Predicates$|^Pod(?:Fits|Tolerates)|Conflict$")
_STARTS_A_SCRIPT = re.compile(r"#!|\s*[a-z]+ [-\w]")
_PEM = re.compile(r"(?:[^{\n]*\n){0,200}?-----BEGIN ")
_SUFFIXES = {
    *("", ".json", ".jsonc", ".yaml", ".yml", ".cfg", ".conf", ".config", ".manifest", ".gz"),
    *(".j2", ".tpl", ".tmpl"),
    *(".crt", ".pem", ".key", ".cert"),
    *(".service", ".env", ".ini"),
}
# Files that tell of a scheduler's settings without being in force.
_PROSE = {".md", ".rst", ".adoc", ".html", ".log", ".diff", ".patch"}


def files_under(top: Path) -> Iterator[Path]:
    """The files that may be inputs."""
    return (path for path, skip in walk(top) if not skip and path.suffix.lower() not in _PROSE)


def has_a_known_suffix(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def may_matter(text: str) -> bool:
    """Whether the text is worth parsing. This cheap test skips most files of a large tree."""
    return _MAY_MATTER.search(text) is not None


def mentions_a_scheduler(text: str) -> bool:
    return _MENTIONS_A_SCHEDULER.search(text) is not None


def looks_like_scheduler_file(text: str) -> bool:
    """Whether text that does not parse was meant as a Policy or configuration, and is no script."""
    return _HOLDS_A_FILE.search(text) is not None and not _STARTS_A_SCRIPT.match(text)


def is_nested_file(value: Any) -> bool:
    """A stricter test than the next two, for a mapping that may be anywhere in any document."""
    if (kind := header(value, "kind")) is not None:
        return bool(kind == KIND) or (is_policy(value) and bool(_keys(value) & _POLICY_KEYS))
    if not isinstance(value, dict):
        return False
    rules = [rule for key in _LISTS if isinstance(value.get(key), list) for rule in value[key]]
    names = [str(rule.get("name")) for rule in rules if isinstance(rule, dict)]
    return is_configuration(value) or (is_policy(value) and any(map(_RULE_NAME.search, names)))


def is_key_material(text: str) -> bool:
    return _PEM.match(text) is not None and not mentions_a_scheduler(text)


def is_configuration(value: Any) -> bool:
    if (kind := header(value, "kind")) is not None:
        return bool(kind == KIND)
    return _group(value) in (GROUP, "componentconfig") and not _keys(value) & _LISTS


def is_policy(value: Any) -> bool:
    looks_like_one = header(value, "kind") == "Policy" or bool(_keys(value) & _POLICY_KEYS)
    return looks_like_one and _group(value) in ("", GROUP)


def part_that_is_read(policy: dict[str, Any]) -> dict[str, Any]:
    read = {*_POLICY_KEYS, "kind", "apiversion"}
    return {key: value for key, value in policy.items() if key.lower() in read}


def another_tools_policy(document: Document) -> Finding | None:
    kind = header(document.value, "kind")
    if not (isinstance(kind, str) and kind.endswith("Policy")):
        return None
    tool = "the descheduler" if kind.startswith("Descheduler") else _group(document.value)
    cause = f"this {kind} belongs to {tool or 'another tool'}, and is not a scheduler Policy"
    next_step = (
        "Give the file that kube-scheduler's --policy-config-file or --policy-configmap names."
    )
    return error_finding(Code.ANOTHER_TOOL, document.place("kind"), cause, next_step)


def _group(value: Any) -> str:
    given = header(value, "apiVersion")
    return given.rpartition("/")[0] if isinstance(given, str) else ""


def _keys(value: Any) -> set[str]:
    return {key.lower() for key in value} if isinstance(value, dict) else set()
