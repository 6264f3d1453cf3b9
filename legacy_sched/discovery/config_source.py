"""A Policy or a configuration, together with its location in the inputs."""

import os

from attrs import frozen

from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding


@frozen(eq=False)
class ConfigSource:
    """A document in a file of its own or, if `key` is set, under that key of a ConfigMap."""

    document: Document
    config_map: str = ""
    namespace: str = ""
    key: str = ""
    # Why it cannot be used, if it cannot.
    errors: tuple[Finding, ...] = ()

    @property
    def file(self) -> str:
        return self.document.source.file or ""

    @property
    def file_name(self) -> str:
        return self.key or os.path.basename(self.file).removesuffix(".gz")

    def __str__(self) -> str:
        if self.key:
            return unmask(f"the key {self.key} of the ConfigMap {self.config_map}")
        return self.file or "the given mapping"


def text_at(document: Document, *steps: str | int) -> str:
    value = document.at(*steps).value
    return value if isinstance(value, str) else ""


def scheduler_names(config: ConfigSource) -> list[str]:
    """The schedulerName values written in a configuration of any API version."""
    holders = (config.document, *config.document.entries("profiles"))
    return [name for holder in holders if (name := text_at(holder, "schedulerName"))]
