"""The land during a simulation: each cell's class, and its group in a table of kinds."""

import contextlib
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from landlang.allocation.inputs import Changes
from landlang.layers.grid import Grid
from landlang.pipeline.scenarios.counts import Survey
from landlang.planner.constraints import Constraints
from landlang.planner.groups import MOVED, CellGroups, Moves, distinct_rows, groups_after
from landlang.raster.tiled import TILE, Array, Tile, TiledRaster, tile_at
from landlang.tasks.context import Context


class LandState:
    """A cell keeps its group until it changes, so a step rewrites only the cells that it moves."""

    def __init__(
        self,
        groups: CellGroups,
        classes: TiledRaster,
        strata: TiledRaster,
        group_map: TiledRaster,
        grid: Grid,
        context: Context,
    ) -> None:
        """`groups` is an empty plane to work in."""
        self.groups, self.classes, self.group_map = groups, classes, group_map
        self._grid, self._context = grid, context
        group_of = np.zeros((groups.strata.max() + 2, 256), np.uint32)
        group_of[groups.strata[1:], groups.classes[1:]] = np.arange(1, len(groups.cells))

        def label(tile: Tile) -> None:
            codes = classes.get(tile)
            if strata.has(tile):
                codes = (strata.get(tile) << np.uint32(8)) | codes
            group_map.put(tile, group_of.take(codes, mode="clip"))

        context.each(label, classes.tiles())

    def open_period(self) -> None:
        state = self.groups.state.copy()
        state[:, MOVED] = 0
        self.groups = replace(self.groups, state=state)

    def moves(self, changes: Changes, classes: int) -> Moves:
        shape = (len(self.groups.cells), classes)
        arcs = changes.groups.astype(np.int64) * classes + changes.targets
        cells = np.bincount(arcs, minlength=shape[0] * classes).reshape(shape)
        if self._grid.equal_cells:
            return Moves(cells, cells * 1.0)
        areas = np.empty(len(arcs))
        for tile, (index, where) in self._by_tile(changes).items():
            areas[index] = np.broadcast_to(self._grid.areas(tile), tile[2:])[where]
        return Moves(
            cells, np.bincount(arcs, areas / self._grid.cell_area, cells.size).reshape(shape)
        )

    def changes_to(self, later: TiledRaster) -> Changes:
        def differing(tile: Tile) -> tuple[Array, ...]:
            new = later.get(tile)
            rows, cols = np.nonzero(new != self.classes.get(tile))
            cells = (rows + tile.row) * later.shape[1] + cols + tile.col
            return cells, self.group_map.get(tile)[rows, cols], new[rows, cols]

        parts = list(self._context.map(differing, later.tiles()))
        return Changes(*(np.concatenate(column) for column in zip(*parts, strict=True)))

    def advance(
        self, constraints: Constraints, changes: Changes, moves: Moves, out: TiledRaster | None
    ) -> None:
        """Make the changes. The new map is written to `out`, and the caller sets `classes`."""
        known = len(self.groups.cells)
        after = groups_after(constraints, self.groups, moves)
        # An arrival joins the first group with its facts, which may be its own new one.
        alike = distinct_rows(after.state[1:])[1]
        first = np.unique(alike, return_index=True)[1][alike] + 1
        home = np.concatenate([np.arange(known), first[known - 1 :]])
        kept, group = np.unique(home, return_inverse=True)
        cells, area = (np.bincount(group, amount) for amount in (after.cells, after.area))
        self.groups = CellGroups(after.step, after.state[kept], cells.astype(np.int64), area)
        arrival = np.zeros(moves.cells.shape, np.uint32)
        arrival[moves.cells > 0] = group[known:]
        touched = self._by_tile(changes)

        def write(tile: Tile) -> None:
            classes = self.classes.get(tile)
            if tile in touched:
                index, where = touched[tile]
                groups, classes = self.group_map.get(tile), classes.copy()
                groups[where] = arrival[changes.groups[index], changes.targets[index]]
                classes[where] = changes.targets[index]
                self.group_map.put(tile, groups)
            if out is not None:
                out.put(tile, classes)

        self._context.each(write, self.classes.tiles())

    def _by_tile(self, changes: Changes) -> dict[Tile, tuple[Array, tuple[Array, Array]]]:
        """For each tile with changes: which they are, and their rows and columns within it."""
        shape = self.classes.shape
        rows, cols = np.divmod(changes.cells, shape[1])
        number = rows // TILE * (shape[1] // TILE + 1) + cols // TILE
        order = np.argsort(number.astype(np.min_scalar_type(number.max(initial=0))), kind="stable")
        found = {}
        for index in np.split(order, np.flatnonzero(np.diff(number[order])) + 1):
            if len(index):
                tile = tile_at(shape, int(rows[index[0]]), int(cols[index[0]]))
                found[tile] = (index, (rows[index] - tile.row, cols[index] - tile.col))
        return found


@contextlib.contextmanager
def open_state(survey: Survey, groups: CellGroups, context: Context) -> Iterator[LandState]:
    """The land at the start of a course."""
    land = survey.land
    classes, strata = context.raster(land.map(survey.spec.start)), context.raster(survey.strata)
    with context.cache.scratch() as folder:
        group_map = resident(TiledRaster.create(folder, classes.shape, np.uint32, 0), context)
        yield LandState(groups, resident(classes, context), strata, group_map, land.grid, context)


def resident(plane: TiledRaster, context: Context) -> TiledRaster:
    """The plane in memory, if the budget has room for it beside the others of a simulation."""
    return plane.in_memory() if plane.nbytes <= context.spare_memory // 5 else plane
