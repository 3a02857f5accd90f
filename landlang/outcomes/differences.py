"""How a scenario's last map differs from that of its reference, given the map they started from."""

from collections.abc import Sequence

import numpy as np

from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.raster.tiled import Array, Tile, TiledRaster
from landlang.tasks.context import Context

# Land is spared if it changes only under the reference.
SAME, SPARED, CHANGED_ONLY, CHANGED_DIFFERENTLY = range(4)
KINDS = 4


def kinds_of_difference(start: Array, own: Array, other: Array) -> Array:
    cases = [own == other, own == start, other == start]
    codes = np.array([SAME, SPARED, CHANGED_ONLY], np.uint8)
    return np.select(cases, list(codes), np.uint8(CHANGED_DIFFERENTLY))


def count_differences(
    maps: Sequence[TiledRaster],
    classes: int,
    zones: Sequence[ZoneParts],
    counter: AreaCounter,
    context: Context,
) -> tuple[Array, Array]:
    """Count the land that differs, in nominal cells. `maps` are the start, own and other map.

    Return it by [part, kind] for the parts of all `zones`, and by [map, class on that map, kind].
    """

    def count(tile: Tile) -> tuple[Array, Array]:
        start, own, other = (each.get(tile).ravel() for each in maps)
        cells = np.flatnonzero(own != other)
        values = [each[cells].astype(np.intp) for each in (start, own, other)]
        kinds = kinds_of_difference(*values)

        def by_kind(keys: Array, size: int) -> Array:
            return counter.sum(tile, cells, keys * KINDS + kinds, size * KINDS).reshape(size, KINDS)

        by_part = [by_kind(parts.at(tile, cells), parts.count)[1:] for parts in zones]
        return np.concatenate(by_part), np.array([by_kind(each, classes) for each in values])

    by_part, by_class = zip(*context.map(count, maps[0].tiles()), strict=True)
    return np.sum(by_part, axis=0), np.sum(by_class, axis=0)
