"""Which files of a directory are read."""

import os
from collections.abc import Iterator
from pathlib import Path


def walk(top: Path) -> Iterator[tuple[Path, str | None]]:
    """Each path under `top`, with the reason to skip it, or None for a file that may be read."""
    inside = top.resolve()
    for folder, folders, files in os.walk(top):
        unvisited = [n for n in folders if n.startswith(".") or Path(folder, n).is_symlink()]
        folders[:] = sorted(set(folders).difference(unvisited))
        for path in (Path(folder, name) for name in sorted([*files, *unvisited])):
            yield path, _reason_to_skip(path, inside)


def _reason_to_skip(path: Path, inside: Path) -> str | None:
    if path.name.startswith("."):
        return "hidden"
    if not path.is_file():
        return "not a regular file"
    return None if path.resolve().is_relative_to(inside) else "a link out of the directory"
