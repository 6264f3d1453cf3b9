"""Loading a Cluster from dumps and manifests."""

import os
from collections.abc import Iterable, Iterator, Mapping
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.collector import collector_paused
from legacy_sched.documents.codes import Code
from legacy_sched.documents.directories import walk
from legacy_sched.documents.document import Document, plain
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, Place, error_finding
from legacy_sched.documents.foreign import ClientObject, as_mapping
from legacy_sched.documents.sources import FilePath, Source, file_name
from legacy_sched.documents.streaming import (
    DUMP_RECORD,
    forbidden_warning,
    open_lists,
    stream_objects,
)
from legacy_sched.documents.text import listing
from legacy_sched.objects.annotations import DumpFile
from legacy_sched.objects.base import CompleteKind
from legacy_sched.objects.manifests import AnyObject, ObjectReader

Part = FilePath | Mapping[str, Any] | AnyObject | Cluster | ClientObject
Dump = Part | Iterable[Part]

# Each with its file and line.
_Manifests = Iterator[tuple[dict[str, Any], str | None, int]]

_SUFFIXES = (".json", ".jsonc", ".yaml", ".yml", ".gz")
_NO_PART_OF_A_DUMP = {
    Code.UNREADABLE.value: "unreadable",
    Code.NOT_AN_OBJECT.value: "not Kubernetes objects",
}


def load_cluster(dump: Dump, *, whole_pods: bool = False) -> Cluster:
    """A cluster from files, directories, manifests or objects, taken exactly as they are.

    Running pods keep only the fields that schedulers read. `whole_pods` keeps their manifests
    too, for extenders, at a cost in memory.
    """
    with collector_paused():
        warnings: list[Finding] = []
        cluster = Cluster(_objects(dump, ObjectReader(whole_pods), warnings))
    cluster.load_warnings = (*warnings, *cluster.load_warnings)
    return cluster


def as_cluster(dump: Dump, *, whole_pods: bool = False) -> Cluster:
    return dump if isinstance(dump, Cluster) else load_cluster(dump, whole_pods=whole_pods)


def manifests_in(part: FilePath | Mapping[str, Any], warnings: list[Finding]) -> Iterator[Document]:
    """Yield each object of a file, a directory or a mapping, replacing Lists by their items."""
    for manifest, file, line in _manifests(part, warnings):
        if manifest["kind"] != DUMP_RECORD:
            yield _located(file, line, manifest)


def _objects(
    dump: Dump, reader: ObjectReader, warnings: list[Finding], depth: int = 0
) -> Iterator[AnyObject]:
    dump, last_file = as_mapping(dump), ""
    if isinstance(dump, Cluster):
        yield from dump.objects()
    elif isinstance(dump, AnyObject):
        yield dump
    elif isinstance(dump, str | os.PathLike | Mapping):
        for manifest, file, line in _manifests(dump, warnings):
            if file != last_file:
                reader.origin = DumpFile(file) if file and os.path.isfile(file) else None
                last_file = file or ""
            if manifest["kind"] == DUMP_RECORD:
                yield from _complete_kinds(manifest, warnings)
            elif found := reader.read(manifest, partial(_located, file, line)):
                yield found
    elif isinstance(dump, Iterable) and not isinstance(dump, bytes) and depth < 2:
        for part in dump:
            yield from _objects(part, reader, warnings, depth + 1)
    else:
        cause = f"a {type(dump).__name__} is not a dump, or a part of one"
        next_step = "Give a path, a manifest, or a list of them."
        raise InputError(error_finding(Code.NOT_AN_OBJECT, Place(), cause, next_step))


def _complete_kinds(record: dict[str, Any], warnings: list[Finding]) -> Iterator[CompleteKind]:
    def kinds(key: str) -> list[str]:
        return list(map(str, record[key])) if isinstance(record.get(key), list) else []

    if kinds("forbidden"):
        warnings.append(forbidden_warning(kinds("forbidden")))
    return map(CompleteKind, [*kinds("listed"), *kinds("notServed")])


def _manifests(part: Any, warnings: list[Finding]) -> _Manifests:
    if isinstance(part, Mapping):
        for manifest, line in open_lists([(plain(part, Place()), 1, False)], None, warnings):
            yield manifest, None, line
    elif part != "-" and os.path.isdir(part):
        yield from _in_directory(Path(part), warnings)
    else:
        file = file_name(part)
        for manifest, line in stream_objects(part, warnings):
            yield manifest, file, line


def _in_directory(top: Path, warnings: list[Finding]) -> _Manifests:
    """A file that is no dump at all is skipped. One that breaks off halfway is an error."""
    skipped: dict[str, str] = {}
    for path, reason in walk(top):
        if reason is None and path.suffix.lower() not in _SUFFIXES:
            reason = "not named as JSON or YAML"
        if reason is None:
            manifests = _manifests(path, warnings)
            try:
                first = list(islice(manifests, 1))
            except InputError as error:
                if (reason := _NO_PART_OF_A_DUMP.get(error.findings[0].code)) is None:
                    raise
            else:
                yield from chain(first, manifests)
        if reason:
            skipped[str(path.relative_to(top))] = reason
    if skipped:
        names = listing([f"{name} ({reason})" for name, reason in skipped.items()], most=5)
        message, advice = f"skipped in {top}: {names}", "To read such a file, give its own path."
        data = {"files": skipped}
        warnings.append(
            Finding(Code.DUMP_FILES_SKIPPED, Level.WARNING, str(top), message, advice, data=data)
        )


def _located(file: str | None, line: int, value: Any) -> Document:
    return Document(value, Source(file, "", first_line=line, one_line=True))
