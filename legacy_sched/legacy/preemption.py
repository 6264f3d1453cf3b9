"""Whom v1.13 evicts to make room."""

import numpy as np

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Counts
from legacy_sched.objects.workloads import PodDisruptionBudget
from legacy_sched.scheduling import victims
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.extenders import ExtenderCalls
from legacy_sched.scheduling.victims import Budget, Candidates


def preempt(attempt: Attempt, cluster: Cluster, extenders: ExtenderCalls) -> Candidates | None:
    pod = attempt.pod
    if any(victims.leaving_for(pod, cluster)):
        return None
    # A budget protects only once it is spent, and choosing victims does not spend it.
    budgets = (Budget(b, 0) for b in cluster.of(PodDisruptionBudget) if b.disruptions_allowed <= 0)
    # Only a node that an extender turned away can fit without losing a pod.
    found = victims.find_victims(attempt, cluster, budgets, need_victims=not extenders)
    found = found and extenders.preempt(attempt, found)
    return found and found.best(_CRITERIA)


def _first_victims_priority(found: Candidates) -> Counts:
    """Upstream takes this for the highest, but protected victims are found first."""
    protected = found.victims & found.violating
    return victims.top_priority(found, np.where(protected.any(0), protected, found.victims))


_CRITERIA = (
    lambda found: np.sign(victims.victim_count(found)),
    victims.violations,
    _first_victims_priority,
    victims.priority_sum,
    victims.victim_count,
)
