"""The exact distance from some cells to the nearest cell of a mask."""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

# So many cells of a strip are searched together, until none of them can find a nearer cell.
TOGETHER = 64
# So many columns on each side are read in one pass.
SHIFTS = 4


@kernel
def squared_distances(mask: Array, strips: Array, max_distance: int) -> Array:
    """Return the squared distance, in cells, from each cell of the strips to a true cell.

    A strip is (row, column, length). Distances are capped at `max_distance`, and the mask must
    reach that far around the strips.
    """
    squares, width = _squares_within_columns(mask, max_distance), mask.shape[1]
    cells = 0
    for strip in range(len(strips)):
        cells += strips[strip, 2]
    out, done = np.empty(cells + TOGETHER, np.uint16), 0
    for strip in range(len(strips)):
        length = strips[strip, 2]
        for offset in range(0, length, TOGETHER):
            first, best = (
                strips[strip, 0] * width + strips[strip, 1] + offset,
                np.uint64(done + offset),
            )
            for i in range(np.uint64(TOGETHER)):
                out[best + i] = (
                    squares[np.uint64(first) + i] if i < np.uint64(length - offset) else 0
                )
            for shift in range(1, max_distance, SHIFTS):
                worst = np.uint16(0)
                for i in range(np.uint64(TOGETHER)):
                    nearest = out[best + i]
                    for more in range(SHIFTS):
                        gap = shift + more
                        left, right = np.uint64(first - gap) + i, np.uint64(first + gap) + i
                        found = np.uint16(min(squares[left], squares[right]) + np.uint16(gap * gap))
                        nearest = min(nearest, found)
                    out[best + i], worst = nearest, max(worst, nearest)
                if worst <= (shift + SHIFTS) * (shift + SHIFTS):
                    break
        done += length
    return out[:cells]


@kernel
def _squares_within_columns(mask: Array, max_distance: int) -> Array:
    """Return each cell's squared distance to a true cell in its column, flat and with a margin."""
    rows, cols = mask.shape
    far, one = np.uint16(max_distance), np.uint16(1)
    out, gaps = np.empty(rows * cols + TOGETHER + SHIFTS, np.uint16), np.empty(cols, np.uint16)
    for col in range(cols):
        gaps[col] = far
    for row in range(rows):
        values, here = mask[row], out[row * cols :]
        for col in range(cols):
            here[col] = gaps[col] = min(np.uint16(gaps[col] + one), far) * np.uint16(
                not values[col]
            )
    for row in range(rows - 1, -1, -1):
        here = out[row * cols :]
        for col in range(cols):
            gaps[col] = gap = min(here[col], np.uint16(gaps[col] + one))
            here[col] = gap * gap
    return out
