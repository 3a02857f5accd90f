"""The share of a zone among the cells whose centres lie within some distance."""

import math

import numpy as np

from landlang.layers.grid import Grid
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster


def share(
    zone: TiledRaster, land: TiledRaster | None, grid: Grid, metres: float, most: int, tile: Tile
) -> Array:
    """Cells that are off the grid or outside `land` count neither way.

    The window reaches `most` cells at the furthest, which matters near a pole.
    """
    east, north, row_east, row_north = grid.row_steps(tile)
    widths = np.hypot(east, north)
    # How many columns sideways each row's stretch of the circle lies, on a skewed grid.
    leans = -(east * row_east + north * row_north) / widths**2
    heights = np.abs(east * row_north - north * row_east) / widths
    metres *= 1 + 1e-9
    reach = np.maximum(metres / widths + np.abs(leans) * metres / heights, metres / heights)
    halo = min(int(reach.max()), most)
    values = zone.around(tile, halo)
    if land is not None:
        counted = land.around(tile, halo) != OUTSIDE
    else:
        rows, cols = (np.arange(part.start - halo, part.stop + halo) for part in tile.slices)
        counted = np.outer(
            (rows >= 0) & (rows < grid.shape[0]), (cols >= 0) & (cols < grid.shape[1])
        )
    circle = halo, metres, widths, heights, leans
    sums = _disc_sums(values & counted, *circle)
    if counted.all():
        counts = _disc_sums(np.ones((len(values), 2 * halo + 1), np.uint8), *circle)
    else:
        counts = _disc_sums(counted.view(np.uint8), *circle)
    with np.errstate(invalid="ignore"):
        return sums / counts


@kernel
def _disc_sums(
    values: Array, halo: int, metres: float, widths: Array, heights: Array, leans: Array
) -> Array:
    """Each row of the disc is the difference of two running sums."""
    rows, cols = values.shape
    running = np.zeros((rows, cols + 1), np.float32)  # Counts this small are exact.
    for i in range(rows):
        total = 0
        for j in range(cols):
            total += values[i, j]
            running[i, j + 1] = total
    out = np.zeros((rows - 2 * halo, cols - 2 * halo), np.float32)
    for i in range(out.shape[0]):
        sums = out[i]
        for down in range(-halo, halo + 1):
            left_over = metres**2 - (down * heights[i]) ** 2
            if left_over < 0:
                continue
            half, middle = math.sqrt(left_over) / widths[i], down * leans[i]
            first, last = max(math.ceil(middle - half), -halo), min(math.floor(middle + half), halo)
            if first <= last:
                line = running[i + halo + down]
                ends, starts = line[halo + last + 1 :], line[halo + first :]
                for j in range(sums.size):
                    sums[j] += ends[j] - starts[j]
    return out
