"""The exact distance to the nearest cell of a zone, streamed in strips.

The transform is separable. For each column, the nearest target above and below each strip is
found first, so that strips are independent. Along a row, the nearest target then comes from the
lower envelope of one parabola for each column.
"""

import math
from collections.abc import Callable, Collection

import numpy as np

from landlang.layers.geodesy import EARTH_RADIUS
from landlang.layers.grid import Grid
from landlang.raster.kernel import kernel
from landlang.raster.tiled import TILE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# A row number that stands for "no target", beyond any grid and exact in float32.
NONE = 1 << 23


def transform(
    targets: TiledRaster,
    grid: Grid,
    wanted: Collection[Tile],
    put: Callable[[Tile, Array], None],
    context: Context,
) -> None:
    """Hand `put` the ground metres of each wanted tile: infinite if there is no target."""
    rows, cols = grid.shape
    above, below = _nearest_rows(targets, context)
    if grid.true_lengths:
        points, spacing = np.empty((0, 0, 3)), (1.0, 1.0)
    else:
        points, spacing = np.ascontiguousarray(grid.ground.points), grid.ground.spacing
    strips: dict[int, list[Tile]] = {}
    for tile in wanted:
        strips.setdefault(tile.row, []).append(tile)

    def sweep(job: tuple[int, Array, Array]) -> None:
        top, over, under = job
        strip = Tile(top, 0, min(TILE, rows - top), cols)
        metres = np.empty((strip.height, cols), np.float32)
        first, last = strips[top][0].col, strips[top][-1].col + strips[top][-1].width
        marks, (widths, heights) = targets.window(*strip), grid.row_sides(strip)
        _sweep(marks, top, over, under, widths, heights, points, *spacing, first, last, metres)
        for tile in strips[top]:
            put(tile, metres[:, tile.slices[1]])

    jobs = [(top, above[top // TILE], below[top // TILE]) for top in strips]
    context.each(sweep, jobs, "distance")


def _nearest_rows(targets: TiledRaster, context: Context) -> tuple[Array, Array]:
    """[strip, column]: the row of the nearest target above the strip, and below it."""
    rows, cols = targets.shape
    above = np.full((-(-rows // TILE) + 1, cols), -NONE, np.float32)
    below = np.full_like(above, NONE)

    def ends(tile: Tile) -> tuple[Array, Array]:
        marks = targets.get(tile)
        count = np.arange(1, tile.height + 1, dtype=np.uint16)[:, None]
        last = (marks * count).max(axis=0).astype(int)
        first = tile.height - (marks * count[::-1]).max(axis=0).astype(int)
        return np.where(last, tile.row + first, NONE), np.where(last, tile.row + last - 1, -NONE)

    filled = targets.tiles()
    for tile, (first, last) in zip(filled, context.map(ends, filled), strict=True):
        below[tile.row // TILE, tile.slices[1]] = first
        above[tile.row // TILE + 1, tile.slices[1]] = last
    return np.maximum.accumulate(above)[:-1], np.minimum.accumulate(below[::-1])[-2::-1]


@kernel
def _sweep(
    marks: Array,
    top: int,
    above: Array,
    below: Array,
    widths: Array,
    heights: Array,
    points: Array,
    knot_rows: float,
    knot_cols: float,
    first: int,
    last: int,
    out: Array,
) -> None:
    """Where the grid distorts, a row's own cell sizes pick the target, and the way to it is
    measured over the Earth between `points`."""
    height, width = marks.shape
    nearest = below.copy()
    for i in range(height - 1, -1, -1):
        for j in range(width):
            nearest[j] = np.float32(top + i) if marks[i, j] else nearest[j]
            out[i, j] = nearest[j]
    nearest = above.copy()
    hull_col, hull_row, hull_lift = np.empty(width), np.empty(width), np.empty(width)
    for i in range(height):
        row, aspect = float(top + i), (heights[i] / widths[i]) ** 2
        for j in range(width):
            nearest[j] = np.float32(row) if marks[i, j] else nearest[j]
            out[i, j] = nearest[j] if row - nearest[j] < out[i, j] - row else out[i, j]
        count = 0
        for j in range(width):
            if abs(out[i, j]) == NONE:
                continue
            lift = aspect * (out[i, j] - row) ** 2 + float(j) * j
            while count > 1:
                col, rise = hull_col[count - 1], hull_lift[count - 1]
                before = (rise - hull_lift[count - 2]) * (j - col)
                if (lift - rise) * (col - hull_col[count - 2]) > before:
                    break
                count -= 1
            hull_col[count], hull_row[count], hull_lift[count] = j, out[i, j], lift
            count += 1
        k, placed, x, y, z = 0, -1, 0.0, 0.0, 0.0
        for j in range(first, last):
            while k + 1 < count and (
                hull_lift[k + 1] - hull_lift[k] <= 2.0 * j * (hull_col[k + 1] - hull_col[k])
            ):
                k += 1
            if count == 0:
                out[i, j] = np.inf
            elif points.size == 0:
                squared = (j - hull_col[k]) ** 2 + aspect * (row - hull_row[k]) ** 2
                out[i, j] = widths[i] * math.sqrt(squared)
            else:
                if placed != k:
                    placed = k
                    x, y, z = _point(points, hull_row[k] / knot_rows, hull_col[k] / knot_cols)
                u, v, w = _point(points, row / knot_rows, j / knot_cols)
                sine = math.sqrt((u - x) ** 2 + (v - y) ** 2 + (w - z) ** 2) / (2 * EARTH_RADIUS)
                out[i, j] = 2 * EARTH_RADIUS * (math.asin(min(sine, 1.0)) if sine > 1e-3 else sine)


@kernel
def _point(points: Array, row: float, col: float) -> tuple[float, float, float]:
    i, j = min(int(row), points.shape[0] - 2), min(int(col), points.shape[1] - 2)
    down, right = row - i, col - j
    a, b, c, d = (1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right
    p, k, m = points, i + 1, j + 1
    return (
        a * p[i, j, 0] + b * p[i, m, 0] + c * p[k, j, 0] + d * p[k, m, 0],
        a * p[i, j, 1] + b * p[i, m, 1] + c * p[k, j, 1] + d * p[k, m, 1],
        a * p[i, j, 2] + b * p[i, m, 2] + c * p[k, j, 2] + d * p[k, m, 2],
    )
