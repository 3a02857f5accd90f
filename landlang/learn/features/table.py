"""A learner's features for some cells, within an array that it may share with other learners."""

from typing import NamedTuple

import numpy as np

from landlang.raster.tiled import Array


class FeatureTable(NamedTuple):
    array: Array  # uint8 [row, cell]
    rows: Array  # the row of each feature column
    cells: slice

    @classmethod
    def of(cls, x: Array) -> "FeatureTable":
        """Return the table of uint8 [column, cell]."""
        return cls(np.ascontiguousarray(x), np.arange(len(x)), slice(0, x.shape[1]))

    @property
    def size(self) -> int:
        return int(self.cells.stop - self.cells.start)

    def at(self, cells: slice) -> "FeatureTable":
        return self._replace(cells=cells)

    def column(self, index: int) -> Array:
        return self.array[self.rows[index], self.cells]

    def stacked(self) -> Array:
        """Return uint8 [column, cell], as a new array."""
        return self.array[self.rows, self.cells]
