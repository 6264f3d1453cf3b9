"""New texts as the bytes of files, and those as a diff or a directory."""

import difflib
import gzip
import os
import re
import stat
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path, PurePath

from attrs import field, frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Place, error_finding
from legacy_sched.documents.sources import (
    GZIP_MAGIC,
    FilePath,
    Source,
    decode_as_stored,
    wide_encoding,
)
from legacy_sched.rewriting.lines import counterparts, split_lines

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_ESCAPE = re.compile(rb'["\\\x00-\x1f]')


@frozen
class FileChange:
    path: str
    # The bytes as stored. A new file has none before.
    before: bytes | None = field(repr=False)
    after: bytes = field(repr=False)
    # An input's permissions. None gives those of any new file.
    mode: int | None = None

    @property
    def is_outside(self) -> bool:
        """Whether the file is outside the current directory, so that a diff cannot apply here."""
        return _diff_name(self.path).startswith("../")


def file_changes(sources: Iterable[Source], texts: Mapping[str, str]) -> list[FileChange]:
    """Each input file, edited or not, then each new one. `texts` is what `apply_edits` gave."""
    changes = {}
    for source in sources:
        if source.file and source.data is not None and os.path.isfile(source.file):
            changes[source.file] = _change(source.file, source.data, texts.get(source.file))
    new = (FileChange(path, None, texts[path].encode()) for path in texts if path not in changes)
    return [*changes.values(), *new]


def _change(path: str, data: bytes, text: str | None) -> FileChange:
    try:
        stored, mode = Path(path).read_bytes(), stat.S_IMODE(os.stat(path).st_mode)
    except OSError as error:
        raise _refusal(path, f"cannot read it: {error.strerror}", "Check the path.") from None
    is_packed = stored.startswith(GZIP_MAGIC)
    before = stored if is_packed else data
    if text is None:
        return FileChange(path, before, before, mode)
    after = _encoded_like(data, text)
    return FileChange(path, before, gzip.compress(after, mtime=0) if is_packed else after, mode)


def _encoded_like(data: bytes, text: str) -> bytes:
    if encoding := wide_encoding(data):
        return text.encode(encoding)
    if decode_as_stored(data).encode() == data:
        return text.encode()
    # A file may mix UTF-8 with stray Latin-1, so each line that is still there keeps its bytes.
    raw, lines = data.splitlines(keepends=True), split_lines(text)
    old = [decode_as_stored(line) for line in raw]
    is_latin_1 = data.decode(errors="ignore").isascii()

    def encoded(line: str, at: int | None) -> bytes:
        if at is not None and old[at] == line:
            return raw[at]
        with suppress(UnicodeEncodeError):
            return line.encode("cp1252" if is_latin_1 else "utf-8")
        return line.encode()

    return b"".join(map(encoded, lines, counterparts(old, lines)))


def unified_diff(changes: Iterable[FileChange]) -> bytes:
    """A diff for `git apply` or `patch -p1` in the current directory.

    A file that `is_outside` is named by its relative path, which reads well but which both refuse.
    """
    return b"".join(line for one in changes if one.before != one.after for line in _diff(one))


def _diff(change: FileChange) -> Iterator[bytes]:
    before, name = change.before or b"", _diff_name(change.path)
    if before.startswith(GZIP_MAGIC) or wide_encoding(before):
        form = "compressed" if before.startswith(GZIP_MAGIC) else "in UTF-16 or UTF-32"
        cause = f"the file is {form}, which a diff cannot carry"
        raise _refusal(change.path, cause, "Write the edited files with --out DIR.")
    old_name = b"/dev/null" if change.before is None else _header_name(f"a/{name}")
    old, new = _LINE.findall(before), _LINE.findall(change.after)
    for line in difflib.diff_bytes(
        difflib.unified_diff, old, new, old_name, _header_name(f"b/{name}")
    ):
        yield line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n"


def _diff_name(path: str) -> str:
    # Neither git nor patch edits a file through a symbolic link.
    return PurePath(os.path.relpath(os.path.realpath(path))).as_posix()


def _header_name(name: str) -> bytes:
    """As git writes it: in quotes if it needs escapes, and ended by a tab if it has a space."""
    raw = os.fsencode(name)
    if _NEEDS_ESCAPE.search(raw):
        return b'"%s"' % _NEEDS_ESCAPE.sub(lambda found: b"\\%03o" % found[0][0], raw)
    return raw + b"\t" if b" " in raw else raw


def write_directory(out: FilePath, files: Iterable[tuple[str, FileChange]]) -> None:
    """Write each file under its relative name in a new or empty directory: all, or none."""
    named: dict[PurePath, FileChange] = {}
    for given, change in files:
        name = PurePath(given)
        if name.is_absolute() or ".." in name.parts or not name.parts:
            cause = f"its name {given} is not below the output directory"
            raise _refusal(change.path, cause, "Give the directory that holds it as the input.")
        if named.setdefault(name, change) != change:
            cause = f"it and {named[name].path} would both be written as {name}"
            raise _refusal(change.path, cause, "Give a directory that holds both, or rename one.")
    target = Path(os.path.realpath(out))
    try:
        if target.exists() and (not target.is_dir() or any(target.iterdir())):
            raise _refusal(out, "it exists and is not an empty directory", "Name a new directory.")
        _write_all(target, named)
    except OSError as error:
        next_step = "Name a directory that you may write to, on a disk that has room."
        raise _refusal(out, f"cannot write it: {error.strerror}", next_step) from None


def _write_all(target: Path, files: Mapping[PurePath, FileChange]) -> None:
    # The draft is made in the nearest directory that exists. That may be the target itself, which
    # a rename must not replace, as it may be a mount point or someone's current directory.
    base = next(one for one in (target, *target.parents) if one.exists())
    with tempfile.TemporaryDirectory(dir=base, prefix=".draft-") as draft:
        root = Path(draft, target.relative_to(base))
        root.mkdir(parents=True, exist_ok=True)
        for name, change in files.items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            with (root / name).open("xb") as stream:
                stream.write(change.after)
            if change.mode is not None:
                (root / name).chmod(change.mode)
        moved: list[Path] = []
        try:
            for entry in sorted(Path(draft).iterdir()):
                moved.append(entry.rename(base / entry.name))
        except BaseException:
            for entry in moved:
                entry.rename(Path(draft, entry.name))
            raise


def _refusal(path: FilePath, cause: str, next_step: str) -> InputError:
    return InputError(error_finding(Code.UNWRITABLE, Place(os.fspath(path)), cause, next_step))
