"""A scheduler with all that is around it, as it would run on one release."""

from collections.abc import Mapping

from attrs import frozen

from legacy_sched.config.modern import Configuration
from legacy_sched.discovery.found import FoundScheduler
from legacy_sched.discovery.launches import Launch
from legacy_sched.discovery.settings import Settings
from legacy_sched.discovery.templates import is_masked
from legacy_sched.documents.findings import Level
from legacy_sched.policy.options import MAIN_LOCK, SYSTEM_NAMESPACE
from legacy_sched.profiles.assembly import Profile
from legacy_sched.releases.release import Release


@frozen
class Move:
    """What is known of a deployment that is about to get a new release and configuration."""

    before: Settings
    # Where the new scheduler will read its file. None if it goes on without one.
    path: str | None
    # False if the configuration is already right for the release, and stays as it is.
    is_translated: bool
    # The ConfigMap that `-o configmap` prints, as NAMESPACE/NAME, and its key for the file.
    config_map: str = ""
    key: str = ""
    prints_config_map: bool = False
    # True if the changes will be made, and not only listed.
    is_carried_out: bool = False


@frozen
class Deployment:
    found: FoundScheduler
    release: Release
    # The settings in force, after flags have had their say.
    settings: Configuration
    # Empty for a Policy that runs as it is.
    profiles: tuple[Profile, ...] = ()
    # None if the deployment is judged as it stands.
    move: Move | None = None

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
    def level_unless_custom(self) -> Level:
        """What stops an official image may be fine in a build of the user's own."""
        return Level.WARNING if may_be_custom(self.launch) else Level.ERROR

    @property
    def lease(self) -> str | None:
        election = self.settings.leader_election
        if election.leader_elect is False:
            return None
        namespace = election.resource_namespace or SYSTEM_NAMESPACE
        return f"{namespace}/{election.resource_name or MAIN_LOCK}"


MAIN_LEASE = f"{SYSTEM_NAMESPACE}/{MAIN_LOCK}"


def may_be_custom(launch: Launch) -> bool:
    """An image that is called kube-scheduler is no official one unless its tag is a release."""
    tag = launch.image.rpartition(":")[2]
    return launch.is_custom_build or bool(launch.image and not (launch.release or is_masked(tag)))


def runs_on_defaults(found: FoundScheduler) -> bool:
    """Whether nothing names a Policy, a provider or a configuration, which suits any release."""
    is_chosen = found.config or "algorithm-provider" in found.launch.options.flags
    return found.provider is not None and not is_chosen
