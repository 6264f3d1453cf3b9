"""What a rule sees: some of the nodes, each perhaps with pods taken off or added."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Counts, Rows, Scores
from legacy_sched.cluster.measures import Measure
from legacy_sched.objects.pods import Pod

Column = TypeVar("Column", bound=NDArray[Any] | int)


class NodeView:
    """Nodes as they are, until the cluster next changes. Subclasses change their pods.

    A change on one node is that node's own supposition: the other nodes do not see it. That is
    what lets every candidate for preemption try its victims in the same pass.
    """

    is_bare = False

    def __init__(self, cluster: Cluster, rows: Rows | None = None) -> None:
        self.cluster = cluster
        self.table = cluster.nodes
        self.size = len(self.table) if rows is None else len(rows)
        self._rows = rows
        self._allocatable: dict[str, Counts] = {}
        self._capacity: dict[str, tuple[Counts, Scores]] = {}
        self._tallies: dict[Measure, Counts] = {}

    @property
    def rows(self) -> Rows:
        return np.arange(self.size) if self._rows is None else self._rows

    def take(self, column: Column) -> Column:
        """The part of a column of all nodes that is in view."""
        if self._rows is None or isinstance(column, int):
            return column
        part: Column = column.take(self._rows)  # type: ignore[assignment]
        return part

    def allocatable(self, resource: str) -> Counts:
        if (column := self._allocatable.get(resource)) is None:
            column = self._allocatable[resource] = self.take(self.table.allocatable(resource))
        return column

    def capacity(self, resource: str) -> tuple[Counts, Scores]:
        """Allocatable as a divisor, with 1 in place of 0; and 1 where it was not 0, else 0."""
        if (found := self._capacity.get(resource)) is None:
            divisor, offered = self.table.capacity(resource)
            found = self._capacity[resource] = self.take(divisor), self.take(offered)
        return found

    def tally(self, measure: Measure) -> Counts:
        """The sum of the measure on each node, changes included."""
        if (sums := self._tallies.get(measure)) is None:
            sums = self._tallies[measure] = self.take(self.cluster.index.tally(measure))
        return sums

    def evicted(self, measure: Measure) -> Counts | int:
        """The sum over the pods that were taken off, even if they have been put back."""
        return 0

    def restored(self, measure: Measure) -> Counts | int:
        """The sum over the pods that were put back."""
        return 0

    def nominated(self, measure: Measure) -> Counts | int:
        """The sum over the pending pods that were added."""
        return 0

    def change(self, measure: Measure) -> Counts | int:
        return self.restored(measure) + self.nominated(measure) - self.evicted(measure)

    def changed(self, measure: Measure) -> Iterable[int]:
        """The positions where a pod that measures above 0 is missing or added."""
        differs = self.evicted(measure) - self.restored(measure) + self.nominated(measure)
        positions: list[int] = np.flatnonzero(differs).tolist()
        return positions

    def pods_at(self, position: int) -> Sequence[Pod]:
        row = position if self._rows is None else self._rows[position]
        return tuple(self.cluster.index.on_node[row].values())

    def positions(self) -> Callable[[int], int | None]:
        """A function from a row of the cluster to its position in this view."""
        if self._rows is None:
            return lambda row: row
        return dict(zip(self._rows.tolist(), range(self.size), strict=True)).get


class WithNominated(NodeView):
    """Another view, plus the pods that wait for room on its nodes."""

    def __init__(self, inner: NodeView, by_row: Mapping[int, Sequence[Pod]]) -> None:
        super().__init__(inner.cluster, inner._rows)
        self._inner = inner
        position = inner.positions()
        self.added = {at: pods for row, pods in by_row.items() if (at := position(row)) is not None}
        self._sums: dict[Measure, Counts] = {}

    def tally(self, measure: Measure) -> Counts:
        return self._inner.tally(measure) + self.nominated(measure)

    def evicted(self, measure: Measure) -> Counts | int:
        return self._inner.evicted(measure)

    def restored(self, measure: Measure) -> Counts | int:
        return self._inner.restored(measure)

    def nominated(self, measure: Measure) -> Counts:
        if measure not in self._sums:
            sums = self._sums[measure] = np.zeros(self.size, np.int64)
            for position, pods in self.added.items():
                sums[position] = sum(measure.of(pod.template) for pod in pods)
        return self._sums[measure]

    def pods_at(self, position: int) -> Sequence[Pod]:
        return (*self._inner.pods_at(position), *self.added.get(position, ()))


class BareNodes(NodeView):
    """Nodes with no pods and no images, as 1.34 sees those that an extender sent back whole."""

    is_bare = True

    def tally(self, measure: Measure) -> Counts:
        return np.zeros(self.size, np.int64)

    def pods_at(self, position: int) -> Sequence[Pod]:
        return ()
