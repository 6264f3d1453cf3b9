"""The kinds of array that rules work on. Each has one entry for each node."""

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Counts = NDArray[np.int64]
Rows = NDArray[np.intp]
# A plain int stands for the same number on every node, and costs nothing to weigh and add.
Scores = Counts | int


def uniform(column: Counts) -> Scores:
    """The column, or its one value if it has only one."""
    return int(column[0]) if len(column) and column.min() == column.max() else column
