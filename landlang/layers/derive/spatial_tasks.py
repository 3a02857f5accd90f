"""The steps that look beyond a cell: distances, shares, slopes and clusters."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from landlang.diagnostics.codes.data import Data
from landlang.layers.derive import terrain
from landlang.layers.faults import fault
from landlang.layers.layer import Canvas, Layer, put_on, tiles_of
from landlang.raster.tiled import TILE, Array, Tile, TiledRaster
from landlang.study.expressions import Aspect, Distance, KMeans, Share, Slope
from landlang.tasks.context import Context
from landlang.tasks.task import Task

FLOAT = np.dtype(np.float32)
MAX_RADIUS = 1000  # cells


def distance(
    canvas: Canvas,
    expr: Distance,
    to: Layer,
    beyond: Callable[[], Array] | None = None,
) -> Layer:
    """`beyond` gives the points of the target that lie off the grid."""
    grid = canvas.grid

    def fill(out: TiledRaster, context: Context) -> None:
        from landlang.layers.derive.distance import transform
        from landlang.layers.derive.far_targets import FarTargets, outline, skewed

        targets = context.raster(to.step)
        land = context.raster(to.land) if to.land else None
        points = beyond() if beyond else np.empty((0, 2))
        if not len(points) and not targets.tiles():
            if land is not None:  # A class may be absent at one date: the distance is unknown.
                return
            message = "the zone that this measures the distance to covers no cell"
            raise fault(Data.EMPTY_ZONE, expr.span, message, "check its file and its condition")
        askew = skewed(grid)
        if askew:
            points = np.concatenate([points, outline(targets)])
        far = FarTargets(grid, points, not askew) if len(points) else None

        def put(tile: Tile, metres: Array) -> None:
            if far is not None:
                far.shorten(tile, metres)
            put_on(land, out, tile, metres)

        transform(targets, grid, tiles_of(land, grid), put, context)

    memory = 5 * TILE * grid.shape[1] + 16 * grid.shape[0] * grid.shape[1] // TILE
    recipe, label = ["distance", beyond is not None], f"distance to {to.step.label}"
    step = canvas.step(label, recipe, [to.step, to.land], FLOAT, fill, memory=memory)
    return Layer(step, FLOAT, to.land)


def share(canvas: Canvas, expr: Share, of: Layer, metres: float) -> Layer:
    grid = canvas.grid
    cells = metres / min(grid.cell)
    if not 0 <= cells <= MAX_RADIUS:
        message = f"the window reaches {cells:,.0f} cells, and the limit is {MAX_RADIUS:,}"
        fix = "use a smaller distance, or larger cells in a `grid` block"
        raise fault(Data.TOO_LARGE, expr.span, message, fix)

    def fill(out: TiledRaster, context: Context) -> None:
        from landlang.layers.derive.share import share

        values = context.raster(of.step)
        land = context.raster(of.land) if of.land else None

        def one(tile: Tile) -> None:
            put_on(land, out, tile, share(values, land, grid, metres, MAX_RADIUS, tile))

        context.each(one, tiles_of(land, grid), "share")

    label = f"share of {of.step.label}"
    return Layer(
        canvas.step(label, ["share", metres], [of.step, of.land], FLOAT, fill), FLOAT, of.land
    )


def relief(canvas: Canvas, expr: Slope | Aspect, of: Layer) -> Layer:
    grid, measure = canvas.grid, terrain.slope if isinstance(expr, Slope) else terrain.aspect

    def fill(out: TiledRaster, context: Context) -> None:
        heights = context.raster(of.step)
        context.each(
            lambda tile: out.put(tile, measure(heights, grid, tile)),
            heights.tiles(),
            measure.__name__,
        )

    label = f"{measure.__name__} of {of.step.label}"
    return Layer(canvas.step(label, measure.__name__, [of.step], FLOAT, fill), FLOAT, of.land)


def clusters(canvas: Canvas, expr: KMeans, layers: Sequence[Task], land: Task, seed: int) -> Layer:
    def fill(out: TiledRaster, context: Context) -> dict[str, Any]:
        from landlang.layers.derive.kmeans import cluster

        planes = [context.raster(step) for step in layers]
        return {
            "kmeans": cluster(planes, context.raster(land), expr.k, expr.prior, seed, out, context)
        }

    recipe = ["kmeans", expr.k, expr.prior, seed]
    return Layer(canvas.step("k-means", recipe, [*layers, land], FLOAT, fill, tiled=False), FLOAT)
