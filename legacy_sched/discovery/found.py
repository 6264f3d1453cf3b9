"""One scheduler, as the inputs describe it."""

from collections.abc import Mapping

from attrs import field, frozen

from legacy_sched.discovery.config_source import ConfigSource
from legacy_sched.discovery.launches import Launch
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.policy.algorithm import Algorithm
from legacy_sched.policy.registry import Registry
from legacy_sched.releases.release import Release


@frozen(eq=False)
class FoundScheduler:
    """A scheduler found in the inputs. It can itself be passed wherever inputs are accepted.

    The public members are `name`, `label` and `findings`.
    """

    # Its schedulerName.
    name: str
    # The value of `select` that picks this scheduler from among those found with it.
    label: str = ""
    # Any errors among these are raised only when the scheduler is used.
    findings: tuple[Finding, ...] = field(default=(), repr=False)
    policy: ConfigSource | None = field(default=None, repr=False)
    provider: str | None = field(default=None, repr=False)
    config: ConfigSource | None = field(default=None, repr=False)
    launch: Launch = field(default=Launch(), repr=False)
    # True for a Policy that no manifest, configuration or command-line flag refers to.
    is_unreferenced: bool = field(default=False, repr=False)
    # True for an installer's settings that name no file, which yield to any other scheduler.
    is_incidental: bool = field(default=False, repr=False)
    # The Policies and configurations that no flag names. Empty if this one has no command line.
    unnamed_files: tuple[ConfigSource, ...] = field(default=(), repr=False)
    source: Release | None = field(default=None, repr=False)
    # True if the user named the source, and False if it is from the image tag.
    is_source_given: bool = field(default=False, repr=False)
    # The target of the Translation that it was given as, if it was.
    made_for: Release | None = field(default=None, repr=False)
    aliases: tuple[str, ...] = field(default=(), repr=False)
    # The role bindings among the inputs.
    bindings: tuple[Document, ...] = field(default=(), repr=False)
    roles: tuple[Document, ...] = field(default=(), repr=False)
    # The API server's release, if the inputs show it.
    api_server: Release | None = field(default=None, repr=False)
    config_maps: tuple[Document, ...] = field(default=(), repr=False)
    # The registry that its Policy is read with, if not the global one.
    registry: Registry | None = field(default=None, repr=False)
    # Set if it stands for a scheduler that is already built, whose rules need no resolving.
    algorithm: Algorithm | None = field(default=None, repr=False)
    key_files: Mapping[str, bytes] = field(factory=dict, repr=False)

    @property
    def errors(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.level is Level.ERROR]

    @property
    def is_legacy(self) -> bool:
        """Whether it runs a Policy or a provider, rather than profiles of plugins."""
        return self.policy is not None or self.provider is not None
