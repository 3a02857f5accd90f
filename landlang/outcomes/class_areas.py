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
    ground: AreaCounter,
    context: Context,
) -> list[Array]:
    """For each of `zones`, nominal cells by [part, year, class]. Only changes are counted twice."""
    years = sorted(maps)

    def count(tile: Tile) -> list[Array]:
        layers = {year: maps[year].get(tile).ravel() for year in years}
        first = layers[years[0]]
        land = np.flatnonzero(first != OUTSIDE)
        passages = MapChange.through(layers)
        return [gains(tile, parts, land, first[land], passages) for parts in zones]

    def gains(
        tile: Tile, parts: ZoneParts, land: Array, first: Array, passages: list[MapChange]
    ) -> Array:
        part_of = parts.of(tile)

        def area(cells: Array, values: Array) -> Array:
            keys = part_of[cells].astype(np.intp) * classes + values
            return ground.sum(tile, cells, keys, parts.count * classes).reshape(-1, classes)

        steps = [area(s.cells, s.targets) - area(s.cells, s.sources) for s in passages]
        return np.stack([area(land, first), *steps], axis=1)

    totals = [np.zeros((parts.count, len(years), classes)) for parts in zones]
    for counts in context.map(count, maps[years[0]].tiles()):
        for total, more in zip(totals, counts, strict=True):
            total += more
    return [total.cumsum(axis=1)[1:] for total in totals]
