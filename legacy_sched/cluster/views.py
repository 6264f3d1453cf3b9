"""What a rule sees: some of the nodes, each perhaps with pods taken off or added."""

from collections.abc import Iterable, Sequence
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from legacy_sched.cluster.cluster import Cluster
from legacy_sched.cluster.columns import Counts, Rows, Scores
from legacy_sched.cluster.measures import Measure
from legacy_sched.cluster.nominations import Nominees
from legacy_sched.objects.pods import Pod

Column = TypeVar("Column", bound=NDArray[Any] | int)


class NodeView:
    """A subset of the nodes, valid until the cluster next changes.

    Subclasses add or remove pods hypothetically. The pods that a view adds to or removes from one
    node affect only the result for that node: every other node is evaluated as if they had not
    moved. This lets preemption try the victims of every candidate node in one pass.
    """

    is_bare = False
    moves_pods = False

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
        """Select this view's nodes from a column that covers all nodes."""
        if self._rows is None or isinstance(column, int):
            return column
        part: Column = column.take(self._rows)  # type: ignore[assignment]
        return part

    def allocatable(self, resource: str) -> Counts:
        if (column := self._allocatable.get(resource)) is None:
            column = self._allocatable[resource] = self.take(self.table.allocatable(resource))
        return column

    def capacity(self, resource: str) -> tuple[Counts, Scores]:
        """Two columns: allocatable with 0 replaced by 1, so that it is safe to divide by; and a
        flag that is 1 where the node has the resource and 0 where it has none.
        """
        if (found := self._capacity.get(resource)) is None:
            divisor, offered = self.table.capacity(resource)
            found = self._capacity[resource] = self.take(divisor), self.take(offered)
        return found

    def tally(self, measure: Measure) -> Counts:
        """The sum of the measure on each node, after this view has added and removed its pods."""
        if (sums := self._tallies.get(measure)) is None:
            sums = self._tallies[measure] = self.take(self.cluster.index.tally(measure))
        return sums

    def evicted(self, measure: Measure) -> Counts | int:
        """The sum over the pods that this view removed, including those that it put back."""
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
        """The positions of nodes where this view adds or removes a pod that measures above 0."""
        differs = self.evicted(measure) - self.restored(measure) + self.nominated(measure)
        positions: list[int] = np.flatnonzero(differs).tolist()
        return positions

    def pods_at(self, position: int) -> Sequence[Pod]:
        row = position if self._rows is None else self._rows[position]
        return tuple(self.cluster.index.on_node[row].values())


class WithNominated(NodeView):
    """Another view, plus the pending pods that are nominated to its nodes."""

    moves_pods = True

    def __init__(self, inner: NodeView, nominees: Nominees) -> None:
        super().__init__(inner.cluster, inner._rows)
        self._inner, self._nominees = inner, nominees
        self._sums: dict[Measure, Counts] = {}

    def tally(self, measure: Measure) -> Counts:
        return self._inner.tally(measure) + self.nominated(measure)

    def evicted(self, measure: Measure) -> Counts | int:
        return self._inner.evicted(measure)

    def restored(self, measure: Measure) -> Counts | int:
        return self._inner.restored(measure)

    def nominated(self, measure: Measure) -> Counts:
        if (sums := self._sums.get(measure)) is None:
            amounts = self.cluster.index.values(measure)[self._nominees.templates]
            np.add.at(on_all := np.zeros(len(self.table), np.int64), self._nominees.rows, amounts)
            sums = self._sums[measure] = self.take(on_all)
        return sums

    def pods_at(self, position: int) -> Sequence[Pod]:
        name = self.table.names[position if self._rows is None else self._rows[position]]
        return (*self._inner.pods_at(position), *self._nominees.on_node(name))


class BareNodes(NodeView):
    """Nodes with no pods or images, as 1.34 sees those that an extender returns as Node objects."""

    is_bare = True

    def tally(self, measure: Measure) -> Counts:
        return np.zeros(self.size, np.int64)

    def pods_at(self, position: int) -> Sequence[Pod]:
        return ()
