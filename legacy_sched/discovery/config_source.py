"""A Policy or a configuration, together with its location in the inputs."""

import os
from collections.abc import Sequence

from attrs import frozen

from legacy_sched.discovery.installer import Installer
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding


@frozen(eq=False)
class ConfigSource:
    """A document in a file of its own or, if `key` is set, under that key of a ConfigMap.

    If `path` is set, it is inside some other document, such as an installer's settings.
    """

    document: Document
    config_map: str = ""
    namespace: str = ""
    key: str = ""
    # Why it cannot be used, if it cannot.
    errors: tuple[Finding, ...] = ()
    # The absolute path to which an installer writes it, or else the key that it stands under.
    path: str = ""
    # The outermost installer's document that it is in, and the installer that writes its text.
    carrier: Document | None = None
    written_by: Installer | None = None
    # False if it was decoded or put together, or is in a template.
    is_editable: bool = True

    @property
    def file(self) -> str:
        return self.document.source.file or ""

    @property
    def file_name(self) -> str:
        return self.key or os.path.basename(self.path or self.file).removesuffix(".gz")

    def __str__(self) -> str:
        if self.key:
            return unmask(f"the key {self.key} of the ConfigMap {self.config_map}")
        if self.path:
            return unmask(f"{self.path} in {self.file or 'the given mapping'}")
        return self.file or "the given mapping"


def text_at(document: Document, *steps: str | int) -> str:
    value = document.at(*steps).value
    return value if isinstance(value, str) else ""


def common_start(one: Sequence[str], other: Sequence[str]) -> int:
    """How many steps two paths share before they part."""
    pairs = list(zip(one, other, strict=False))
    return next((n for n, (mine, theirs) in enumerate(pairs) if mine != theirs), len(pairs))


def scheduler_names(config: ConfigSource) -> list[str]:
    """The schedulerName values written in a configuration of any API version."""
    holders = (config.document, *config.document.entries("profiles"))
    return [name for holder in holders if (name := text_at(holder, "schedulerName"))]
