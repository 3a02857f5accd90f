"""Vector features as plain, valid shapes in the rows and columns of the study's grid."""

import math
import zlib
from collections.abc import Iterator

import numpy as np
import shapely
from rasterio.crs import CRS

from landlang.diagnostics.codes.data import Data
from landlang.layers.extent import bounds_in, reproject
from landlang.layers.faults import fault
from landlang.layers.geodesy import apply
from landlang.layers.grid import Grid
from landlang.layers.read.vector_file import VectorFile
from landlang.raster.tiled import Array

DEGREES = CRS.from_dict(proj="longlat", datum="WGS84")
# Where the grid distorts, features this many degrees apart are buffered in separate projections.
NEIGHBOURHOOD = 4


def shapes(file: VectorFile, grid: Grid, buffer: float) -> Iterator[tuple[Array, Array | None]]:
    """Batches of points, lines and polygons with x in columns and y in rows, and their values."""
    for wkb, values in file.batches():
        found = shapely.from_wkb(wkb, on_invalid="fix")
        found, owners = _repaired(found, np.arange(len(found)))
        if file.crs != grid.crs:
            found = _moved(_ready_to_bend(found, file, grid, buffer), file.crs, grid.crs)
            found, owners = _repaired(found, owners)
        if buffer:
            found = _buffered(found, grid, buffer)
        while (shapely.get_type_id(found) >= shapely.GeometryType.MULTIPOINT).any():
            found, wholes = shapely.get_parts(found, return_index=True)
            owners = owners[wholes]
        found = shapely.transform(
            found, lambda x, y: apply(~grid.transform, x, y), interleaved=False
        )
        filled = ~shapely.is_empty(found)
        yield found[filled], None if values is None else values[owners[filled]]


def _repaired(found: Array, owners: Array) -> tuple[Array, Array]:
    placed = (np.abs(shapely.bounds(found)) < 1e15).all(axis=1)
    found, owners = found[placed], owners[placed]
    broken = ~shapely.is_valid(found)
    found[broken] = shapely.make_valid(found[broken], method="structure")
    return found, owners


def _ready_to_bend(found: Array, file: VectorFile, grid: Grid, buffer: float) -> Array:
    """Only vertices are reprojected, so long edges near the grid get more of them. What lies far
    beyond is cut off, since a projection made for one region tears the rest of the world apart."""
    west, south, east, north = bounds_in(grid.bounds, grid.crs, file.crs)
    side = max(east - west, north - south)
    if not 0 < side < math.inf:
        return found
    margin = side * (1 + abs(buffer) / (min(grid.cell) * min(grid.shape)))
    frame = shapely.box(west - margin, south - margin, east + margin, north + margin)
    near = shapely.intersects(found, frame)
    leaving = near & ~shapely.covers(frame, shapely.envelope(found))
    found[leaving] = shapely.intersection(found[leaving], frame)
    found[near] = shapely.segmentize(found[near], margin / 100)
    return found


def _moved(found: Array, source: CRS | None, target: CRS | None) -> Array:
    return shapely.transform(found, lambda x, y: reproject(x, y, source, target), interleaved=False)


def _buffered(found: Array, grid: Grid, metres: float) -> Array:
    if grid.true_lengths:
        units = math.hypot(grid.transform.a, grid.transform.d) / grid.cell[0]
        return shapely.buffer(found, metres * units, quad_segs=16)
    west, south, east, north = shapely.bounds(found).T
    middles = np.array(reproject((west + east) / 2, (south + north) / 2, grid.crs, DEGREES)).T
    homes = np.round(np.nan_to_num(middles, posinf=0) / NEIGHBOURHOOD) * NEIGHBOURHOOD
    for lon, lat in np.unique(homes, axis=0):
        local = CRS.from_dict(proj="aeqd", lon_0=lon, lat_0=lat, datum="WGS84")
        near = (homes == (lon, lat)).all(axis=1)
        grown = shapely.buffer(_moved(found[near], grid.crs, local), metres, quad_segs=16)
        found[near] = _moved(grown, local, grid.crs)
    return found


def text_codes(file: VectorFile) -> dict[str, float] | None:
    """The number that stands for each text in the chosen field; None if it holds numbers.

    Digits stand for themselves, as in CORINE's codes. Words get a hash, so that a category has the
    same number in the layers of every date.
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
        message = f"the field {file.field} of {file.node.path.name} holds text, not quantities"
        raise fault(Data.FIELD, file.node.span, message, "add categorical = true to vector(...)")
    taken: dict[float, str] = {}
    for label in labels:
        code = float(zlib.crc32(label.encode()) % 8_000_000 + 8_000_000)  # Exact in float32.
        while code in taken:
            code += 1
        taken[code] = label
    return {label: code for code, label in taken.items()}


def as_text(value: object) -> str:
    return "" if value is None else str(value).strip()
