"""The pending pods that are nominated to a node, which other pods must leave room for."""

from collections.abc import Callable, Collection, Iterator, Mapping

import numpy as np
from attrs import frozen

from legacy_sched.cluster.columns import Rows
from legacy_sched.cluster.stores import discard
from legacy_sched.objects.pods import Pod

_NO_ROW = -1
_ENTRY = np.dtype([(name, np.intp) for name in ("row", "template", "priority", "group")])


@frozen(eq=False)
class Nominees:
    """Some nominated pods: the row of each one's node, and the number of its template."""

    rows: Rows
    templates: Rows
    on_node: Callable[[str], list[Pod]]


class Nominations(Mapping[str, Pod]):
    """By `namespace/name`. An array has an entry for each, so that no attempt loops over them."""

    def __init__(self) -> None:
        self._positions: dict[str, int] = {}
        self._pods: list[Pod] = []
        self._entries = np.empty(16, _ENTRY)
        self._by_node: dict[str, dict[str, Pod]] = {}
        # A built-in scheduler counts all the pods of one schedulerName or none, unless gated.
        self._groups: dict[tuple[str, bool], tuple[int, Pod]] = {}
        self._node_rows: Mapping[str, int] = {}

    def __getitem__(self, key: str) -> Pod:
        return self._pods[self._positions[key]]

    def __contains__(self, key: object) -> bool:
        return key in self._positions

    def __iter__(self) -> Iterator[str]:
        return iter(self._positions)

    def __len__(self) -> int:
        return len(self._pods)

    def copy(self) -> "Nominations":
        twin = Nominations()
        for key, position in self._positions.items():
            twin.add(self[key], int(self._entries["template"][position]))
        return twin

    def add(self, pod: Pod, template: int) -> None:
        position = self._positions[pod.key] = len(self._pods)
        if position == len(self._entries):
            self._entries = np.resize(self._entries, 2 * position)
        self._pods.append(pod)
        self._by_node.setdefault(pod.nominated_node_name, {})[pod.key] = pod
        likeness = pod.scheduler_name, bool(pod.spec.scheduling_gates)
        group, _ = self._groups.setdefault(likeness, (len(self._groups), pod))
        self._entries[position] = self._row_of(pod), template, pod.priority, group

    def remove(self, key: str) -> None:
        position = self._positions.pop(key)
        discard(self._by_node, self._pods[position].nominated_node_name, key)
        last = self._pods.pop()
        if position < len(self._pods):  # the last entry fills the gap
            self._pods[position], self._positions[last.key] = last, position
            self._entries[position] = self._entries[len(self._pods)]
        if not self._pods:
            self._groups.clear()

    def on_node(self, name: str) -> Collection[Pod]:
        return self._by_node.get(name, {}).values()

    def ahead_of(
        self,
        pod: Pod,
        node_rows: Mapping[str, int],
        counts: Callable[[Pod], bool],
        ask_of_each: bool = False,
    ) -> Nominees | None:
        """The pods that this one may not jump ahead of, among those that the scheduler `counts`.

        `counts` is asked of one pod of each group, unless a user's plugin has a say in it.
        """
        if not self._pods:
            return None
        entries = self._entries[: len(self._pods)]
        if node_rows is not self._node_rows:  # a node was added or deleted
            self._node_rows = node_rows
            entries["row"] = list(map(self._row_of, self._pods))
        ahead = (entries["priority"] >= pod.priority) & (entries["row"] != _NO_ROW)
        if pod.key in self:
            ahead[self._positions[pod.key]] = False
        if ask_of_each:
            ahead[ahead] = [counts(self._pods[at]) for at in np.flatnonzero(ahead).tolist()]
        else:
            ahead &= np.take([counts(one) for _, one in self._groups.values()], entries["group"])
        if not ahead.any():
            return None
        return Nominees(
            entries["row"][ahead],
            entries["template"][ahead],
            lambda name: [one for one in self.on_node(name) if ahead[self._positions[one.key]]],
        )

    def _row_of(self, pod: Pod) -> int:
        return self._node_rows.get(pod.nominated_node_name, _NO_ROW)
