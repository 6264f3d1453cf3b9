"""The base of GenericScheduler and FrameworkScheduler. Simulation and comparison see only this."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from random import Random

import numpy as np
from attrs import evolve

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Mask, Rows
from legacy_sched.documents.errors import FitError, SchedulingError
from legacy_sched.objects.manifests import PodLike, load_pod
from legacy_sched.objects.pods import Pod
from legacy_sched.scheduling.binding import Binding
from legacy_sched.scheduling.decision import Attempt, Decision, decide
from legacy_sched.scheduling.extenders import ExtenderCalls
from legacy_sched.scheduling.queues import Queue
from legacy_sched.scheduling.spec import SchedulerSpec
from legacy_sched.scheduling.victims import Candidates

NO_NODES = "no nodes available to schedule pods"
FEWEST_TO_SAMPLE = 100


class Scheduler(ABC):
    """The public part is `schedule`, `explain`, `cluster`, `release` and `findings`."""

    def __init__(self, cluster: Cluster, spec: SchedulerSpec) -> None:
        self.cluster, self.spec = cluster, spec
        self.options, self.behaviour = options, behaviour = spec.options, spec.behaviour
        self.release, self.findings = spec.release.with_patch, spec.findings
        called = spec.extenders if options.call_extenders else ()
        self.extenders = ExtenderCalls(called, behaviour, cluster)
        self.names, self.takes = spec.names, spec.takes
        # Whether a user's rule or an extender may judge two pods of one template differently.
        self.tells_replicas_apart = bool(called) or spec.rules.has_user_rules
        # Text is hashed, whereas neighbouring small numbers would begin with much the same draw.
        self.random = Random(f"seed {options.seed}")
        self._next_start = 0
        # What it was made from, so that the verbs can take it in place of their inputs.
        self.inputs: object = None

    def __repr__(self) -> str:
        names = ", ".join(self.names)
        return f"<{type(self).__name__} {names} of {self.release}, on {self.cluster!r}>"

    def schedule(self, pod: PodLike) -> str:
        """The node for the pod. Raises FitError if none fits. The cluster is not changed."""
        attempt = self.attempt(load_pod(pod))
        if len(attempt.best):
            return attempt.nodes.names[self.choose(attempt)]
        if message := attempt.message:
            failures = attempt.failures().items()
            raise FitError(
                message, {n: [r for why in f.values() for r in why] for n, f in failures}
            )
        raise attempt.error or SchedulingError(f"the pod is not tried: {attempt.held}")

    def explain(self, pod: PodLike) -> Decision:
        """Every rule's answer on every node. Neither the cluster nor the scheduler is changed."""
        start = self._next_start
        attempt = self.attempt(load_pod(pod))
        self._next_start = start
        preemption = self.preempt(attempt) if attempt.message else None
        return evolve(
            decide(attempt, preemption, self.behaviour.has_framework),
            findings=(*self.findings, *self.extenders.failures()),
        )

    def holds(self, pod: Pod) -> str | None:
        """Why the pod may not be tried yet, if it may not."""
        return None

    @abstractmethod
    def attempt(self, pod: Pod) -> Attempt:
        """Filter and score the nodes. An error is returned in the Attempt, and not raised."""

    def choose(self, attempt: Attempt) -> int:
        """Break the tie among the best rows."""
        return int(attempt.best[int(self.random.random() * len(attempt.best))])

    @abstractmethod
    def preempt(self, attempt: Attempt) -> Candidates | None:
        """After no node fitted: the nodes that tie as the best to evict pods from."""

    @abstractmethod
    def binding(self, pod: Pod, row: int) -> Binding: ...

    @abstractmethod
    def queue(self) -> Queue: ...

    def _nodes_to_find(self, percentage: int | None) -> int:
        size = len(self.cluster.nodes)
        unset = max(5, 50 - size // 125) if self.behaviour.samples_adaptively else 50
        percentage = percentage or unset
        return max(FEWEST_TO_SAMPLE, size * percentage // 100) if percentage > 0 else size

    def _sample(self, fits: Mask, order: Callable[[], Rows], wanted: int) -> Rows:
        """The first rows that fit, going on from where the search for the last pod stopped."""
        if not self.options.sample or wanted >= len(fits):
            return fits.nonzero()[0]
        rows = np.roll(order(), -(self._next_start % len(fits)))
        found = np.flatnonzero(fits[rows])[:wanted]
        self._next_start += int(found[-1]) + 1 if len(found) == wanted else 0
        return np.sort(rows[found])
