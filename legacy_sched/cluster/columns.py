"""The kinds of array that rules work on. Each has one entry for each node."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]
Fractions = NDArray[np.floating[Any]]
Rows = NDArray[np.intp]
# A plain int means the same score on every node, which is cheaper to weight and add than an array.
Scores = Counts | int


def uniform(column: Counts) -> Scores:
    """Collapse a column to a plain int if all its entries are equal."""
    return int(column[0]) if len(column) and column.min() == column.max() else column


def spliced(column: NDArray[Any], row: int, values: list[Any]) -> NDArray[Any]:
    """The column with this row's entry replaced by `values`; the same array if that is no change.

    So no value deletes the row, and a row past the end adds one.
    """
    if column[row : row + 1].tolist() == values:
        return column
    return np.concatenate((column[:row], np.array(values, column.dtype), column[row + 1 :]))
