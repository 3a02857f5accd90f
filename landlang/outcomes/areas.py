"""Counting land in true areas, one tile at a time.

A nominal cell is an area of `Grid.cell_area`. On a grid in degrees, the true area of a cell depends
on its latitude, so a cell may count as more or less than one nominal cell.
"""

import math
from collections.abc import Sequence
from typing import Any, Protocol

import numpy as np

from landlang.layers.grid import Grid
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


class TileSource(Protocol):
    """A raster, or anything else that can be read one tile at a time."""

    def get(self, tile: Tile) -> Array: ...


class AreaCounter:
    """Adds up areas in nominal cells, and converts them to the unit of the results.

    If all cells have the same size, a sum is a whole number and has no rounding error.
    `square_metres` is the size of one `unit`.
    """

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self.unit = "km2" if grid.units_known else "cells"
        self.square_metres = 1e6 if grid.units_known else grid.cell_area

    def sum(self, tile: Tile, cells: Array, keys: Array, size: int) -> Array:
        """Return the area under each key from 0 to `size - 1`.

        `cells` are indices into the flattened tile, and `keys` has one key for each of them.
        """
        if self.grid.equal_cells:
            return np.bincount(keys, minlength=size).astype(float)
        return np.bincount(keys, self.sizes(tile).ravel()[cells], size).astype(float)

    def sizes(self, tile: Tile) -> Array:
        """Return the true area of each cell of a tile, in nominal cells."""
        sizes = 1.0 if self.grid.equal_cells else self.grid.areas(tile) / self.grid.cell_area
        return np.broadcast_to(sizes, (tile.height, tile.width))

    def to_unit(self, cells: Any) -> Any:
        """Convert nominal cells to the unit of the results, as a number or as nested lists."""
        area = np.asarray(cells, float) * self.grid.cell_area / self.square_metres
        return (np.round(area, 9) + 0.0).tolist()

    def m2_to_unit(self, square_metres: Any) -> Any:
        """Convert square metres to the unit of the results."""
        return self.to_unit(np.asarray(square_metres) / self.grid.cell_area)

    def crosstab(
        self, maps: Sequence[TiledRaster], classes: int, parts: "ZoneParts", context: Context
    ) -> Array:
        """Return the area by [part, class on the first map, class on the second map, ...].

        Only cells that have a class on every map are counted.
        """
        shape = (parts.count, *[classes] * len(maps))

        def count(tile: Tile) -> Array:
            layers = [raster.get(tile).ravel() for raster in maps]
            cells = np.flatnonzero(np.logical_and.reduce([each != OUTSIDE for each in layers]))
            keys = parts.at(tile, cells)
            for layer in layers:
                keys = keys * classes + layer[cells]
            return self.sum(tile, cells, keys, math.prod(shape))

        total = sum(context.map(count, maps[0].tiles()), np.zeros(math.prod(shape)))
        return np.reshape(total, shape)


class ZoneParts:
    """A zone or a partition, as a raster of part numbers.

    Part 0 is the land outside it, and `labels` names the parts from 1 upwards. If there is no
    raster, all land is in part 1.
    """

    def __init__(self, raster: TiledRaster | None = None, labels: Sequence[str] = ("",)) -> None:
        self.raster = raster
        self.labels = list(labels)
        self.count = len(self.labels) + 1

    def of(self, tile: Tile) -> Array:
        """Return the part of every cell of a tile, as a flat array."""
        if self.raster is None:
            return np.ones(tile.height * tile.width, np.uint8)
        return self.raster.get(tile).ravel()

    def at(self, tile: Tile, cells: Array) -> Array:
        """Return the parts of `cells`, which are indices into the flattened tile."""
        return self.of(tile)[cells].astype(np.intp)
