"""Measures of the pattern of a whole map: its edges, patches and stripes, and change that reverses.

An *unlike pair* is two cells in one row or column that differ in class. With a `mask`, only the
cells that also have a class on that map are counted. A share is None if it is a share of nothing.
"""

from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel

from landlang.outcomes.labelling import NO_PATCH, sum_by_patch
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

FAR = 8  # the distance between the cells of a far pair


class MapPattern(BaseModel):
    """The pattern of all the classes of one map."""

    edge_share: float | None  # of side-by-side pairs, the share that is unlike
    far_share: float | None  # the same, for pairs that are FAR cells apart
    patches: int
    stripes: float | None  # for each 1,000 unlike side-by-side pairs


def map_pattern(
    class_map: TiledRaster, context: Context, mask: TiledRaster | None = None
) -> MapPattern:
    return MapPattern(
        edge_share=unlike_share(class_map, 1, context, mask),
        far_share=unlike_share(class_map, FAR, context, mask),
        patches=patch_count(class_map, context, mask),
        stripes=stripes(class_map, context, mask),
    )


def pattern_ratios(simulated: MapPattern, mapped: MapPattern) -> dict[str, float | None]:
    """Return `edge_ratio`, `far_ratio` and `patch_ratio`. Each is 1 for a pattern as mapped."""
    return {
        "edge_ratio": _ratio(simulated.edge_share, mapped.edge_share),
        "far_ratio": _ratio(simulated.far_share, mapped.far_share),
        "patch_ratio": _ratio(simulated.patches, mapped.patches),
    }


def unlike_share(
    class_map: TiledRaster, distance: int, context: Context, mask: TiledRaster | None = None
) -> float | None:
    """Return the share of unlike pairs among the pairs that are `distance` cells apart."""

    def count(tile: Tile) -> Array:
        return _pairs(_read(class_map, mask, tile, distance), tile, distance)

    unlike, pairs = sum(context.map(count, class_map.tiles()), np.zeros(2, int))
    return _ratio(unlike, pairs)


def patch_count(class_map: TiledRaster, context: Context, mask: TiledRaster | None = None) -> int:
    """Return the number of patches of all classes. Cells join at sides and corners."""

    def read(tile: Tile) -> tuple[Array, list[Array]]:
        values = _read(class_map, mask, tile, 0).astype(np.int32)
        values[values == OUTSIDE] = NO_PATCH
        return values, [np.ones(np.count_nonzero(values != NO_PATCH))]

    tiles = class_map.tiles()
    return sum(values.size for values, _ in sum_by_patch(read, tiles, context)) if tiles else 0


def stripes(
    class_map: TiledRaster, context: Context, mask: TiledRaster | None = None
) -> float | None:
    """Return the number of stripes for each 1,000 unlike side-by-side pairs.

    A stripe is a place where two neighbouring rows both read A B A B over the same four cells, or
    two columns do. Real land has few. A simulation that feeds on its own errors makes many.
    """

    def count(tile: Tile) -> Array:
        cells = _read(class_map, mask, tile, 3)
        across = _stripes_in_rows(cells, tile.height, tile.width)
        down = _stripes_in_rows(cells.T, tile.width, tile.height)
        return np.array([across + down, _pairs(cells, tile, 1)[0]])

    found, unlike = sum(context.map(count, class_map.tiles()), np.zeros(2, int))
    return _ratio(1000 * found, unlike)


def reversals(
    maps: Sequence[TiledRaster], context: Context, mask: TiledRaster | None = None
) -> float | None:
    """Of the cells that changed in one period, return the share that changed back in the next.

    `maps` are one period apart, in order. With more than three, all the periods are pooled. A cell
    counts only where it has a class on three maps in a row.
    """

    def count(tile: Tile) -> Array:
        found = np.zeros(2, int)
        first, second = (_read(each, mask, tile, 0) for each in maps[:2])
        for later in maps[2:]:
            third = _read(later, mask, tile, 0)
            changed = (first != second) & (np.maximum(np.maximum(first, second), third) != OUTSIDE)
            found += np.count_nonzero(changed & (third == first)), np.count_nonzero(changed)
            first, second = second, third
        return found

    tiles = sorted({tile for each in maps[:-2] for tile in each.tiles()})
    reversed_cells, changed = sum(context.map(count, tiles), np.zeros(2, int))
    return _ratio(reversed_cells, changed)


def _read(class_map: TiledRaster, mask: TiledRaster | None, tile: Tile, margin: int) -> Array:
    """Return a tile, with a margin below it and to its right.

    A pair or a stripe belongs to the tile of its top left cell, so none is counted twice.
    """
    window = tile.row, tile.col, tile.height + margin, tile.width + margin
    cells = class_map.window(*window)
    if mask is not None:
        cells[mask.window(*window) == OUTSIDE] = OUTSIDE
    return cells


def _pairs(cells: Array, tile: Tile, distance: int) -> Array:
    """Return the number of unlike pairs that begin in a tile, and the number of all pairs."""
    here, found = cells[: tile.height, : tile.width], np.zeros(2, int)
    for beyond in (cells[distance:], cells[:, distance:]):
        there = beyond[: tile.height, : tile.width]
        on_land = np.maximum(here, there) != OUTSIDE
        found += np.count_nonzero(on_land & (here != there)), np.count_nonzero(on_land)
    return found


def _stripes_in_rows(cells: Array, height: int, width: int) -> int:
    a, b, c, d = (cells[: height + 1, shift : shift + width] for shift in range(4))
    alternates = (a != b) & (a == c) & (b == d) & (np.maximum(a, b) != OUTSIDE)
    same_below = (a[:-1] == a[1:]) & (b[:-1] == b[1:])
    return int(np.count_nonzero(alternates[:-1] & alternates[1:] & same_below))


def _ratio(part: float | None, whole: float | None) -> float | None:
    return float(part / whole) if part is not None and whole else None
