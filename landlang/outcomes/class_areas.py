"""The area of each class, by year and zone."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.outcomes.map_change import MapChange
from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


def class_areas(
    maps: Mapping[int, TiledRaster],
    classes: int,
    zones: Sequence[ZoneParts],
    counter: AreaCounter,
    context: Context,
) -> list[Array]:
    """Return, for each of `zones`, the nominal cells by [part, year, class].

    The first map is counted whole. For later years, only the cells that changed are counted. Part
    0, the land outside the zone, is left out.
    """
    years = sorted(maps)

    def count(tile: Tile) -> list[Array]:
        layers = {year: maps[year].get(tile).ravel() for year in years}
        first = layers[years[0]]
        land = np.flatnonzero(first != OUTSIDE)
        changes = MapChange.between(layers)
        return [gains(tile, parts, land, first.take(land), changes) for parts in zones]

    def gains(
        tile: Tile, parts: ZoneParts, land: Array, first: Array, changes: list[MapChange]
    ) -> Array:
        """Return the area in the first year, and then the net gain of each step."""
        area = _area_by_class(tile, parts, classes, counter)
        net = [area(c.cells, c.targets) - area(c.cells, c.sources) for c in changes]
        return np.stack([area(land, first), *net], axis=1)

    totals = [np.zeros((parts.count, len(years), classes)) for parts in zones]
    for counts in context.map(count, maps[years[0]].tiles()):
        for total, more in zip(totals, counts, strict=True):
            total += more
    return [total.cumsum(axis=1)[1:] for total in totals]


def losses_and_gains(
    before: TiledRaster,
    after: TiledRaster,
    classes: int,
    zones: Sequence[ZoneParts],
    counter: AreaCounter,
    context: Context,
) -> Array:
    """Return the nominal cells by [lost or gained, part, class], for the parts of all `zones`."""

    def count(tile: Tile) -> Array:
        old, new = before.get(tile).ravel(), after.get(tile).ravel()
        cells = np.flatnonzero((old != new) & (np.maximum(old, new) != OUTSIDE))
        areas = [_area_by_class(tile, parts, classes, counter) for parts in zones]
        sides = old.take(cells), new.take(cells)
        return np.array(
            [np.concatenate([area(cells, side)[1:] for area in areas]) for side in sides]
        )

    return np.sum(list(context.map(count, before.tiles())), axis=0)


def _area_by_class(
    tile: Tile, parts: ZoneParts, classes: int, counter: AreaCounter
) -> Callable[[Array, Array], Array]:
    """Return a function that adds up some cells of a tile, with their classes, by [part, class]."""
    part_of = parts.of(tile)

    def area(cells: Array, values: Array) -> Array:
        if counter.grid.equal_cells:
            return _count_by_class(part_of, cells, values, parts.count, classes).astype(float)
        keys = part_of[cells].astype(np.intp) * classes + values
        return counter.sum(tile, cells, keys, parts.count * classes).reshape(-1, classes)

    return area


@kernel
def _count_by_class(part_of: Array, cells: Array, values: Array, parts: int, classes: int) -> Array:
    counts = np.zeros((parts, classes), np.int32)
    for i in range(cells.size):
        # A faulty map may come here before the audit has refused it.
        if values[i] < classes:
            counts[part_of[np.uint64(cells[i])], values[i]] += 1
    return counts
