"""A layer as a step, and the shapes that such steps share."""

import hashlib
import json
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from landlang.layers.grid import Grid
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster, tiles
from landlang.tasks.context import RASTER, RESULT, Context
from landlang.tasks.task import Task

# Fills `out`, and may return the step's result.
Fill = Callable[[TiledRaster, Context], Any]


class Layer(NamedTuple):
    """A zone is uint8, 0 or 1. Anything else is a float, NaN where unknown."""

    step: Task
    dtype: np.dtype
    land: Task | None = None  # the class map that it was derived from


class When(NamedTuple):
    year: int
    current: Task


class Canvas:
    """Makes steps whose result is a plane on one grid."""

    def __init__(self, grid: Grid) -> None:
        self.grid = grid
        self._key = hashlib.sha256(json.dumps(grid.describe()).encode()).hexdigest()

    def step(
        self,
        label: str,
        recipe: Any,
        needs: Iterable[Task | None],
        dtype: DTypeLike,
        fill: Fill,
        *,
        blank: float | None = None,
        memory: int = 0,
        tiled: bool = True,
    ) -> Task:
        shape, kind = self.grid.shape, np.dtype(dtype)
        if blank is None:
            blank = np.nan if kind.kind == "f" else 0

        def build(folder: Path, context: Context) -> None:
            result = fill(TiledRaster.create(folder / RASTER, shape, kind, blank), context)
            (folder / RESULT).write_text(json.dumps(result or {}))

        return Task(
            "read",
            label,
            [self._key, kind.name, recipe],
            filter(None, needs),
            build,
            disk=shape[0] * shape[1] * kind.itemsize,
            memory=memory,
            tiled=tiled,
        )


def tiles_of(land: TiledRaster | None, grid: Grid) -> Sequence[Tile]:
    return tiles(grid.shape) if land is None else land.tiles()


def put_on(land: TiledRaster | None, out: TiledRaster, tile: Tile, values: Array) -> None:
    """Store a tile, blank wherever `land` has no class."""
    if land is not None:
        values = np.where(land.get(tile) == OUTSIDE, np.array(out.fill, out.dtype), values)
    out.put(tile, values)
