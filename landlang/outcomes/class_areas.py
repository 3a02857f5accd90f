"""The area of each class, by year and zone."""

from collections.abc import Mapping, Sequence

import numpy as np

from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.outcomes.map_change import MapChange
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
        return [gains(tile, parts, land, first[land], changes) for parts in zones]

    def gains(
        tile: Tile, parts: ZoneParts, land: Array, first: Array, changes: list[MapChange]
    ) -> Array:
        """Return the area in the first year, and then the net gain of each step."""
        part_of = parts.of(tile)

        def area(cells: Array, values: Array) -> Array:
            keys = part_of[cells].astype(np.intp) * classes + values
            return counter.sum(tile, cells, keys, parts.count * classes).reshape(-1, classes)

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

        def area(parts: ZoneParts, values: Array) -> Array:
            keys = parts.at(tile, cells) * classes + values[cells]
            return counter.sum(tile, cells, keys, parts.count * classes).reshape(-1, classes)[1:]

        return np.array([np.concatenate([area(p, each) for p in zones]) for each in (old, new)])

    return np.sum(list(context.map(count, before.tiles())), axis=0)
