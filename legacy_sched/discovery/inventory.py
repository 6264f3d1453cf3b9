"""What the inputs hold: Policies, configurations, the containers that run them, and roles."""

import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from attrs import Factory, define, evolve

from legacy_sched.config.modern import KIND, Configuration
from legacy_sched.config.policy import Policy
from legacy_sched.discovery import obstacles, recognition, templates
from legacy_sched.discovery.config_source import ConfigSource, text_at
from legacy_sched.discovery.installers import launches_of_installer
from legacy_sched.discovery.launches import Launch, launches_of_workload
from legacy_sched.discovery.templates import Masked
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, parse, plain
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, Place, error_finding
from legacy_sched.documents.repairs import repair_warning
from legacy_sched.documents.sources import Source, read_source
from legacy_sched.policy.reader import as_policy_document
from legacy_sched.profiles.reader import as_config_document

_BINDINGS = ("RoleBinding", "ClusterRoleBinding")


@define(repr=False)
class Inventory:
    policies: list[ConfigSource] = Factory(list)
    configs: list[ConfigSource] = Factory(list)
    launches: list[Launch] = Factory(list)
    bindings: list[Document] = Factory(list)
    roles: list[Document] = Factory(list)
    config_maps: list[Document] = Factory(list)
    # Certificates and keys, by file name.
    key_files: dict[str, bytes] = Factory(dict)
    # Errors about other tools' policies, such as the descheduler's. Raised if nothing is found.
    lookalikes: list[Finding] = Factory(list)
    warnings: list[Finding] = Factory(list)
    sources: list[Source] = Factory(list)
    _paths_read: set[str] = Factory(set)

    def add(self, given: Any) -> None:
        if isinstance(given, Policy):
            self.policies.append(ConfigSource(as_policy_document(given)))
        elif isinstance(given, Configuration):
            self.configs.append(ConfigSource(as_config_document(given)))
        elif isinstance(given, Mapping):
            document = Document(plain(given, Place()))
            self._classify(document, templates.mask(Source(None, "")))
            self.config_maps += _config_maps_in([document])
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
            try:
                source = read_source(path)
            except InputError as error:
                self.warnings += map(_as_skipped, error.findings)
                continue
            if recognition.may_matter(source.text) or recognition.is_key_material(source.text):
                self._add_source(source, named=False)

    def _add_source(self, source: Source, named: bool) -> None:
        self.sources.append(source)
        self._paths_read.add(os.path.realpath(source.file or ""))
        if recognition.is_key_material(source.text):
            self.key_files[os.path.basename(source.file or "")] = source.text.encode()
            return
        masked = templates.mask(source)
        try:
            documents = parse(masked.source)
        except InputError as error:
            is_template = masked.source is not source and error.findings[0].code != Code.INPUT_LIMIT
            if _must_parse(source, named, is_template):
                errors = (obstacles.anywhere(masked),) if is_template else error.findings
                self.configs.append(ConfigSource(Document(None, source), errors=errors))
            return
        for document in documents:
            self._classify(document, masked)
        if masked.source is not source:  # a ConfigMap's data may only look like a template
            with suppress(InputError):
                documents = parse(source)
        self.config_maps += _config_maps_in(documents)

    def _classify(
        self, document: Document, masked: Masked, holder: ConfigSource | None = None
    ) -> None:
        value, kind = document.value, text_at(document, "kind")
        if _is_list(document):
            for item in _items(document):
                self._classify(item, masked, holder)
        elif recognition.is_configuration(value):
            self._note_repairs(document)
            errors = obstacles.in_document(document, masked, "the configuration", value)
            self.configs.append(_config_source(document, holder, errors))
        elif recognition.is_policy(value):
            self._note_repairs(document)
            needed = recognition.part_that_is_read(value)
            errors = obstacles.in_document(document, masked, "the Policy", needed)
            self.policies.append(_config_source(document, holder, errors))
        elif lookalike := recognition.another_tools_policy(document):
            self.lookalikes.append(lookalike)
        elif kind == "ConfigMap" and holder is None:
            for entry in document.entries("data"):
                self._add_config_map_entry(document, entry, masked)
        elif kind in _BINDINGS:
            self.bindings.append(document)
        elif kind in ("Role", "ClusterRole"):
            self.roles.append(document)
        else:
            for launch in (*launches_of_workload(document), *launches_of_installer(document)):
                self._note_repairs(document)
                self.launches.append(evolve(launch, errors=obstacles.in_flags(launch, masked)))

    def _note_repairs(self, document: Document) -> None:
        if document.repairs:
            place = evolve(document.place(), path=())
            self.warnings.append(repair_warning(place, document.repairs))

    def _add_config_map_entry(self, config_map: Document, entry: Document, masked: Masked) -> None:
        key, text = str(entry.path[-1]), text_at(entry)
        if not (text and (recognition.may_matter(text) or key == "ClusterConfiguration")):
            return
        name, namespace = (text_at(config_map, "metadata", one) for one in ("name", "namespace"))
        holder = ConfigSource(Document(None, entry.embedded()), name, namespace, key)
        # A template may give one key twice, in the two branches of a condition.
        if masked.conditions and any(place.path == entry.path for place in config_map.repeated):
            holder = evolve(holder, errors=(obstacles.anywhere(masked),))
        try:
            documents = parse(holder.document.source)
        except InputError as error:
            if recognition.looks_like_scheduler_file(text):
                errors = obstacles.in_document(holder.document, masked, "this file", text)
                same_kind = self.configs if KIND in text else self.policies
                same_kind.append(evolve(holder, errors=errors or error.findings))
            return
        self._note_repairs(config_map)
        for document in documents:
            self._classify(document, masked, holder)


def take_inventory(inputs: Iterable[Any]) -> Inventory:
    inventory = Inventory()
    for given in inputs:
        inventory.add(given)
    return inventory


def _must_parse(source: Source, named: bool, is_template: bool) -> bool:
    """Whether a syntax error in this file is reported.

    It is not for a chart's unrelated templates, or for a directory's scripts and unrelated files.
    """
    if not recognition.mentions_a_scheduler(source.text):
        return named and not is_template
    return named or Path(source.file or "").suffix != ""


def _as_skipped(error: Finding) -> Finding:
    return evolve(error, level=Level.WARNING, message=f"{error.place} is skipped: {error.message}")


def _is_list(document: Document) -> bool:
    value = document.value
    return isinstance(value, list) or (
        text_at(document, "kind").endswith("List") and "items" in value
    )


def _config_maps_in(documents: Iterable[Document]) -> Iterator[Document]:
    for document in documents:
        if _is_list(document):
            yield from _config_maps_in(_items(document))
        elif text_at(document, "kind") == "ConfigMap":
            yield document


def _items(listed: Document) -> Iterator[Document]:
    """The items of a typed list, such as a ConfigMapList, leave their kind out."""
    kind = text_at(listed, "kind").removesuffix("List")
    for item in listed.entries() if isinstance(listed.value, list) else listed.entries("items"):
        if kind and isinstance(item.value, dict):
            item = evolve(item, value={"kind": kind} | item.value)
        yield item


def _config_source(
    document: Document, holder: ConfigSource | None, errors: tuple[Finding, ...]
) -> ConfigSource:
    if holder is None:
        return ConfigSource(document, errors=errors)
    return evolve(holder, document=document, errors=holder.errors or errors)
