"""Picking the bytes of the same cells from many arrays."""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

WORD = 8
SPILL = WORD - 1


class CellPicker:
    """Cells of one class mostly lie side by side. So their bytes are copied a word at a time.

    A word may copy too much, and the next one then writes over that part.
    """

    def __init__(self, cells: Array) -> None:
        self.cells = cells
        self._sources, self._targets = _words(cells.astype(np.int64, copy=False))

    def pick(self, values: Array, out: Array) -> None:
        """Write `values[cells]` to `out`, which must have room for SPILL more bytes."""
        assert out.size >= self.cells.size + SPILL
        words = _overlapping(values), _overlapping(out)
        _copy_words(values, out, *words, self._sources, self._targets)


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
    values: Array, out: Array, words: Array, out_words: Array, sources: Array, targets: Array
) -> None:
    for i in range(sources.size):
        if sources[i] < words.size:
            out_words[targets[i]] = words[sources[i]]
        else:  # A whole word would reach beyond the end.
            for j in range(values.size - sources[i]):
                out[targets[i] + j] = values[sources[i] + j]
