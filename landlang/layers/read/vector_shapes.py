"""Turning vector features into valid, single-part shapes in the rows and columns of the grid."""

import math
import zlib
from collections.abc import Iterator

import numpy as np
import shapely
from rasterio.crs import CRS

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import data_error
from landlang.layers.extent import bounds_in, reproject
from landlang.layers.geodesy import apply_affine
from landlang.layers.grid import Grid
from landlang.layers.read.date_line import all_near, beside, joined_up
from landlang.layers.read.vector_file import VectorFile
from landlang.raster.tiled import Array

DEGREES = CRS.from_dict(proj="longlat", datum="WGS84")
# If the grid distorts lengths, each feature is buffered in a local projection. The centres of these
# projections lie this many degrees apart.
PROJECTION_SPACING = 4


def shapes(file: VectorFile, grid: Grid, buffer: float) -> Iterator[tuple[Array, Array | None]]:
    """Yield batches of points, lines and polygons, with the values of the chosen field if any.

    In the shapes, x counts columns and y counts rows. `buffer` is in metres.
    """
    for wkb, values in file.batches():
        geometries = shapely.from_wkb(wkb, on_invalid="fix")
        feature_index = np.arange(len(geometries))
        geometries, feature_index = _placed(geometries, feature_index, file.crs, grid)
        if file.crs != grid.crs:
            near = _clip_and_densify(geometries, file, grid, buffer)
            geometries = _reprojected(geometries, file.crs, grid.crs)
            # A far shape that lands on the grid was torn by the edge of the projection.
            torn = ~near & shapely.intersects(shapely.box(*grid.bounds), _finite(geometries))
            geometries, feature_index = _placed(
                geometries[~torn], feature_index[~torn], grid.crs, grid
            )
        if buffer:
            geometries = _buffered(geometries, grid, buffer)
            geometries, feature_index = _placed(geometries, feature_index, grid.crs, grid)
        geometries, feature_index = _single_parts(geometries, feature_index)
        geometries = shapely.transform(
            geometries, lambda x, y: apply_affine(~grid.transform, x, y), interleaved=False
        )
        not_empty = ~shapely.is_empty(geometries)
        yield geometries[not_empty], None if values is None else values[feature_index[not_empty]]


def _placed(
    geometries: Array, feature_index: Array, crs: CRS | None, grid: Grid
) -> tuple[Array, Array]:
    """Return valid shapes. If `crs` is in degrees, they are on the grid's side of the date line.

    `feature_index` gives the feature that each shape came from. It is returned for the new shapes.
    """
    geometries = _finite(geometries)
    known = ~shapely.is_missing(geometries)
    geometries, feature_index = geometries[known], feature_index[known]
    if crs and crs.is_geographic:
        west, _, east, _ = bounds_in(grid.bounds, grid.crs, crs)
        if not all_near(geometries, west, east):
            geometries, feature_index = _single_parts(geometries, feature_index)
            geometries, origin = beside(joined_up(geometries), west, east)
            feature_index = feature_index[origin]
    broken = ~shapely.is_valid(geometries)
    geometries[broken] = shapely.make_valid(geometries[broken], method="structure")
    return geometries, feature_index


def _finite(geometries: Array) -> Array:
    """Return the shapes, with None for each whose coordinates are missing or out of range."""
    kept = geometries.copy()
    kept[~(np.abs(shapely.bounds(geometries)) < 1e15).all(axis=1)] = None
    return kept


def _single_parts(geometries: Array, feature_index: Array) -> tuple[Array, Array]:
    while (shapely.get_type_id(geometries) >= shapely.GeometryType.MULTIPOINT).any():
        geometries, parent_index = shapely.get_parts(geometries, return_index=True)
        feature_index = feature_index[parent_index]
    return geometries, feature_index


def _clip_and_densify(geometries: Array, file: VectorFile, grid: Grid, buffer: float) -> Array:
    """Prepare the shapes near the grid for reprojection, in place. Return which ones are near.

    Only vertices are reprojected, so long edges get more vertices. The parts that lie far from the
    grid are cut off, because a projection made for one region fails in the rest of the world.
    """
    west, south, east, north = bounds_in(grid.bounds, grid.crs, file.crs)
    side = max(east - west, north - south)
    if not 0 < side < math.inf:
        return np.ones(len(geometries), bool)
    margin = side * (1 + abs(buffer) / (min(grid.cell) * min(grid.shape)))
    frame = shapely.box(west - margin, south - margin, east + margin, north + margin)
    near = shapely.intersects(geometries, frame)
    crossing = near & ~shapely.covers(frame, shapely.envelope(geometries))
    geometries[crossing] = shapely.intersection(geometries[crossing], frame)
    geometries[near] = shapely.segmentize(geometries[near], margin / 100)
    return np.asarray(near)


def _reprojected(geometries: Array, source: CRS | None, target: CRS | None) -> Array:
    return shapely.transform(
        geometries, lambda x, y: reproject(x, y, source, target), interleaved=False
    )


def _buffered(geometries: Array, grid: Grid, metres: float) -> Array:
    """Grow each shape by a distance in true metres. The shapes are in the grid's CRS."""
    if grid.true_lengths:
        units = math.hypot(grid.transform.a, grid.transform.d) / grid.cell[0]
        return shapely.buffer(geometries, metres * units, quad_segs=16)
    west, south, east, north = shapely.bounds(geometries).T
    middles = np.array(reproject((west + east) / 2, (south + north) / 2, grid.crs, DEGREES)).T
    centres = np.round(np.nan_to_num(middles, posinf=0) / PROJECTION_SPACING) * PROJECTION_SPACING
    for lon, lat in np.unique(centres, axis=0):
        local = CRS.from_dict(proj="aeqd", lon_0=lon, lat_0=lat, datum="WGS84")
        near = (centres == (lon, lat)).all(axis=1)
        grown = shapely.buffer(
            _reprojected(geometries[near], grid.crs, local), metres, quad_segs=16
        )
        geometries[near] = _reprojected(grown, local, grid.crs)
    return geometries


def text_codes(file: VectorFile) -> dict[str, float] | None:
    """Return the number that stands for each text in the chosen field, or None if it has numbers.

    If every text spells a different number, as CORINE's codes do, those numbers are used. Otherwise
    each text gets a hash, so that a category has the same number in the layers of every date.
    """
    texts: set[str] = set()
    for _, values in file.batches(geometry=False):
        if values is None or values.dtype.kind in "biuf":
            return None
        texts.update(map(as_text, values))
    labels = sorted(texts - {""})
    try:
        codes = {label: float(label) for label in labels}
        if len(set(codes.values())) == len(codes) and all(map(math.isfinite, codes.values())):
            return codes
    except ValueError:
        pass
    if not file.node.categorical:
        message = f"the field {file.field} of {file.node.name} holds text, not quantities"
        raise data_error(
            DataCode.FIELD, file.node.span, message, "add categorical = true to vector(...)"
        )
    taken: dict[float, str] = {}
    for label in labels:
        code = float(zlib.crc32(label.encode()) % 8_000_000 + 8_000_000)  # exact in float32
        while code in taken:
            code += 1
        taken[code] = label
    return {label: code for code, label in taken.items()}


def as_text(value: object) -> str:
    """Return a field's value as text, with no spaces around it. A missing value gives ""."""
    return "" if value is None else str(value).strip()
