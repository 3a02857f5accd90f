"""Telling the cells that `target A -> B` added from those that the trend converted.

The planner assumes that every such conversion in the rule's zone must keep its new class. Only the
added area must. The rest is set free here, so that the rule does not slow the trend's own turnover.
"""

from dataclasses import dataclass
from functools import partial

import numpy as np

from landlang.allocation.by_tile import ByTile, TilePart, positions_in
from landlang.allocation.cuts import Cuts, Ranking, find_cuts
from landlang.allocation.inputs import ChangedCells, Changes
from landlang.layers.grid import Grid
from landlang.planner import additions
from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import CellGroups
from landlang.raster.tiled import Array, Tile, TiledRaster
from landlang.simulation.state import LandState, Members, cell_areas
from landlang.tasks.context import Context

# From its highest bit down, a key has 1 if no earlier rule added the cell, the 16 bits of the
# score's code, and then this many bits that put lower cells first.
CELL_BITS = 47


@dataclass(frozen=True)
class _Addition:
    """What one rule adds in a step."""

    parts: Array  # [group, new class]: the part that such a change counts in, or -1
    cuts: Cuts  # [part]: the last cell that counts as added


def with_only_additions_held(
    land: LandState,
    before: CellGroups,
    changes: Changes,
    constraints: Constraints,
    scores: TiledRaster,
    context: Context,
) -> LandState:
    """Return the land after `changes`, where the best cells of each part count as added."""
    earlier: tuple[_Addition, ...] = ()
    for limit in additions.floors(constraints, before.step):
        converted = limit.coefficients[before.classes] < 0
        parts = np.where(converted, limit.part[before.strata][:, None], -1).astype(np.int64)
        rank = partial(_ranked, earlier, parts, scores, land.grid)
        ranked = ByTile.of(context.map(rank, changes.parts()), context)
        wanted = -limit.upper_bound[before.step] - TOLERANCE
        cuts = find_cuts(TilePart.load, ranked.parts(), wanted, context)[0]
        earlier += (_Addition(parts, cuts),)
        others = context.map(partial(_not_added, cuts, land.group_map), ranked.parts())
        column = additions.stays(constraints)[limit.rule]
        land = land.forgetting(ByTile.of(others, context), column, context)
    return land


def _ranked(
    earlier: tuple[_Addition, ...],
    parts: Array,
    scores: TiledRaster,
    grid: Grid,
    changed: TilePart[ChangedCells],
) -> tuple[Tile, Ranking]:
    """Return the changes of a tile that a rule may count as added."""
    tile, (cells, groups, targets, _) = changed.tile, changed.load()
    codes = scores.get(tile).reshape(parts.shape[1], -1)
    codes = codes[targets, positions_in(tile, cells, grid.shape[1])].astype(np.int64)
    free = np.uint64(1 << 63)
    keys = (codes << CELL_BITS | (1 << CELL_BITS) - 1 - cells).astype(np.uint64) | free
    for addition in earlier:
        part = addition.parts[groups, targets]
        keys[(part >= 0) & addition.cuts.take(part, keys, cells)] &= ~free
    part = parts[groups, targets]
    part, keys, cells = (column[part >= 0] for column in (part, keys, cells))
    return tile, Ranking(part, keys, cells, cell_areas(grid, tile, cells))


def _not_added(
    cuts: Cuts, group_map: TiledRaster, ranked: TilePart[Ranking]
) -> tuple[Tile, Members]:
    tile, rows = ranked.tile, ranked.load()
    cells = rows.cells[~cuts.take(rows.contests, rows.keys, rows.cells)]
    groups = group_map.get(tile).take(positions_in(tile, cells, group_map.shape[1]))
    return tile, Members(cells, groups)
