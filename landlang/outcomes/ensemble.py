"""What the runs of an ensemble agree on."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

NO_VOTES = np.iinfo(np.uint16).max


def votes(
    maps: Sequence[TiledRaster], classes: int, folder: Path, context: Context
) -> list[TiledRaster]:
    """For each class, the runs that give it to each cell; then the most that agree on any."""
    out = [
        TiledRaster.create(folder / str(band), maps[0].shape, np.uint16, NO_VOTES)
        for band in range(classes + 1)
    ]

    def count(tile: Tile) -> None:
        first = maps[0].get(tile).ravel()
        # Runs mostly agree, so each moves only the votes of the cells where it departs.
        counts = (first == np.arange(classes)[:, None]) * np.uint16(len(maps))
        for plane in maps[1:]:
            other = plane.get(tile).ravel()
            cells = np.flatnonzero(other != first)
            counts[first[cells], cells] -= 1
            counts[other[cells], cells] += 1
        outside = (first == OUTSIDE) * np.uint16(NO_VOTES)
        for plane, values in zip(out, [*counts, counts.max(axis=0)], strict=True):
            plane.put(tile, (values | outside).reshape(tile.height, tile.width))

    context.each(count, maps[0].tiles())
    return out


def shares(counts: TiledRaster, runs: int, tile: Tile) -> Array:
    return counts.get(tile) / np.float32(runs)


def unanimity(agreement: TiledRaster, runs: int, context: Context) -> float:
    """The share of cells to which every run gives the same class."""

    def count(tile: Tile) -> Array:
        most = agreement.get(tile)
        return np.array([np.count_nonzero(most == runs), np.count_nonzero(most != NO_VOTES)])

    agreed, cells = np.sum(list(context.map(count, agreement.tiles())), axis=0)
    return float(agreed / cells)
