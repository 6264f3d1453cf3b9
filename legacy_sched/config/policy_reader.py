"""A document to a Policy: which keys count, as written or as one release decoded them."""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import attrs
import yaml
from attrs import evolve

from legacy_sched.config import old_releases as old
from legacy_sched.config.extenders import ManagedResource, TlsConfig
from legacy_sched.config.policy import ExtenderPolicy, Policy
from legacy_sched.config.release import Release
from legacy_sched.documents.document import Document, as_document
from legacy_sched.documents.findings import Finding, KeyPath, Level, Place, dotted, fault
from legacy_sched.documents.schema import item_type, keys_of
from legacy_sched.documents.sources import FilePath, Source
from legacy_sched.documents.structure import salvage, unstructure
from legacy_sched.documents.text import nearest

GROUP_VERSION = "kubescheduler.config.k8s.io/v1"
HEADER = ("kind", "apiVersion")

_IN_AN_EXTENDER = (ExtenderPolicy, TlsConfig, ManagedResource)
# With no apiVersion the text was decoded into the internal type, whose keys are Go's field names.
_GO_NAMES = {
    "extenders": "ExtenderConfigs",
    "shape": "UtilizationShape",
    "urlPrefix": "URLPrefix",
    "enableHttps": "EnableHTTPS",
    "tlsConfig": "TLSConfig",
    "httpTimeout": "HTTPTimeout",
    "caFile": "CAFile",
    "caData": "CAData",
}


def read_policy(
    document: Document, release: Release | None, strict: bool
) -> tuple[Policy, Document, list[Finding]]:
    """The Policy, its document under the usual spelling of keys, and findings.

    A release of None reads it as written. With `strict`, what the release's decoder refused is
    an error; without, only what cannot be understood is.
    """
    reader = _Reader(document, release, strict)
    value = reader.respell(document, Policy, document.path)
    respelled = evolve(document, value=value, lines={**document.lines, **reader.lines})
    policy, faults = salvage(respelled, Policy)
    return policy, respelled, [*reader.header_findings(policy), *faults, *reader.findings]


def as_policy_document(given: Policy | FilePath | Mapping[str, Any]) -> Document:
    if isinstance(given, Policy):
        return Document({"kind": "Policy", "apiVersion": "v1"} | unstructure(given))
    return as_document(given, "one Policy")


def header(value: Any, name: str) -> Any:
    """`kind` or `apiVersion`, which every release read in any case."""
    keys = [key for key in value if key.lower() == name.lower()] if isinstance(value, dict) else []
    return value[keys[-1]] if keys else None


def text_faults(source: Source, release: Release) -> Iterator[Finding]:
    """What only the release's own decoder minded about the way the file was saved."""
    if source.data is None or _is_strict_json(source.data):
        return
    if release not in old.READS_YAML:
        cause = (
            f"{release} reads only strict JSON: no YAML, byte order mark, comment or extra comma"
        )
    elif re.search(r"^[ \t]*//", source.text, re.MULTILINE):
        cause = f"{release} reads JSON or YAML, and neither has // comments"
    elif not _is_yaml(source.data):
        cause = f"{release} reads JSON or YAML, and as it was saved this file is neither"
    else:
        return
    yield fault("syntax", source.place(), cause, "Save it as plain JSON in UTF-8.")


def _is_strict_json(data: bytes) -> bool:
    try:
        json.loads(data.decode(errors="replace"), parse_constant=int, parse_int=str)
    except (ValueError, RecursionError):
        return False
    return True


def _is_yaml(data: bytes) -> bool:
    try:
        return len(list(yaml.parse(data, yaml.BaseLoader))) > 0
    except yaml.YAMLError:
        return False


class _Reader:
    def __init__(self, document: Document, release: Release | None, strict: bool) -> None:
        self._document, self._release, self._strict = document, release, strict
        self._versioned = bool(header(document.value, "apiVersion"))
        self._refuses = release is not None and release in old.STRICT_DECODING
        self._discarded: list[str] = []
        self.lines: dict[KeyPath, int] = {}
        self.findings = [self._repeated(place) for place in document.repeated if self._holds(place)]

    def respell(self, part: Document, kind: Any, path: KeyPath) -> Any:
        if part.path in part.lines:
            self.lines[path] = part.lines[part.path]
        cls, is_list = item_type(kind)
        if is_list and isinstance(part.value, list):
            return [self.respell(item, cls, (*path, n)) for n, item in enumerate(part.entries())]
        if is_list or not (attrs.has(cls) and isinstance(part.value, dict)):
            return part.value
        types = {steps[0]: field.type for steps, field in keys_of(cls).values()}
        respelled = {}
        for key in part.value:
            name = next((name for name in types if self._reads(key, name, cls)), None)
            if name is not None and self._knows(name):
                respelled[name] = self.respell(part.at(key), types[name], (*path, name))
            elif cls is Policy and key in types and self._knows(key):
                self._discarded.append(key)
            else:
                self.findings.append(self._ignored(part.place(key), key, name, types, cls))
        return respelled

    def header_findings(self, policy: Policy) -> Iterator[Finding]:
        release, place = self._release, self._document.place
        if policy.kind not in ("", "Policy"):
            cause = f'the kind is "{policy.kind}", and a scheduler Policy has the kind "Policy"'
            yield fault("wrong-kind", place("kind"), cause, 'Write "kind": "Policy".')
        if policy.api_version not in ("", "v1", GROUP_VERSION):
            cause = f'no scheduler read a Policy of apiVersion "{policy.api_version}"'
            yield fault(
                "wrong-api-version", place("apiVersion"), cause, 'Write "apiVersion": "v1".'
            )
        elif policy.api_version == GROUP_VERSION and release and not self._refuses:
            cause = f"{release} refused this apiVersion, which came with 1.17"
            yield self._doubt("wrong-api-version", place("apiVersion"), cause, 'Write "v1".', True)
        elif self._discarded:
            cause = (
                f"with no apiVersion, {release} ignored {', '.join(self._discarded)} and ran as "
                "if they were not there"
            )
            advice = (
                'To have what the file says instead, add "apiVersion": "v1", or give no source.'
            )
            yield Finding("content-ignored", Level.WARNING, "apiVersion", cause, advice, place())
        elif not self._versioned and self._refuses:
            cause = f"{release} refused a Policy with no apiVersion"
            yield self._doubt("no-api-version", place(), cause, 'Add "apiVersion": "v1".', True)
        elif not self._versioned and release is None and self._document.value:
            cause = (
                "there is no apiVersion. The file is read as written, but 1.11 to 1.16 ignored "
                "its lower-case keys and ran the defaults, and later releases refused it"
            )
            advice = "Give --source to translate what your release really ran."
            yield Finding("releases-differ", Level.WARNING, "apiVersion", cause, advice, place())

    def _reads(self, key: str, name: str, cls: type) -> bool:
        release = self._release
        go_name = _GO_NAMES.get(name, name[0].upper() + name[1:])
        if cls is Policy and name in HEADER:
            return key.lower() == name.lower()
        if not self._versioned and release is not None and not self._refuses:
            return key.lower() == go_name.lower() if release in old.CASE_BLIND else key == go_name
        if not self._versioned and key.lower() == go_name.lower():
            return True
        blind = cls in _IN_AN_EXTENDER or (release is not None and release in old.CASE_BLIND)
        return key.lower() == name.lower() if blind else key == name

    def _knows(self, name: str) -> bool:
        return self._release is None or self._release.minor >= old.KEYS_SINCE.get(name, 0)

    def _ignored(self, place: Place, key: str, name: str | None, known: Any, cls: type) -> Finding:
        if name is not None:
            cause = (
                f"{self._release} did not know this key yet, so it had no effect and is left out"
            )
            return Finding(
                "ignored-key", Level.WARNING, key, cause, "Check the source release.", place
            )
        likely = "extenders" if key.lower() == "extenderconfigs" else nearest(key, known)
        in_extender = cls in _IN_AN_EXTENDER
        if in_extender and key == "apiVersion":
            likely = None
        cause = "no scheduler read this key, so it had no effect and is left out"
        if refused := self._refuses and not in_extender:
            cause = f"{self._release} refused this unknown key; it is left out"
        advice = f"If {likely} was meant, mend it and run this again." if likely else "Remove it."
        finding = self._doubt("ignored-key", place, cause, advice, refused)
        return evolve(finding, subject=key, data={"likely": likely})

    def _repeated(self, place: Place) -> Finding:
        cause = "this key is repeated, and only its last value counts"
        advice = "Keep one, with all that it should hold."
        return self._doubt("repeated-key", place, cause, advice, self._refuses)

    def _holds(self, place: Place) -> bool:
        return place.path[: len(self._document.path)] == self._document.path

    def _doubt(self, code: str, place: Place, cause: str, advice: str, refused: bool) -> Finding:
        level = Level.ERROR if refused and self._strict else Level.WARNING
        return Finding(code, level, dotted(place.path) or "Policy", cause, advice, place)
