"""The distinct rows of a table of integers of 0 or more.

`np.unique(axis=0)` gives the same result, but is many times slower than packing each row into one
integer.
"""

from collections.abc import Iterable

import numpy as np

from landlang.raster.tiled import Array

MOST_CODES = 2**62


def distinct_rows(table: Array) -> tuple[Array, Array]:
    """Return the distinct rows in sorted order, and the index of each row among them."""
    first, index = distinct_index(table.T, len(table))
    return table[first], index


def distinct_index(columns: Iterable[Array], rows: int) -> tuple[Array, Array]:
    """Do the same for a table given by column, but return where each distinct row first occurs."""
    code, codes = np.zeros(rows, np.int64), 1
    for column in columns:
        if (size := int(column.max(initial=0)) + 1) == 1:
            continue
        if codes * size >= MOST_CODES:  # Renumber the codes before they overflow.
            code, codes = np.unique(code, return_inverse=True)[1], rows
        code, codes = code * size + column, codes * size
    return np.unique(code, return_index=True, return_inverse=True)[1:]
