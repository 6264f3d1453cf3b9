"""Loading a Cluster from dumps and manifests."""

import gc
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document, plain
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Place, error_finding
from legacy_sched.documents.sources import FilePath, Source, file_name
from legacy_sched.documents.streaming import open_lists, stream_objects
from legacy_sched.objects.manifests import AnyObject, ObjectReader

Part = FilePath | Mapping[str, Any] | AnyObject | Cluster
Dump = Part | Iterable[Part]

_SUFFIXES = (".json", ".yaml", ".yml", ".gz")


def load_cluster(dump: Dump, *, whole_pods: bool = False) -> Cluster:
    """A cluster from files, directories, manifests or objects, taken exactly as they are.

    Running pods keep only the fields that schedulers read. `whole_pods` keeps their manifests
    too, for extenders, at a cost in memory.
    """
    with collector_paused():
        warnings: list[Finding] = []
        cluster = Cluster(_objects(dump, ObjectReader(whole_pods), warnings))
    cluster.findings = (*warnings, *cluster.findings)
    return cluster


def as_cluster(dump: Dump, *, whole_pods: bool = False) -> Cluster:
    return dump if isinstance(dump, Cluster) else load_cluster(dump, whole_pods=whole_pods)


@contextmanager
def collector_paused() -> Iterator[None]:
    """Pause the garbage collector: loading makes millions of objects but no cycles to collect."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def manifests_in(part: FilePath | Mapping[str, Any], warnings: list[Finding]) -> Iterator[Document]:
    """Yield each object of a file, a directory or a mapping, replacing Lists by their items."""
    for manifest, file, line in _manifests(part, warnings):
        yield _located(file, line, manifest)


def _objects(
    dump: Dump, reader: ObjectReader, warnings: list[Finding], depth: int = 0
) -> Iterator[AnyObject]:
    if isinstance(dump, Cluster):
        yield from dump.objects()
    elif isinstance(dump, AnyObject):
        yield dump
    elif isinstance(dump, str | os.PathLike | Mapping):
        for manifest, file, line in _manifests(dump, warnings):
            if found := reader.read(manifest, partial(_located, file, line)):
                yield found
    elif isinstance(dump, Iterable) and not isinstance(dump, bytes) and depth < 2:
        for part in dump:
            yield from _objects(part, reader, warnings, depth + 1)
    else:
        cause = f"a {type(dump).__name__} is not a dump, or a part of one"
        next_step = "Give a path, a manifest, or a list of them."
        raise InputError(error_finding(Code.NOT_AN_OBJECT, Place(), cause, next_step))


def _manifests(
    part: Any, warnings: list[Finding]
) -> Iterator[tuple[dict[str, Any], str | None, int]]:
    if isinstance(part, Mapping):
        for manifest, line in open_lists([(plain(part, Place()), 1, False)], None):
            yield manifest, None, line
    elif part != "-" and os.path.isdir(part):
        for path in sorted(Path(part).rglob("*")):
            if path.suffix in _SUFFIXES and path.is_file():
                yield from _manifests(path, warnings)
    else:
        file = file_name(part)
        for manifest, line in stream_objects(part, warnings):
            yield manifest, file, line


def _located(file: str | None, line: int, value: Any) -> Document:
    return Document(value, Source(file, "", first_line=line, one_line=True))
