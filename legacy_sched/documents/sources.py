"""Reading files as text: standard input, gzip, byte order marks, UTF-16 and stray Latin-1."""

import codecs
import gzip
import io
import os
import re
import sys
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cached_property
from typing import IO, TYPE_CHECKING, cast

from attrs import field, frozen

from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import KeyPath, Place, error_finding
from legacy_sched.documents.limits import MAX_CONFIG_BYTES, MAX_DUMP_BYTES, MIB, past_limit
from legacy_sched.documents.reads import note_progress, note_read

if TYPE_CHECKING:
    from legacy_sched.documents.document import Document

FilePath = str | os.PathLike[str]

GZIP_MAGIC = b"\x1f\x8b"
_LOOKS_LIKE_A_DOCUMENT = re.compile(r'^\s*\{.*:|:\s.*\n|"\s*:', re.DOTALL)
_LATIN_1_FALLBACK = "legacy_sched.latin-1"
# UTF-32 comes first because its little-endian mark starts with that of UTF-16.
_MARKS = {
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}


def _as_latin_1(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    # Windows-1252 is Latin-1 with punctuation in place of the controls that YAML forbids.
    return error.object[error.start : error.end].decode("cp1252", "replace"), error.end


codecs.register_error(_LATIN_1_FALLBACK, _as_latin_1)


@frozen
class Source:
    """Text and where it came from. The text may contain private keys, so it is never shown."""

    file: str | None
    text: str = field(repr=False)
    # The bytes as stored, as the scheduler's own decoder would see them. None if not from a file.
    data: bytes | None = field(default=None, repr=False)
    first_line: int = 1
    # Text that was a quoted string inside another document has no lines of its own.
    one_line: bool = False
    # The string in another document that this text is the value of.
    holder: "Document | None" = field(default=None, repr=False, eq=False)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def place(self, line: int = 1, path: KeyPath = ()) -> Place:
        return Place(self.file, self.first_line + (0 if self.one_line else line - 1), path)


def file_name(path: FilePath) -> str:
    return "<stdin>" if path == "-" else os.fspath(path)


def read_source(path: FilePath) -> Source:
    """The whole of a configuration file, or of standard input for `-`."""
    name = file_name(path)
    with _opened(path) as (stream, _):
        data = stream.read(MAX_CONFIG_BYTES + 1)
    if len(data) > MAX_CONFIG_BYTES:
        raise past_limit(Place(name), f"the file is larger than {MAX_CONFIG_BYTES // MIB} MiB")
    return Source(name, _decoder(data).decode(data, final=True), data)


def read_chunks(path: FilePath) -> Iterator[str]:
    """The text of a dump, a piece at a time."""
    with _opened(path) as (stream, descriptor):
        data = stream.read(MIB)
        decoder, size = _decoder(data), 0
        while data:
            size += len(data)
            if size > MAX_DUMP_BYTES:
                cause = f"the dump is larger than {MAX_DUMP_BYTES // MIB // 1024} GiB"
                raise past_limit(Place(file_name(path)), cause)
            note_progress(*_position(descriptor, size))
            yield decoder.decode(data)
            data = stream.read(MIB)
        yield decoder.decode(b"", final=True)


def _position(descriptor: int | None, unpacked: int) -> tuple[int, int | None]:
    """The bytes read so far and the file's size. For a pipe, the decompressed count and None."""
    with suppress(OSError):
        if descriptor is not None:
            return os.lseek(descriptor, 0, os.SEEK_CUR), os.fstat(descriptor).st_size or None
    return unpacked, None


def wide_encoding(head: bytes) -> str | None:
    """The form of UTF-16 or UTF-32 that a file with these first bytes is in, if any."""
    encoding = next((name for mark, name in _MARKS.items() if head.startswith(mark)), None)
    if encoding is None and len(head) > 1 and head[:2].count(0) == 1:
        return "utf-16-be" if head[0] == 0 else "utf-16-le"
    return encoding


def decode_as_stored(data: bytes) -> str:
    """A file's text with its byte order mark and its own line ends."""
    encoding = wide_encoding(data)
    return data.decode(encoding or "utf-8", "replace" if encoding else _LATIN_1_FALLBACK)


def _decoder(head: bytes) -> io.IncrementalNewlineDecoder:
    encoding = wide_encoding(head)
    if encoding and head.startswith(tuple(_MARKS)):
        encoding = encoding[:-3]  # without the byte order in its name, a codec drops the mark
    errors = "replace" if encoding else _LATIN_1_FALLBACK
    decoder = codecs.getincrementaldecoder(encoding or "utf-8-sig")(errors)
    return io.IncrementalNewlineDecoder(decoder, translate=True)


@contextmanager
def _opened(path: FilePath) -> Iterator[tuple[IO[bytes], int | None]]:
    """Open a file, decompressing gzip. Yields the stream, and its file descriptor if it has one."""
    place, descriptor = Place(file_name(path)), None
    if path == "-" and sys.stdin is None:
        raise InputError(
            error_finding(
                Code.UNREADABLE, place, "standard input is closed", "Give a path instead."
            )
        )
    try:
        with ExitStack() as stack:
            stream: IO[bytes] = sys.stdin.buffer if path == "-" else open(path, "rb")  # noqa: SIM115
            if path != "-":
                stack.enter_context(stream)
            with suppress(io.UnsupportedOperation):
                note_read(descriptor := stream.fileno())
            if not isinstance(stream, io.BufferedReader):
                stream = io.BufferedReader(cast(io.RawIOBase, stream))
                stack.callback(stream.detach)
            if stream.peek(2).startswith(GZIP_MAGIC):
                stream = cast(IO[bytes], stack.enter_context(gzip.GzipFile(fileobj=stream)))
            yield stream, descriptor
    except (EOFError, zlib.error, gzip.BadGzipFile):
        cause = "the gzip data is damaged or cut short"
        raise InputError(
            error_finding(Code.TRUNCATED, place, cause, "Copy or create the file again.")
        ) from None
    except (OSError, ValueError) as error:
        if _LOOKS_LIKE_A_DOCUMENT.search(file_name(path)):  # do not echo it: it may have keys
            cause = "a document's text was given in place of its path"
            next_step = "Give the path of the file or, from Python, the parsed mapping."
            raise InputError(error_finding(Code.UNREADABLE, Place(), cause, next_step)) from None
        cause = f"cannot read it: {getattr(error, 'strerror', None) or error}"
        raise InputError(error_finding(Code.UNREADABLE, place, cause, "Check the path.")) from None
