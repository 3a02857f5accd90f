"""Finding the distinct rows of a table, and adding rows up."""

import math
from collections.abc import Iterable

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

MOST_CODES = 2**62


def distinct_rows(table: Array) -> tuple[Array, Array]:
    """Return the distinct rows in sorted order, and the index of each row among them.

    The values must be integers of 0 or more. `np.unique(axis=0)` gives the same result, but is many
    times slower than packing each row into one integer.
    """
    first, index = distinct_index(table.T, len(table))
    return table.take(first, axis=0), index


def distinct_index(columns: Iterable[Array], rows: int) -> tuple[Array, Array]:
    """Do the same for a table given by column, but return where each distinct row first occurs."""
    code, codes = np.zeros(rows, np.int64), 1
    for column in columns:
        if (size := int(column.max(initial=0)) + 1) == 1:
            continue
        if codes * size >= MOST_CODES:  # Renumber the codes before they overflow.
            code, codes = np.unique(code, return_inverse=True)[1], rows
        code *= size
        code += column
        codes *= size
    # `return_index` would need a stable sort, which is several times as slow.
    distinct, index = np.unique(code, return_inverse=True)
    first = np.full(len(distinct), rows)
    np.minimum.at(first, index, np.arange(rows))
    return first, index


def sum_rows(into: Array, amounts: Array, rows: int) -> Array:
    """Return so many rows of floats, with each row of `amounts` added to the one that `into` names.

    `np.add.at` gives the same sums, but is slow on a table.
    """
    columns = amounts.reshape(len(amounts), math.prod(amounts.shape[1:])).T
    sums = np.column_stack([np.bincount(into, column, rows) for column in columns])
    return sums.astype(float, copy=False).reshape(rows, *amounts.shape[1:])


def sum_by_label(labels: Array, rows: Array, amounts: Array, count: int) -> Array:
    """Return the sum of the amounts for each `labels[rows]` below `count`. A label may be -1."""
    sums = np.zeros(count)
    labels, rows = (np.ascontiguousarray(each, np.int64) for each in (labels, rows))
    _add_by_label(sums, labels, rows, np.ascontiguousarray(amounts, float))
    return sums


@kernel
def _add_by_label(sums: Array, labels: Array, rows: Array, amounts: Array) -> None:
    for i in range(rows.size):
        label = labels[rows[i]]
        if label >= 0:
            sums[label] += amounts[i]
