"""A script as a user would write it. `.ci/run` gives it to mypy --strict and to pyright.

Both report an ignore comment that is not needed, so `mistakes` holds them to refusing its lines.
"""
# pyright: reportUnnecessaryTypeIgnoreComment=error

from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import ClassVar

from hypothesis import given, settings

import legacy_sched as ls
from legacy_sched import testing

EXAMPLES = Path(__file__).parents[1] / "policies"


class V1Pod:
    """The shape of the official client's models, which have no types of their own."""

    attribute_map: ClassVar[dict[str, str]] = {key: key for key in ("kind", "metadata", "spec")}

    def __init__(self, name: str) -> None:
        self.kind, self.metadata = None, {"name": name}
        self.spec = {"containers": [{"name": name, "resources": {"limits": {"cpu": "1"}}}]}


def has_room(pod: ls.Pod, node: ls.NodeInfo, cluster: ls.Cluster) -> list[str]:
    wanted: ls.Quantity = node.requested["cpu"] + pod.requests["cpu"]
    is_exempt = "exempt" in pod.annotations | node.annotations or len(cluster.nodes) == 1
    return [] if is_exempt or wanted / node.allocatable["cpu"] <= 0.9 else ["too little headroom"]


def few_pods(args: ls.PluginFactoryArgs) -> Callable[[ls.Pod, ls.NodeInfo], int]:
    mean = len(args.cluster.pods) // len(args.cluster.nodes)
    return lambda pod, node: 10 if len(node.pods) < mean else 0


def drained(node: str, registry: ls.Registry) -> ls.Simulation:
    cluster = ls.load_cluster(EXAMPLES / "cluster.json")
    assert node in cluster.nodes
    factory = ls.ConfigFactory(cluster, registry=registry)
    old: ls.Scheduler = factory.create_from_keys(["HasRoom"], {"FewPods": 2})

    newcomer = ls.admit(V1Pod("newcomer"), EXAMPLES / "cluster.json")
    assert factory.get_predicates(["HasRoom"])["HasRoom"](newcomer, old.schedule(newcomer)) == []
    assert [one.weight for one in factory.get_priority_function_configs({"FewPods": 2})] == [2]
    assert old.explain(V1Pod("newcomer")).best

    translation = ls.translate(old, target="1.33", defaults="source")
    lost = [one.subject for one in translation.findings if one.level is ls.Level.LOST]
    assert lost == ["FewPods"]
    assert ls.check(translation).starts
    assert ls.FrameworkScheduler(cluster, translation).schedule(newcomer)
    assert ls.compare(old, to=translation, cluster=cluster, drain=node).to_markdown()

    result = ls.simulate(old, cluster, drain=[node])
    assert {moves[0].queue for moves in result.queues.values()} == {"active"}
    return result


@settings(max_examples=5, database=None, deadline=None, derandomize=True)
@given(testing.releases(min_release="1.17"), testing.pods(), testing.clusters())
def law_of_every_release(release: str, pod: ls.Pod, cluster: ls.Cluster) -> None:
    testing.assert_scores_in_range(
        lambda state: ls.FrameworkScheduler(state, release=release), pod, cluster
    )


def mistakes() -> None:
    ls.translate(42)  # type: ignore[arg-type]
    ls.translate("policy.json", defaults="sauce")  # type: ignore[arg-type]
    ls.simulate("policy.json", "dump.json", sead=1)  # type: ignore[call-arg]
    testing.pod(cpus=1)  # type: ignore[call-arg]


def main() -> list[ls.Simulation]:
    law_of_every_release()
    registry = ls.registry.copy()
    registry.register_fit_predicate("HasRoom", has_room, plugin="NodeResourcesFit")
    registry.register_priority_config_factory("FewPods", few_pods)
    with ProcessPoolExecutor(2) as pool:
        return list(pool.map(drained, ["node-01", "node-02"], [registry] * 2))
