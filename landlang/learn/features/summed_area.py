"""A summed-area table, from which four numbers give the true cells of a mask in any window."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array
from landlang.raster.vectors import BYTE, WORD, VectorWriter

COUNTS = 16  # in one vector


@kernel
def summed_area(mask: Array) -> Array:
    """Return the summed-area table, flattened: the true cells above and left of each corner.

    The counts wrap around at 65,536. The count in any window with fewer cells is still exact.
    """
    height, width = mask.shape
    table, whole = np.empty((height + 1, width + 1), np.uint16), width // COUNTS * COUNTS
    for col in range(width + 1):
        table[0, col] = 0
    for row in range(height):
        values, above, here = mask[row], table[row], table[row + 1]
        here[0] = 0
        _add_running_sums(values, above, here, whole)
        for col in range(whole, width):
            here[col + 1] = here[col] - above[col] + above[col + 1] + values[col]
    return table.ravel()


@kernel
def window_count(table: Array, corner: np.uint64, across: np.uint64, down: np.uint64) -> np.uint16:
    """Return the count in a window. Its other corners are `across` and `down` from the first."""
    below = corner + down
    return np.uint16(table[below + across] - table[below] - table[corner + across] + table[corner])


@intrinsic
def _add_running_sums(_: Any, values: Any, above: Any, out: Any, count: Any) -> Any:
    """Set `out[1 : count + 1]` to the same part of `above`, plus the running sums of `values`."""

    def write(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        code = VectorWriter(context, builder, signature, arguments)
        values, above, out, count = code.arguments
        given, counts = ir.VectorType(BYTE, COUNTS), ir.VectorType(ir.IntType(16), COUNTS)
        before = cgutils.alloca_once_value(builder, counts(None))
        with cgutils.for_range_slice(builder, WORD(0), count, WORD(COUNTS)) as (at, _):
            sums = code.load(builder.gep(values, [at]), 0, given)
            for shift in (1, 2, 4, 8):
                moved = code.shuffled(given(None), range(COUNTS - shift, 2 * COUNTS - shift), sums)
                sums = builder.add(sums, moved)
            sums, carried = builder.zext(sums, counts), builder.load(before)
            builder.store(builder.add(carried, code.shuffled(sums, [COUNTS - 1] * COUNTS)), before)
            sums = builder.add(
                builder.add(sums, carried), code.load(builder.gep(above, [at]), 1, counts)
            )
            code.store(sums, builder.gep(out, [at]), 1)

    assert values.layout == "C"
    return types.void(values, above, out, count), write
