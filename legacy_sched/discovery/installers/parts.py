"""What the installers' readers are given, what they give back, and the steps that they share."""

import base64
import io
import json
import zlib
from collections.abc import Iterable, Iterator, Mapping
from gzip import GzipFile
from typing import Any

from attrs import evolve, field, frozen

from legacy_sched.config.modern import KIND
from legacy_sched.discovery.config_source import ConfigSource, text_at
from legacy_sched.discovery.installer import Installer
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.templates import Masked
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, KeyPath, Level, Place
from legacy_sched.documents.limits import MAX_CONFIG_BYTES
from legacy_sched.documents.sources import Source
from legacy_sched.policy.options import Options
from legacy_sched.releases.flags import parse_flags
from legacy_sched.releases.targets import GROUP


@frozen(eq=False)
class InputFile:
    """A document that an installer's reader has recognised."""

    document: Document
    masked: Masked
    # Where the document stands, in the terms in which a Policy beside it would be described.
    holder: ConfigSource

    @property
    def path(self) -> str:
        """Its path on the host if another file writes it there, and else as the user gave it."""
        return self.holder.path or self.holder.key or self.document.source.file or ""


@frozen
class WrittenFile:
    """A text file that an installer writes to the host. It is read like any other input."""

    path: str
    source: Source
    written_by: Installer
    is_editable: bool


# A ConfigSource is a Policy or a configuration that the installer makes from its own settings.
Reading = Iterator[Launch | WrittenFile | ConfigSource]


@frozen(eq=False)
class Assembled(Document):
    """A document put together from parts of others. Its places are the lines of those parts."""

    parts: Mapping[KeyPath, Document] = field(factory=dict, repr=False)

    @classmethod
    def of(cls, header: Mapping[str, Any], parts: Mapping[KeyPath, Document]) -> "Assembled":
        value = dict(header)
        for path, part in parts.items():
            holder = value
            for step in map(str, path[:-1]):
                holder[step] = dict(holder[step]) if isinstance(holder.get(step), dict) else {}
                holder = holder[step]
            if path:
                holder[str(path[-1])] = part.value
        file = next(iter(parts.values())).source.file
        return cls(value, Source(file, ""), parts=parts)

    def place(self, *steps: str | int) -> Place:
        path = (*self.path, *steps)
        for start, part in self.parts.items():
            if path[: len(start)] == start:
                return evolve(part.place(*path[len(start) :]), path=path)
        return evolve(next(iter(self.parts.values())).place(), path=path)


def configuration_header(version: str = "v1") -> dict[str, str]:
    return {"apiVersion": f"{GROUP}/{version}", "kind": KIND}


def is_object(document: Document, group: str, *kinds: str) -> bool:
    given = text_at(document, "apiVersion").rpartition("/")[0]
    return given == group and text_at(document, "kind") in kinds


def tag_of(image: str) -> str:
    return image.partition("@")[0].rpartition("/")[2].partition(":")[2]


def flag_words(flag_list: Document) -> list[str]:
    """The words that a list of flags stands for, in any FlagStyle but that of a unit."""
    words: list[str] = []
    for entry in [flag_list] if text_at(flag_list) else flag_list.entries():
        if isinstance(flag_list.value, dict):
            words += (word(str(entry.path[-1]), one.value) for one in [*entry.entries()] or [entry])
        elif isinstance(entry.value, dict):
            words.append(word(text_at(entry, "name"), entry.at("value").value))
        elif text := text_at(entry):
            words.append(f"--{text.lstrip('-')}" if "=" in text else word(text.lstrip("-"), True))
    return words


def word(name: str, value: object) -> str:
    if value is None or isinstance(value, dict | list):
        value = ""
    return f"--{name}={value if isinstance(value, str) else json.dumps(value)}"


def gate_words(gates: Document) -> list[str]:
    """The flag that a mapping of feature gates stands for, if it has any."""
    settings = ",".join(one.removeprefix("--") for one in flag_words(gates))
    return [word("feature-gates", settings)] if settings else []


def launch_of(
    installer: Installer,
    owner: Document,
    flag_list: Document,
    words: Iterable[str],
    supplied: Mapping[str, str] | None = None,
    **fields: Any,
) -> Launch:
    """`supplied` are the installer's own flags. One of the user's `words` replaces its namesake."""
    words = list(words)
    given = parse_flags(words)
    own = {name: value for name, value in (supplied or {}).items() if name not in given}
    return Launch(
        Options(own | given, flag_list.place()),
        owner,
        words=("kube-scheduler", *(word(*flag) for flag in own.items()), *words),
        installer=installer,
        flag_list=flag_list,
        supplied_flags=frozenset(own),
        **{"is_certain": bool(words), **fields},
    )


def refusal(installer: Installer, part: Document, what: str, advice: str) -> Finding:
    cause = f"{installer.name} refuses {what}"
    return Finding(
        Code.INSTALLER_REFUSES, Level.WARNING, installer.name, cause, advice, part.place()
    )


def written_files(installer: Installer, files: Document) -> Iterator[WrittenFile]:
    """Cluster API's `files` and cloud-init's `write_files`, which have the same keys."""
    written: dict[str, WrittenFile] = {}
    for entry in files.entries():
        path, content = text_at(entry, "path"), entry.at("content")
        if not text_at(content):
            continue
        source, encoding = content.embedded(), text_at(entry, "encoding").strip().lower()
        is_plain = encoding in ("", "text/plain")
        if not is_plain:
            source = decoded(content, is_gzipped="gz" in encoding) or source
        if entry.at("append").value is True and path in written:
            start, is_plain = written[path].source, False
            source = Source(start.file, start.text + source.text, None, start.first_line, True)
        written[path] = WrittenFile(path, source, installer, is_plain)
    return iter(written.values())


def decoded(content: Document, is_gzipped: bool = False) -> Source | None:
    """The text of a base64 string, or None if it is damaged. YAML spells gzip data so too."""
    try:
        data = base64.b64decode(text_at(content))
        if is_gzipped:
            data = GzipFile(fileobj=io.BytesIO(data)).read(MAX_CONFIG_BYTES)
    except (ValueError, OSError, EOFError, zlib.error):
        return None
    text = data.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    return Source(content.source.file, text, data, content.place().line or 1, one_line=True)
