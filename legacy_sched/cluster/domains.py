"""Topology domains: the nodes grouped by a value, such as that of a label."""

from collections.abc import Hashable, Iterable
from typing import Any

import numpy as np
from attrs import frozen

from legacy_sched.cluster.columns import Counts, Mask, Rows, spliced


@frozen(eq=False)
class Domains:
    """Each value that a node has gets an integer code. Code 0 is for the nodes that have none."""

    codes: Rows
    # In the order of their codes.
    values: dict[Any, int]
    present: Mask
    all_present: bool

    @classmethod
    def of(cls, values: Iterable[Hashable]) -> "Domains":
        known: dict[Any, int] = {}
        codes = [0 if v is None else known.setdefault(v, len(known) + 1) for v in values]
        column = np.array(codes, np.intp)
        return cls(column, known, column > 0, all(codes))

    def spliced(self, row: int, values: list[Hashable]) -> "Domains":
        """These domains with the row's value replaced by a list of one value, or of none."""
        known = self.values
        if values and values[0] is not None and values[0] not in known:
            known = known | {values[0]: self.size}
        codes = spliced(self.codes, row, [known.get(value, 0) for value in values])
        if codes is self.codes:
            return self
        old = self.codes.item(row) if row < len(self.codes) else 0
        if old and old not in codes:
            left = list(known)
            del left[old - 1]
            known, codes = dict(zip(left, range(1, len(known)), strict=True)), codes - (codes > old)
        return Domains(codes, known, codes > 0, bool(codes.all()))

    @property
    def size(self) -> int:
        """The number of codes."""
        return len(self.values) + 1

    def sums(self, counts: Counts, codes: Rows | None = None) -> Counts:
        """Sum `counts` by domain code. If they cover only some nodes, pass those nodes' `codes`."""
        totals, some = np.zeros(self.size, np.int64), (counts != 0).nonzero()[0]
        np.add.at(totals, (self.codes if codes is None else codes).take(some), counts.take(some))
        return totals

    def spread(self, counts: Counts) -> Counts:
        """For each node, the total of its domain; 0 for a node that is in none."""
        if len(self.values) == len(counts):  # each node is its own domain, as under the hostname
            return counts.copy()
        totals = self.sums(counts)
        totals[0] = 0
        return totals.take(self.codes)
