"""Cohesion draws each class to the places where it is common. It keeps the land's structure.

Chances are cautious, so they allow a little change almost anywhere. In one period that does no
harm. Over decades it adds up, until towns float on lakes and every district looks the same. Real
land has lasting causes that no driver holds, and the start map is the best record of them.

Cohesion acts only as far as the land has become more mixed than it was at the start.
"""

import numpy as np

from landlang.learn.features.windows import summed_area
from landlang.outcomes.pattern import FAR, unlike_share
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
        return np.bincount(class_map.get(tile).ravel(), minlength=OUTSIDE + 1)[:OUTSIDE]

    cells = np.sum(list(context.map(count, class_map.tiles())), axis=0)
    return float(1 - np.sum((cells / cells.sum()) ** 2))


def pull(start: Array, current: Array, classes: int, power: float) -> Array:
    """Return a factor for the chance of each class, as float32 [class, row, column].

    It is the geometric mean of the class's shares, to some `power`. The two class maps
    have a margin of HALO cells.
    """
    product = np.ones((classes, *np.subtract(start.shape, 2 * HALO)), np.float32)
    for cells, radii in ((start, START_RADII), (current, CURRENT_RADII)):
        land = [np.maximum(each, 1, dtype=np.float32) for each in _counts(cells != OUTSIDE, radii)]
        for k, out in enumerate(product):
            for count, whole in zip(_counts(cells == k, radii), land, strict=True):
                out *= count / whole + SHARE_FLOOR
    return product ** np.float32(power / len(START_RADII + CURRENT_RADII))


def _counts(mask: Array, radii: tuple[int, ...]) -> list[Array]:
    """Return the number of true cells in each window around each cell inside the margin."""
    table = summed_area(mask).reshape(mask.shape[0] + 1, -1)
    height, width = np.subtract(mask.shape, 2 * HALO)

    def count(low: int, high: int) -> Array:
        rows = table[high : high + height] - table[low : low + height]
        return rows[:, high : high + width] - rows[:, low : low + width]

    return [count(HALO - radius, HALO + radius + 1) for radius in radii]
