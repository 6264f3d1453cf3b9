"""What the checks need to know of the program that writes a scheduler's command line."""

from attrs import frozen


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
