"""What the inputs hold: Policies, configurations, the containers that run them, and roles."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

from attrs import Factory, define, evolve, frozen

from legacy_sched.config.modern import GROUP, KIND, Configuration
from legacy_sched.config.modern_reader import as_config_document
from legacy_sched.config.policy import Policy
from legacy_sched.config.policy_reader import as_policy_document, header
from legacy_sched.discovery import obstacles, templates
from legacy_sched.discovery.launches import Launch, launches_in, text_at
from legacy_sched.discovery.templates import Masked
from legacy_sched.documents.document import Document, parse, plain
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, Place, fault
from legacy_sched.documents.sources import Source, read_source

_POLICY_KEYS = {
    "predicates",
    "priorities",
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
_MAY_MATTER = re.compile(rf"{_MENTIONS_A_SCHEDULER.pattern}|Role|Scheduler|Policy|--config")
_MANIFEST_SUFFIXES = {
    "",
    ".json",
    ".jsonc",
    ".yaml",
    ".yml",
    ".cfg",
    ".conf",
    ".config",
    ".manifest",
    ".j2",
    ".tpl",
    ".tmpl",
    ".gz",
}
_KEY_SUFFIXES = {".crt", ".pem", ".key", ".cert"}


@frozen(eq=False)
class Piece:
    """A Policy or a configuration, in a file of its own or under a key of a ConfigMap."""

    document: Document
    config_map: str = ""
    namespace: str = ""
    key: str = ""
    # Why it cannot be used, if it cannot.
    faults: tuple[Finding, ...] = ()

    @property
    def file(self) -> str:
        return self.document.source.file or ""

    @property
    def file_name(self) -> str:
        return self.key or os.path.basename(self.file).removesuffix(".gz")

    def __str__(self) -> str:
        held = f"the key {self.key} of the ConfigMap {self.config_map}"
        return templates.unmask(held) if self.key else self.file or "the given mapping"


@define
class Inventory:
    policies: list[Piece] = Factory(list)
    configs: list[Piece] = Factory(list)
    launches: list[tuple[Launch, tuple[Finding, ...]]] = Factory(list)
    roles: list[Document] = Factory(list)
    # Certificates and keys, by file name.
    key_files: dict[str, bytes] = Factory(dict)
    # Other tools' files, which explain why nothing was found.
    lookalikes: list[Finding] = Factory(list)
    warnings: list[Finding] = Factory(list)
    sources: list[Source] = Factory(list)

    def add(self, given: Any) -> None:
        if isinstance(given, Policy):
            self.policies.append(Piece(as_policy_document(given)))
        elif isinstance(given, Configuration):
            self.configs.append(Piece(as_config_document(given)))
        elif isinstance(given, Mapping):
            self._sort(Document(plain(given, Place())), templates.mask(Source(None, "")))
        elif not isinstance(given, str | os.PathLike):
            cause = f"a {type(given).__name__} cannot be an input"
            raise InputError(fault("bad-input", Place(), cause, "Give a path or a parsed mapping."))
        elif given != "-" and os.path.isdir(given):
            self._add_directory(Path(given))
        elif not self._has_read(given):
            self._add_source(read_source(given), named=True)

    def _has_read(self, path: Any) -> bool:
        return any(
            os.path.realpath(source.file or "") == os.path.realpath(path) for source in self.sources
        )

    def _add_directory(self, top: Path) -> None:
        for path in _files_under(top):
            if path.suffix.lower() in _MANIFEST_SUFFIXES | _KEY_SUFFIXES and not self._has_read(
                path
            ):
                try:
                    source = read_source(path)
                except InputError as error:
                    self.warnings += (
                        evolve(one, level=Level.WARNING, message=f"skipped: {one.message}")
                        for one in error.findings
                    )
                else:
                    if path.suffix in _KEY_SUFFIXES or _MAY_MATTER.search(source.text):
                        self._add_source(source, named=False)

    def _add_source(self, source: Source, named: bool) -> None:
        self.sources.append(source)
        if re.match(
            r"(?:[^{\n]*\n){0,200}?-----BEGIN ", source.text
        ) and not _MENTIONS_A_SCHEDULER.search(source.text):
            self.key_files[os.path.basename(source.file or "")] = source.text.encode()
            return
        masked = templates.mask(source)
        try:
            documents = parse(masked.source)
        except InputError as error:
            is_template = masked.source is not source and error.findings[0].code != "input-limit"
            is_manifest = Path(source.file or "").suffix != "" and _MENTIONS_A_SCHEDULER.search(
                source.text
            )
            if is_manifest or (
                named and (not is_template or _MENTIONS_A_SCHEDULER.search(source.text))
            ):
                faults = (obstacles.anywhere(masked),) if is_template else error.findings
                self.configs.append(Piece(Document(None, source), faults=faults))
            return
        for document in documents:
            self._sort(document, masked)

    def _sort(self, document: Document, masked: Masked, holder: Piece | None = None) -> None:
        value, kind = document.value, header(document.value, "kind")
        group = str(header(value, "apiVersion")).rpartition("/")[0]
        keys = {key.lower() for key in value} if isinstance(value, dict) else set()
        if isinstance(value, list) or (str(kind).endswith("List") and "items" in keys):
            for item in document.entries(*([] if isinstance(value, list) else ["items"])):
                if isinstance(item.value, dict) and kind not in (None, "List"):
                    item = evolve(item, value={"kind": kind.removesuffix("List")} | item.value)
                self._sort(item, masked, holder)
        elif kind == KIND or (
            kind is None
            and group in (GROUP, "componentconfig")
            and not keys & {"predicates", "priorities"}
        ):
            self.configs.append(_piece(document, masked, holder, "the configuration", value))
        elif group in ("", GROUP) and (kind == "Policy" or keys & _POLICY_KEYS):
            needed = {
                key: item
                for key, item in value.items()
                if key.lower() in {*_POLICY_KEYS, "kind", "apiversion"}
            }
            self.policies.append(_piece(document, masked, holder, "the Policy", needed))
        elif isinstance(kind, str) and kind.endswith("Policy"):
            tool = (
                "the descheduler"
                if kind.startswith("Descheduler")
                else f"{group or 'another tool'}"
            )
            cause = f"this {kind} belongs to {tool}, and is not a scheduler Policy"
            next_step = (
                "Give the file that kube-scheduler's --policy-config-file or "
                "--policy-configmap names."
            )
            self.lookalikes.append(fault("another-tool", document.place("kind"), cause, next_step))
        elif kind == "ConfigMap" and holder is None:
            self._open_config_map(document, masked)
        elif kind in ("Role", "ClusterRole", "RoleBinding", "ClusterRoleBinding"):
            self.roles.append(document)
        else:
            self.launches += (
                (one, tuple(obstacles.in_flags(one, masked))) for one in launches_in(document)
            )

    def _open_config_map(self, config_map: Document, masked: Masked) -> None:
        name, namespace = (text_at(config_map, "metadata", key) for key in ("name", "namespace"))
        for entry in config_map.entries("data"):
            if (
                not (isinstance(entry.value, str) and _MAY_MATTER.search(entry.value))
                and entry.path[-1] != "ClusterConfiguration"
            ):
                continue
            source = evolve(entry, value=str(entry.value)).embedded()
            holder = Piece(Document(None, source), name, namespace, str(entry.path[-1]))
            if any(place.path == entry.path for place in config_map.repeated) and masked.conditions:
                holder = evolve(holder, faults=(obstacles.anywhere(masked),))
            try:
                documents = parse(source)
            except InputError as error:
                if _HOLDS_A_FILE.search(source.text) and not re.match(
                    r"#!|\s*[a-z]+ [-\w]", source.text
                ):
                    faults = (
                        obstacles.in_document(holder.document, masked, "this file", source.text)
                        or error.findings
                    )
                    (self.configs if KIND in source.text else self.policies).append(
                        evolve(holder, faults=faults)
                    )
                continue
            for document in documents:
                self._sort(document, masked, holder)


def take_inventory(inputs: Iterable[Any]) -> Inventory:
    inventory = Inventory()
    for given in inputs:
        inventory.add(given)
    return inventory


def _files_under(top: Path) -> Iterator[Path]:
    """Hidden folders are passed over, and so are links that lead out of the directory."""
    inside = top.resolve()
    for folder, folders, files in os.walk(top):
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        paths = (Path(folder, name) for name in sorted(files) if not name.startswith("."))
        yield from (
            path for path in paths if path.is_file() and path.resolve().is_relative_to(inside)
        )


def _piece(
    document: Document, masked: Masked, holder: Piece | None, what: str, needed: Any
) -> Piece:
    piece = evolve(holder, document=document) if holder else Piece(document)
    return evolve(
        piece, faults=piece.faults or obstacles.in_document(document, masked, what, needed)
    )
