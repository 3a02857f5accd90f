"""Kernels that count the cells of a mask in windows, and measure the distance to a mask.

A mask is a boolean array that covers a tile and a halo, which is a margin on every side.
"""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


@kernel
def summed_area(mask: Array) -> Array:
    """Return the summed-area table, flattened: the true cells above and left of each corner.

    The counts wrap around at 65,536. The count in any window with fewer cells is still exact.
    """
    height, width = mask.shape
    table = np.zeros((height + 1, width + 1), np.uint16)
    for row in range(height):
        values, above, here = mask[row], table[row, 1:], table[row + 1, 1:]
        run = 0
        for col in range(width):
            run += values[col]
            here[col] = above[col] + run
    return table.ravel()


@kernel
def window_counts(table: Array, stride: int, radius: int, corners: Array) -> Array:
    """Return the number of true cells in the window around each cell.

    `corners` has the position of each cell's top-left corner in the summed-area `table`.
    """
    out = np.empty(corners.size, np.uint16)
    back = np.uint32(radius * stride + radius)
    across, down = np.uint32(2 * radius + 1), np.uint32((2 * radius + 1) * stride)
    for i in range(corners.size):
        top = corners[i] - back
        bottom = top + down
        out[i] = table[bottom + across] - table[bottom] - table[top + across] + table[top]
    return out


@kernel
def share_codes(counts: Array, own: Array, land: Array, out: Array) -> None:
    """Write the square root of each share into `out`, as a byte from 0 to 255.

    The share leaves out the cell itself. `own` says whether that cell is in the mask.
    """
    one = np.float32(1)
    for i in range(out.size):
        share = (np.float32(counts[i]) - np.float32(own[i])) / max(np.float32(land[i]) - one, one)
        out[i] = np.int32(np.sqrt(share) * np.float32(255) + np.float32(0.5))


@kernel
def squared_distances(mask: Array, halo: int, max_distance: int) -> Array:
    """Return the exact squared distance, in cells, from each cell to the nearest true cell.

    The result has no halo. Distances are capped at `max_distance`.
    """
    rows, cols = mask.shape
    height, width = rows - 2 * halo, cols - 2 * halo
    far, one = np.uint16(max_distance), np.uint16(1)
    gaps = np.empty((rows + 1, cols), np.uint16)
    gaps[0] = far
    for row in range(rows):
        values, above, here = mask[row], gaps[row], gaps[row + 1]
        for col in range(cols):
            here[col] = min(np.uint16(above[col] + one), far) * np.uint16(not values[col])
    for row in range(rows - 1, halo, -1):
        below, here = gaps[row + 1], gaps[row]
        for col in range(cols):
            here[col] = min(here[col], np.uint16(below[col] + one))
    out = np.empty((height, width), np.uint16)
    squares = np.empty(cols, np.uint16)
    for row in range(height):
        here, best = gaps[row + halo + 1], out[row]
        for col in range(cols):
            squares[col] = here[col] * here[col]
        middle = squares[halo:]
        for col in range(width):
            best[col] = middle[col]
        for shift in range(1, max_distance):
            left, right = squares[halo - shift :], squares[halo + shift :]
            extra = np.uint16(shift * shift)
            for col in range(width):
                best[col] = min(best[col], np.uint16(min(left[col], right[col]) + extra))
    return out
