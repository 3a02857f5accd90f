"""Picking the bytes of the same cells from many arrays."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array
from landlang.raster.vectors import BYTE, VectorWriter

# The bytes that are copied at once. Arrays need a margin of this size after their last cell.
WORD = 16


class CellPicker:
    """Cells of one class mostly lie side by side. So their bytes are copied a word at a time.

    A word may copy too much, and the next one then writes over that part.
    """

    def __init__(self, cells: Array) -> None:
        self.cells, self._last = cells, cells.max(initial=0)
        self._words = _words(cells.astype(np.int64, copy=False))

    def pick(self, values: Array, out: Array) -> None:
        """Write `values[cells]` to `out`. Both are flat, whole arrays of bytes with a margin."""
        assert values.size >= self._last + WORD
        assert out.size >= self.cells.size + WORD
        _copy_words(values, self._words, out)


@kernel
def _words(cells: Array) -> Array:
    """Return the first cell of each word, and its place among the cells."""
    words, count, first = np.empty((cells.size + 1, 2), np.uint32), np.uint64(0), 0
    for i in range(cells.size):
        begins = (i == 0) | (cells[i] != cells[max(i - 1, 0)] + 1) | (i - first == WORD)
        words[count, 0], words[count, 1] = cells[i], i
        count += np.uint64(begins)
        first = i if begins else first
    return words[:count]


@kernel
def _copy_words(values: Array, words: Array, out: Array) -> None:
    for i in range(len(words)):
        _copy_word(values, np.int64(words[i, 0]), out, np.int64(words[i, 1]))


@intrinsic
def _copy_word(_: Any, values: Any, source: Any, out: Any, target: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        values, source, out, target = code.arguments
        word = code.load(builder.gep(values, [source]), 0, ir.VectorType(BYTE, WORD))
        code.store(word, builder.gep(out, [target]), 0)

    return types.void(values, source, out, target), write
