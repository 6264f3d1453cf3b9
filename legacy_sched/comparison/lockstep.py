"""Both schedulers judge each pending pod on the same state, which follows the old one's choices."""

from collections.abc import Callable, Collection, Iterator
from contextlib import suppress

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.comparison.judging import Judge
from legacy_sched.comparison.totals import Totals
from legacy_sched.documents.errors import InputError, SchedulingError
from legacy_sched.objects.pods import Pod
from legacy_sched.scheduling.admission import admit_if_new
from legacy_sched.scheduling.scheduler import Scheduler
from legacy_sched.scheduling.spec import SchedulerSpec


def judge_on(
    cluster: Cluster, old: SchedulerSpec, new: SchedulerSpec, reconfigured: Collection[str]
) -> Judge:
    """Every node is looked at: two samples would differ whatever the rules."""
    old, new = (one.with_options(sample=False) if one.options.sample else one for one in (old, new))
    return Judge(old.on(cluster), new.on(cluster), reconfigured)


def run_lockstep(judge: Judge, pods: list[Pod], step: Callable[[], None]) -> Totals:
    """The cluster that the judge's schedulers share is changed."""
    old, new, totals = judge.old, judge.new, Totals()
    for pod in pods:
        before = old.attempt(pod)
        totals.add(judge.judge(before, new.attempt(pod)))
        if len(before.best):
            _place(old, pod, old.choose(before))
        step()
    return totals


def queued(cluster: Cluster) -> list[Pod]:
    """The pending pods in the order of a queue."""
    return sorted(_admitted(cluster), key=lambda pod: -pod.priority)


def _admitted(cluster: Cluster) -> Iterator[Pod]:
    for pod in cluster.pending:
        with suppress(InputError):  # no scheduler ever sees a pod that admission refuses
            if not pod.template.terminating:
                yield admit_if_new(pod, cluster)


def _place(scheduler: Scheduler, pod: Pod, row: int) -> None:
    cluster, binding = scheduler.cluster, scheduler.binding(pod, row)
    with suppress(SchedulingError):
        binding.reserve()
        cluster.bind(pod, cluster.nodes.names[row])
        for volume in binding.volumes:
            cluster.apply(volume)
