"""Matching a path or a ConfigMap that a manifest names against the inputs."""

import os
import posixpath

from legacy_sched.discovery.inventory import Piece
from legacy_sched.discovery.launches import Launch


def file_at(
    path: str, launch: Launch, pieces: list[Piece], beside: Piece | None = None
) -> Piece | None:
    """The input that a path inside a manifest stands for. The path itself is never opened."""
    config_map, inner = launch.mounted_at(path) or ("", path)
    if config_map and (found := in_config_map(pieces, config_map, launch.namespace, inner)):
        return nearest_piece(found, launch, beside)
    named = [
        p
        for p in pieces
        if path and p.file_name == posixpath.basename(inner) and not (config_map and p.key)
    ]
    return nearest_piece([p for p in named if p.file == path] or named, launch, beside)


def in_config_map(pieces: list[Piece], name: str, namespace: str, key: str) -> list[Piece]:
    """A manifest with no namespace goes wherever it is applied."""
    named = [piece for piece in pieces if (piece.config_map, piece.key) == (name, key)]
    return [p for p in named if p.namespace == namespace] or [
        p for p in named if not (p.namespace and namespace)
    ]


def nearest_piece(pieces: list[Piece], launch: Launch, beside: Piece | None) -> Piece | None:
    """Of several that match, the one in the same ConfigMap, file or folder as the reference."""
    file = beside.file if beside else launch.owner.source.file or ""
    for narrowed in (
        pieces,
        [
            p
            for p in pieces
            if beside and p.key and (p.file, p.config_map) == (file, beside.config_map)
        ],
        [p for p in pieces if p.file == file],
        [p for p in pieces if os.path.dirname(p.file) == os.path.dirname(file)],
    ):
        if len(narrowed) == 1:
            return narrowed[0]
    return None
