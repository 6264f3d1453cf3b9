"""What came of one try to schedule a pod: as arrays for the engines, and as a Decision to read."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from attrs import Factory, define, field, frozen

from legacy_sched.cluster.columns import Counts, Rows, Scores
from legacy_sched.cluster.node_table import NodeTable
from legacy_sched.documents.errors import RuleError, SchedulingError
from legacy_sched.documents.findings import Finding
from legacy_sched.objects.pods import Pod
from legacy_sched.scheduling.filtering import Filtering
from legacy_sched.scheduling.victims import Candidates

NO_ROWS: Rows = np.zeros(0, np.intp)


@define(eq=False)
class Attempt:
    """Scores and totals have an entry for each feasible row."""

    pod: Pod
    nodes: NodeTable
    filtering: Filtering | None = None
    feasible: Rows = NO_ROWS
    scores: dict[str, Scores] = Factory(dict)
    weights: Mapping[str, int] = Factory(dict)
    totals: Counts = NO_ROWS
    best: Rows = NO_ROWS
    # What ended the attempt, if anything did.
    error: SchedulingError | None = None
    # Every failure of a user's rule or an extender, also those that the scheduler passed over.
    rule_errors: list[RuleError] = Factory(list)
    held: str | None = None
    # The reason, if the pod was refused before any node was looked at.
    refusal: str | None = None

    @property
    def message(self) -> str | None:
        """The text of the FailedScheduling event, if no node fits."""
        if self.filtering is None or len(self.feasible):
            return None
        return (
            f"0/{len(self.nodes)} nodes are available: {self.refusal or self.filtering.summary()}."
        )

    def ended_by(self, error: SchedulingError) -> "Attempt":
        rule_errors = [*self.rule_errors, *([error] if isinstance(error, RuleError) else [])]
        return Attempt(self.pod, self.nodes, error=error, rule_errors=rule_errors)

    def rank(self, totals: Counts) -> None:
        self.totals, self.best = totals, self.feasible[totals == totals.max()]

    def failures(self) -> dict[str, dict[str, list[str]]]:
        """For each node, the filters that reject it when run alone, with their reasons."""
        failed: dict[str, dict[str, list[str]]] = {name: {} for name in self.nodes.names}
        for rule, rejection in self.filtering.alone() if self.filtering else ():
            for row in () if rejection.error else np.flatnonzero(rejection.where).tolist():
                failed[self.nodes.names[row]].setdefault(rule, []).append(rejection.reason)
        return failed


@frozen
class NodeVerdict:
    """`scores` are before weighting. They and `total` are None on a node that does not fit."""

    failed: Mapping[str, list[str]]
    scores: Mapping[str, int] | None = None
    total: int | None = None

    def to_dict(self) -> dict[str, Any]:
        fitting = {} if self.scores is None else {"scores": dict(self.scores), "total": self.total}
        return {"failed": {rule: list(why) for rule, why in self.failed.items()}, **fitting}


@frozen
class Decision:
    """Why a pod goes where it goes, or nowhere."""

    pod: str
    nodes: Mapping[str, NodeVerdict] = field(repr=False)
    best: list[str]
    message: str | None
    error: str | None
    # For each node that ties as the best to preempt on, the pods that would be evicted.
    preemption: Mapping[str, list[str]] | None
    weights: Mapping[str, int] = field(repr=False)
    held: str | None
    modern: bool = field(repr=False)
    findings: tuple[Finding, ...] = field(default=(), repr=False)
    # Set by `explain`, which picks the release. A scheduler that is asked directly has its own.
    release: str | None = None
    release_known_by: str | None = field(default=None, repr=False)

    @property
    def feasible(self) -> list[str]:
        return [name for name, verdict in self.nodes.items() if verdict.scores is not None]

    def _repr_html_(self) -> str:
        from legacy_sched.reports import notebook

        return notebook.of_decision(self)

    def to_dict(self) -> dict[str, Any]:
        victims = {node: list(pods) for node, pods in (self.preemption or {}).items()}
        release = {"release": self.release, "release_known_by": self.release_known_by}
        return {
            **(release if self.release else {}),
            "nodes": {name: verdict.to_dict() for name, verdict in self.nodes.items()},
            "best": list(self.best),
            "message": self.message,
            "error": self.error,
            **({"held": self.held} if self.modern else {}),
            "preemption": {"nodes": list(victims), "victims": victims} if victims else None,
        }


def decide(attempt: Attempt, preemption: Candidates | None, modern: bool) -> Decision:
    names = attempt.nodes.names
    failures = attempt.failures() if attempt.filtering else {}
    nodes = {
        name: NodeVerdict({rule: sorted(reasons) for rule, reasons in failed.items()})
        for name, failed in failures.items()
    }
    size = len(attempt.feasible)
    columns = {rule: np.broadcast_to(s, size).tolist() for rule, s in attempt.scores.items()}
    for position, row in enumerate(attempt.feasible.tolist()):
        scores = {rule: column[position] for rule, column in columns.items()}
        nodes[names[row]] = NodeVerdict({}, scores, int(attempt.totals[position]))
    victims = preemption and {
        names[row]: sorted(pod.key for pod in preemption.victims_at(column))
        for column, row in enumerate(preemption.rows.tolist())
    }
    return Decision(
        pod=attempt.pod.key,
        nodes=nodes,
        best=sorted(names[row] for row in attempt.best.tolist()),
        message=attempt.message,
        error=str(attempt.error) if attempt.error else None,
        preemption=dict(sorted(victims.items())) if victims else None,
        weights=dict(attempt.weights),
        held=attempt.held,
        modern=modern,
    )
