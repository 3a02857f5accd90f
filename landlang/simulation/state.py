"""The land during a simulation: the class of each cell, and the group that it belongs to."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from landlang.allocation.inputs import Changes
from landlang.demand.counts import LandCounts
from landlang.layers.grid import Grid
from landlang.planner.constraints import Constraints
from landlang.planner.groups import (
    MOVED,
    CellGroups,
    Moves,
    distinct_rows,
    groups_after,
    groups_at_start,
)
from landlang.raster.tiled import TILE, Array, Tile, TiledRaster, tile_at
from landlang.tasks.context import Context

_ByTile = dict[Tile, tuple[Array, tuple[Array, Array]]]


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
        groups = self.groups
        cells, area = (np.zeros(counts.area[counts.start].shape) for _ in range(2))
        np.add.at(cells, (groups.strata, groups.classes), groups.cells)
        np.add.at(area, (groups.strata, groups.classes), groups.area)
        return cells, area

    def count_moves(self, changes: Changes, classes: int) -> Moves:
        """Return the changes, counted by group and new class."""
        shape = (len(self.groups.cells), classes)
        index = changes.groups.astype(np.int64) * classes + changes.targets
        cells = np.bincount(index, minlength=shape[0] * classes).reshape(shape)
        if self.grid.equal_cells:
            return Moves(cells, cells * 1.0)
        return Moves(cells, np.bincount(index, self.areas(changes), cells.size).reshape(shape))

    def areas(self, changes: Changes) -> Array:
        """Return the area of each changed cell, in nominal cells."""
        if self.grid.equal_cells:
            return np.ones(len(changes.cells))
        areas = np.empty(len(changes.cells))
        for tile, (which, where) in self._by_tile(changes).items():
            areas[which] = np.broadcast_to(self.grid.areas(tile), tile[2:])[where]
        return areas / self.grid.cell_area

    def scores(self, changes: Changes, scores: TiledRaster) -> Array:
        """Return the code of each changed cell's score for its new class."""
        found = np.empty(len(changes.cells), np.int64)
        for tile, (which, where) in self._by_tile(changes).items():
            found[which] = scores.get(tile)[changes.targets[which], *where]
        return found

    def forgetting(self, changes: Changes, column: int) -> "LandState":
        """Return the land with no memory in a `column` of the state, for the cells of `changes`."""
        groups, touched = self.groups, self._by_tile(changes)
        old = np.empty(len(changes.cells), np.int64)
        for tile, (which, where) in touched.items():
            old[which] = self.group_map.get(tile)[where]
        sources, new = np.unique(old, return_inverse=True)
        state = groups.state[sources]
        state[:, column] = 0
        new += len(groups.cells)
        for tile, (which, where) in touched.items():
            members = self.group_map.get(tile)
            members[where] = new[which]
            self.group_map.put(tile, members)

        def moved(amounts: Array, by_cell: Array) -> Array:
            size = len(amounts) + len(state)
            gains = np.bincount(new, by_cell, size) - np.bincount(old, by_cell, size)
            return np.append(amounts, np.zeros(len(state))) + gains

        cells = moved(groups.cells, np.ones(len(old))).astype(np.int64)
        area = moved(groups.area, self.areas(changes)) * (cells > 0)
        state = np.concatenate([groups.state, state])
        return replace(self, groups=replace(groups, state=state, cells=cells, area=area))

    def changes_to(self, later: TiledRaster, context: Context) -> Changes:
        """Return the changes that lead to the map `later`."""

        def differing(tile: Tile) -> tuple[Array, ...]:
            new = later.get(tile)
            rows, cols = np.nonzero(new != self.classes.get(tile))
            cells = (rows + tile.row) * later.shape[1] + cols + tile.col
            groups = self.group_map.get(tile)[rows, cols]
            return cells, groups, new[rows, cols], np.zeros(cells.size, bool)

        parts = list(context.map(differing, later.tiles()))
        return Changes(*(np.concatenate(column) for column in zip(*parts, strict=True)))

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
        touched = self._by_tile(changes)

        def regroup(tile: Tile) -> None:
            (which, where), members = touched[tile], self.group_map.get(tile)
            members[where] = new_group[changes.groups[which], changes.targets[which]]
            self.group_map.put(tile, members)

        context.each(regroup, touched)
        if out is not None:
            self._write(touched, changes, out, context)
        return replace(self, groups=groups, classes=resident(out, context) if out else self.classes)

    def write_changed(self, changes: Changes, out: TiledRaster, context: Context) -> None:
        """Write the map with these changes to `out`, and leave the land as it is."""
        self._write(self._by_tile(changes), changes, out, context)

    def _write(
        self, touched: _ByTile, changes: Changes, out: TiledRaster, context: Context
    ) -> None:
        def write(tile: Tile) -> None:
            classes = self.classes.get(tile)
            if tile in touched:
                which, where = touched[tile]
                classes = classes.copy()
                classes[where] = changes.targets[which]
            out.put(tile, classes)

        context.each(write, self.classes.tiles())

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

    def _by_tile(self, changes: Changes) -> _ByTile:
        """Return, for each tile with changes, their indices and their rows and columns in it."""
        shape = self.classes.shape
        rows, cols = np.divmod(changes.cells, shape[1])
        number = rows // TILE * (shape[1] // TILE + 1) + cols // TILE
        order = np.argsort(number.astype(np.min_scalar_type(number.max(initial=0))), kind="stable")
        found = {}
        for which in np.split(order, np.flatnonzero(np.diff(number[order])) + 1):
            if len(which):
                tile = tile_at(shape, int(rows[which[0]]), int(cols[which[0]]))
                found[tile] = (which, (rows[which] - tile.row, cols[which] - tile.col))
        return found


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
