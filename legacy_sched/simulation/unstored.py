"""Warnings about pods that lack what an API server adds to every pod that it stores."""

from collections.abc import Iterator

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.documents.codes import Code
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import counted, listing
from legacy_sched.objects.base import DUMP_COMMAND
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.workloads import RuntimeClass
from legacy_sched.scheduling.admission import priority_class, was_admitted


def unstored_pods(cluster: Cluster) -> Iterator[Finding]:
    lacking: dict[tuple[str, str], list[str]] = {}
    without_class: dict[str, list[str]] = {}
    for key, pod in cluster.pods.items():
        name = pod.spec.priority_class_name if pod.spec.priority is None else ""
        if name and priority_class(name, cluster) is None:
            without_class.setdefault(name, []).append(key)
        for omission in _omissions(pod, cluster):
            lacking.setdefault(omission, []).append(key)
    if without_class:
        yield _missing_classes(without_class)
    for (field, effect), pods in lacking.items():
        message = f"no API server stored {_named(pods)}: {effect}"
        advice = "Dump the pods from a cluster, or give them with --add, which fills this in."
        data = {"pods": len(pods)}
        yield Finding(Code.POD_NOT_STORED, Level.WARNING, field, message, advice, data=data)


def _omissions(pod: Pod, cluster: Cluster) -> Iterator[tuple[str, str]]:
    """Each field that is missing, and what follows. A new pending pod still gets its classes."""
    spec = pod.spec
    if any(c.limits.keys() - c.requests.keys() for c in spec.containers + spec.init_containers):
        yield "requests", "a limit has no request, so the request counts as 0 and not as the limit"
    if spec.runtime_class_name and not spec.overhead and (pod.node_name or was_admitted(pod)):
        runtime = cluster.of(RuntimeClass).get(spec.runtime_class_name)
        if runtime and runtime.overhead:
            yield "overhead", "the overhead of the RuntimeClass is missing, and is not counted"
    if spec.priority is None and pod.node_name:
        found = priority_class(spec.priority_class_name, cluster)
        if found and found.value:
            yield "priority", "the priority of the PriorityClass is missing, and counts as 0"


def _missing_classes(pods_by_class: dict[str, list[str]]) -> Finding:
    classes = sorted(pods_by_class)
    pods = [key for name in classes for key in pods_by_class[name]]
    message = (
        f"the dump lacks the PriorityClass {listing(classes, most=3)}, which {_named(pods)} "
        "would take a priority from: a pending pod is refused, and a running one counts as 0"
    )
    data = {"classes": classes, "command": DUMP_COMMAND}
    advice = "Add the class to the dump."
    return Finding(Code.CLASS_MISSING, Level.WARNING, "PriorityClass", message, advice, data=data)


def _named(pods: list[str]) -> str:
    return f"{counted(len(pods), 'pod')} ({listing(pods, most=3)})"
