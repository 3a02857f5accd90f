"""Distances that the distance transform cannot find. They are looked up in a k-d tree of points.

There are two cases. A feature may lie beyond the edge of the grid. Or the grid may be skewed: its
rows and columns are far from a right angle on the ground, as in the sinusoidal grid of MODIS.
"""

import math

import numpy as np

from landlang.layers.geodesy import EARTH_RADIUS, apply_affine, earth_centred
from landlang.layers.grid import Grid
from landlang.layers.read.vector_file import VectorFile
from landlang.raster.tiled import Array, Tile, TiledRaster

# Up to this much skew, the transform's choice of the nearest target gives an error below 0.5 %.
MAX_SKEW = 0.1
# Features beyond the grid get a point every half cell, or fewer if a batch would pass this number.
MAX_POINTS = 1_000_000


def is_skewed(grid: Grid) -> bool:
    """Return whether the distance transform alone would choose the wrong targets on this grid.

    This is so if cells are far from rectangles, or if their shape changes much along a row.
    """
    if grid.true_lengths:
        return False
    east, north, row_east, row_north = grid.lattice.offsets
    width, height = np.hypot(east, north), np.hypot(row_east, row_north)
    cosine = np.abs(east * row_east + north * row_north) / (width * height)
    aspect_ratio = height / width
    return bool(
        max(cosine.max(), (np.ptp(aspect_ratio, axis=1) / aspect_ratio.mean(axis=1)).max() / 2)
        > MAX_SKEW
    )


def edge_points(targets: TiledRaster) -> Array:
    """Return the centres of the targets that touch a cell which is not a target.

    The result is [point, (column, row)].
    """
    found: list[Array] = [np.empty((0, 2))]
    for tile in targets.tiles():
        is_target = targets.around(tile, 1).view(bool)
        inner = (
            is_target[:-2, 1:-1] & is_target[2:, 1:-1] & is_target[1:-1, :-2] & is_target[1:-1, 2:]
        )
        found.append(
            np.argwhere((is_target[1:-1, 1:-1] & ~inner).T) + (tile.col + 0.5, tile.row + 0.5)
        )
    return np.concatenate(found)


def points_off_grid(file: VectorFile, grid: Grid, buffer: float) -> Array:
    """Return points along the features outside the grid, as [point, (column, row)].

    Parts that are too far away to be the nearest to any cell are left out.
    """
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
        spacing = max(0.5, shapely.length(batch).sum() / MAX_POINTS)
        x, y = shapely.get_coordinates(shapely.segmentize(batch, spacing)).T
        off = (x < 0) | (y < 0) | (x >= cols) | (y >= rows)
        found.append(np.column_stack([x[off], y[off]]))
    return np.concatenate(found)


class FarTargets:
    """Corrects the transform's distances with a set of target points.

    `points` is [point, (column, row)]. `all_off_grid` says that no point lies on the grid.
    """

    def __init__(self, grid: Grid, points: Array, all_off_grid: bool) -> None:
        from scipy.spatial import KDTree

        self._grid, self._all_off_grid = grid, all_off_grid
        positions = self._positions(points[:, 0], points[:, 1])
        self._tree = KDTree(positions[np.isfinite(positions).all(axis=1)], compact_nodes=False)

    def shorten(self, tile: Tile, metres: Array) -> None:
        """Lower `metres` in place, wherever one of the points is nearer than the distance in it."""
        rows, cols = (np.arange(part.start, part.stop) + 0.5 for part in tile.slices)
        to_check = metres > 0
        if self._all_off_grid:
            # No point can help a cell that is nearer to its target than to the edge of the grid.
            widths, heights = self._grid.row_sides(tile)
            down = np.minimum(rows, self._grid.shape[0] - rows) * heights.min()
            across = np.minimum(cols, self._grid.shape[1] - cols) * widths.min()
            to_check = metres > 0.9 * np.minimum(down[:, None], across)
        i, j = np.nonzero(to_check)
        if i.size:
            bound = float(metres[i, j].max())
            positions = np.nan_to_num(self._positions(cols[j], rows[i]))
            found = self._tree.query(positions, distance_upper_bound=bound)[0]
            if not self._grid.true_lengths:
                arc = 2 * EARTH_RADIUS * np.arcsin(np.minimum(found / (2 * EARTH_RADIUS), 1))
                found = np.where(np.isfinite(found), arc, found)
            metres[i, j] = np.minimum(metres[i, j], found)

    def _positions(self, cols: Array, rows: Array) -> Array:
        """Return coordinates in metres: on the map if its lengths are true, else Earth-centred."""
        if self._grid.true_lengths:
            return np.column_stack([cols * self._grid.cell[0], rows * self._grid.cell[1]])
        return earth_centred(self._grid.wkt, *apply_affine(self._grid.transform, cols, rows))
