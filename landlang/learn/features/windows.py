"""Counting the cells of a mask in the windows around some cells.

A mask is a boolean array that covers those cells and a halo, which is a margin on every side.
"""

import numpy as np

from landlang.learn.features.picking import WORD, CellPicker
from landlang.learn.features.summed_area import window_count
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile, box_around

GAIN_RATE_RADII = (1, 3, 10, 30)


class Windows:
    """The windows around some cells of a tile, which are numbered row by row within it.

    The work is done in the order of the rows, because a strip of cells that lie side by side can
    be counted at once. `given` picks from such a result in the order of `cells`, so
    bytes come with its margin.

    Masks cover only `box`, which is the smallest rectangle with all the cells, and its `halo`.
    A table is the `summed_area` of a mask.
    """

    def __init__(self, tile: Tile, cells: Array, halo: int) -> None:
        chosen = np.zeros((tile.height, tile.width), bool)
        chosen.ravel()[cells] = True
        box = box_around(chosen)
        self.box, self.halo = box._replace(row=tile.row + box.row, col=tile.col + box.col), halo
        self.strips, place = _strips(chosen)  # each is (row, column, length) in a mask
        self.strips[:, :2] += (halo - box.row, halo - box.col)
        self.given = CellPicker(place.take(cells))
        self._shape = (box.width + 2 * halo + 1, self.strips, cells.size)

    def values(self, array: Array) -> Array:
        """Return the cells' bytes from an array with the shape of a mask."""
        return _along(array, self.strips, self.given.cells.size)

    def counts(self, table: Array, radius: int) -> Array:
        """Return the true cells in each window."""
        return _counts(table, radius, *self._shape)

    def share_codes(self, table: Array, land: Array, radius: int) -> Array:
        """Return the square root of the mask's share of the land, as a byte from 0 to 255.

        The share leaves out the cell itself. The radius must be less than the halo.
        """
        return _share_codes(table, land, radius, *self._shape)

    def gain_rate_codes(self, gained: Array, now: Array, land: Array) -> Array:
        """Return the square root of the share of the other land that a class gained, as a byte.

        It is a mean over four windows. Each window counts two extra cells that were not gained, so
        that a window with little land gives no extreme rate.
        """
        return _gain_rate_codes(gained, gained + land - now, *self._shape)


@kernel
def _strips(chosen: Array) -> tuple[Array, Array]:
    """Return the strips of the chosen cells, and each cell's place among them."""
    height, width = chosen.shape
    strips, place = (
        np.empty((height * (width + 1) // 2, 3), np.int64),
        np.empty(chosen.size, np.int32),
    )
    count = cells = 0
    for row in range(height):
        col = 0
        while col < width:
            first = col
            while col < width and chosen[row, col]:
                place[row * width + col] = cells
                cells, col = cells + 1, col + 1
            if col > first:
                strips[count, 0], strips[count, 1], strips[count, 2] = row, first, col - first
                count += 1
            col += 1
    return strips[:count], place


@kernel
def _window(strip: Array, radius: int, stride: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Return the arguments of `window_count` for the first cell of a strip."""
    corner, side = (strip[0] - radius) * stride + strip[1] - radius, 2 * radius + 1
    return np.uint64(corner), np.uint64(side), np.uint64(side * stride)


@kernel
def _rounded_up(length: int) -> np.uint64:
    """Round a strip up to whole vectors. The next strip writes over the excess."""
    return np.uint64(length if length < 4 else (length + WORD - 1) & -WORD)


@kernel
def _along(array: Array, strips: Array, cells: int) -> Array:
    out, done = np.empty(cells + WORD, np.uint8), np.uint64(0)
    for s in range(len(strips)):
        row, first = array[strips[s, 0]], np.uint64(strips[s, 1])
        for i in range(np.uint64(strips[s, 2])):
            out[done + i] = row[first + i]
        done += np.uint64(strips[s, 2])
    return out


@kernel
def _counts(table: Array, radius: int, stride: int, strips: Array, cells: int) -> Array:
    out, done = np.empty(cells, np.uint16), np.uint64(0)
    for s in range(len(strips)):
        corner, across, down = _window(strips[s], radius, stride)
        for i in range(np.uint64(strips[s, 2])):
            out[done + i] = window_count(table, corner + i, across, down)
        done += np.uint64(strips[s, 2])
    return out


@kernel
def _share_codes(
    table: Array, land: Array, radius: int, stride: int, strips: Array, cells: int
) -> Array:
    out, done, one = np.empty(cells + WORD, np.uint8), np.uint64(0), np.float32(1)
    for s in range(len(strips)):
        corner, across, down = _window(strips[s], radius, stride)
        middle = corner + np.uint64(radius * stride + radius)
        for i in range(_rounded_up(strips[s, 2])):
            own = window_count(table, middle + i, np.uint64(1), np.uint64(stride))
            count = np.uint16(window_count(table, corner + i, across, down) - own)
            others = max(np.float32(window_count(land, corner + i, across, down)) - one, one)
            out[done + i] = _root_code(np.float32(count) / others)
        done += np.uint64(strips[s, 2])
    return out


@kernel
def _gain_rate_codes(gained: Array, others: Array, stride: int, strips: Array, cells: int) -> Array:
    out, done = np.empty(cells + WORD, np.uint8), np.uint64(0)
    rates = np.empty(stride, np.float32)
    for s in range(len(strips)):
        length = _rounded_up(strips[s, 2])
        for i in range(length):
            rates[i] = 0
        for radius in GAIN_RATE_RADII:
            corner, across, down = _window(strips[s], radius, stride)
            for i in range(length):
                could = np.float32(window_count(others, corner + i, across, down)) + np.float32(2)
                rates[i] += np.float32(window_count(gained, corner + i, across, down)) / could
        for i in range(length):
            out[done + i] = _root_code(rates[i] / np.float32(len(GAIN_RATE_RADII)))
        done += np.uint64(strips[s, 2])
    return out


@kernel
def _root_code(share: np.float32) -> np.int32:
    return np.int32(np.sqrt(share) * np.float32(255) + np.float32(0.5))
