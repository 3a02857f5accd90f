"""The tasks that look at more than one cell: distances, shares, slopes and k-means zones."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.span import Span
from landlang.layers.derive import terrain
from landlang.layers.errors import data_error
from landlang.layers.grid import Grid
from landlang.layers.layer import QUANTITY, Layer, layer_task, new_layer, put_on, tiles_of
from landlang.layers.read.vector_file import VectorFile
from landlang.raster.tiled import TILE, Array, Tile
from landlang.study.expressions import Aspect, Distance, KMeans, Share, Slope
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

MAX_RADIUS = 1000  # cells
TERRAIN_MEASURES = {"slope": terrain.slope, "aspect": terrain.aspect}


class BufferedFile(NamedTuple):
    """The vector file behind a zone. Its features may lie outside the grid too."""

    file: VectorFile
    buffer: float  # metres


def distance(
    grid: Grid,
    expr: Distance,
    to: Layer,
    source: BufferedFile | None = None,
    digests: Mapping[Path, str] = {},
) -> Layer:
    """Return the distance from each cell to the zone `to`, in metres."""
    task = layer_task(
        f"distance to {to.task.label}",
        call(_distance, grid, to, source, expr.span),
        grid,
        QUANTITY,
        digests=digests,
        memory=5 * TILE * grid.shape[1] + 16 * grid.cells // TILE,
    )
    return Layer(task, QUANTITY, to.land)


def _distance(
    context: Context, grid: Grid, to: Layer, source: BufferedFile | None, span: Span
) -> dict[str, Any]:
    from landlang.layers.derive.distance import distance_transform
    from landlang.layers.derive.far_targets import (
        FarTargets,
        edge_points,
        is_skewed,
        points_off_grid,
    )

    out, targets = new_layer(context, grid, QUANTITY), context.raster(to.task)
    land = context.raster(to.land) if to.land else None
    points = points_off_grid(source.file, grid, source.buffer) if source else np.empty((0, 2))
    if not len(points) and not targets.tiles():
        if land is not None:  # A class may be absent in one year. Its distance is then unknown.
            return {}
        message = "the zone that this measures the distance to covers no cell"
        raise data_error(DataCode.EMPTY_ZONE, span, message, "check its file and its condition")
    grid_is_skewed = is_skewed(grid)
    if grid_is_skewed:
        points = np.concatenate([points, edge_points(targets)])
    far = FarTargets(grid, points, not grid_is_skewed) if len(points) else None

    def put(tile: Tile, metres: Array) -> None:
        if far is not None:
            far.shorten(tile, metres)
        put_on(land, out, tile, metres)

    distance_transform(targets, grid, tiles_of(land, grid), put, context)
    return {}


def share(grid: Grid, expr: Share, of: Layer, metres: float) -> Layer:
    """Return the share of the zone `of` in the land within `metres` of each cell."""
    cells = metres / min(grid.cell)
    if not 0 <= cells <= MAX_RADIUS:
        message = f"the window reaches {cells:,.0f} cells, and the limit is {MAX_RADIUS:,}"
        fix = "use a smaller distance, or larger cells in a `grid` block"
        raise data_error(DataCode.TOO_LARGE, expr.span, message, fix)
    task = layer_task(f"share of {of.task.label}", call(_share, grid, of, metres), grid, QUANTITY)
    return Layer(task, QUANTITY, of.land)


def _share(context: Context, grid: Grid, of: Layer, metres: float) -> dict[str, Any]:
    from landlang.layers.derive.share import share

    out, values = new_layer(context, grid, QUANTITY), context.raster(of.task)
    land = context.raster(of.land) if of.land else None

    def write(tile: Tile) -> None:
        put_on(land, out, tile, share(values, land, grid, metres, MAX_RADIUS, tile))

    context.each(write, tiles_of(land, grid), "share")
    return {}


def slope_or_aspect(grid: Grid, expr: Slope | Aspect, of: Layer) -> Layer:
    name = "slope" if isinstance(expr, Slope) else "aspect"
    compute = call(_slope_or_aspect, grid, of.task, name)
    task = layer_task(f"{name} of {of.task.label}", compute, grid, QUANTITY)
    return Layer(task, QUANTITY, of.land)


def _slope_or_aspect(context: Context, grid: Grid, of: Task, name: str) -> dict[str, Any]:
    out, heights = new_layer(context, grid, QUANTITY), context.raster(of)
    measure = TERRAIN_MEASURES[name]
    context.each(lambda tile: out.put(tile, measure(heights, grid, tile)), heights.tiles(), name)
    return {}


def clusters(grid: Grid, expr: KMeans, layers: Sequence[Task], land: Task, seed: int) -> Layer:
    """Return zones of similar cells, numbered from 1, on the cells of the class map `land`."""
    compute = call(_clusters, grid, layers, land, expr.k, expr.prior, seed)
    return Layer(layer_task("k-means", compute, grid, QUANTITY, tiled=False), QUANTITY)


def _clusters(
    context: Context,
    grid: Grid,
    layers: Sequence[Task],
    land: Task,
    k: int | None,
    prior: Sequence[Sequence[float]] | None,
    seed: int,
) -> dict[str, Any]:
    from landlang.layers.derive.kmeans import cluster

    out, rasters = new_layer(context, grid, QUANTITY), [context.raster(task) for task in layers]
    return {"kmeans": cluster(rasters, context.raster(land), k, prior, seed, out, context)}
