"""Which files a command has read, so that no output replaces one, and how far a dump has got."""

import os
import stat
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar

from attrs import frozen

# Device and inode, which are the same by whatever path or link a file is reached.
FileId = tuple[int, int]
# Is told how many bytes of a file are read, and its size if that is known.
ReadProgress = Callable[[int, int | None], None]


@frozen
class _Watcher:
    files: set[FileId]
    progress: ReadProgress | None


_watchers: ContextVar[tuple[_Watcher, ...]] = ContextVar("watchers", default=())


@contextmanager
def watching_reads(
    already_read: Iterable[FileId] = (), progress: ReadProgress | None = None
) -> Iterator[set[FileId]]:
    """Collect the files that are read inside the block. `write_file` refuses them there."""
    watcher = _Watcher(set(already_read), progress)
    token = _watchers.set((*_watchers.get(), watcher))
    try:
        yield watcher.files
    finally:
        _watchers.reset(token)


def note_read(file: str | os.PathLike[str] | int) -> None:
    """`file` is a path or an open descriptor."""
    if file_id := _file_id(file):
        for watcher in _watchers.get():
            watcher.files.add(file_id)


def note_progress(done: int, size: int | None) -> None:
    for watcher in _watchers.get():
        if watcher.progress:
            watcher.progress(done, size)


def was_read(path: str | os.PathLike[str]) -> bool:
    return any(_file_id(path) in watcher.files for watcher in _watchers.get())


def _file_id(file: str | os.PathLike[str] | int) -> FileId | None:
    with suppress(OSError, ValueError):
        status = os.stat(file)
        if stat.S_ISREG(status.st_mode):
            return status.st_dev, status.st_ino
    return None
