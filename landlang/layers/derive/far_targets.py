"""Distances that the transform over the grid cannot find, looked up in a tree of points.

These are to features beyond the edge of the grid, and on grids so skewed that rows and columns
are far from square on the ground, such as MODIS's sinusoidal one.
"""

import math

import numpy as np

from landlang.layers.geodesy import EARTH_RADIUS, apply, in_space
from landlang.layers.grid import Grid
from landlang.layers.read.vector_file import VectorFile
from landlang.raster.tiled import Array, Tile, TiledRaster

# Up to this, picking the nearest target as if cells were upright costs under 0.5 %.
SKEW = 0.1
# Long features beyond the grid are sampled more thinly than once a cell, to stay under this.
MOST_POINTS = 1_000_000


def skewed(grid: Grid) -> bool:
    if grid.true_lengths:
        return False
    east, north, row_east, row_north = grid.ground.steps
    width, height = np.hypot(east, north), np.hypot(row_east, row_north)
    lean = np.abs(east * row_east + north * row_north) / (width * height)
    shape = height / width
    return bool(max(lean.max(), (np.ptp(shape, axis=1) / shape.mean(axis=1)).max() / 2) > SKEW)


def outline(targets: TiledRaster) -> Array:
    """[point, (column, row)]: the centres of the targets that touch a cell that is none."""
    found: list[Array] = [np.empty((0, 2))]
    for tile in targets.tiles():
        marks = targets.around(tile, 1).view(bool)
        inner = marks[:-2, 1:-1] & marks[2:, 1:-1] & marks[1:-1, :-2] & marks[1:-1, 2:]
        found.append(np.argwhere((marks[1:-1, 1:-1] & ~inner).T) + (tile.col + 0.5, tile.row + 0.5))
    return np.concatenate(found)


def beyond(file: VectorFile, grid: Grid, buffer: float) -> Array:
    """[point, (column, row)]: points along the features off the grid that could be nearest."""
    import shapely

    from landlang.layers.read.vector_shapes import shapes

    rows, cols = grid.shape
    frame, found = shapely.box(0, 0, cols, rows), [np.empty((0, 2))]
    for batch, _ in shapes(file, grid, buffer):
        if not len(batch):
            continue
        reach = shapely.distance(batch, frame).min() + 2 * math.hypot(rows, cols)
        west, north, east, south = shapely.bounds(batch).T
        batch = batch[(west < 0) | (north < 0) | (east >= cols) | (south >= rows)]
        batch = shapely.clip_by_rect(batch, -reach, -reach, cols + reach, rows + reach)
        gap = max(0.5, shapely.length(batch).sum() / MOST_POINTS)
        x, y = shapely.get_coordinates(shapely.segmentize(batch, gap)).T
        off = (x < 0) | (y < 0) | (x >= cols) | (y >= rows)
        found.append(np.column_stack([x[off], y[off]]))
    return np.concatenate(found)


class FarTargets:
    def __init__(self, grid: Grid, points: Array, all_off_grid: bool) -> None:
        from scipy.spatial import KDTree

        self._grid, self._all_off_grid = grid, all_off_grid
        places = self._place(points[:, 0], points[:, 1])
        self._tree = KDTree(places[np.isfinite(places).all(axis=1)], compact_nodes=False)

    def shorten(self, tile: Tile, metres: Array) -> None:
        rows, cols = (np.arange(part.start, part.stop) + 0.5 for part in tile.slices)
        doubtful = metres > 0
        if self._all_off_grid:  # Then a cell nearer to its target than to the edge is settled.
            widths, heights = self._grid.row_sides(tile)
            down = np.minimum(rows, self._grid.shape[0] - rows) * heights.min()
            across = np.minimum(cols, self._grid.shape[1] - cols) * widths.min()
            doubtful = metres > 0.9 * np.minimum(down[:, None], across)
        i, j = np.nonzero(doubtful)
        if i.size:
            bound = float(metres[i, j].max())
            places = np.nan_to_num(self._place(cols[j], rows[i]))
            found = self._tree.query(places, distance_upper_bound=bound)[0]
            if not self._grid.true_lengths:
                arc = 2 * EARTH_RADIUS * np.arcsin(np.minimum(found / (2 * EARTH_RADIUS), 1))
                found = np.where(np.isfinite(found), arc, found)
            metres[i, j] = np.minimum(metres[i, j], found)

    def _place(self, cols: Array, rows: Array) -> Array:
        if self._grid.true_lengths:
            return np.column_stack([cols * self._grid.cell[0], rows * self._grid.cell[1]])
        return in_space(self._grid.wkt, *apply(self._grid.transform, cols, rows))
