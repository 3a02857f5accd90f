"""The exact distance from each cell to the nearest target. A target is a cell of a given zone.

The grid is processed in strips. A strip is one row of tiles. The distance transform has two passes,
one down the columns and one along the rows:

1. In each column, find the row of the nearest target. The nearest targets above and below each
   strip are found first, so that the strips can be processed independently.
2. Along a row, the squared distance to one column's target is a parabola. The lowest parabola at a
   cell belongs to its nearest target. The lowest parts of all parabolas form the lower envelope.
"""

import math
from collections.abc import Callable, Collection

import numpy as np

from landlang.layers.geodesy import EARTH_RADIUS
from landlang.layers.grid import Grid
from landlang.raster.kernel import kernel
from landlang.raster.tiled import TILE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# This row number means "no target". It is beyond any grid, and it is exact in float32.
NO_TARGET = 1 << 23


def distance_transform(
    targets: TiledRaster,
    grid: Grid,
    wanted: Collection[Tile],
    put: Callable[[Tile, Array], None],
    context: Context,
) -> None:
    """Call `put` with each wanted tile and its distances, in true metres.

    The distances are infinite if there is no target. The tiles must be in row order.
    """
    rows, cols = grid.shape
    above, below = _nearest_rows(targets, context)
    if grid.true_lengths:
        points, spacing = np.empty((0, 0, 3)), (1.0, 1.0)
    else:
        points, spacing = np.ascontiguousarray(grid.lattice.points), grid.lattice.spacing
    strips: dict[int, list[Tile]] = {}
    for tile in wanted:
        strips.setdefault(tile.row, []).append(tile)

    def sweep(job: tuple[int, Array, Array]) -> None:
        top, strip_above, strip_below = job
        strip = Tile(top, 0, min(TILE, rows - top), cols)
        metres = np.empty((strip.height, cols), np.float32)
        first, last = strips[top][0].col, strips[top][-1].col + strips[top][-1].width
        is_target, (widths, heights) = targets.window(*strip), grid.row_sides(strip)
        _sweep(
            is_target, top, strip_above, strip_below, widths, heights, points, *spacing,
            first, last, metres,
        )  # fmt: skip
        for tile in strips[top]:
            put(tile, metres[:, tile.slices[1]])

    jobs = [(top, above[top // TILE], below[top // TILE]) for top in strips]
    context.each(sweep, jobs, "distance")


def _nearest_rows(targets: TiledRaster, context: Context) -> tuple[Array, Array]:
    """Return the rows of the nearest targets above and below each strip: each [strip, column]."""
    rows, cols = targets.shape
    above = np.full((-(-rows // TILE) + 1, cols), -NO_TARGET, np.float32)
    below = np.full_like(above, NO_TARGET)

    def first_and_last_rows(tile: Tile) -> tuple[Array, Array]:
        is_target = targets.get(tile)
        count = np.arange(1, tile.height + 1, dtype=np.uint16)[:, None]
        last = (is_target * count).max(axis=0).astype(int)
        first = tile.height - (is_target * count[::-1]).max(axis=0).astype(int)
        return (
            np.where(last, tile.row + first, NO_TARGET),
            np.where(last, tile.row + last - 1, -NO_TARGET),
        )

    filled = targets.tiles()
    for tile, (first, last) in zip(filled, context.map(first_and_last_rows, filled), strict=True):
        below[tile.row // TILE, tile.slices[1]] = first
        above[tile.row // TILE + 1, tile.slices[1]] = last
    return np.maximum.accumulate(above)[:-1], np.minimum.accumulate(below[::-1])[-2::-1]


@kernel
def _sweep(
    is_target: Array,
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
    """Write the distances of one strip into `out`, for the columns from `first` up to `last`.

    The strip starts at row `top`. `widths` and `heights` are the cell sizes of each row, in metres,
    and they decide which target is nearest. If the grid distorts lengths, `points` holds the
    Earth-centred points of its lattice, with knots `knot_rows` and `knot_cols` apart. The distance
    to the target is then measured over the Earth's surface. Otherwise `points` is empty.
    """
    height, width = is_target.shape
    # At first, `out` holds the row of the nearest target at or below each cell.
    nearest = below.copy()
    for i in range(height - 1, -1, -1):
        for j in range(width):
            nearest[j] = np.float32(top + i) if is_target[i, j] else nearest[j]
            out[i, j] = nearest[j]
    nearest = above.copy()
    envelope_col, envelope_row, intercepts = np.empty(width), np.empty(width), np.empty(width)
    for i in range(height):
        row, aspect = float(top + i), (heights[i] / widths[i]) ** 2
        for j in range(width):
            nearest[j] = np.float32(row) if is_target[i, j] else nearest[j]
            out[i, j] = nearest[j] if row - nearest[j] < out[i, j] - row else out[i, j]
        # Build the lower envelope. A parabola's intercept is its value at column 0.
        count = 0
        for j in range(width):
            if abs(out[i, j]) == NO_TARGET:
                continue
            intercept = aspect * (out[i, j] - row) ** 2 + float(j) * j
            while count > 1:
                col, last_intercept = envelope_col[count - 1], intercepts[count - 1]
                before = (last_intercept - intercepts[count - 2]) * (j - col)
                if (intercept - last_intercept) * (col - envelope_col[count - 2]) > before:
                    break
                count -= 1
            envelope_col[count], envelope_row[count], intercepts[count] = j, out[i, j], intercept
            count += 1
        # Follow the envelope from left to right. Parabola `k` is the lowest at column `j`.
        k, located, x, y, z = 0, -1, 0.0, 0.0, 0.0
        for j in range(first, last):
            while k + 1 < count and (
                intercepts[k + 1] - intercepts[k]
                <= 2.0 * j * (envelope_col[k + 1] - envelope_col[k])
            ):
                k += 1
            if count == 0:
                out[i, j] = np.inf
            elif points.size == 0:
                squared = (j - envelope_col[k]) ** 2 + aspect * (row - envelope_row[k]) ** 2
                out[i, j] = widths[i] * math.sqrt(squared)
            else:
                if located != k:
                    located = k
                    x, y, z = _interpolate_point(
                        points, envelope_row[k] / knot_rows, envelope_col[k] / knot_cols
                    )
                u, v, w = _interpolate_point(points, row / knot_rows, j / knot_cols)
                sine = math.sqrt((u - x) ** 2 + (v - y) ** 2 + (w - z) ** 2) / (2 * EARTH_RADIUS)
                out[i, j] = 2 * EARTH_RADIUS * (math.asin(min(sine, 1.0)) if sine > 1e-3 else sine)


@kernel
def _interpolate_point(points: Array, row: float, col: float) -> tuple[float, float, float]:
    """Interpolate the lattice's points bilinearly, at a position that is counted in knots."""
    i, j = min(int(row), points.shape[0] - 2), min(int(col), points.shape[1] - 2)
    down, right = row - i, col - j
    a, b, c, d = (1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right
    p, k, m = points, i + 1, j + 1
    return (
        a * p[i, j, 0] + b * p[i, m, 0] + c * p[k, j, 0] + d * p[k, m, 0],
        a * p[i, j, 1] + b * p[i, m, 1] + c * p[k, j, 1] + d * p[k, m, 1],
        a * p[i, j, 2] + b * p[i, m, 2] + c * p[k, j, 2] + d * p[k, m, 2],
    )
