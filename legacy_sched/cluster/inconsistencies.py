"""Warnings about objects that cannot all come from one cluster at one moment."""

from collections.abc import Collection

from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import counted, listing
from legacy_sched.objects.manifests import AnyObject
from legacy_sched.objects.pods import Pod


def stray_pods(pods: Collection[Pod]) -> Finding:
    nodes = sorted({pod.node_name for pod in pods})
    return Finding(
        Code.PODS_WITHOUT_NODE,
        Level.WARNING,
        "Node",
        f"{counted(len(pods), 'pod')} left out, because the dump lacks the nodes "
        f"that they are bound to: {listing(nodes, most=3)}",
        "Dump nodes and pods in one command, so that they are consistent.",
        data={"nodes": nodes},
    )


def repeated_names(replaced: Collection[AnyObject]) -> Finding:
    names = sorted({f"{type(found).__name__} {found.key}" for found in replaced})
    return Finding(
        Code.REPEATED_OBJECT,
        Level.WARNING,
        names[0],
        f"different objects have one name, and only the last is used: {listing(names, most=3)}",
        "Give one dump of one cluster, or remove the objects that are out of date.",
        data={"objects": names},
    )
