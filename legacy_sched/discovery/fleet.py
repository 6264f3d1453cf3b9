"""Splits inputs that hold several clusters, so that none is taken to use another's files."""

import os
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from attrs import frozen

from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.inventory import Inventory
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.linking import link
from legacy_sched.discovery.recognition import files_under
from legacy_sched.documents.codes import Code
from legacy_sched.policy.options import Options


@frozen
class ClusterFiles:
    inventory: Inventory
    schedulers: list[FoundScheduler]


def clusters_in(inputs: Sequence[Any]) -> Iterator[ClusterFiles]:
    """Sibling folders that each start a scheduler are clusters, and so are sibling exports."""
    if all(isinstance(one, str | os.PathLike) and os.path.exists(one) for one in inputs):
        return _split([Path(one) for one in inputs], [])
    return iter([_read(inputs)])


def _split(paths: list[Path], borrowed: list[Path]) -> Iterator[ClusterFiles]:
    whole, parts = _read([*paths, *borrowed]), paths
    while len(parts) == 1 and parts[0].is_dir() and not (parts != paths and parts[0].is_symlink()):
        parts = sorted(parts[0].iterdir())
    homes = _homes(whole, parts)
    if not homes:
        yield whole
        return
    shared = {home: [*borrowed, *_shared_files(whole, home, homes, parts)] for home in homes}
    for home in homes:
        yield from _split([home], shared[home])
    taken = (file for home in homes for file in (files_under(home) if home.is_dir() else [home]))
    rest = _read([*paths, *borrowed], skipped=taken)
    lent = {file for files in shared.values() for file in files}
    left = [one for one in rest.schedulers if one.launch.file or not lent & set(_files_of(one))]
    yield ClusterFiles(rest.inventory, left)


def _read(inputs: Iterable[Any], skipped: Iterable[Path] = ()) -> ClusterFiles:
    inventory = Inventory(paths_read=set(map(os.path.realpath, skipped)))
    for given in inputs:
        inventory.add(given)
    inventory.read_installers()
    return ClusterFiles(inventory, link(inventory, Options()))


def _homes(whole: ClusterFiles, parts: list[Path]) -> list[Path]:
    """The parts that are clusters of their own."""
    main = [found.launch for found in whole.schedulers]
    every = [one for launch in main for one in (launch, *launch.copies)]
    folders = [part for part in parts if part.is_dir()]
    # An installer's settings in one folder and the pod that it wrote in another are one cluster.
    if len(_holding(folders, main)) > 1 or (_holding(folders, main) and _in_files(parts, main)):
        return _holding(folders, every)
    # One cluster may be exported to a file for each kind, but each kind is then in one file.
    exported = [one for one in every if one.owner.path[:1] == ("items",)]
    for kind in {one.kind for one in exported}:
        if len(_in_files(parts, [one for one in exported if one.kind == kind])) > 1:
            return _in_files(parts, exported)
    return []


def _holding(parts: list[Path], launches: list[Launch]) -> list[Path]:
    places = {place for one in launches for place in (Path(one.file), *Path(one.file).parents)}
    return [part for part in parts if part in places]


def _in_files(parts: list[Path], launches: list[Launch]) -> list[Path]:
    return _holding([part for part in parts if part.is_file()], launches)


def _shared_files(
    whole: ClusterFiles, home: Path, homes: list[Path], parts: list[Path]
) -> Iterator[Path]:
    """What its schedulers name outside every cluster: a ConfigMap, or a file beside the folders."""
    for found in whole.schedulers:
        is_guess = any(one.code == Code.PAIRED_BY_ELIMINATION for one in found.findings)
        if is_guess or not _holding([home], [found.launch, *found.launch.copies]):
            continue
        for source in filter(None, (found.config, found.policy)):
            file = Path(source.file)
            if (source.key or file in parts) and not any(map(file.is_relative_to, homes)):
                yield file


def _files_of(found: FoundScheduler) -> list[Path]:
    return [Path(source.file) for source in (found.config, found.policy) if source]
