"""The true size and position of a grid's cells on the ellipsoid.

It would be slow to compute these for every cell. They are computed at evenly spaced sample points,
called knots, and interpolated between them. All the knots of a grid form its lattice.
"""

import functools
from typing import NamedTuple

import numpy as np
import pyproj
from affine import Affine

from landlang.raster.tiled import Array, Shape, Tile

EARTH_RADIUS = 6_371_008.8  # the mean radius, in metres


class Lattice(NamedTuple):
    """The values at the knots, which run from the centre of the first cell to that of the last."""

    spacing: tuple[float, float]  # rows and columns between knots
    points: Array  # [row, column, xyz]: metres from the centre of the Earth
    offsets: Array  # [4, row, column]: metres east and north for a column, then for a row
    areas: Array  # [row, column]: square metres in one cell

    def interpolate(self, knots: Array, tile: Tile) -> Array:
        """Interpolate the values `knots` bilinearly at each cell of a tile.

        If the values change only from row to row, the result has a single column.
        """
        rows = np.arange(tile.row, tile.row + tile.height) / self.spacing[0]
        cols = np.arange(tile.col, tile.col + tile.width) / self.spacing[1]
        first = min(int(rows[0]), len(knots) - 2)
        knots = knots[first : int(rows[-1]) + 2]
        if np.ptp(knots, axis=1).max() <= 2e-7 * np.abs(knots).max() + 1e-6:
            return _interpolate_rows(knots[:, :1], rows - first)
        return _interpolate_rows(
            np.ascontiguousarray(_interpolate_rows(knots.T, cols).T), rows - first
        )


def _interpolate_rows(knots: Array, positions: Array) -> Array:
    """Interpolate linearly between the rows of `knots`, at fractional row numbers."""
    before = np.minimum(positions.astype(int), len(knots) - 2)
    values = np.diff(knots, axis=0)[before]
    values *= (positions - before).astype(knots.dtype)[:, None]
    values += knots[before]
    return values


def apply_affine(transform: Affine, x: Array | float, y: Array | float) -> tuple[Array, Array]:
    """Return the points (x, y) after an affine transform."""
    a, b, c, d, e, f = transform[:6]
    return np.asarray(a * x + b * y + c), np.asarray(d * x + e * y + f)


@functools.lru_cache(64)
def transformer(source: str, target: str) -> pyproj.Transformer:
    """Return a cached transformer between two coordinate systems. It takes x before y."""
    return pyproj.Transformer.from_crs(source, target, always_xy=True)


@functools.lru_cache(16)
def _geodetic(wkt: str) -> tuple[str, float, pyproj.Geod]:
    """Return the geographic system of a CRS as WKT, the radians in its unit, and its ellipsoid."""
    crs = pyproj.CRS(wkt).geodetic_crs
    assert crs is not None
    return crs.to_wkt(), crs.axis_info[0].unit_conversion_factor, crs.get_geod() or pyproj.Geod()


def _lon_lat_radians(wkt: str, x: Array, y: Array) -> tuple[Array, Array]:
    """Return longitude and latitude in radians, or NaN for a point that is not on the Earth."""
    target, unit, _ = _geodetic(wkt)
    angles = np.array(transformer(wkt, target).transform(x, y)) * unit
    lon, lat = np.where(np.isfinite(angles), angles, np.nan)
    return lon, lat


def earth_centred(wkt: str, x: Array, y: Array) -> Array:
    """Return the Earth-centred coordinates of points on the ellipsoid, in metres: [..., xyz]."""
    lon, lat = _lon_lat_radians(wkt, x, y)
    geod = _geodetic(wkt)[2]
    prime_vertical = geod.a / np.sqrt(1 - geod.es * np.sin(lat) ** 2)
    from_axis, height = prime_vertical * np.cos(lat), prime_vertical * (1 - geod.es) * np.sin(lat)
    return np.stack([from_axis * np.cos(lon), from_axis * np.sin(lon), height], axis=-1)


@functools.lru_cache(16)
def sample_lattice(wkt: str, transform: Affine, shape: Shape, knots: int) -> Lattice:
    """Compute the lattice of a grid, with at most `knots` knots along each side."""
    rows, cols = (np.linspace(0, max(side - 1, 1), min(max(side, 2), knots)) for side in shape)
    row, col = np.meshgrid(rows + 0.5, cols + 0.5, indexing="ij")

    def position(down: float, right: float) -> Array:
        return earth_centred(wkt, *apply_affine(transform, col + right, row + down))

    lon, lat = _lon_lat_radians(wkt, *apply_affine(transform, col, row))
    east = np.stack([-np.sin(lon), np.cos(lon), np.zeros_like(lon)], axis=-1)
    north = np.stack([-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)], axis=-1)
    chords = position(0, 0.5) - position(0, -0.5), position(0.5, 0) - position(-0.5, 0)
    offsets = np.array([(chord * axis).sum(-1) for chord in chords for axis in (east, north)])
    points, off_earth = position(0, 0), np.isnan(offsets).any(axis=0)
    if off_earth.any() and not off_earth.all():
        # A knot that is not on the Earth takes the values of the nearest knot that is.
        from scipy.ndimage import distance_transform_edt

        nearest = distance_transform_edt(off_earth, return_distances=False, return_indices=True)
        points, offsets = points[nearest[0], nearest[1]], offsets[:, nearest[0], nearest[1]]
    areas = np.abs(offsets[0] * offsets[3] - offsets[1] * offsets[2])
    return Lattice((float(rows[1]), float(cols[1])), points, offsets.astype(np.float32), areas)
