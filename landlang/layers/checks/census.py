"""Counting what a file's layer holds on the land: its values, and where it has none."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from landlang.layers.extent import grid_offset, lie_on
from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.raster.tiled import Array, Tile, tiles
from landlang.study.expressions import Raster
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

# Values are listed only if there are no more than this many.
FEW_VALUES = 256
# To tell a gap from scattered holes, the grid's longer side is cut into this many blocks.
BLOCKS = 16
SAMPLES = 100_000


class Census(NamedTuple):
    """All but `values` are numbers of cells."""

    cells: int  # that were looked at
    known: int
    beyond: float  # outside the file's extent
    in_gaps: int  # in blocks with no value at all
    values: dict[float, int] | None  # the cells of each value, or None if there are many values


def census(
    grid: Grid,
    layer: Task,
    extent: Grid | None,
    within: Task | None,
    context: Context,
    tally: bool = False,
) -> Census:
    """Count on the cells of `within`, which is a class map or a zone, or else on the whole grid.

    The values are listed only with `tally`, because that takes the most time.
    """
    count = call(_count, grid, layer, extent, within, tally)
    found = context.result(Task("read", f"coverage of {layer.label}", count))
    cells, known, beyond, in_gaps, values = found
    return Census(cells, known, beyond, in_gaps, None if values is None else dict(values))


def raster_census(land: Landscape, node: Raster, within: Task | None, context: Context) -> Census:
    """Return the census of a raster file, with its values as the file has them."""
    if grid_offset(land.sources.raster(node).grid, land.grid) is None:
        node = node.model_copy(update={"categorical": True})  # Interpolation would blur them.
    layer, extent = land.files.raster(node).task, land.sources.raster(node).grid
    return census(land.grid, layer, extent, within, context, tally=True)


def _count(
    context: Context, grid: Grid, layer: Task, extent: Grid | None, within: Task | None, tally: bool
) -> list[Any]:
    raster, area = context.raster(layer), context.raster(within) if within else None
    wanted = area.tiles() if area else tiles(grid.shape)
    side = max(8, -(-max(grid.shape) // BLOCKS))
    values: Counter[float] = Counter()

    def count(tile: Tile) -> tuple[Array, float, Counter[float]]:
        held = raster.get(tile)
        inside = area.get(tile) != area.fill if area else np.ones(held.shape, bool)
        known = inside & (~np.isnan(held) if held.dtype.kind == "f" else held != raster.fill)
        by_block = np.array([_by_block(each, tile, side) for each in (inside, known)])
        beyond = 0.0
        if extent is not None and (missing := np.flatnonzero(inside & ~known)).size:
            rows, cols = np.divmod(
                missing[:: 1 + missing.size * len(wanted) // SAMPLES], tile.width
            )
            reached = lie_on(extent, grid, rows + tile.row + 0.5, cols + tile.col + 0.5)
            beyond = missing.size * (1 - reached.mean())
        # Once there are many values, no further tile can change the result.
        tallies = tally and len(values) <= FEW_VALUES
        return by_block, beyond, _tally(held[known]) if tallies else Counter()

    blocks, beyond = np.zeros((2, BLOCKS, BLOCKS), np.int64), 0.0
    for by_block, more_beyond, more_values in context.map(count, wanted):
        blocks, beyond = blocks + by_block, beyond + more_beyond
        values.update(more_values)
    cells, known = blocks.sum(axis=(1, 2)).tolist()
    listed = sorted(values.items()) if tally and len(values) <= FEW_VALUES else None
    return [cells, known, float(beyond), int(blocks[0][blocks[1] == 0].sum()), listed]


def _by_block(cells: Array, tile: Tile, side: int) -> Array:
    """Return the number of a tile's true cells in each block of the grid."""
    rows, cols = (np.arange(part.start, part.stop) // side for part in tile.slices)
    counts = np.zeros((BLOCKS, BLOCKS), np.int64)
    for row in np.unique(rows):
        counts[row] = np.bincount(cols, np.count_nonzero(cells[rows == row], axis=0), BLOCKS)
    return counts


def _tally(values: Array) -> Counter[float]:
    """Count the values, or only a few too many of them. Most cells repeat the one before."""
    starts = np.flatnonzero(np.append(values.size > 0, values[1:] != values[:-1]))
    distinct, which = np.unique(values[starts], return_inverse=True)
    counts = np.bincount(which, np.diff(starts, append=values.size)).astype(int)
    return Counter(dict(zip(distinct[: FEW_VALUES + 1].tolist(), counts.tolist(), strict=False)))
