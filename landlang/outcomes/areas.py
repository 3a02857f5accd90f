"""Counting land by tile, in true areas."""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from landlang.layers.grid import Grid
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


class TileSource(Protocol):
    """A plane, or anything else that can be read by tile."""

    def get(self, tile: Tile) -> Array: ...


class AreaCounter:
    """Sums are kept in nominal cells, which is exact where cells are equal."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.unit = "km2" if grid.units_known else "cells"
        self.square_metres = 1e6 if grid.units_known else grid.cell_area

    def sum(self, tile: Tile, cells: Array, keys: Array, size: int) -> Array:
        """The area under each key. `cells` index the flattened tile, and each has one key."""
        if self.grid.equal_cells:
            return np.bincount(keys, minlength=size).astype(float)
        return np.bincount(keys, self.sizes(tile).ravel()[cells], size).astype(float)

    def sizes(self, tile: Tile) -> Array:
        sizes = 1.0 if self.grid.equal_cells else self.grid.areas(tile) / self.grid.cell_area
        return np.broadcast_to(sizes, (tile.height, tile.width))

    def shown(self, cells: Any) -> Any:
        """Nominal cells in the unit of the results, as a number or nested lists."""
        area = np.asarray(cells, float) * self.grid.cell_area / self.square_metres
        return (np.round(area, 9) + 0.0).tolist()

    def shown_m2(self, square_metres: Any) -> Any:
        return self.shown(np.asarray(square_metres) / self.grid.cell_area)

    def tally(
        self, maps: Sequence[TiledRaster], classes: int, parts: "ZoneParts", context: Context
    ) -> Array:
        """Area by [part, class on the first map, class on the next, ...] of cells on all maps."""
        shape = (parts.count, *[classes] * len(maps))

        def count(tile: Tile) -> Array:
            layers = [plane.get(tile).ravel() for plane in maps]
            cells = np.flatnonzero(np.logical_and.reduce([each != OUTSIDE for each in layers]))
            keys = parts.at(tile, cells)
            for layer in layers:
                keys = keys * classes + layer[cells]
            return self.sum(tile, cells, keys, math.prod(shape))

        total = sum(context.map(count, maps[0].tiles()), np.zeros(math.prod(shape)))
        return np.reshape(total, shape)


class ZoneParts:
    """A zone or a partition. Part 0 is what lies outside; with no plane, all is part 1."""

    def __init__(self, plane: TiledRaster | None = None, labels: Sequence[str] = ("",)) -> None:
        self.plane = plane
        self.labels = list(labels)
        self.count = len(self.labels) + 1

    def of(self, tile: Tile) -> Array:
        if self.plane is None:
            return np.ones(tile.height * tile.width, np.uint8)
        return self.plane.get(tile).ravel()

    def at(self, tile: Tile, cells: Array) -> Array:
        return self.of(tile)[cells].astype(np.intp)
