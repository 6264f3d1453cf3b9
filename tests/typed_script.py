"""A script as a user would write it. It passes strict type checking, and runs in a process pool."""

from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import legacy_sched as ls

EXAMPLES = Path(__file__).parents[1] / "policies"


def has_room(pod: ls.Pod, node: ls.NodeInfo, cluster: ls.Cluster) -> list[str]:
    wanted: ls.Quantity = node.requested["cpu"] + pod.requests["cpu"]
    is_exempt = "exempt" in pod.annotations or len(cluster.nodes) == 1
    return [] if is_exempt or wanted / node.allocatable["cpu"] <= 0.9 else ["too little headroom"]


def drained(node: str, registry: ls.Registry) -> ls.Simulation:
    cluster = ls.load_cluster(EXAMPLES / "cluster.json")
    factory = ls.ConfigFactory(cluster, registry=registry)
    old: ls.Scheduler = factory.create_from_keys(["HasRoom"], {"MostRequestedPriority": 2})
    translation = ls.translate(old, target="1.33", defaults="source")
    assert [one.subject for one in translation.findings if one.level is ls.Level.LOST] == [
        "HasRoom"
    ]
    assert ls.check(translation).starts
    assert ls.compare(old, to=translation, cluster=cluster, drain=node).to_markdown()
    return ls.simulate(old, cluster, drain=[node])


def main() -> list[ls.Simulation]:
    registry = ls.registry.copy()
    registry.register_fit_predicate("HasRoom", has_room)
    with ProcessPoolExecutor(2) as pool:
        return list(pool.map(drained, ["node-01", "node-02"], [registry] * 2))
