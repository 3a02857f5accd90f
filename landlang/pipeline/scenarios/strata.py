"""The tasks that divide the land into strata, and count its cells by stratum."""

import numpy as np

from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.planner.rows import distinct_rows
from landlang.raster.tiled import OUTSIDE, Array, Shape, Tile, tiles
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

COUNTS = "counts"


def strata_task(grid: Grid, zones: list[Task], end_map: Task | None) -> Task:
    """Return the task whose raster gives each cell's stratum.

    Its result gives each stratum's value in every zone. With `end_map`, one more value says whether
    that map has a class in the stratum.
    """
    disk = 4 * grid.cells * bool(zones or end_map)
    return Task("read", "overlay the zones", call(_overlay, grid.shape, zones, end_map), disk=disk)


def count_task(land: Landscape, strata: Task, years: tuple[int, ...], area: bool = False) -> Task:
    """Count cells by [stratum, class in each of `years`]. With `area`, sum their areas instead."""
    maps, classes = [land.map(year) for year in years], len(land.study.classes)
    weighted_on = land.grid if area and not land.grid.equal_cells else None
    label = f"count {' to '.join(map(str, years))} by zone"
    return Task("read", label, call(_count, strata, maps, classes, weighted_on))


def borders_task(land: Landscape, year: int) -> Task:
    """Count how often two classes are neighbours, as [class, class], in a sample of the rows."""
    count = call(_count_borders, land.map(year), len(land.study.classes))
    return Task("read", f"count borders in {year}", count)


def counted(task: Task, context: Context) -> Array:
    """Return the table of a `count_task` or a `borders_task`."""
    return context.run(task).read_array(COUNTS)


def _overlay(context: Context, shape: Shape, zones: list[Task], end_map: Task | None) -> object:
    rasters = [context.raster(zone) for zone in zones]
    end = end_map and context.raster(end_map)

    def stretches(tile: Tile) -> tuple[Array, Array]:
        """Return the values and the length of each stretch of equal cells."""
        columns = [raster.get(tile).ravel() for raster in rasters]
        columns += [end.get(tile).ravel() != OUTSIDE] if end else []
        begins = np.zeros(tile.height * tile.width, bool)
        begins[0] = True
        for column in columns:
            begins[1:] |= column[1:] != column[:-1]
        starts = np.flatnonzero(begins)
        values = np.array([column[starts] for column in columns], np.int64)
        return values.reshape(len(columns), len(starts)).T, np.diff(starts, append=begins.size)

    def write(tile: Tile) -> None:
        values, lengths = stretches(tile)
        rows, index = distinct_rows(values)
        strata = np.array([number[row] for row in map(tuple, rows.tolist())], np.uint32)
        out.put(tile, np.repeat(strata[index], lengths).reshape(tile.height, tile.width))

    found = context.map(lambda tile: distinct_rows(stretches(tile)[0])[0], tiles(shape))
    table = distinct_rows(np.concatenate(list(found)))[0]
    number = {row: stratum for stratum, row in enumerate(map(tuple, table.tolist()))}
    out = context.output.create_raster(shape, np.uint32, 0)
    context.each(write, tiles(shape) if len(table) > 1 else [])
    return table.tolist()


def _count(
    context: Context, strata: Task, maps: list[Task], classes: int, grid: Grid | None
) -> None:
    rasters, stratum_map = [context.raster(task) for task in maps], context.raster(strata)
    size = (classes + 1) ** len(rasters)
    total = np.zeros((len(context.result(strata)), size), float if grid else np.int64)

    def count(tile: Tile) -> tuple[int, Array]:
        code = stratum_map.get(tile)
        first = int(code.min())
        code = code - np.uint32(first)
        for raster in rasters:
            code = code * np.uint32(classes + 1) + np.minimum(raster.get(tile), classes)
        weights = None
        if grid:
            weights = np.broadcast_to(grid.areas(tile) / grid.cell_area, code.shape).ravel()
        return first * size, np.bincount(code.ravel(), weights)

    for offset, counts in context.map(count, rasters[0].tiles()):
        total.ravel()[offset : offset + len(counts)] += counts
    table = total.reshape(-1, *[classes + 1] * len(rasters))
    context.output.write_array(COUNTS, table[(slice(None), *[slice(classes)] * len(rasters))])


def _count_borders(context: Context, land: Task, classes: int) -> None:
    raster = context.raster(land)

    def count(tile: Tile) -> Array:
        rows = np.minimum(raster.get(tile)[:: 1 + tile.height // 64], classes).astype(np.int32)
        pairs = rows[:, 1:] * (classes + 1) + rows[:, :-1]
        return np.bincount(pairs.ravel(), minlength=(classes + 1) ** 2)

    table = np.sum(list(context.map(count, raster.tiles())), axis=0)
    table = table.reshape(classes + 1, -1)[:classes, :classes]
    context.output.write_array(COUNTS, table + table.T)
