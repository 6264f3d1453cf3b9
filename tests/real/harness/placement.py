"""Hand pods to a real scheduler and collect what it decides."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass

from tests.real.harness.control_plane import ControlPlane
from tests.real.harness.errors import Rejected
from tests.real.harness.objects import Object, pod_key
from tests.real.harness.processes import Child
from tests.real.harness.scheduler import running

PATIENCE_SECONDS = 30.0
SETTLE_SECONDS = 2.0
ALGORITHM_METRIC = "scheduler_scheduling_algorithm_duration_seconds"
CPU_METRIC = "process_cpu_seconds_total"
NO_VERDICT = "no verdict: no profile has its schedulerName, or it is waiting for a volume"


@dataclass(frozen=True)
class Outcome:
    """Pods are keyed as "namespace/name", in the order in which they were submitted."""

    placements: dict[str, str | None]
    messages: dict[str, str]
    nominated: dict[str, str]
    algorithm_seconds: float
    algorithm_runs: int
    # Of the scheduler's whole process, from the first pod to the last verdict.
    cpu_seconds: float


def place(
    plane: ControlPlane, config: str, pending: Sequence[Object], percentage: int | None = None
) -> Outcome:
    """Start a scheduler, submit the pods in order and stop it again. The pods stay in the plane.

    Priority is taken from spec.priority. Ties between nodes are broken at random, and on more
    than 100 nodes only a sample is scored unless `percentage` is 100. With no kubelet or
    controller, victims of preemption never leave and volumes are never provisioned.
    """
    with running(plane, config, percentage) as (scheduler, metric):
        cpu_before = metric(CPU_METRIC)
        pods = _submit(plane, scheduler, pending)
        cpu_seconds = metric(CPU_METRIC) - cpu_before
        seconds, runs = metric(f"{ALGORITHM_METRIC}_sum"), metric(f"{ALGORITHM_METRIC}_count")
    unplaced = {key: pod for key, pod in pods.items() if not _node(pod)}
    nominated = {k: pod.get("status", {}).get("nominatedNodeName") for k, pod in unplaced.items()}
    return Outcome(
        placements={key: _node(pod) for key, pod in pods.items()},
        messages={key: _refusal(pod) or NO_VERDICT for key, pod in unplaced.items()},
        nominated={key: node for key, node in nominated.items() if node},
        algorithm_seconds=seconds,
        algorithm_runs=int(runs),
        cpu_seconds=cpu_seconds,
    )


def _submit(plane: ControlPlane, scheduler: Child, pending: Sequence[Object]) -> dict[str, Object]:
    """The last state of each pod."""
    keys = [pod_key(pod) for pod in pending]
    priorities = [pod["spec"].get("priority") or 0 for pod in pending]
    with plane.watch_pods() as seen:
        waiting: list[str] = []
        for index, pod in enumerate(pending):
            # The queue keeps arrival order only once it is live, and only within one priority.
            if index == 1 or (index and priorities[index] > priorities[index - 1]):
                _await_verdicts(scheduler, waiting, seen)
                waiting = []
            plane.create(pod)
            waiting.append(keys[index])
        _await_verdicts(scheduler, waiting, seen)
        if not all(_node(seen[key]) for key in keys):
            time.sleep(SETTLE_SECONDS)  # a refused pod may be retried, or be given a nominated node
        return {key: seen[key] for key in keys}


def _await_verdicts(scheduler: Child, keys: list[str], seen: dict[str, Object]) -> None:
    def decided(key: str) -> bool:
        return key in seen and bool(_node(seen[key]) or _refusal(seen[key]))

    progress = time.monotonic()
    while keys and time.monotonic() - progress < PATIENCE_SECONDS:
        if scheduler.exited:
            raise Rejected(f"the scheduler died while scheduling:\n{scheduler.complaint()}")
        left = [key for key in keys if not decided(key)]
        if len(left) < len(keys):
            keys, progress = left, time.monotonic()
        else:
            time.sleep(0.02)


def _node(pod: Object) -> str | None:
    return pod["spec"].get("nodeName") or None


def _refusal(pod: Object) -> str | None:
    for condition in pod.get("status", {}).get("conditions") or []:
        if condition["type"] == "PodScheduled" and condition["status"] == "False":
            return str(condition.get("message") or condition.get("reason"))
    return None
