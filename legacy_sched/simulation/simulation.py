"""A whole simulation: the pods that are added, the events, and what came of it."""

import time
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any

from attrs import field, frozen

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.documents.document import Document
from legacy_sched.documents.errors import InputError
from legacy_sched.documents.findings import Finding, Level, fault
from legacy_sched.documents.text import counted, listing
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.scheduling.scheduler import Scheduler
from legacy_sched.simulation import controllers, usage
from legacy_sched.simulation.events import Event, Reference
from legacy_sched.simulation.preparation import with_both_zone_labels
from legacy_sched.simulation.run import Progress, Run


@frozen
class Simulation:
    """A pod that was placed and later preempted has no node in `placements`."""

    placements: dict[str, str | None] = field(repr=False)
    messages: dict[str, str] = field(repr=False)
    preempted: list[str] = field(repr=False)
    # When each pod was bound, in seconds on the virtual clock.
    bound_at: dict[str, float] = field(repr=False)
    stats: dict[str, Any]
    findings: tuple[Finding, ...] = field(repr=False)
    # As the run left it.
    cluster: Cluster

    def to_dict(self) -> dict[str, Any]:
        return {
            "placements": dict(self.placements),
            "messages": dict(self.messages),
            "preempted": list(self.preempted),
            "stats": dict(self.stats),
            "zones": usage.by_zone(self.cluster),
            "findings": [finding.to_dict() for finding in self.findings],
        }


def run_simulation(
    scheduler: Scheduler,
    add: Iterable[Document] = (),
    events: Sequence[Event] = (),
    progress: Progress | None = None,
    fill_zones: bool = False,
) -> Simulation:
    """The scheduler's own cluster is changed. With `fill_zones`, new nodes get both zone labels."""
    started, run = time.perf_counter(), Run(scheduler, progress)
    # A pod's classes and claims must be there before it is admitted, wherever they stand.
    for document in sorted(add, key=_creation_order):
        _apply(run, document, fill_zones, may_replace=False)
    for event in events:
        if event.apply:
            run.at(event.seconds, partial(_apply, run, event.apply, fill_zones, may_replace=True))
        else:
            run.at(event.seconds, partial(_delete, run, event))
    run.finish()
    stats = {
        "load_seconds": 0.0,
        "schedule_seconds": round(time.perf_counter() - started, 4),
        "attempts": run.attempts,
        "virtual_seconds": run.now,
        "other_schedulers": len(run.left_alone),
    }
    findings = (*_left_alone(run), *scheduler.extenders.failures())
    messages = {
        key: run.messages.get(key, "it was never tried")
        for key, node in run.placements.items()
        if node is None
    }
    return Simulation(
        run.placements, messages, list(run.preempted), run.bound_at, stats, findings, run.cluster
    )


def _creation_order(document: Document) -> int:
    kind = document.at("kind").value
    return 2 if kind in ("Pod", *controllers.WORKLOADS) else int(kind == "PersistentVolumeClaim")


def _apply(run: Run, document: Document, fill_zones: bool, may_replace: bool) -> None:
    kind, name = document.at("kind").value, document.at("metadata", "name").value
    namespace = document.at("metadata", "namespace").value or "default"
    outgoing = {pod.key: pod for pod in _pods_of(run, Reference(kind, name, namespace))}
    for found in controllers.objects_for(document, run.cluster):
        if not isinstance(found, Pod):
            run.apply(
                with_both_zone_labels(found) if fill_zones and isinstance(found, Node) else found
            )
            continue
        existing = run.cluster.pods.get(found.key)
        if existing and not (outgoing.pop(found.key, None) or (kind == "Pod" and may_replace)):
            cause = f"the cluster already has a pod {found.key}"
            raise InputError(
                fault("already-exists", document.place(), cause, "Give it another name.")
            )
        if existing and kind != "Pod":
            if kind == "StatefulSet" or existing.template == found.template:
                continue
            run.delete(existing)
        run.apply(found)
    # Applying a workload that is there replaces or scales it, all at once.
    for pod in outgoing.values():
        run.delete(pod)


def _delete(run: Run, event: Event) -> None:
    wanted = event.delete
    assert wanted is not None
    found, pods = (
        run.cluster.find(wanted.kind, wanted.name, wanted.namespace),
        _pods_of(run, wanted),
    )
    if not (found or pods or f"{wanted.namespace}/{wanted.name}" in run.preempted):
        cause = f'at {event.seconds:g}s the cluster has no {wanted.kind} "{wanted.name}" to delete'
        raise InputError(
            fault(
                "unknown-object",
                event.place,
                cause,
                "Check its kind, namespace and name, and the time.",
            )
        )
    for one in [*pods, *([found] if found else [])]:
        run.delete(one)


def _pods_of(run: Run, owner: Reference) -> list[Pod]:
    if owner.kind not in (*controllers.WORKLOADS, "DaemonSet"):
        return []
    return [
        pod
        for pod in run.cluster.pods.values()
        if controllers.owns(owner.kind, owner.name, owner.namespace, pod)
    ]


def _left_alone(run: Run) -> list[Finding]:
    if not run.left_alone:
        return []
    names = sorted(
        {pod.scheduler_name for key in run.left_alone if (pod := run.cluster.pods.get(key))}
    )
    message = (
        f"{counted(len(run.left_alone), 'pending pod')} of another scheduler "
        f"({listing(names, most=3)}) left alone; this one is {listing(run.scheduler.names)}"
    )
    return [
        Finding(
            "other-scheduler",
            Level.WARNING,
            "schedulerName",
            message,
            "Add --all-pods to place them too.",
            data={"pods": len(run.left_alone)},
        )
    ]
