"""What lies around each cell of a tile. Masks come with a halo on every side."""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


@kernel
def summed_area(mask: Array) -> Array:
    """The count of true cells above and left of each corner, flattened.

    It wraps around at 65,536, which leaves the count in any smaller window exact.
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
    """The true cells in the square around each cell, given by its top-left corner in `table`."""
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
    """The square root of a share, as a byte. A cell is no neighbour of itself."""
    one = np.float32(1)
    for i in range(out.size):
        share = (np.float32(counts[i]) - np.float32(own[i])) / max(np.float32(land[i]) - one, one)
        out[i] = np.int32(np.sqrt(share) * np.float32(255) + np.float32(0.5))


@kernel
def squared_distances(mask: Array, halo: int, max_distance: int) -> Array:
    """Exact squared distances in cells to the nearest true cell, up to `reach` squared."""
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
