"""A fork's own rules, which the bridge is given by --plugin."""

import legacy_sched as ls


@ls.fit_predicate("FewOfOneApp")
def few_of_one_app(pod, node):
    return ["two are here"] if sum(other.labels == pod.labels for other in node.pods) >= 2 else []


@ls.priority("OddNumberOfPods")
def odd_number_of_pods(pod, node):
    return 3 * (len(node.pods) % 2)
