"""What documents hold: Policies, configurations, the containers that run them, and roles."""

from collections.abc import Iterable, Iterator

from attrs import Factory, define, evolve

from legacy_sched.config.modern import KIND
from legacy_sched.discovery import ini, obstacles, recognition, templates, unread
from legacy_sched.discovery.config_source import ConfigSource, text_at
from legacy_sched.discovery.installers import READERS, Reader, reader_of
from legacy_sched.discovery.installers.parts import Assembled, InputFile, WrittenFile, decoded
from legacy_sched.discovery.launches import (
    Launch,
    api_server_versions,
    launches_of_workload,
    pod_spec_of,
    release_in,
)
from legacy_sched.discovery.templates import Masked
from legacy_sched.documents.document import Document, parse
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding
from legacy_sched.documents.repairs import repair_warning
from legacy_sched.documents.sources import Source
from legacy_sched.releases.release import Release

_BINDINGS = ("RoleBinding", "ClusterRoleBinding")
# Copies and descriptions of a file stand under these keys, and are not in force.
_NOT_IN_FORCE = ("metadata", "status", "openAPIV3Schema")
# A patch is not a whole workload, so it is only named.
_PATCHES = ("patches", "patchesStrategicMerge")
_MOST_LAYERS = 4


@define(repr=False)
class Contents:
    policies: list[ConfigSource] = Factory(list)
    configs: list[ConfigSource] = Factory(list)
    launches: list[Launch] = Factory(list)
    bindings: list[Document] = Factory(list)
    roles: list[Document] = Factory(list)
    config_maps: list[Document] = Factory(list)
    # Errors about other tools' policies, such as the descheduler's. Raised if nothing is found.
    lookalikes: list[Finding] = Factory(list)
    warnings: list[Finding] = Factory(list)
    _versions: list[str] = Factory(list)
    # Every text that mentions a scheduler's settings, whether or not they could be read.
    _mentions: list[Source] = Factory(list)
    # Installers' files are read last, as several may belong together.
    _waiting: dict[Reader, list[InputFile]] = Factory(dict)
    _layers: int = 0

    @property
    def api_server(self) -> Release | None:
        """The API server's release, if all the inputs that show it agree."""
        versions = [*self._versions, *(launch.version for launch in self.launches)]
        releases = set(filter(None, map(release_in, versions)))
        return releases.pop() if len(releases) == 1 else None

    def not_read(self) -> list[Finding]:
        """Warnings of the files that mention a scheduler's settings, but have given none."""
        used: set[str | None] = {one.file for one in (*self.policies, *self.configs)}
        used |= {finding.place.file for finding in self.lookalikes}
        for launch in filter(lambda one: one.is_certain or one.named_files, self.launches):
            parts = (launch.owner, launch.flag_list, launch.mount_list, *launch.other_parts)
            used |= {part.source.file for part in parts}
        for source in (*self.policies, *self.configs):
            if isinstance(source.document, Assembled):
                used |= {part.source.file for part in source.document.parts.values()}
        unused = {one.file: one for one in reversed(self._mentions) if one.file not in used}
        return unread.warnings_about([*reversed(unused.values())])

    def _note_mention(self, source: Source) -> None:
        if unread.mention_in(source.text):
            self._mentions.append(source)

    def _add_ini(self, source: Source, holder: ConfigSource) -> bool:
        """Whether the text is a unit, an environment file or an Ansible inventory."""
        masked = templates.mask(source, keep_variables=True)
        if (document := ini.read(masked.source)) is None:
            return False
        is_editable = holder.is_editable and not masked.is_template
        self._classify(document, masked, evolve(holder, is_editable=is_editable))
        return True

    def _classify(self, document: Document, masked: Masked, holder: ConfigSource) -> None:
        value, kind = document.value, text_at(document, "kind")
        self._versions += filter(None, api_server_versions(document))
        if _is_list(document):
            for item in _items(document):
                self._classify(item, masked, holder)
        elif recognition.is_configuration(value) or recognition.is_policy(value):
            self._add_file(evolve(holder, document=document), masked)
        elif lookalike := recognition.another_tools_policy(document):
            self.lookalikes.append(lookalike)
        elif kind == "ConfigMap" and not holder.key:
            for entry in document.entries("data"):
                self._add_config_map_entry(document, entry, masked, holder)
        elif kind in _BINDINGS:
            self.bindings.append(document)
        elif kind in ("Role", "ClusterRole"):
            self.roles.append(document)
        elif pod_spec_of(document).value:
            for launch in launches_of_workload(document):
                self._add_launch(launch, masked, holder)
        elif reader := reader_of(document):
            self._waiting.setdefault(reader, []).append(InputFile(document, masked, holder))
        else:
            self._search(document, masked, holder)

    def _search(self, document: Document, masked: Masked, holder: ConfigSource) -> None:
        """Look through a document of no known kind, such as a chart's values."""
        is_encoded = document.path[-1:] == ("data",)  # as in a Secret
        for entry in document.entries():
            key = str(entry.path[-1])
            if key in (*_NOT_IN_FORCE, *_PATCHES):
                continue
            inner = evolve(holder, path=holder.path or key)
            if recognition.is_nested_file(entry.value):
                self._add_file(evolve(inner, document=entry), masked)
            elif isinstance(entry.value, dict) and _is_known(entry):
                self._classify(entry, masked, holder)
            elif isinstance(entry.value, dict | list):
                self._search(entry, masked, holder)
            elif _may_be_a_file(text_at(entry)):
                self._add_text(entry.embedded(), masked, inner, is_expected=False)
            elif is_encoded and (source := decoded(entry)) and _may_be_a_file(source.text):
                self._add_text(source, masked, evolve(inner, is_editable=False), is_expected=False)

    def _add_file(self, source: ConfigSource, masked: Masked) -> None:
        document = source.document
        self._note_repairs(document)
        if recognition.is_configuration(document.value):
            same_kind, what, needed = self.configs, "the configuration", document.value
        else:
            same_kind, what = self.policies, "the Policy"
            needed = recognition.part_that_is_read(document.value)
        errors = source.errors
        for part in document.parts.values() if isinstance(document, Assembled) else ():
            errors = errors or obstacles.in_document(part, masked, what, part.value)
        errors = errors or obstacles.in_document(document, masked, what, needed)
        # A key that is repeated elsewhere in the file around it is no concern of the scheduler.
        depth = len(document.path)
        repeated = tuple(one for one in document.repeated if one.path[:depth] == document.path)
        document = evolve(document, repeated=repeated)
        same_kind.append(evolve(source, document=document, errors=errors))

    def _add_launch(self, launch: Launch, masked: Masked, holder: ConfigSource) -> None:
        if launch.is_certain or launch.container.value:
            self._note_repairs(launch.owner)
        installer, outer = launch.installer, holder.written_by
        if installer and outer:
            installer = evolve(installer, where=f"{installer.where} {outer.where}")
        self.launches.append(
            evolve(
                launch,
                installer=installer or outer,
                errors=launch.errors or obstacles.in_flags(launch, masked),
                is_editable=launch.is_editable and holder.is_editable,
                carrier=holder.carrier,
            )
        )

    def read_installers(self) -> None:
        while reader := next((one for one in READERS if one in self._waiting), None):
            groups: dict[object, list[InputFile]] = {}
            for file in self._waiting.pop(reader):
                groups.setdefault(reader.group(file), []).append(file)
            for files in groups.values():
                for item in reader.read(*files):
                    self._add_installers_item(item, files)

    def _add_installers_item(
        self, item: Launch | WrittenFile | ConfigSource, files: list[InputFile]
    ) -> None:
        file = next((one for one in files if one.document.source is _source_of(item)), files[0])
        holder = evolve(
            file.holder,
            carrier=file.holder.carrier or files[0].document,
            is_editable=file.holder.is_editable and item.is_editable,
        )
        if isinstance(item, Launch):
            self._add_launch(item, file.masked, holder)
            return
        inner = ConfigSource(
            Document(None), path=item.path, carrier=holder.carrier, is_editable=holder.is_editable
        )
        if isinstance(item, ConfigSource):
            self._add_file(evolve(inner, document=item.document, errors=item.errors), file.masked)
        elif recognition.may_matter(item.source.text):
            self._add_text(item.source, file.masked, evolve(inner, written_by=item.written_by))

    def _note_repairs(self, document: Document) -> None:
        if document.repairs:
            place = evolve(document.place(), path=())
            self.warnings.append(repair_warning(place, document.repairs))

    def _add_config_map_entry(
        self, config_map: Document, entry: Document, masked: Masked, outer: ConfigSource
    ) -> None:
        key, text = str(entry.path[-1]), text_at(entry)
        if not (text and (recognition.may_matter(text) or key == "ClusterConfiguration")):
            return
        name, namespace = (text_at(config_map, "metadata", one) for one in ("name", "namespace"))
        holder = evolve(outer, config_map=name, namespace=namespace, key=key, path="")
        # A template may give one key twice, in the two branches of a condition.
        if masked.conditions and any(place.path == entry.path for place in config_map.repeated):
            holder = evolve(holder, errors=(obstacles.anywhere(masked),))
        if self._add_text(entry.embedded(), masked, holder):
            self._note_repairs(config_map)

    def _add_text(
        self, source: Source, masked: Masked, holder: ConfigSource, is_expected: bool = True
    ) -> bool:
        """Read a file inside another, and say whether it parsed.

        Only where a file `is_expected` is one that does not parse taken to be broken.
        """
        self._note_mention(source)
        if holder.written_by:  # the outer file's mask has hidden a unit's own ${NAME}
            unit = evolve(source, text=templates.unmask(source.text))
            if self._add_ini(unit if masked.is_template else source, holder):
                return True
        try:
            documents = parse(source) if self._layers < _MOST_LAYERS else []
        except InputError as error:
            is_foreign = unread.is_another_format(holder.path or holder.key, source.text)
            if (
                is_expected
                and not is_foreign
                and recognition.looks_like_scheduler_file(source.text)
            ):
                document = Document(None, source)
                errors = obstacles.in_document(document, masked, "this file", source.text)
                same_kind = self.configs if KIND in source.text else self.policies
                same_kind.append(evolve(holder, document=document, errors=errors or error.findings))
            return False
        self._layers += 1
        for document in documents:
            if is_expected or recognition.is_nested_file(document.value) or _is_known(document):
                self._classify(document, masked, holder)
            else:
                self._search(document, masked, holder)
        self._layers -= 1
        return True


def _source_of(item: Launch | WrittenFile | ConfigSource) -> Source:
    """The text that a reader's result chiefly comes from."""
    if isinstance(item, ConfigSource):
        document = item.document
        return (
            next(iter(document.parts.values())) if isinstance(document, Assembled) else document
        ).source
    return item.flag_list.source if isinstance(item, Launch) else item.source


def _is_known(document: Document) -> bool:
    is_config_map = text_at(document, "kind") == "ConfigMap" and document.at("data").value
    return bool(is_config_map or pod_spec_of(document).value or reader_of(document))


def _may_be_a_file(text: str) -> bool:
    return ":" in text and unread.mention_in(text) is not None


def _is_list(document: Document) -> bool:
    value = document.value
    return isinstance(value, list) or (
        text_at(document, "kind").endswith("List") and "items" in value
    )


def config_maps_in(documents: Iterable[Document]) -> Iterator[Document]:
    for document in documents:
        if _is_list(document):
            yield from config_maps_in(_items(document))
        elif text_at(document, "kind") == "ConfigMap":
            yield document


def _items(listed: Document) -> Iterator[Document]:
    """The items of a typed list, such as a ConfigMapList, leave their kind out."""
    kind = text_at(listed, "kind").removesuffix("List")
    for item in listed.entries() if isinstance(listed.value, list) else listed.entries("items"):
        if kind and isinstance(item.value, dict):
            item = evolve(item, value={"kind": kind} | item.value)
        yield item
