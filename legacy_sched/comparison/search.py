"""With no dump: generated clusters, searched for the ways in which two schedulers differ."""

import tempfile
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import Any

from attrs import evolve
from hypothesis import HealthCheck, Phase, Verbosity, configuration, given, settings
from hypothesis import seed as seeded
from hypothesis import strategies as st

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.comparison.judging import Cause, Judgement
from legacy_sched.comparison.lockstep import judge_on
from legacy_sched.comparison.shrinking import shrink
from legacy_sched.comparison.totals import Example, Totals, example_of
from legacy_sched.objects.manifests import AnyObject, to_manifest
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.selectors import GA_LABEL, HOSTNAME, Labels
from legacy_sched.objects.workloads import Service
from legacy_sched.scheduling.spec import SchedulerSpec
from legacy_sched.simulation.run import Progress
from legacy_sched.testing import changed, strategies

TRIES = 500

# The objects of a cluster, and last a pending pod.
Case = list[AnyObject]


def search(
    old: SchedulerSpec,
    new: SchedulerSpec,
    reconfigured: Collection[str],
    tries: int,
    progress: Progress | None,
) -> Totals:
    """Judge `tries` generated cases, and keep the smallest example of each cause."""

    def judged(case: Case) -> Judgement:
        pod = case[-1]
        assert isinstance(pod, Pod)
        judge = judge_on(Cluster(case), old, new, reconfigured)
        return judge.judge(judge.old.attempt(pod), judge.new.attempt(pod))

    totals, smallest = Totals(), dict[Cause, Case]()

    def look_at(case: Case) -> None:
        tried = totals.decisions + len(totals.errors) + 1
        totals.add(judgement := judged(case), f"the pod of try {tried}")
        for cause in (one.cause for one in judgement.differences if not judgement.error):
            smallest[cause] = min(smallest.get(cause, case), case, key=len)
        if progress:
            progress(tried, tries)

    with _leaving_no_files():
        # Some generated nodes must have the labels that the rules name, or those would never act.
        named = old.rules.node_labels | new.rules.node_labels
        labels = sorted(named - {HOSTNAME, *GA_LABEL, *GA_LABEL.values()})
        _generate(_cases(labels, old.names[0]), look_at, tries, old.options.seed)
    totals.fits = []
    totals.examples = {
        cause: [_smallest_example(case, cause, judged)] for cause, case in smallest.items()
    }
    return totals


def _smallest_example(case: Case, cause: Cause, judged: Callable[[Case], Judgement]) -> Example:
    def shows_cause(trial: Case) -> bool:
        judgement = judged(trial)
        return not judgement.error and any(one.cause == cause for one in judgement.differences)

    case = shrink(case, shows_cause)
    judgement = judged(case)
    difference = next(one for one in judgement.differences if one.cause == cause)
    return evolve(example_of(judgement, difference), manifests=[to_manifest(one) for one in case])


def _generate(
    cases: st.SearchStrategy[Case], look_at: Callable[[Case], None], tries: int, seed: int
) -> None:
    @seeded(seed)
    @settings(
        max_examples=tries,
        phases=[Phase.generate],
        database=None,
        deadline=None,
        derandomize=False,
        verbosity=Verbosity.quiet,
        suppress_health_check=list(HealthCheck),
    )
    @given(cases)
    def run(case: Case) -> None:
        look_at(case)

    run()


def _cases(labels: list[str], scheduler_name: str) -> st.SearchStrategy[Case]:
    values = st.sampled_from(["a", "b", "a", "b", None])
    extra_labels = st.fixed_dictionaries(dict.fromkeys(labels, values))

    def labelled(node: Node, more: dict[str, str | None]) -> Node:
        return evolve(node, labels=Labels(node.labels | {k: v for k, v in more.items() if v}))

    def cases(
        storage: bool = False, unusual: bool = False, siblings: bool = False
    ) -> st.SearchStrategy[Case]:
        nodes = st.builds(
            labelled, strategies.nodes(storage=storage, conditions=unusual), extra_labels
        )
        clusters = strategies.clusters(
            min_nodes=2, max_nodes=4, max_pods=2 if siblings else 6, storage=storage, node=nodes
        )

        @st.composite
        def case(draw: st.DrawFn) -> Case:
            cluster = draw(clusters)
            pod = draw(strategies.pods(cluster=cluster, storage=storage, spread=unusual))
            pod, objects = changed(pod, scheduler_name=scheduler_name), list(cluster.objects())
            if siblings:  # spreading and service affinity act only on a pod that has some
                hosts = draw(st.lists(st.sampled_from(cluster.nodes.names), min_size=1, max_size=3))
                pod = changed(pod, labels={"app": "replicated"})
                objects.append(Service("replicated", pod.namespace, pod.labels))
                objects += (
                    evolve(pod.on(host), name=f"replica-{n}") for n, host in enumerate(hosts, 1)
                )
            return [*objects, pod]

        return case()

    return st.one_of(cases(), cases(siblings=True), cases(storage=True), cases(unusual=True))


@contextmanager
def _leaving_no_files() -> Iterator[None]:
    """Hypothesis keeps caches in a folder of the working directory, even with no database."""
    home: Any = configuration.storage_directory(intent_to_write=False)  # a Path in older versions
    with tempfile.TemporaryDirectory() as folder:
        configuration.set_hypothesis_home_dir(folder)
        try:
            yield
        finally:
            configuration.set_hypothesis_home_dir(getattr(home, "path", home))
