"""The share of a zone in a circle around each cell.

A cell is in the circle if its centre is.
"""

import math

import numpy as np

from landlang.layers.grid import Grid
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster


def share(
    zone: TiledRaster,
    land: TiledRaster | None,
    grid: Grid,
    metres: float,
    max_halo: int,
    tile: Tile,
) -> Array:
    """Return, for each cell of a tile, the share of the cells within `metres` that are in `zone`.

    Cells that are off the grid or outside `land` are not counted at all. The circle reaches at most
    `max_halo` cells from its centre. This limit matters near a pole, where cells are very narrow.
    """
    east, north, row_east, row_north = grid.row_offsets(tile)
    widths = np.hypot(east, north)
    # On a skewed grid, the circle moves sideways by this many columns from one row to the next.
    shear = -(east * row_east + north * row_north) / widths**2
    heights = np.abs(east * row_north - north * row_east) / widths
    metres *= 1 + 1e-9
    reach = np.maximum(metres / widths + np.abs(shear) * metres / heights, metres / heights)
    halo = min(int(reach.max()), max_halo)
    values = zone.around(tile, halo)
    if land is not None:
        counted = land.around(tile, halo) != OUTSIDE
    else:
        rows, cols = (np.arange(part.start - halo, part.stop + halo) for part in tile.slices)
        counted = np.outer(
            (rows >= 0) & (rows < grid.shape[0]), (cols >= 0) & (cols < grid.shape[1])
        )
    circle = halo, metres, widths, heights, shear
    sums = _disc_sums(values & counted, *circle)
    if counted.all():
        counts = _disc_sums(np.ones((len(values), 2 * halo + 1), np.uint8), *circle)
    else:
        counts = _disc_sums(counted.view(np.uint8), *circle)
    with np.errstate(invalid="ignore"):
        return sums / counts


@kernel
def _disc_sums(
    values: Array, halo: int, metres: float, widths: Array, heights: Array, shear: Array
) -> Array:
    """Return the sum of `values` in the circle around each cell.

    `values` has a margin of `halo` cells on each side, and the result has none. The sum over one
    row of a circle is the difference between two running sums.
    """
    rows, cols = values.shape
    running = np.zeros((rows, cols + 1), np.float32)  # Such small counts are exact in float32.
    for i in range(rows):
        total = 0
        for j in range(cols):
            total += values[i, j]
            running[i, j + 1] = total
    out = np.zeros((rows - 2 * halo, cols - 2 * halo), np.float32)
    for i in range(out.shape[0]):
        sums = out[i]
        for down in range(-halo, halo + 1):
            half_chord_squared = metres**2 - (down * heights[i]) ** 2
            if half_chord_squared < 0:
                continue
            half, middle = math.sqrt(half_chord_squared) / widths[i], down * shear[i]
            first, last = max(math.ceil(middle - half), -halo), min(math.floor(middle + half), halo)
            if first <= last:
                line = running[i + halo + down]
                ends, starts = line[halo + last + 1 :], line[halo + first :]
                for j in range(sums.size):
                    sums[j] += ends[j] - starts[j]
    return out
