"""The nodes as columns."""

from collections.abc import Callable, Iterable, Iterator
from itertools import zip_longest

import numpy as np
from attrs import frozen

from legacy_sched.cluster.columns import Counts, Mask, Rows, Scores, uniform
from legacy_sched.cluster.query_cache import QueryCache, cached_query
from legacy_sched.objects.nodes import Node
from legacy_sched.objects.quantities import ZERO, amount


@frozen(eq=False)
class Domains:
    """Topology domains: the nodes grouped by the value of a label.

    Each value has an integer code. Code 0 is for the nodes that lack the label.
    """

    codes: Rows
    values: dict[str, int]
    present: Mask
    all_present: bool

    @classmethod
    def of(cls, values: Iterable[str | None]) -> "Domains":
        known: dict[str, int] = {}
        codes = [0 if v is None else known.setdefault(v, len(known) + 1) for v in values]
        column = np.array(codes, np.intp)
        return cls(column, known, column > 0, all(codes))

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.values) + 1

    def sums(self, counts: Counts, codes: Rows | None = None) -> Counts:
        """Sum `counts` by domain code. If they cover only some nodes, pass those nodes' `codes`."""
        totals = np.zeros(self.size, np.int64)
        np.add.at(totals, self.codes if codes is None else codes, counts)
        return totals

    def spread(self, counts: Counts) -> Counts:
        """For each node, the total of its domain; 0 for a node that is in none."""
        totals = self.sums(counts)
        totals[0] = 0
        return totals.take(self.codes)


class NodeTable(QueryCache):
    """Nodes in order of arrival. A node's position is its row in every column."""

    def __init__(self, nodes: Iterable[Node] = ()) -> None:
        super().__init__()
        self._nodes = list(nodes)
        self.names = [node.name for node in self._nodes]
        self.rows = {name: row for row, name in enumerate(self.names)}

    def __len__(self) -> int:
        return len(self._nodes)

    def __iter__(self) -> Iterator[Node]:
        return iter(self._nodes)

    def __getitem__(self, row: int) -> Node:
        return self._nodes[row]

    def get(self, name: str) -> Node | None:
        return self._nodes[self.rows[name]] if name in self.rows else None

    def mask(self, test: Callable[[Node], object]) -> Mask:
        return np.fromiter((bool(test(node)) for node in self._nodes), np.bool_, len(self))

    def column(self, value: Callable[[Node], int]) -> Counts:
        return np.fromiter(map(value, self._nodes), np.int64, len(self))

    def named(self, names: Iterable[str]) -> Mask:
        mask = np.zeros(len(self), np.bool_)
        mask[[self.rows[name] for name in names if name in self.rows]] = True
        return mask

    @cached_query
    def everywhere(self) -> Mask:
        return np.ones(len(self), np.bool_)

    @cached_query
    def allocatable(self, resource: str) -> Counts:
        return self.column(
            lambda node: amount(resource, node.allocatable.get(resource, ZERO).nanos)
        )

    @cached_query
    def capacity(self, resource: str) -> tuple[Counts, Scores]:
        allocatable = self.allocatable(resource)
        return np.maximum(allocatable, 1), uniform(np.sign(allocatable))

    @cached_query
    def label(self, key: str) -> Domains:
        return Domains.of(node.labels.get(key) for node in self._nodes)

    @cached_query
    def zones(self, zone_of: Callable[[Node], str | None]) -> Domains:
        return Domains.of(map(zone_of, self._nodes))

    @cached_query
    def round_robin(self, zone_of: Callable[[Node], str | None]) -> Rows:
        """The rows as a scheduler's node tree lists them: one from each zone in turn."""
        by_zone: dict[int, list[int]] = {}
        for row, code in enumerate(self.zones(zone_of).codes.tolist()):
            by_zone.setdefault(code, []).append(row)
        turns = zip_longest(*by_zone.values())
        return np.array([row for turn in turns for row in turn if row is not None], np.intp)
