"""Finding where one layer lies on the grid of another."""

import math

import numpy as np
from affine import Affine
from pyproj.exceptions import ProjError
from rasterio.crs import CRS

from landlang.layers.geodesy import apply_affine, transformer
from landlang.layers.grid import Bounds, Grid
from landlang.raster.tiled import Array, Shape, Tile

# Two grids are aligned if their corners agree to this fraction of a cell. An exact test would fail,
# because headers in text files round the coordinates.
ALIGNMENT_TOLERANCE = 0.01
TURNS = (0, -360, 360)
THUMBNAIL_SIDE = 512  # cells


def reproject(x: Array, y: Array, source: CRS | None, target: CRS | None) -> tuple[Array, Array]:
    """Return the points in the `target` system. They stay as they are if a system is unknown."""
    if source is None or target is None or source == target:
        return x, y
    return transformer(source.to_wkt(), target.to_wkt()).transform(x, y)


def bounds_in(bounds: Bounds, source: CRS | None, target: CRS | None) -> Bounds:
    """Return the bounds in the `target` system. They are not finite if they cannot be converted.

    If bounds in degrees cross the 180th meridian, the east edge is above 180.
    """
    if source is None or target is None or source == target:
        return bounds
    try:
        convert = transformer(source.to_wkt(), target.to_wkt())
        west, south, east, north = convert.transform_bounds(*bounds, densify_pts=41)
    except ProjError:
        return math.inf, math.inf, math.inf, math.inf
    return west, south, east + 360 * (target.is_geographic and east < west), north


def overlap(one: Bounds, other: Bounds) -> bool:
    return one[0] <= other[2] and one[2] >= other[0] and one[1] <= other[3] and one[3] >= other[1]


def moved_east(grid: Grid, degrees: float) -> Grid:
    a, b, c, d, e, f = grid.transform[:6]
    return Grid(grid.shape, Affine(a, b, c + degrees, d, e, f), grid.crs)


def turns_over(bounds: Bounds, crs: CRS | None, grid: Grid) -> list[int]:
    """Return the degrees, in whole turns, by which to move a file so that it overlaps the grid.

    A longitude such as 181 is also written -179. So a file may have to be moved, and a worldwide
    file lies on both sides of a grid that crosses its edge. With no overlap, the result is [0].
    """
    if not (crs and crs.is_geographic):
        return [0]
    west, _, east, _ = bounds_in(grid.bounds, grid.crs, crs)
    # PROJ gives every longitude between -180 and 180.
    ranges = [(west, east), *[(west - 360, east - 360)] * (crs != grid.crs and east > 180)]
    return [
        turn
        for turn in TURNS
        if any(bounds[0] + turn < high and bounds[2] + turn > low for low, high in ranges)
    ] or [0]


def cells_on(source: Grid, grid: Grid, rows: Array, cols: Array) -> tuple[Array, Array]:
    """Convert rows and columns of `grid` to those of `source`.

    Both may be fractions. They count from the corner, so the first cell's centre is (0.5, 0.5).
    """
    x, y = reproject(*apply_affine(grid.transform, cols, rows), grid.crs, source.crs)
    with np.errstate(invalid="ignore"):
        if source.crs and source.crs.is_geographic:
            x = x - 360 * np.rint((x - (source.bounds[0] + source.bounds[2]) / 2) / 360)
        col, row = apply_affine(~source.transform, x, y)
    return row, col


def lie_on(source: Grid, grid: Grid, rows: Array, cols: Array) -> Array:
    """Return whether each of these points of `grid` lies within the extent of `source`."""
    rows, cols = cells_on(source, grid, rows, cols)
    return (rows > 0) & (rows < source.shape[0]) & (cols > 0) & (cols < source.shape[1])


def thumbnail_shape(shape: Shape) -> Shape:
    """Return the shape in which to read a raster when a sample of its cells is enough."""
    return min(shape[0], THUMBNAIL_SIDE), min(shape[1], THUMBNAIL_SIDE)


def grid_offset(source: Grid, grid: Grid) -> tuple[int, int] | None:
    """Return the row and column of `source` at the corner of `grid`.

    The result is None unless the cells of the two grids are aligned.
    """
    if source.crs != grid.crs:
        return None
    rows, cols = np.array([0, 0, grid.shape[0]]), np.array([0, grid.shape[1], 0])
    col, row = apply_affine(~source.transform, *apply_affine(grid.transform, cols, rows))
    down, right = round(float(row[0])), round(float(col[0]))
    error = max(np.abs(row - rows - down).max(), np.abs(col - cols - right).max())
    return (down, right) if error < ALIGNMENT_TOLERANCE else None


def window_on(source: Grid, grid: Grid) -> Tile | None:
    """Return the window of `source` that covers `grid`, with a margin of about two cells.

    The result is None if the two do not overlap.
    """
    rows, cols = np.meshgrid(*(np.linspace(0, side, 65) for side in grid.shape))
    positions = np.array(cells_on(source, grid, rows.ravel(), cols.ravel()))
    positions = positions[:, np.isfinite(positions).all(axis=0)]
    if (
        not positions.size
        or (positions.max(1) <= 0).any()
        or (positions.min(1) >= source.shape).any()
    ):
        return None
    first = np.maximum(positions.min(axis=1) - 2, 0).astype(int)
    last = np.minimum(positions.max(axis=1) + 3, source.shape).astype(int)
    return Tile(*first.tolist(), *(last - first).tolist())


def extent_text(bounds: Bounds, crs: CRS | None) -> str:
    """Describe bounds for a message, as in "x 0 to 900, y 0 to 600 in EPSG:32648"."""
    digits = 4 if max(map(abs, bounds)) <= 360 else 0
    west, south, east, north = (f"{round(edge, digits) + 0.0:.10g}" for edge in bounds)
    code = crs and crs.to_authority()
    system = f" in {':'.join(code)}" if code else ""
    return f"x {west} to {east}, y {south} to {north}{system}"
