"""A whole simulation: the pods that are added, the events, and what came of it."""

import time
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property, partial
from typing import Any

from attrs import evolve, field, frozen

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.documents.codes import Code
from legacy_sched.documents.document import Document
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import counted, listing
from legacy_sched.scheduling.queues import QueueMove
from legacy_sched.scheduling.scheduler import Scheduler
from legacy_sched.simulation import controllers, usage
from legacy_sched.simulation.editor import Editor
from legacy_sched.simulation.events import Event
from legacy_sched.simulation.gaps import preemption_gaps
from legacy_sched.simulation.run import Progress, Run


@frozen(repr=False)
class Simulation:
    """The result of a simulation. A pod placed and later preempted has None in `placements`."""

    placements: dict[str, str | None] = field(repr=False)
    messages: dict[str, str] = field(repr=False)
    preempted: list[str] = field(repr=False)
    # When each placed pod was bound, in seconds on the virtual clock.
    bound_at: dict[str, float] = field(repr=False)
    stats: dict[str, Any]
    findings: tuple[Finding, ...] = field(repr=False)
    # The cluster at the end of the run.
    cluster: Cluster
    # For each pod that met one, the first failure of a user's rule or an extender.
    errors: dict[str, str] = field(repr=False)
    # The release that was simulated, and how it was known.
    release: str
    release_known_by: str = field(default="default", repr=False)

    _moves: Sequence[QueueMove] = ()

    @cached_property
    def queues(self) -> dict[str, list[QueueMove]]:
        """For each pod, its way through the scheduler's queues."""
        by_pod: dict[str, list[QueueMove]] = {}
        for move in self._moves:
            by_pod.setdefault(move.pod, []).append(move)
        return by_pod

    def __repr__(self) -> str:
        placed = len(self.placements) - len(self.messages)
        counts = f"placed={placed}, pending={len(self.messages)}, preempted={len(self.preempted)}"
        return f"Simulation({counts}, release={self.release!r})"

    def _repr_html_(self) -> str:
        from legacy_sched.reports import notebook

        return notebook.of_simulation(self)

    def to_dict(self) -> dict[str, Any]:
        queues = {
            pod: [{"at": one.at, "queue": one.queue, "reason": one.reason} for one in moves]
            for pod, moves in self.queues.items()
            if len(moves) > 1
        }
        return {
            "release": self.release,
            "release_known_by": self.release_known_by,
            "placements": dict(self.placements),
            "messages": dict(self.messages),
            "preempted": list(self.preempted),
            "stats": dict(self.stats),
            "zones": usage.by_zone(self.cluster),
            "nodes": usage.by_node(self.cluster),
            "queues": queues,
            "findings": [finding.to_dict() for finding in self.findings],
        }


def run_simulation(
    scheduler: Scheduler,
    add: Iterable[Document] = (),
    events: Sequence[Event] = (),
    progress: Progress | None = None,
    fill_zones: bool = False,
) -> Simulation:
    """Schedule the pending and added pods, and play the events. Modifies `scheduler.cluster`.

    With `fill_zones`, new nodes get both the beta and the GA zone labels.
    """
    started, run = time.perf_counter(), Run(scheduler)
    editor = Editor(run, fill_zones)
    surroundings, claims, workloads = _in_order_of_creation(add)
    for document in (*surroundings, *claims):
        editor.apply(document)
    run.queue_pending_pods()
    for document in workloads:
        editor.apply(document, may_change_pods=False)
    for event in events:
        if isinstance(event.subject, Document):
            run.clock.at(event.seconds, partial(editor.apply, event.subject))
        else:
            run.clock.at(event.seconds, partial(editor.delete, event.subject, event.place))
    run.finish(progress)
    result = _outcome(run, time.perf_counter() - started)
    return evolve(result, findings=(*editor.findings(), *result.findings))


def _in_order_of_creation(documents: Iterable[Document]) -> list[list[Document]]:
    """Split manifests into groups to apply in order: other objects, claims, then workloads.

    Claims need their classes and volumes, and pods need all of these, whatever the input order.
    """
    surroundings, claims, workloads = [], [], []
    for document in documents:
        kind = document.at("kind").value
        if kind in ("Pod", *controllers.WORKLOADS):
            workloads.append(document)
        elif kind == "PersistentVolumeClaim":
            claims.append(document)
        else:
            surroundings.append(document)
    return [surroundings, claims, workloads]


def _outcome(run: Run, seconds: float) -> Simulation:
    ledger = run.ledger
    return Simulation(
        placements=ledger.placements,
        messages=ledger.why_unplaced(),
        preempted=list(ledger.preempted),
        bound_at=ledger.bound_at,
        stats={
            "load_seconds": 0.0,
            "schedule_seconds": round(seconds, 4),
            "attempts": ledger.attempts,
            "virtual_seconds": float(run.clock.now),
            "other_schedulers": len(ledger.left_alone),
        },
        findings=(
            *rule_failures(ledger.rule_errors),
            *_left_alone(run),
            *(preemption_gaps(run.cluster) if ledger.preempted else ()),
            *run.scheduler.extenders.failures(),
        ),
        cluster=run.cluster,
        errors=ledger.rule_errors,
        release=run.scheduler.release,
        moves=ledger.moves,
    )


def rule_failures(errors: Mapping[str, str]) -> Iterator[Finding]:
    """A finding for each of the three most common errors. `errors` maps each pod to its error."""
    for error, times in Counter(errors.values()).most_common(3):
        pods = [pod for pod in errors if errors[pod] == error]
        message = f"{counted(times, 'pod')}, such as {pods[0]}, met an error: {error}"
        advice = "Fix the rule or the extender, and run this again."
        yield Finding(
            Code.RULE_FAILED, Level.WARNING, pods[0], message, advice, data={"pods": times}
        )


def _left_alone(run: Run) -> Iterator[Finding]:
    if pods := run.ledger.left_alone:
        others = listing(sorted(set(pods.values())), most=3)
        message = (
            f"{counted(len(pods), 'pending pod')} of another scheduler ({others}) left alone; "
            f"this one is {listing(run.scheduler.names)}"
        )
        advice, data = "Add --all-pods to place them too.", {"pods": len(pods)}
        yield Finding(
            Code.OTHER_SCHEDULER, Level.WARNING, "schedulerName", message, advice, data=data
        )
