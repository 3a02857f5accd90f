"""The true size and place of a grid's cells on the ellipsoid, sampled on a lattice."""

import functools
from typing import NamedTuple

import numpy as np
import pyproj
from affine import Affine

from landlang.raster.tiled import Array, Shape, Tile

EARTH_RADIUS = 6_371_008.8


class Lattice(NamedTuple):
    """Values at evenly spaced knots, from the first cell's centre to the last one's."""

    spacing: tuple[float, float]  # rows and columns between knots
    points: Array  # [row, column, xyz]: metres from the centre of the Earth
    steps: Array  # [4, row, column]: metres east and north for a column, then for a row
    areas: Array

    def on(self, knots: Array, tile: Tile) -> Array:
        """Bilinear values on a tile; one column of them if they change only with the row."""
        rows = np.arange(tile.row, tile.row + tile.height) / self.spacing[0]
        cols = np.arange(tile.col, tile.col + tile.width) / self.spacing[1]
        first = min(int(rows[0]), len(knots) - 2)
        knots = knots[first : int(rows[-1]) + 2]
        if np.ptp(knots, axis=1).max() <= 2e-7 * np.abs(knots).max() + 1e-6:
            return _between(knots[:, :1], rows - first)
        return _between(np.ascontiguousarray(_between(knots.T, cols).T), rows - first)


def _between(knots: Array, places: Array) -> Array:
    before = np.minimum(places.astype(int), len(knots) - 2)
    values = np.diff(knots, axis=0)[before]
    values *= (places - before).astype(knots.dtype)[:, None]
    values += knots[before]
    return values


def apply(transform: Affine, x: Array | float, y: Array | float) -> tuple[Array, Array]:
    a, b, c, d, e, f = transform[:6]
    return np.asarray(a * x + b * y + c), np.asarray(d * x + e * y + f)


@functools.lru_cache(64)
def transformer(source: str, target: str) -> pyproj.Transformer:
    return pyproj.Transformer.from_crs(source, target, always_xy=True)


@functools.lru_cache(16)
def _geodetic(wkt: str) -> tuple[str, float, pyproj.Geod]:
    crs = pyproj.CRS(wkt).geodetic_crs
    assert crs is not None
    return crs.to_wkt(), crs.axis_info[0].unit_conversion_factor, crs.get_geod() or pyproj.Geod()


def radians(wkt: str, x: Array, y: Array) -> tuple[Array, Array]:
    """Longitude and latitude; NaN off the edge of the world."""
    target, unit, _ = _geodetic(wkt)
    angles = np.array(transformer(wkt, target).transform(x, y)) * unit
    lon, lat = np.where(np.isfinite(angles), angles, np.nan)
    return lon, lat


def in_space(wkt: str, x: Array, y: Array) -> Array:
    lon, lat = radians(wkt, x, y)
    geod = _geodetic(wkt)[2]
    normal = geod.a / np.sqrt(1 - geod.es * np.sin(lat) ** 2)
    ring, height = normal * np.cos(lat), normal * (1 - geod.es) * np.sin(lat)
    return np.stack([ring * np.cos(lon), ring * np.sin(lon), height], axis=-1)


@functools.lru_cache(16)
def lattice(wkt: str, transform: Affine, shape: Shape, knots: int) -> Lattice:
    rows, cols = (np.linspace(0, max(side - 1, 1), min(max(side, 2), knots)) for side in shape)
    row, col = np.meshgrid(rows + 0.5, cols + 0.5, indexing="ij")

    def at(down: float, right: float) -> Array:
        return in_space(wkt, *apply(transform, col + right, row + down))

    lon, lat = radians(wkt, *apply(transform, col, row))
    east = np.stack([-np.sin(lon), np.cos(lon), np.zeros_like(lon)], axis=-1)
    north = np.stack([-np.sin(lat) * np.cos(lon), -np.sin(lat) * np.sin(lon), np.cos(lat)], axis=-1)
    strides = at(0, 0.5) - at(0, -0.5), at(0.5, 0) - at(-0.5, 0)
    steps = np.array([(stride * axis).sum(-1) for stride in strides for axis in (east, north)])
    points, lost = at(0, 0), np.isnan(steps).any(axis=0)
    if lost.any() and not lost.all():
        from scipy.ndimage import distance_transform_edt

        near = distance_transform_edt(lost, return_distances=False, return_indices=True)
        points, steps = points[near[0], near[1]], steps[:, near[0], near[1]]
    areas = np.abs(steps[0] * steps[3] - steps[1] * steps[2])
    return Lattice((float(rows[1]), float(cols[1])), points, steps.astype(np.float32), areas)
