"""A migration: the user's files as they should be, and all that the user should know."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from attrs import field, frozen

from legacy_sched.discovery.recognition import files_under
from legacy_sched.documents.findings import Finding
from legacy_sched.documents.sources import FilePath
from legacy_sched.rewriting.files import FileChange, unchanged, unified_diff, write_directory
from legacy_sched.translation.result import Translation


@frozen
class Migration:
    # The new text of each changed or new file. It may hold private keys, so no repr shows it.
    files: dict[str, str] = field(repr=False)
    findings: tuple[Finding, ...] = field(repr=False)
    target: str
    # Whether the edited files, read back, pass `check` on the target.
    starts: bool
    _translation: Translation = field(repr=False, eq=False)
    _changes: tuple[FileChange, ...] = field(repr=False, eq=False)
    # The files and directories that were given.
    _paths: tuple[str, ...] = field(repr=False, eq=False)

    def diff(self) -> str:
        """For `git apply` or `patch -p1` in the current directory.

        Bytes that are not UTF-8 are kept as surrogates: encode it with "surrogateescape".
        """
        return unified_diff(self._changes).decode(errors="surrogateescape")

    def write(self, out: FilePath) -> None:
        """Write every input file, edited or not, and the new ones, to a new or empty directory."""
        changes = {os.path.abspath(one.path): one for one in (*self._inputs(), *self._changes)}
        write_directory(out, [(self._name_of(path), one) for path, one in changes.items()])

    def to_dict(self) -> dict[str, Any]:
        """The names of the files, and the findings. The files' text is left out."""
        return {
            "source": self._translation.source,
            "target": self.target,
            "starts": self.starts,
            "files": list(self.files),
            "findings": [finding.to_dict() for finding in self.findings],
        }

    def failing(self, fail_on: str, allow: Iterable[str] = ()) -> list[Finding]:
        """As `Translation.failing`."""
        return [one for one in self._translation.failing(fail_on, allow) if one in self.findings]

    def _inputs(self) -> Iterator[FileChange]:
        for given in map(Path, self._paths):
            yield from map(unchanged, files_under(given) if given.is_dir() else [given])

    def _name_of(self, path: str) -> str:
        folders = (os.path.abspath(given) for given in self._paths if os.path.isdir(given))
        above = [folder for folder in folders if Path(path).is_relative_to(folder)]
        return os.path.relpath(path, min(above, key=len)) if above else os.path.basename(path)
