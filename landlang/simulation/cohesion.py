"""Cohesion draws each class to the places where it is common. It keeps the land's structure.

Chances are cautious, so they allow a little change almost anywhere. In one period that does no
harm. Over decades it adds up, until towns float on lakes and every district looks the same. Real
land has lasting causes that no driver holds, and the start map is the best record of them.

Cohesion acts only as far as the land has become more mixed than it was at the start.
"""

import functools

import numpy as np

from landlang.allocation.spans import RowSpans
from landlang.learn.features.summed_area import summed_area, window_count
from landlang.outcomes.pattern import FAR, unlike_share
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.simulation.powers import powers
from landlang.tasks.context import Context

# The windows in which a class's share is read, as radii in cells. The smallest one keeps rivers
# and villages in place. The simulated map counts too, so that a frontier can move.
START_RADII, CURRENT_RADII = (2, 8, 30), (8, 30)
HALO = max(START_RADII)
# A share of 0 must not rule a class out.
SHARE_FLOOR = np.float32(0.003)
# Cohesion acts in full once the share of unlike far pairs has risen by this part of itself.
FULLY_MIXED = 0.1


class StartStructure:
    """What cohesion reads from the start map. It is the same in every period and every run."""

    def __init__(self, start_map: TiledRaster, classes: int, context: Context) -> None:
        self._map, self._classes, self._context = start_map, classes, context
        # Larger shares would push everything else out of the context's memory, and then their own.
        fits = 4 * classes * start_map.nbytes <= context.spare_memory // 20
        self._digest = start_map.digest() if fits else None

    @functools.cached_property
    def mixedness(self) -> float:
        measure = functools.partial(mixedness, self._map, self._context)
        if self._digest is None:
            return measure()
        return self._context.remembered(("mixedness", self._digest), measure, lambda _: 8)

    def shares(self, spans: RowSpans) -> Array:
        """Return the `start_shares`, for spans that follow from the land in their box."""

        def measure() -> Array:
            return start_shares(self._map.around(spans.box, HALO), spans, self._classes)

        if self._digest is None:
            return measure()
        return self._context.remembered(("shares", self._digest, self._classes, spans.box), measure)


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


def start_shares(start: Array, spans: RowSpans, classes: int) -> Array:
    """Return the product of each class's shares on the start map, as float32 [class, cell].

    The map covers the box of the spans, and a margin of HALO cells.
    """
    product, land = np.ones((classes, spans.cells), np.float32), summed_area(start != OUTSIDE)
    for k, out in enumerate(product):
        table = summed_area(start == k)
        for radius in START_RADII:
            _times_shares(table, land, spans.box.width, spans.cols, radius, out)
    return product


def pull(factors: Array, at_start: Array, current: Array, spans: RowSpans, power: float) -> None:
    """Multiply `factors` [class, cell] by the geometric mean of each class's shares, to a `power`.

    `at_start` has the `start_shares`, and the `current` map has the same margin as theirs.
    """
    land = summed_area(current != OUTSIDE)
    for k, out in enumerate(factors):
        product, table = at_start[k].copy(), summed_area(current == k)
        for radius in CURRENT_RADII:
            _times_shares(table, land, spans.box.width, spans.cols, radius, product)
        out *= powers(product, np.float32(power / len(START_RADII + CURRENT_RADII)))


@kernel
def _times_shares(
    table: Array, land: Array, width: int, cols: Array, radius: int, out: Array
) -> None:
    """Multiply `out` by a class's share of the land in each window, from two summed areas."""
    stride, done = width + 2 * HALO + 1, np.uint64(0)
    across, down = np.uint64(2 * radius + 1), np.uint64((2 * radius + 1) * stride)
    for y in range(len(cols)):
        top = np.uint64((y + HALO - radius) * stride + HALO - radius + cols[y, 0])
        length = np.uint64(cols[y, 1] - cols[y, 0])
        for x in range(length):
            count = window_count(table, top + x, across, down)
            whole = window_count(land, top + x, across, down)
            out[done + x] *= np.float32(count) / max(np.float32(whole), np.float32(1)) + SHARE_FLOOR
        done += length
