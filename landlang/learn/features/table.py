"""A learner's feature columns, which may lie in arrays that it shares with other learners."""

from collections.abc import Sequence

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


class FeatureTable:
    def __init__(self, columns: Sequence[tuple[Array, int]]) -> None:
        """Each column is given as an array of bytes, and its row in that."""
        self._count = len(columns)
        self._parts = [
            (array, np.array([(i, row) for i, (own, row) in enumerate(columns) if own is array]))
            for array in {id(array): array for array, _ in columns}.values()
        ]

    def stacked(self, cells: slice) -> Array:
        """Return uint8 [column, cell]."""
        out = np.empty((self._count, cells.stop - cells.start), np.uint8)
        for array, rows in self._parts:
            _copy_rows(array, rows, cells.start, out)
        return out


@kernel
def _copy_rows(array: Array, rows: Array, first: int, out: Array) -> None:
    for n in range(len(rows)):
        target, source = out[rows[n, 0]], array[rows[n, 1]]
        for i in range(np.uint64(target.size)):
            target[i] = source[np.uint64(first) + i]
