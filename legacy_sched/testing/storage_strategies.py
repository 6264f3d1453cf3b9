"""The claims, volumes, classes and CSINodes of a drawn cluster."""

from collections.abc import Iterator

from hypothesis import strategies as st

from legacy_sched.objects.base import Object
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.storage import CSINode, NodeDriver
from legacy_sched.testing import vocabulary as words
from legacy_sched.testing.storage_builders import (
    CSI_DRIVER,
    claim,
    disk,
    persistent_volume,
    storage_class,
)


def csi_nodes(hosts: list[Node]) -> Iterator[CSINode]:
    for host in hosts:
        drivers = tuple(
            NodeDriver(driver, host.allocatable[resource].value)
            for resource, driver in words.LIMITED_DRIVERS.items()
            if resource in host.allocatable
        )
        if drivers:
            yield CSINode(host.name, words.MIGRATED_PLUGINS, drivers)


def _bound(name: str, kind: str) -> st.SearchStrategy[tuple[Object, ...]]:
    source, bound = disk(kind, name), claim(name, volume=name)
    return st.sampled_from(
        [
            (bound, persistent_volume(name, source, claim=name)),
            (bound, persistent_volume(name, source, claim=name, zone="a")),
            (bound, persistent_volume(name, source, claim=name, zone="b")),
            (bound, persistent_volume(name, source, claim=name, zone="a__c")),
            (bound, persistent_volume(name, source, claim=name, nodes=["node-1", "node-3"])),
        ]
    )


def _local(size: str, *hosts: str) -> tuple[Object, ...]:
    found = (
        persistent_volume(f"local-{n}", size=size, storage_class="local", nodes=[host])
        for n, host in enumerate(hosts, 1)
    )
    return storage_class("local"), claim("local", size="2Gi", storage_class="local"), *found


def _provisioned(zones: list[str] | None) -> tuple[Object, ...]:
    made_by = storage_class("fast", provisioner=CSI_DRIVER, zones=zones)
    return made_by, claim("fast", storage_class="fast")


# For each claim's name, a strategy for that claim together with its volumes and its class.
CLAIMS = {
    "csi-1": _bound("csi-1", "csi"),
    "csi-2": _bound("csi-2", "csi"),
    "ebs": _bound("ebs", "ebs"),
    "local": st.sampled_from(
        [_local("2Gi", "node-1"), _local("4Gi", "node-2", "node-3"), _local("1Gi", "node-1")]
    ),
    "fast": st.sampled_from([_provisioned(None), _provisioned(["a"]), _provisioned(["b", "c"])]),
}
BOUND_CLAIMS = ("csi-1", "csi-2", "ebs")
