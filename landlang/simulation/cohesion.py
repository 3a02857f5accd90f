"""Cohesion draws each class to the places where it is common. It keeps the land's structure.

Chances are cautious, so they allow a little change almost anywhere. In one period that does no
harm. Over decades it adds up, until towns float on lakes and every district looks the same. Real
land has lasting causes that no driver holds, and the start map is the best record of them.

Cohesion acts only as far as the land has become more mixed than it was at the start.
"""

import numpy as np

from landlang.learn.features.summed_area import summed_area
from landlang.outcomes.pattern import FAR, unlike_share
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# The windows in which a class's share is read, as radii in cells. The smallest one keeps rivers
# and villages in place. The simulated map counts too, so that a frontier can move.
START_RADII, CURRENT_RADII = (2, 8, 30), (8, 30)
HALO = max(START_RADII)
# A share of 0 must not rule a class out.
SHARE_FLOOR = np.float32(0.003)
# Cohesion acts in full once the share of unlike far pairs has risen by this part of itself.
FULLY_MIXED = 0.1


def mixedness(class_map: TiledRaster, context: Context) -> float:
    """Return the share of unlike far pairs, divided by that share on the same map if shuffled.

    New class totals change the number of unlike pairs by themselves. That is not mixing.
    """
    unlike = unlike_share(class_map, FAR, context)
    return unlike / _diversity(class_map, context) if unlike else 0.0


def mixing(at_start: float, now: float) -> float:
    """Return how far the `mixedness` has risen since the start, from 0 to 1."""
    return float(np.clip((now / at_start - 1) / FULLY_MIXED, 0, 1)) if at_start else 0.0


def _diversity(class_map: TiledRaster, context: Context) -> float:
    """Return the chance that two cells from anywhere on the map differ in class."""

    def count(tile: Tile) -> Array:
        cells = class_map.get(tile)
        return np.bincount(cells[cells != OUTSIDE], minlength=OUTSIDE)

    cells = np.sum(list(context.map(count, class_map.tiles())), axis=0)
    return float(1 - np.sum((cells / cells.sum()) ** 2))


def pull(start: Array, current: Array, classes: int, power: float) -> Array:
    """Return a factor for the chance of each class, as float32 [class, row, column].

    It is the geometric mean of the class's shares, to some `power`. The two class maps
    have a margin of HALO cells.
    """
    product = np.ones((classes, *np.subtract(start.shape, 2 * HALO)), np.float32)
    for cells, radii in ((start, START_RADII), (current, CURRENT_RADII)):
        land = summed_area(cells != OUTSIDE)
        for k, out in enumerate(product):
            table = summed_area(cells == k)
            for radius in radii:
                _times_shares(table, land, radius, out)
    return np.power(product, np.float32(power / len(START_RADII + CURRENT_RADII)), out=product)


@kernel
def _times_shares(table: Array, land: Array, radius: int, out: Array) -> None:
    """Multiply `out` by a class's share of the land in each window, from two summed areas."""
    height, width = out.shape
    stride = width + 2 * HALO + 1
    across, down = np.uint64(2 * radius + 1), np.uint64((2 * radius + 1) * stride)
    for y in range(height):
        top = np.uint64((y + HALO - radius) * stride + HALO - radius)
        for x in range(np.uint64(width)):
            a, b = top + x, top + down + x
            count = np.uint16(table[b + across] - table[b] - table[a + across] + table[a])
            whole = np.uint16(land[b + across] - land[b] - land[a + across] + land[a])
            out[y, x] *= np.float32(count) / max(np.float32(whole), np.float32(1)) + SHARE_FLOOR
