"""Where one layer lies on another's grid."""

import math

import numpy as np
from affine import Affine
from pyproj.exceptions import ProjError
from rasterio.crs import CRS

from landlang.layers.geodesy import apply, transformer
from landlang.layers.grid import Bounds, Grid
from landlang.raster.tiled import Array, Tile

# Grids whose corners agree to this part of a cell are the same: text headers round them.
SAME = 0.01


def reproject(x: Array, y: Array, source: CRS | None, target: CRS | None) -> tuple[Array, Array]:
    if source is None or target is None or source == target:
        return x, y
    return transformer(source.to_wkt(), target.to_wkt()).transform(x, y)


def bounds_in(bounds: Bounds, source: CRS | None, target: CRS | None) -> Bounds:
    """Not finite where the one system has no place for the other's coordinates."""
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


def facing(source: Grid, grid: Grid) -> Affine:
    """The transform of `source`, a turn further west if its longitudes run up to 360."""
    if source.crs and source.crs.is_geographic and source.bounds[2] > 181:
        west, _, east, _ = bounds_in(grid.bounds, grid.crs, source.crs)
        if (west + east) / 2 < source.bounds[0]:
            a, b, c, d, e, f = source.transform[:6]
            return Affine(a, b, c - 360, d, e, f)
    return source.transform


def cells_on(source: Grid, grid: Grid, rows: Array, cols: Array) -> tuple[Array, Array]:
    """The rows and columns of `source` at places in `grid`, both counted from the corner."""
    x, y = reproject(*apply(grid.transform, cols, rows), grid.crs, source.crs)
    with np.errstate(invalid="ignore"):
        col, row = apply(~facing(source, grid), x, y)
    return row, col


def shift(source: Grid, grid: Grid) -> tuple[int, int] | None:
    """The cell of `source` at the corner of `grid`, if their cells coincide."""
    if source.crs != grid.crs:
        return None
    rows, cols = np.array([0, 0, grid.shape[0]]), np.array([0, grid.shape[1], 0])
    col, row = apply(~source.transform, *apply(grid.transform, cols, rows))
    down, right = round(float(row[0])), round(float(col[0]))
    error = max(np.abs(row - rows - down).max(), np.abs(col - cols - right).max())
    return (down, right) if error < SAME else None


def window_on(source: Grid, grid: Grid) -> Tile | None:
    """The cells of `source` that lie under `grid` or next to it."""
    rows, cols = np.meshgrid(*(np.linspace(0, side, 65) for side in grid.shape))
    places = np.array(cells_on(source, grid, rows.ravel(), cols.ravel()))
    places = places[:, np.isfinite(places).all(axis=0)]
    if not places.size or (places.max(1) <= 0).any() or (places.min(1) >= source.shape).any():
        return None
    first = np.maximum(places.min(axis=1) - 2, 0).astype(int)
    last = np.minimum(places.max(axis=1) + 3, source.shape).astype(int)
    return Tile(*first.tolist(), *(last - first).tolist())


def extent_text(bounds: Bounds, crs: CRS | None) -> str:
    digits = 4 if max(map(abs, bounds)) <= 360 else 0
    west, south, east, north = (f"{round(edge, digits) + 0.0:.10g}" for edge in bounds)
    code = crs and crs.to_authority()
    system = f" in {':'.join(code)}" if code else ""
    return f"x {west} to {east}, y {south} to {north}{system}"
