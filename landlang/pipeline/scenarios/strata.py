"""The steps that count the land by stratum, for the planner."""

import io
import json
from pathlib import Path

import numpy as np

from landlang.layers.landscape import Landscape
from landlang.planner.groups import distinct_rows
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster, tiles
from landlang.tasks.context import RASTER, RESULT, Context
from landlang.tasks.task import Task

TABLE = "table.npy"


def overlay_step(land: Landscape, zones: list[Task], end_map: Task | None) -> Task:
    """A plane of strata, and a table of each one's value in every zone.

    With `end_map`, a last column says whether that map has a class there.
    """
    shape = land.grid.shape

    def build(folder: Path, context: Context) -> None:
        planes = [context.raster(zone) for zone in zones]
        end = end_map and context.raster(end_map)

        def runs(tile: Tile) -> tuple[Array, Array]:
            """Each stretch of like cells, as its values and its length."""
            columns = [plane.get(tile).ravel() for plane in planes]
            columns += [end.get(tile).ravel() != OUTSIDE] if end else []
            opens = np.zeros(tile.height * tile.width, bool)
            opens[0] = True
            for column in columns:
                opens[1:] |= column[1:] != column[:-1]
            starts = np.flatnonzero(opens)
            values = np.array([column[starts] for column in columns], np.int64)
            return values.reshape(len(columns), len(starts)).T, np.diff(starts, append=opens.size)

        def write(tile: Tile) -> None:
            values, lengths = runs(tile)
            rows, index = distinct_rows(values)
            strata = np.array([number[row] for row in map(tuple, rows.tolist())], np.uint32)
            out.put(tile, np.repeat(strata[index], lengths).reshape(tile.height, tile.width))

        found = context.map(lambda tile: distinct_rows(runs(tile)[0])[0], tiles(shape))
        table = distinct_rows(np.concatenate(list(found)))[0]
        number = {row: stratum for stratum, row in enumerate(map(tuple, table.tolist()))}
        out = TiledRaster.create(folder / RASTER, shape, np.uint32, 0)
        context.each(write, tiles(shape) if len(table) > 1 else [])
        (folder / RESULT).write_text(json.dumps(table.tolist()))

    needs = [*zones, *([end_map] if end_map else [])]
    disk = 4 * shape[0] * shape[1] * bool(needs)
    return Task("read", "overlay the zones", ["strata", shape, len(zones)], needs, build, disk=disk)


def count_step(land: Landscape, strata: Task, years: tuple[int, ...], area: bool = False) -> Task:
    """[stratum, class in each of `years`]: cells, or with `area` their area in nominal cells."""
    maps, classes, grid = [land.map(year) for year in years], len(land.study.classes), land.grid
    weighted = area and not grid.equal_cells

    def build(folder: Path, context: Context) -> None:
        planes, zoning = [context.raster(step) for step in maps], context.raster(strata)
        size = (classes + 1) ** len(planes)
        total = np.zeros((len(context.result(strata)), size), float if weighted else np.int64)

        def count(tile: Tile) -> tuple[int, Array]:
            code = zoning.get(tile)
            first = int(code.min())
            code = code - np.uint32(first)
            for plane in planes:
                code = code * np.uint32(classes + 1) + np.minimum(plane.get(tile), classes)
            weights = None
            if weighted:
                weights = np.broadcast_to(grid.areas(tile) / grid.cell_area, code.shape).ravel()
            return first * size, np.bincount(code.ravel(), weights)

        for offset, counts in context.map(count, planes[0].tiles()):
            total.ravel()[offset : offset + len(counts)] += counts
        table = total.reshape(-1, *[classes + 1] * len(planes))
        _keep(folder, table[(slice(None), *[slice(classes)] * len(planes))])

    label = f"count {' to '.join(map(str, years))} by zone"
    return Task("read", label, ["count", weighted], [strata, *maps], build)


def borders_step(land: Landscape, year: int) -> Task:
    """[class, class]: how often the two are neighbours, in a sample of the rows."""
    classes = len(land.study.classes)

    def build(folder: Path, context: Context) -> None:
        plane = context.raster(land.map(year))

        def count(tile: Tile) -> Array:
            rows = np.minimum(plane.get(tile)[:: 1 + tile.height // 64], classes).astype(np.int32)
            pairs = rows[:, 1:] * (classes + 1) + rows[:, :-1]
            return np.bincount(pairs.ravel(), minlength=(classes + 1) ** 2)

        table = np.sum(list(context.map(count, plane.tiles())), axis=0)
        table = table.reshape(classes + 1, -1)[:classes, :classes]
        _keep(folder, table + table.T)

    return Task("read", f"count borders in {year}", "borders", [land.map(year)], build)


def _keep(folder: Path, table: Array) -> None:
    """Written by Python, so that a full disk is an error."""
    np.save(buffer := io.BytesIO(), table)
    (folder / TABLE).write_bytes(buffer.getvalue())


def table_of(step: Task, context: Context) -> Array:
    return np.load(context.run(step) / TABLE)
