"""Slope and aspect from a 3 x 3 window with Horn's weights, as GDAL and ArcGIS compute them."""

import numpy as np

from landlang.layers.grid import Grid
from landlang.raster.tiled import Array, Tile, TiledRaster


def slope(heights: TiledRaster, grid: Grid, tile: Tile) -> Array:
    """Return the slope in degrees. The heights must be in metres."""
    east, north = _gradient(heights, grid, tile)
    return np.degrees(np.arctan(np.sqrt(east * east + north * north)))


def aspect(heights: TiledRaster, grid: Grid, tile: Tile) -> Array:
    """Return the downhill direction, in degrees clockwise from north. It is NaN on level ground."""
    east, north = _gradient(heights, grid, tile)
    bearing = np.degrees(np.arctan2(east, north)) + 180
    return np.where((east == 0) & (north == 0), np.nan, np.where(bearing >= 360, 0, bearing))


def _gradient(heights: TiledRaster, grid: Grid, tile: Tile) -> tuple[Array, Array]:
    """Return the rise in height for one metre to the east, and for one metre to the north."""
    window = heights.around(tile, 1).astype(np.float32, copy=False)
    across, down = _rise(window), _rise(window.T).T
    col_east, col_north, row_east, row_north = (
        offset.astype(np.float32, copy=False) for offset in grid.offsets(tile)
    )
    scale = 1 / (col_east * row_north - col_north * row_east)
    return (
        across * (row_north * scale) - down * (col_north * scale),
        down * (col_east * scale) - across * (row_east * scale),
    )


def _rise(window: Array) -> Array:
    """Return the rise in height from one column to the next, as a weighted mean of three rows.

    Next to an unknown cell or the edge of the grid, the difference is taken on one side only.
    """
    rises = (window[:, 2:] - window[:, :-2]) / 2
    if not np.isnan(rises).any() and not np.isnan(window).any():
        return (rises[:-2] + 2 * rises[1:-1] + rises[2:]) / 4
    middle = window[:, 1:-1]
    np.copyto(
        rises, np.fmax(window[:, 2:] - middle, middle - window[:, :-2]), where=np.isnan(rises)
    )
    weights = (~np.isnan(rises)).astype(np.float32)
    np.copyto(rises, 0, where=weights == 0)
    total = np.maximum(weights[:-2] + 2 * weights[1:-1] + weights[2:], 1)
    # The last term makes the result NaN where the cell's own height is unknown.
    return (rises[:-2] + 2 * rises[1:-1] + rises[2:]) / total + middle[1:-1] * 0
