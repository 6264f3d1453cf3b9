"""DefaultPreemption: whom 1.34 evicts to make room."""

import numpy as np
from numpy.typing import NDArray

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.ranking import started
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.workloads import PodDisruptionBudget
from legacy_sched.scheduling import victims
from legacy_sched.scheduling.decision import Attempt
from legacy_sched.scheduling.extenders import ExtenderCalls
from legacy_sched.scheduling.victims import Budget, Candidates


def is_eligible(attempt: Attempt, cluster: Cluster) -> bool:
    """A pod waits for the victims that it already has, unless their node has become hopeless."""
    pod = attempt.pod
    assert attempt.filtering is not None
    if pod.spec.preemption_policy == "Never":
        return False
    if not any(map(_was_preempted, victims.leaving_for(pod, cluster))):
        return True
    return not attempt.filtering.resolvable()[cluster.nodes.rows[pod.nominated_node_name]]


def preempt(attempt: Attempt, cluster: Cluster, extenders: ExtenderCalls) -> Candidates | None:
    budgets = (
        Budget(b, b.disruptions_allowed, b.disrupted_pods) for b in cluster.of(PodDisruptionBudget)
    )
    found = victims.find_victims(attempt, cluster, budgets, need_victims=True)
    found = found and found.only(victims.victim_count(found) > 0)
    found = found and extenders.preempt(attempt, found)
    return found.best(_CRITERIA) if found and len(found.rows) else None


def _was_preempted(pod: Pod) -> bool:
    condition = pod.template.status.condition("DisruptionTarget")
    return (condition.status, condition.reason) == ("True", "PreemptionByScheduler")


def _least_work_lost(found: Candidates) -> NDArray[np.float64]:
    """Lowest where the longest-running of the top-priority victims started last."""
    on_top = found.victims & (found.priorities == victims.top_priority(found))
    longest_running = len(on_top) - 1 - on_top[::-1].argmax(0)
    return -np.array(
        [started(pods[n]) for pods, n in zip(found.pods, longest_running.tolist(), strict=True)]
    )


_CRITERIA = (
    victims.violations,
    victims.top_priority,
    victims.priority_sum,
    victims.victim_count,
    _least_work_lost,
)
