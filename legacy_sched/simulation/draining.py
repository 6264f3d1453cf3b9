"""`--drain`: what `kubectl drain` and the pods' controllers would do to some nodes."""

import re
from collections.abc import Iterable, Iterator

from attrs import evolve

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.documents.codes import Code
from legacy_sched.documents.errors import bad_option
from legacy_sched.documents.findings import Finding, Level
from legacy_sched.documents.text import did_you_mean, listing
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.selectors import Requirement
from legacy_sched.objects.taints import CORDON

Drain = str | Iterable[str]

_TERM = re.compile(
    r"\s*(?P<absent>!)?(?P<key>[\w./-]+)\s*"
    r"(?:(?P<sign>!=|==?)\s*(?P<value>[\w.-]*)|\s(?P<set>in|notin)\s*\((?P<values>[^)]*)\))?"
    r"\s*(?:,|$)"
)


def drain_nodes(cluster: Cluster, drain: Drain) -> list[Finding]:
    """Cordon the nodes, and make pending the pods that a controller would create again."""
    given = drain if isinstance(drain, Iterable) and not isinstance(drain, str) else [drain]
    nodes = {node.name: node for text in given for node in _selected(cluster, text)}
    for node in nodes.values():
        taints = node.taints if CORDON in node.taints else (*node.taints, CORDON)
        cluster.apply(evolve(node, unschedulable=True, taints=taints))
    lost = []
    for pod in [pod for pod in cluster.pods.values() if pod.node_name in nodes]:
        if pod.template.belongs_to_node:
            continue
        if pod.controller and not pod.template.terminating:
            cluster.unbind(pod)
        else:
            cluster.delete("Pod", pod.name, pod.namespace)
            lost += [] if pod.template.terminating else [pod.key]
    if not lost:
        return []
    message = f"no controller would replace {listing(lost, most=5)} after the drain"
    advice, data = "Move such pods by hand first.", {"pods": lost}
    return [Finding(Code.PODS_NOT_REPLACED, Level.WARNING, "--drain", message, advice, data=data)]


def _selected(cluster: Cluster, text: str) -> list[Node]:
    if not isinstance(text, str):
        cause = f"a node to drain is given as a {type(text).__name__}"
        raise bad_option(cause, "Give its name, or a selector such as rack=r1.", "drain")
    if node := cluster.nodes.get(text):
        return [node]
    terms = list(_requirements(text))
    nodes = [n for n in cluster.nodes if all(one.admits(n.labels.get(one.key)) for one in terms)]
    if not (terms and nodes):
        cause = f'no node is called "{text}", or has labels that match it'
        hint = did_you_mean(text, cluster.nodes.names)
        raise bad_option(cause, f"{hint}Give a name, or a selector such as rack=r1.", "drain")
    return nodes


def _requirements(selector: str) -> Iterator[Requirement]:
    """As kubectl's -l takes them. None at all if the text is no selector."""
    terms = list(_TERM.finditer(selector))
    for term in terms if "".join(term[0] for term in terms) == selector else ():
        if term["sign"] or term["set"]:
            values = (term["values"] or term["value"] or "").replace(" ", "").split(",")
            is_negated = term["sign"] == "!=" or term["set"] == "notin"
            yield Requirement(term["key"], "NotIn" if is_negated else "In", tuple(values))
        else:
            yield Requirement(term["key"], "DoesNotExist" if term["absent"] else "Exists")
