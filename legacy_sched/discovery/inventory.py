"""Takes stock of the files, directories and mappings that the user gave."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import Factory, define, evolve

from legacy_sched.config.modern import Configuration
from legacy_sched.config.policy import Policy
from legacy_sched.discovery import obstacles, recognition, templates, unread
from legacy_sched.discovery.config_source import ConfigSource
from legacy_sched.discovery.contents import Contents, config_maps_in
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, parse, plain
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, Place, error_finding
from legacy_sched.documents.limits import MIB
from legacy_sched.documents.sources import Source, read_source
from legacy_sched.policy.reader import as_policy_document
from legacy_sched.profiles.reader import as_config_document

# The holder of a document that is inside no other.
_ALONE = ConfigSource(Document(None))


@define(repr=False)
class Inventory(Contents):
    """Reads files and directories, and hands their documents to Contents."""

    # Certificates and keys, by file name.
    key_files: dict[str, bytes] = Factory(dict)
    # The files that were meant as JSON or YAML.
    sources: list[Source] = Factory(list)
    _paths_read: set[str] = Factory(set)

    def add(self, given: Any) -> None:
        if isinstance(given, Policy):
            self.policies.append(ConfigSource(as_policy_document(given)))
        elif isinstance(given, Configuration):
            self.configs.append(ConfigSource(as_config_document(given)))
        elif isinstance(given, Mapping):
            document = Document(plain(given, Place()))
            self._classify(document, templates.mask(Source(None, "")), _ALONE)
            self.config_maps += config_maps_in([document])
        elif not isinstance(given, str | os.PathLike):
            cause = f"a {type(given).__name__} cannot be an input"
            raise InputError(
                error_finding(Code.BAD_INPUT, Place(), cause, "Give a path or a parsed mapping.")
            )
        elif given != "-" and os.path.isdir(given):
            self._add_directory(Path(given))
        elif os.path.realpath(given) not in self._paths_read:
            self._add_source(read_source(given), named=True)

    def _add_directory(self, top: Path) -> None:
        for path in recognition.files_under(top):
            if os.path.realpath(path) in self._paths_read:
                continue
            if not recognition.has_a_known_suffix(path):
                self._note_mention(_glance_at(path))
                continue
            try:
                source = read_source(path)
            except InputError as error:
                self.warnings += map(_as_skipped, error.findings)
                continue
            if recognition.may_matter(source.text) or recognition.is_key_material(source.text):
                self._add_source(source, named=False)
            else:
                self._note_mention(source)

    def _add_source(self, source: Source, named: bool) -> None:
        self._paths_read.add(os.path.realpath(source.file or ""))
        if recognition.is_key_material(source.text):
            self.sources.append(source)
            self.key_files[os.path.basename(source.file or "")] = source.text.encode()
            return
        self._note_mention(source)
        if self._add_ini(source, _ALONE):
            return
        masked = templates.mask(source)
        try:
            documents = parse(masked.source)
        except InputError as error:
            if unread.is_another_format(source.file or "", source.text):
                return
            self.sources.append(source)
            is_template = masked.is_template and error.findings[0].code != Code.INPUT_LIMIT
            if _must_parse(source, named, is_template):
                errors = (obstacles.anywhere(masked),) if is_template else error.findings
                self.configs.append(ConfigSource(Document(None, source), errors=errors))
            return
        is_text = all(isinstance(document.value, str) for document in documents)
        if not (is_text and unread.is_another_format(source.file or "", source.text)):
            self.sources.append(source)
        for document in documents:
            self._classify(document, masked, evolve(_ALONE, is_editable=not masked.is_template))
        if masked.is_template:  # a ConfigMap's data may only look like a template
            with suppress(InputError):
                documents = parse(source)
        self.config_maps += config_maps_in(documents)


def take_inventory(inputs: Iterable[Any]) -> Inventory:
    inventory = Inventory()
    for given in inputs:
        inventory.add(given)
    inventory.read_installers()
    return inventory


def _glance_at(path: Path) -> Source:
    """The start of a file of any type, which does not count as reading it. Empty if binary."""
    data = b""
    with suppress(OSError), path.open("rb") as file:
        data = file.read(MIB)
    is_text = b"\0" not in data or data.startswith((b"\xff\xfe", b"\xfe\xff"))
    return Source(str(path), data.replace(b"\0", b"").decode(errors="replace") if is_text else "")


def _must_parse(source: Source, named: bool, is_template: bool) -> bool:
    """Whether a syntax error in this file is reported.

    It is not for a chart's unrelated templates, or for a directory's scripts and unrelated files.
    """
    if not recognition.mentions_a_scheduler(source.text):
        return named and not is_template
    return named or Path(source.file or "").suffix != ""


def _as_skipped(error: Finding) -> Finding:
    return evolve(error, level=Level.WARNING, message=f"{error.place} is skipped: {error.message}")
