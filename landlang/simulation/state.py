"""The land during a simulation: the class of each cell, and the group that it belongs to."""

import contextlib
import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from landlang.allocation.by_tile import ByTile, TilePart, positions_in
from landlang.allocation.engine.working_map import write_changed
from landlang.allocation.inputs import ChangedCells, Changes
from landlang.demand.counts import LandCounts
from landlang.layers.grid import Grid
from landlang.planner.constraints import Constraints
from landlang.planner.groups import (
    MOVED,
    CellGroups,
    Moves,
    groups_after,
    groups_at_start,
)
from landlang.planner.rows import distinct_rows
from landlang.raster.tiled import Array, Tile, TiledRaster
from landlang.tasks.context import Context


class Members(NamedTuple):
    """Some cells, and the group that each is in."""

    cells: Array
    groups: Array


class StartLand(NamedTuple):
    """The class and the stratum of each cell in the start year."""

    classes: TiledRaster
    strata: TiledRaster
    grid: Grid


@dataclass(frozen=True)
class LandState:
    """The land between two steps.

    A cell stays in its group until it changes class. So a step rewrites `group_map` only where
    cells change. It does so in place: do not use a state again after calling its `after`.
    """

    groups: CellGroups
    classes: TiledRaster
    group_map: TiledRaster  # each cell's index in `groups`
    grid: Grid

    def in_new_period(self) -> "LandState":
        """Return the land, with no cell marked as having changed in this period."""
        state = self.groups.state.copy()
        state[:, MOVED] = 0
        return replace(self, groups=replace(self.groups, state=state))

    def by_stratum(self, counts: LandCounts) -> tuple[Array, Array]:
        """Return the cells and their area, each by [stratum, class]."""
        groups, shape = self.groups, counts.area[counts.start].shape
        place = groups.strata * shape[1] + groups.classes
        cells, area = (
            np.bincount(place, each, math.prod(shape)) for each in (groups.cells, groups.area)
        )
        return cells.reshape(shape), area.reshape(shape)

    def count_moves(self, changes: Changes, classes: int) -> Moves:
        """Return the changes, counted by group and new class."""
        shape = (len(self.groups.cells), classes)
        cells, area = np.zeros(shape, np.int64), np.zeros(shape)
        for tile, rows in changes:
            index = rows.groups.astype(np.int64) * classes + rows.targets
            np.add.at(cells.ravel(), index, 1)
            if not self.grid.equal_cells:
                np.add.at(area.ravel(), index, cell_areas(self.grid, tile, rows.cells))
        return Moves(cells, cells * 1.0 if self.grid.equal_cells else area)

    def forgetting(self, members: ByTile[Members], column: int, context: Context) -> "LandState":
        """Return the land with no memory in a `column` of the state, for some cells."""
        groups = self.groups
        cells, area = np.zeros(len(groups.cells), np.int64), np.zeros(len(groups.cells))
        for tile, rows in members:
            np.add.at(cells, rows.groups, 1)
            np.add.at(area, rows.groups, cell_areas(self.grid, tile, rows.cells))
        sources, new_group = np.flatnonzero(cells), len(cells) + (cells > 0).cumsum() - 1
        context.each(partial(_move_members, self.group_map, new_group), members.parts())
        state = groups.state[sources]
        state[:, column] = 0
        cells = np.append(groups.cells - cells, cells[sources]).astype(np.int64)
        area = np.append(groups.area - area, area[sources]) * (cells > 0)
        state = np.concatenate([groups.state, state])
        return replace(self, groups=replace(groups, state=state, cells=cells, area=area))

    def changes_to(self, later: TiledRaster, context: Context) -> Changes:
        """Return the changes that lead to the map `later`."""
        classes, group_map = self.classes, self.group_map

        def differing(tile: Tile) -> tuple[Tile, ChangedCells]:
            new = later.get(tile)
            at = np.flatnonzero(new != classes.get(tile))
            rows, cols = np.divmod(at, tile.width)
            cells = (rows + tile.row) * later.shape[1] + cols + tile.col
            groups = group_map.get(tile).take(at)
            return tile, ChangedCells(cells, groups, new.take(at), np.zeros(at.size, bool))

        return ByTile.of(context.map(differing, later.tiles()), context)

    def after(
        self,
        constraints: Constraints,
        changes: Changes,
        moves: Moves,
        out: TiledRaster | None,
        context: Context,
    ) -> "LandState":
        """Return the land after the changes, and write its map to `out`.

        With no `out`, only the groups are updated, and the caller must supply the new map.
        """
        groups, new_group = self._regroup(constraints, moves)
        context.each(partial(_move_changed, self.group_map, new_group), changes.parts())
        if out is None:
            return replace(self, groups=groups)
        # The next step reads the map again, so it is made in memory if there is room.
        classes = resident(out, context)
        write_changed(self.classes, changes, classes, context)
        if classes is not out:
            context.each(lambda tile: out.put(tile, classes.get(tile)), classes.tiles())
        return replace(self, groups=groups, classes=classes)

    def _regroup(self, constraints: Constraints, moves: Moves) -> tuple[CellGroups, Array]:
        """Return the groups after the moves, and the new group of each [old group, new class]."""
        old = len(self.groups.cells)
        after = groups_after(constraints, self.groups, moves)
        # Cells that moved join the first group with the same state, which may be a new one.
        alike = distinct_rows(after.state[1:])[1]
        first = np.unique(alike, return_index=True)[1][alike] + 1
        home = np.concatenate([np.arange(old), first[old - 1 :]])
        kept, group = np.unique(home, return_inverse=True)
        cells, area = (np.bincount(group, amount) for amount in (after.cells, after.area))
        new_group = np.zeros(moves.cells.shape, np.uint32)
        new_group[moves.cells > 0] = group[old:]
        return replace(
            after, state=after.state[kept], cells=cells.astype(np.int64), area=area
        ), new_group


def cell_areas(grid: Grid, tile: Tile, cells: Array) -> Array:
    """Return the area of some cells of a tile, in nominal cells."""
    if grid.equal_cells:
        return np.ones(len(cells))
    rows, cols = np.divmod(cells, grid.shape[1])
    areas = np.broadcast_to(grid.areas(tile), tile[2:])[rows - tile.row, cols - tile.col]
    return areas.astype(float) / grid.cell_area


def _move_changed(group_map: TiledRaster, new_group: Array, part: TilePart[ChangedCells]) -> None:
    rows = part.load()
    _set_groups(group_map, part.tile, rows.cells, new_group[rows.groups, rows.targets])


def _move_members(group_map: TiledRaster, new_group: Array, part: TilePart[Members]) -> None:
    rows = part.load()
    _set_groups(group_map, part.tile, rows.cells, new_group[rows.groups])


def _set_groups(group_map: TiledRaster, tile: Tile, cells: Array, groups: Array) -> None:
    """The new groups must not depend on `group_map`, because a cluster may do this twice."""
    members = group_map.get(tile)
    np.put(members, positions_in(tile, cells, group_map.shape[1]), groups)
    group_map.put(tile, members)


@contextlib.contextmanager
def open_land(
    start: StartLand, constraints: Constraints, counts: LandCounts, context: Context
) -> Iterator[LandState]:
    """Give the land in the start year. Its map of groups lasts until the block ends."""
    groups, classes = groups_at_start(constraints, counts), resident(start.classes, context)
    group_of = np.zeros((groups.strata.max() + 2, 256), np.uint32)
    group_of[groups.strata[1:], groups.classes[1:]] = np.arange(1, len(groups.cells))

    def label(tile: Tile) -> None:
        codes = classes.get(tile)
        if start.strata.has(tile):
            codes = (start.strata.get(tile) << np.uint32(8)) | codes
        group_map.put(tile, group_of.take(codes, mode="clip"))

    with context.cache.scratch() as scratch:
        group_map = resident(scratch.create_raster(classes.shape, np.uint32, 0), context)
        context.each(label, classes.tiles())
        yield LandState(groups, classes, group_map, start.grid)


def resident(raster: TiledRaster, context: Context) -> TiledRaster:
    """Return the raster in memory, if the budget has room for five like it."""
    return raster.in_memory() if raster.nbytes <= context.spare_memory // 5 else raster
