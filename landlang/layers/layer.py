"""A layer is a raster on the study's grid. This module has what all layer tasks share."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from landlang.layers.grid import Grid
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster, tiles
from landlang.tasks.context import Context
from landlang.tasks.inputs import FunctionCall, call
from landlang.tasks.task import Task

# A zone is 1 inside and 0 outside. A quantity is NaN where it is unknown.
ZONE, QUANTITY = np.dtype(np.uint8), np.dtype(np.float32)


class Layer(NamedTuple):
    """The task that makes a layer, and the type of the layer's values."""

    task: Task
    dtype: np.dtype
    land: Task | None = None  # the class map that the layer was derived from, if any


def layer_task(
    label: str,
    call: FunctionCall,
    grid: Grid,
    dtype: DTypeLike,
    *,
    digests: Mapping[Path, str] = {},
    memory: int = 0,
    tiled: bool = True,
) -> Task:
    """Return a task whose function writes one raster of `dtype` on the grid."""
    disk = grid.cells * np.dtype(dtype).itemsize
    return Task("read", label, call, digests=digests, disk=disk, memory=memory, tiled=tiled)


def new_layer(context: Context, grid: Grid, dtype: DTypeLike) -> TiledRaster:
    """Create the running task's raster. Cells start as NaN, or as 0 in a type that has no NaN."""
    fill = np.nan if np.dtype(dtype).kind == "f" else 0
    return context.output.create_raster(grid.shape, dtype, fill)


def tiles_of(land: TiledRaster | None, grid: Grid) -> Sequence[Tile]:
    """Return the tiles that have land. With no class map, return every tile."""
    return tiles(grid.shape) if land is None else land.tiles()


def put_on(land: TiledRaster | None, out: TiledRaster, tile: Tile, values: Array) -> None:
    """Store a tile, and leave it empty wherever `land` has no class."""
    if land is not None:
        values = np.where(land.get(tile) == OUTSIDE, np.array(out.fill, out.dtype), values)
    out.put(tile, values)


def map_task(year: int, classes: TiledRaster) -> Task:
    """Return a task for a map that exists already, so that layers can be derived from it."""
    work = call(_copy_map, classes)
    return Task("predict", f"simulated map of {year}", work, disk=classes.nbytes, tiled=True)


def _copy_map(context: Context, source: TiledRaster) -> None:
    out = context.output.create_raster(source.shape, np.uint8, OUTSIDE)
    context.each(lambda tile: out.put(tile, source.get(tile)), source.tiles())
