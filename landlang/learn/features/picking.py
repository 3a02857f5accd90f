"""Picking the bytes of the same cells from many arrays."""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

WORD = 8


class CellPicker:
    """Cells of one class mostly lie side by side. So their bytes are copied a word at a time.

    A word may copy too much, and the next one then writes over that part.
    """

    def __init__(self, cells: Array) -> None:
        self.cells = cells
        self._sources, self._targets = _words(cells.astype(np.int64, copy=False))

    def pick(self, values: Array, out: Array) -> None:
        """Write `values[cells]` to `out`. Both are flat, whole arrays of bytes."""
        # The words near the end of an array would reach beyond it, so each gets a margin.
        source, target = (np.empty(size + WORD, np.uint8) for size in (values.size, out.size))
        source[:-WORD] = values
        _copy_words(_overlapping(source), self._sources, _overlapping(target), self._targets)
        out[:] = target[:-WORD]


def _overlapping(values: Array) -> Array:
    """Return a view that has the word at each byte."""
    return np.ndarray(values.size - WORD + 1, np.uint64, values, strides=(1,))


@kernel
def _words(cells: Array) -> tuple[Array, Array]:
    """Return the first cell of each word, and its place among the cells."""
    sources, targets = np.empty(cells.size, np.uint32), np.empty(cells.size, np.uint32)
    count = first = 0
    for i in range(cells.size):
        begins = (i == 0) | (cells[i] != cells[i - 1] + 1) | (i - first == WORD)
        sources[count], targets[count] = cells[i], i
        count += begins
        first = i if begins else first
    return sources[:count], targets[:count]


@kernel
def _copy_words(values: Array, sources: Array, out: Array, targets: Array) -> None:
    for i in range(sources.size):
        out[targets[i]] = values[sources[i]]
