"""PodTopologySpread: the pod's own constraints, or the profile's defaults for its workload."""

import math
from collections.abc import Iterator
from functools import lru_cache, reduce
from operator import and_

import numpy as np

from legacy_sched.cluster.columns import Counts, Mask, Scores
from legacy_sched.cluster.measures import Measure, selected
from legacy_sched.cluster.node_table import Domains, NodeTable
from legacy_sched.cluster.query_cache import cached_query
from legacy_sched.cluster.stores import selectors_of
from legacy_sched.cluster.views import NodeView
from legacy_sched.documents.structure import Int32
from legacy_sched.framework.plugin import MAX_SCORE, Plugin
from legacy_sched.objects.pods import Pod
from legacy_sched.objects.selectors import HOSTNAME, ZONE, Labels, LabelSelector, SpreadConstraint
from legacy_sched.objects.workloads import ReplicaSet, ReplicationController, Service, StatefulSet
from legacy_sched.profiles.plugin_args import (
    DO_NOT_SCHEDULE,
    SCHEDULE_ANYWAY,
    PodTopologySpreadArgs,
)
from legacy_sched.scheduling.arithmetic import round_half_away
from legacy_sched.scheduling.filtering import NodeCheck, Rejection, Steps
from legacy_sched.scheduling.node_matching import barred_by_taints, not_selected

SYSTEM_DEFAULTS = (
    SpreadConstraint(Int32(3), HOSTNAME, SCHEDULE_ANYWAY),
    SpreadConstraint(Int32(5), ZONE, SCHEDULE_ANYWAY),
)
_REASON = "node(s) didn't match pod topology spread constraints"

Constraint = tuple[SpreadConstraint, LabelSelector | None]


class PodTopologySpread(Plugin):
    args: PodTopologySpreadArgs

    def filter(self, pod: Pod) -> Steps:
        constraints, table = self._constraints(pod, DO_NOT_SCHEDULE), self.cluster.nodes
        for rule, selector in constraints:
            domains = table.label(rule.topology_key)
            yield Rejection(f"{_REASON} (missing required label)", ~domains.present, final=True)
            included = self._included(
                pod, rule, _having(table, *(r.topology_key for r, _ in constraints))
            )
            yield self._skew_check(pod, rule, selector, domains, included)

    def score(self, pod: Pod, nodes: NodeView) -> Scores | None:
        if not (constraints := self._constraints(pod, SCHEDULE_ANYWAY)):
            return None
        table = nodes.table
        # Under the system defaults a node that lacks a key still scores, and gains by the lack.
        lenient = not pod.spec.topology_spread_constraints and self.args.defaulting_type != "List"
        complete = _having(table, *(() if lenient else (r.topology_key for r, _ in constraints)))
        scored = None if complete is table.everywhere() else nodes.take(complete)
        size = nodes.size if scored is None else int(np.count_nonzero(scored))
        if size == 0:
            return 0
        crowding = np.zeros(nodes.size)
        for rule, selector in constraints:
            siblings, key = _counted(pod.namespace, selector), rule.topology_key
            if key == HOSTNAME:
                cost = nodes.tally(siblings) * math.log(size + 2) + (rule.max_skew - 1)
            else:
                domains = _label_or_blank(table, key)
                codes, included = nodes.take(domains.codes), self._included(pod, rule, complete)
                distinct = np.count_nonzero(np.bincount(codes if scored is None else codes[scored]))
                sums = domains.sums(self.cluster.index.tally(siblings) * included)
                cost = (sums * math.log(distinct + 2) + (rule.max_skew - 1)).take(codes)
            label = table.label(key)
            crowding += cost if label.all_present else cost * nodes.take(label.present)
        return _normalize(round_half_away(crowding), scored)

    def _skew_check(
        self,
        pod: Pod,
        rule: SpreadConstraint,
        selector: LabelSelector | None,
        domains: Domains,
        included: Mask,
    ) -> NodeCheck:
        sums = domains.sums(self.cluster.index.tally(_counted(pod.namespace, selector)) * included)
        known = np.flatnonzero(domains.sums(included.astype(np.int64)))
        own = sums.take(domains.codes)
        # The least sum among the other domains, so that a node's own change can be weighed.
        least, second = np.sort(np.append(sums[known], [2**31, 2**31]))[:2]
        in_known = np.isin(domains.codes, known)
        elsewhere = np.where((own == least) & in_known, second, least)
        too_few_domains = len(known) < (rule.min_domains or 1)
        arriving = selector is not None and selector.matches(pod.labels)
        # A pod that is added or removed moves the sum even if it was never counted in it.
        moving = selected(pod.namespace, (selector,) if selector else (), False)

        def check(nodes: NodeView) -> Iterator[Rejection]:
            here = nodes.take(own) + nodes.change(moving) * nodes.take(included)
            others = nodes.take(elsewhere)
            floor = (
                0
                if too_few_domains
                else np.where(nodes.take(in_known), np.minimum(here, others), others)
            )
            yield Rejection(
                _REASON, here + arriving - floor > rule.max_skew, resolvable=True, final=True
            )

        return check

    def _constraints(self, pod: Pod, action: str) -> list[Constraint]:
        if own := pod.spec.topology_spread_constraints:
            return [(r, _own_selector(r, pod)) for r in own if r.when_unsatisfiable == action]
        defaults = (
            self.args.default_constraints
            if self.args.defaulting_type == "List"
            else SYSTEM_DEFAULTS
        )
        rules = [rule for rule in defaults if rule.when_unsatisfiable == action]
        if not rules or (selector := self._workload_selector(pod)).is_empty:
            return []
        return [(rule, selector) for rule in rules]

    def _workload_selector(self, pod: Pod) -> LabelSelector:
        """Matches the pods that all the pod's Services select, and its controller too."""
        cluster, owner = self.cluster, pod.controller
        services = selectors_of(cluster.of(Service), pod.namespace, pod.labels)
        kind = (owner.api_version, owner.kind) if owner else None
        key = f"{pod.namespace}/{owner and owner.name}"
        if kind == ("v1", "ReplicationController") and (
            rc := cluster.of(ReplicationController).get(key)
        ):
            return _combined((*services, rc.selector or LabelSelector()), None)
        found: ReplicaSet | StatefulSet | None = None
        if kind == ("apps/v1", "ReplicaSet"):
            found = cluster.of(ReplicaSet).get(key)
        elif kind == ("apps/v1", "StatefulSet"):
            found = cluster.of(StatefulSet).get(key)
        return _combined(services, found and found.selector)

    def _included(self, pod: Pod, rule: SpreadConstraint, nodes: Mask) -> Mask:
        """The nodes whose pods count toward their domain."""
        spec, table = pod.spec, self.cluster.nodes
        if rule.node_affinity_policy != "Ignore" and (
            spec.node_selector or spec.node_affinity.required
        ):
            nodes = nodes & ~not_selected(table, spec.node_selector, spec.node_affinity.required)
        if rule.node_taints_policy == "Honor":
            nodes = nodes & ~barred_by_taints(table, spec.tolerations)
        return nodes


def _normalize(crowding: Counts, scored: Mask | None) -> Scores:
    among = crowding if scored is None else crowding[scored]
    least, most = int(among.min()), int(among.max())
    scores = (most + least - crowding) * MAX_SCORE // most if most else MAX_SCORE
    return scores if scored is None else scores * scored


@lru_cache(maxsize=16384)
def _counted(namespace: str, selector: LabelSelector | None) -> Measure:
    """An empty selector matches every pod, and yet upstream counts none."""
    return selected(namespace, () if selector is None or selector.is_empty else (selector,), True)


@lru_cache(maxsize=16384)
def _combined(by_labels: tuple[LabelSelector, ...], more: LabelSelector | None) -> LabelSelector:
    merged = LabelSelector(Labels(pair for one in by_labels for pair in one.match_labels.items()))
    return merged if more is None else more & merged


def _own_selector(rule: SpreadConstraint, pod: Pod) -> LabelSelector | None:
    selector = rule.label_selector
    own = Labels((key, pod.labels[key]) for key in rule.match_label_keys if key in pod.labels)
    return selector & LabelSelector(own) if selector and own else selector


@cached_query
def _having(nodes: NodeTable, *keys: str) -> Mask:
    labels = map(nodes.label, keys)
    return reduce(and_, (one.present for one in labels if not one.all_present), nodes.everywhere())


@cached_query
def _label_or_blank(nodes: NodeTable, key: str) -> Domains:
    return Domains.of(node.labels.get(key, "") for node in nodes)
