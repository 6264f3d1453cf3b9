"""What the checks need to know of the program that writes a scheduler's command line."""

from enum import Enum, auto

from attrs import frozen


class FlagStyle(Enum):
    """How an installer's settings spell the scheduler's flags."""

    MAP = auto()  # config: PATH
    NAME_VALUE_LIST = auto()  # - {name: config, value: PATH}
    ASSIGNMENTS = auto()  # config=PATH, alone or in a list
    UNIT_WORDS = auto()  # --config=PATH, in ExecStart= or in a variable that it uses


class MountStyle(Enum):
    """How an installer's settings spell the entries of their list of mounts."""

    HOST_PATHS = auto()  # - {name, hostPath, mountPath, readOnly, pathType}
    BINDS = auto()  # - HOST:CONTAINER


@frozen
class Installer:
    name: str
    # Where the new configuration and the flags go, as a sentence of advice.
    where: str
    # The path that clientConnection.kubeconfig must have.
    kubeconfig: str | None = None
    # True if it fills in the kubeconfig by itself, so that the configuration must name none.
    supplies_kubeconfig: bool = False
    # True if it passes the configuration by itself, so that the user sets no --config or mount.
    supplies_config_flag: bool = False
    # None if it takes no free-form flags.
    flag_style: FlagStyle | None = None
    # None if the user mounts nothing.
    mount_style: MountStyle | None = None
    # The name of the pod or the Deployment that it writes, if it writes one.
    workload: str = ""
    has_service_account: bool = False
