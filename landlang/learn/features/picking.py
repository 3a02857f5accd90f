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

    def pick(self, values: Array) -> Array:
        """Return `values[cells]`, from a flat array of bytes."""
        out = np.empty(self.cells.size + WORD, np.uint8)
        _copy_words(values, _overlapping(values), self._sources, out, _overlapping(out), self._targets)
        return out[:-WORD]


def _overlapping(values: Array) -> Array:
    """Return a view that has the word at each byte."""
    return np.ndarray(max(values.size - WORD + 1, 0), np.uint64, values, strides=(1,))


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
def _copy_words(
    values: Array, words: Array, sources: Array, out: Array, out_words: Array, targets: Array
) -> None:
    for i in range(sources.size):
        if sources[i] < words.size:
            out_words[targets[i]] = words[sources[i]]
        else:  # A whole word would reach beyond the end.
            for j in range(values.size - sources[i]):
                out[targets[i] + j] = values[sources[i] + j]
