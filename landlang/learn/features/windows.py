"""Counting the cells of a mask in windows, and measuring the distance to a mask.

A mask is a boolean array that covers a tile and a halo, which is a margin on every side.
"""

import numpy as np

from landlang.learn.features.picking import CellPicker
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile, box_around


class Windows:
    """The windows around some cells of a tile, which are numbered row by row within it.

    The work is done in the order of the rows, because a strip of cells that lie side by side can
    be counted at once. `given` picks from such a result in the order of `cells`.

    Masks cover only `box`, which is the smallest rectangle with all the cells, and its `halo`.
    """

    def __init__(self, tile: Tile, cells: Array, halo: int) -> None:
        chosen = np.zeros((tile.height, tile.width), bool)
        chosen.ravel()[cells] = True
        box = box_around(chosen)
        self.box, self.halo = box._replace(row=tile.row + box.row, col=tile.col + box.col), halo
        self.in_box = np.flatnonzero(chosen[box.slices])
        self.count, place = self.in_box.size, np.cumsum(chosen, dtype=np.int32)
        self.given = CellPicker(place.take(cells) - 1)
        # One more column ends the strip that reaches the end of a row.
        padded = np.zeros((box.height + 2 * halo, box.width + 2 * halo + 1), bool)
        padded[halo : halo + box.height, halo : halo + box.width] = chosen[box.slices]
        edges = np.flatnonzero(np.diff(padded.ravel(), prepend=False)).reshape(-1, 2)
        self._strips = np.column_stack([edges[:, 0], edges[:, 1] - edges[:, 0]])
        self.positions = np.flatnonzero(padded[:, :-1])  # in a mask

    def counts(self, table: Array, radius: int) -> Array:
        """Return the true cells in each window, from the `summed_area` of a mask."""
        stride = self.box.width + 2 * self.halo + 1
        return window_counts(table, stride, radius, self._strips, self.count)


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
def window_counts(table: Array, stride: int, radius: int, strips: Array, cells: int) -> Array:
    """Return the number of true cells in the window around each cell of some strips.

    A strip is (first, length). `first` is the position of its top-left corner in the `table`.
    """
    out, done = np.empty(cells, np.uint16), np.uint64(0)
    across, down = np.uint64(2 * radius + 1), np.uint64((2 * radius + 1) * stride)
    for strip in range(len(strips)):
        top, length = np.uint64(strips[strip, 0] - radius * stride - radius), strips[strip, 1]
        for i in range(np.uint64(length)):
            a, b = top + i, top + down + i
            out[done + i] = table[b + across] - table[b] - table[a + across] + table[a]
        done += np.uint64(length)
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
def add_gain_rates(gained: Array, now: Array, land: Array, rates: Array) -> None:
    """Add the share of a window's other land that a class gained, with two more cells of it."""
    for i in range(rates.size):
        others = np.float32(np.uint16(land[i] - now[i] + gained[i]))
        rates[i] += np.float32(gained[i]) / (others + np.float32(2))


@kernel
def rate_codes(rates: Array, windows: int, out: Array) -> None:
    """Write the square root of each mean rate into `out`, as a byte from 0 to 255."""
    for i in range(out.size):
        root = np.sqrt(rates[i] / np.float32(windows))
        out[i] = np.int32(root * np.float32(255) + np.float32(0.5))


@kernel
def looked_up_at(table: Array, values: Array, cells: Array, out: Array) -> None:
    """Write `table[values[cells]]` into `out`."""
    for i in range(out.size):
        out[i] = table[values[np.uint64(cells[i])]]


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
