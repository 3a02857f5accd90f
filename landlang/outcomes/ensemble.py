"""An ensemble is several runs of one scenario. This module counts how far they agree."""

from collections.abc import Sequence

import numpy as np

from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context
from landlang.tasks.entry import Entry

NO_VOTES = np.iinfo(np.uint16).max


def votes(
    maps: Sequence[TiledRaster], classes: int, scratch: Entry, context: Context
) -> list[TiledRaster]:
    """Return a raster for each class, with the number of runs that give the class to each cell.

    One more raster, at the end, has the highest of these numbers.
    """
    out = [
        scratch.create_raster(maps[0].shape, np.uint16, NO_VOTES, name=str(band))
        for band in range(classes + 1)
    ]

    def count(tile: Tile) -> None:
        counts = np.zeros((classes, tile.height, tile.width), np.uint16)
        for raster in maps:
            cells = raster.get(tile)
            for k, tally in enumerate(counts):
                tally += cells == k
        outside = (maps[0].get(tile) == OUTSIDE) * np.uint16(NO_VOTES)
        for raster, values in zip(out, [*counts, counts.max(axis=0)], strict=True):
            raster.put(tile, values | outside)

    context.each(count, maps[0].tiles())
    return out


def shares(counts: TiledRaster, runs: int, tile: Tile) -> Array:
    return counts.get(tile) / np.float32(runs)


def unanimity(agreement: TiledRaster, runs: int, context: Context) -> float:
    """Return the share of cells to which every run gives the same class."""

    def count(tile: Tile) -> Array:
        most = agreement.get(tile)
        return np.array([np.count_nonzero(most == runs), np.count_nonzero(most != NO_VOTES)])

    agreed, cells = np.sum(list(context.map(count, agreement.tiles())), axis=0)
    return float(agreed / cells)
