"""What the page needs to give the coordinates of a cell."""

import math
from typing import Any

import numpy as np
import pyproj

from landlang.layers.geodesy import apply_affine, transformer
from landlang.layers.grid import Grid

KNOTS = 33  # along each side of the mesh of longitudes and latitudes
METRES_IN_A_DEGREE = 111_000


def system_name(grid: Grid) -> str:
    if grid.crs is None:
        return "no coordinate system"
    code, name = grid.crs.to_authority(confidence_threshold=100), pyproj.CRS(grid.wkt).name
    return f"{name}, {':'.join(code)}" if code else name


def place(grid: Grid) -> dict[str, Any]:
    """Return the grid's transform, and a mesh in WGS 84. The decimals can tell two cells apart."""
    step = math.hypot(grid.transform.a, grid.transform.d)
    decimals = {
        "map": _decimals(step / 10),
        "degrees": _decimals(grid.cell[0] / METRES_IN_A_DEGREE),
    }
    found = {"transform": grid.transform[:6], "system": system_name(grid), "decimals": decimals}
    return found | {"degrees": _mesh(grid)}


def _decimals(step: float) -> int:
    return max(0, -math.floor(math.log10(step)))


def _mesh(grid: Grid) -> list[list[list[float]]] | None:
    """Return [longitude or latitude][row][column], or None if the grid has no place on Earth."""
    if grid.crs is None:
        return None
    rows, columns = np.meshgrid(*(np.linspace(0, n, KNOTS) for n in grid.shape), indexing="ij")
    try:
        to_degrees = transformer(grid.wkt, "EPSG:4326")
    except pyproj.exceptions.ProjError:
        return None
    lon, lat = to_degrees.transform(*apply_affine(grid.transform, columns, rows))
    if not np.isfinite([lon, lat]).all():
        return None
    # Longitudes go on past 180, so that the page can interpolate across that meridian.
    lon = np.unwrap(np.unwrap(lon, period=360, axis=0), period=360)
    return np.round([lon, lat], 7).tolist()
