"""The move from the old scheduler to the new, as the checklist needs to see it."""

from collections.abc import Mapping
from typing import Any

from attrs import frozen

from legacy_sched.config.modern import Configuration
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.settings import Settings
from legacy_sched.discovery.templates import unmask
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level, Place
from legacy_sched.policy.options import MAIN_LOCK, SYSTEM_NAMESPACE
from legacy_sched.releases.release import Release
from legacy_sched.translation.config_map import ConfigMap

_USUAL_FOLDER = "/etc/kube-scheduler"


@frozen
class Move:
    found: FoundScheduler
    before: Settings
    after: Configuration
    target: Release
    # What `-o configmap` prints, and whether that is the output of this run.
    config_map: ConfigMap
    prints_config_map: bool

    @property
    def launch(self) -> Launch:
        return self.found.launch

    @property
    def flags(self) -> Mapping[str, str]:
        return self.launch.options.flags

    @property
    def sees_container(self) -> bool:
        return bool(self.launch.container.value)

    @property
    def sees_flags(self) -> bool:
        """The gates and the provider have options of their own, so they are no command line."""
        typed = self.flags.keys() - {"feature-gates", "algorithm-provider"}
        return self.launch.options.place is not None or bool(typed)

    @property
    def keeps_path(self) -> bool:
        """The new image has no shell, so a file that a script wrote must come from a mount."""
        return "config" in self.flags and not self.launch.writes_config

    @property
    def path(self) -> str:
        """Where the new scheduler will read its file."""
        usual = f"{_USUAL_FOLDER}/{self.config_map.key}"
        return unmask(self.flags["config"]) if self.keeps_path else usual

    @property
    def lease(self) -> str | None:
        election = self.after.leader_election
        if election.leader_elect is False:
            return None
        namespace = election.resource_namespace or SYSTEM_NAMESPACE
        return f"{namespace}/{election.resource_name or MAIN_LOCK}"


def action(
    code: Code, message: str, advice: str = "", place: Place | None = None, **data: Any
) -> Finding:
    place = place or Place()
    return Finding(code, Level.ACTION, code, unmask(message), unmask(advice), place, data)
