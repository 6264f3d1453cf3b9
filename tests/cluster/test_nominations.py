"""The arrays of nominated pods give what a loop over the pods would."""

from hypothesis import given
from hypothesis import strategies as st

from legacy_sched.testing import cluster, node, pod

NAMES, NODES = st.sampled_from("abcdef"), st.sampled_from(["n1", "n2", "n3"])
NOMINEES = st.builds(
    pod,
    NAMES,
    nominated_node_name=NODES | st.none(),
    priority=st.integers(0, 2),
    scheduler_name=st.sampled_from(["ours", "theirs"]),
)


@given(st.lists(NOMINEES | NODES, max_size=40), NOMINEES, st.booleans())
def test_the_pods_ahead_are_the_other_ones_of_ours_that_matter_as_much(changes, asking, each):
    state = cluster(node("n1"))
    for change in changes:
        if not isinstance(change, str):
            state.apply(change)
        elif change in state.nodes:
            state.delete("Node", change)
        else:
            state.apply(node(change))
        expected = sorted(
            (one.nominated_node_name, one.name)
            for one in state.pending
            if one.nominated_node_name in state.nodes and one.scheduler_name == "ours"
            if one.priority >= asking.priority and one.name != asking.name
        )
        names, rows = state.nodes.names, state.nodes.rows
        found = state.nominated.ahead_of(asking, rows, lambda p: p.scheduler_name == "ours", each)
        if found is None:
            assert expected == []
            continue
        assert sorted((at, one.name) for at in names for one in found.on_node(at)) == expected
        assert sorted(names[row] for row in found.rows) == [at for at, _ in expected]
