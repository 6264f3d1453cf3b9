"""Scores that are kept between pods are those that would be worked out anew."""

from unittest.mock import patch

from hypothesis import given
from hypothesis import strategies as st

import legacy_sched as ls
from legacy_sched.cluster import local_scores
from legacy_sched.testing import changed, clusters, pods, policy, releases, with_requests

PRIORITIES = ["LeastRequestedPriority", "MostRequestedPriority", "BalancedResourceAllocation"]


def decisions(state, release, incoming):
    state, found = state.copy(), []
    if release < "1.23":
        scheduler = ls.load_scheduler(policy([], PRIORITIES), state, source=release, all_pods=True)
    else:
        scheduler = ls.FrameworkScheduler(state, release=release)
    for number, one in enumerate(incoming * 2):
        found.append(scheduler.explain(one).to_dict())
        state.bind(changed(one, name=f"pod-{number}"), state.nodes[number % len(state.nodes)].name)
    return found


@given(clusters(min_nodes=2, max_pods=3), releases(), pods(), st.sampled_from(["100m", "1"]))
def test_keeping_scores_changes_no_decision(state, release, pod, cpu):
    incoming = [pod, with_requests(pod, cpu=cpu)]
    with patch.object(local_scores, "FEWEST_NODES", 0):
        kept = decisions(state, release, incoming)
    assert kept == decisions(state, release, incoming)
