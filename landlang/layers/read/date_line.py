"""Shapes in degrees, near the meridian at which longitudes jump from 180 to -180.

A file may cut a shape in two there, or let its edges jump, or count on past 180. These functions
bring all three to the longitudes that the grid has, from `west` to `east`.
"""

import math

import numpy as np
import shapely

from landlang.layers.extent import TURNS
from landlang.raster.tiled import Array

# An edge jumps if the short way round is under this many degrees. One from -170 to 170 does not.
LONGEST_JUMP = 10


def all_near(geometries: Array, west: float, east: float) -> bool:
    """Return whether the shapes and the grid lie within half a turn, so that nothing can jump."""
    if not len(geometries) or not math.isfinite(west + east):
        return True
    left, _, right, _ = shapely.total_bounds(geometries)
    return bool(max(right, east) - min(left, west) <= 180)


def joined_up(parts: Array) -> Array:
    """Return the single-part shapes, with each edge that jumps drawn the short way round."""
    left, _, right, _ = shapely.bounds(parts).T
    parts = parts.copy()
    for at in np.flatnonzero(right - left > 180):
        parts[at] = _joined(parts[at])
    return parts


def _joined(shape: shapely.Geometry) -> shapely.Geometry:
    is_line = not isinstance(shape, shapely.Polygon)
    outline = shapely.get_coordinates(shape if is_line else shape.exterior)[:, 0]
    unwrapped = np.unwrap(outline, 360 - LONGEST_JUMP, period=360)
    # A shape that would have no width left is worldwide.
    if np.array_equal(unwrapped, outline) or np.ptp(unwrapped) < 1e-6:
        return shape
    if not is_line:
        if abs(unwrapped[-1] - unwrapped[0]) > 180:  # It goes round a pole.
            return shape
        # A box from -179 to 179 could be the world or a thin strip. The stouter shape is meant.
        height = shape.bounds[3] - shape.bounds[1]
        if np.ptp(unwrapped) * np.ptp(outline) < height**2:
            return shape
    middle = (unwrapped.min() + unwrapped.max()) / 2
    return shapely.transform(
        shape, lambda x, y: (x - 360 * np.rint((x - middle) / 360), y), interleaved=False
    )


def beside(parts: Array, west: float, east: float) -> tuple[Array, Array]:
    """Move each shape by whole turns, to where it is nearest to the grid.

    A shape that reaches the grid from both sides is returned twice. Also return the index of the
    shape that each one came from, in rising order.
    """
    left, _, right, _ = shapely.bounds(parts).T
    turns = np.array(TURNS, float)
    gaps = np.maximum(left[:, None] + turns - east, west - right[:, None] - turns)
    origin, chosen = np.nonzero((gaps < 0) | (gaps == gaps.min(axis=1, keepdims=True)))
    moved = parts[origin]
    for at, turn in enumerate(TURNS):
        if turn:
            shift = np.array([turn, 0])
            moved[chosen == at] = shapely.transform(moved[chosen == at], shift.__add__)
    return moved, origin
