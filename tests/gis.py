"""Small GIS files for tests."""

import struct
from pathlib import Path

import numpy as np
import rasterio
from affine import Affine

CRS = "EPSG:32633"
# The top left corner, on the central meridian of `CRS`.
WEST, NORTH = 500_000.0, 5_000_000.0


def write_raster(
    path, array, cell=100, crs=CRS, nodata=None, origin=(WEST, NORTH), driver="GTiff", **options
):
    """`array` is [row, column] or [band, row, column]; `cell` is a side or (width, height)."""
    array = np.asarray(array)
    if array.dtype in (np.int64, bool):
        array = array.astype(np.uint8 if array.min() >= 0 and array.max() < 256 else np.int32)
    bands = array.reshape(-1, *array.shape[-2:])
    width, height = cell if isinstance(cell, tuple) else (cell, cell)
    options.setdefault("transform", Affine(width, 0, origin[0], 0, -height, origin[1]))
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    count, rows, columns = bands.shape
    with rasterio.open(
        path, "w", driver, columns, rows, count, crs, dtype=array.dtype, nodata=nodata, **options
    ) as file:
        file.write(bands)
    return Path(path)


def write_arc_grid(folder, array, cell=100):
    """An Arc/Info binary grid of floats in one tile. GDAL reads these, but writes none."""
    (rows, columns), cells = array.shape, array.astype(">f4").tobytes()
    bounds = (WEST, NORTH - rows * cell, WEST + columns * cell, NORTH)

    def with_header(body):
        return struct.pack(">6s18xi72x", b"\0\0\x27\x0a\xff\xff", 50 + len(body) // 2) + body

    layout = (cell, cell, 1, 1, columns, 1, rows)
    parts = {
        "hdr": struct.pack(">16s2i232x2d16x5i", b"GRID1.2", 2, 0, *layout),
        "dblbnd": struct.pack(">4d", *bounds),
        "sta": struct.pack(">4d", array.min(), array.max(), array.mean(), array.std()),
        "w001001": with_header(struct.pack(">H", len(cells) // 2) + cells),
        "w001001x": with_header(struct.pack(">2i", 50, len(cells) // 2)),
    }
    folder.mkdir(parents=True)
    for name, content in parts.items():
        (folder / f"{name}.adf").write_bytes(content)


def read_raster(path):
    with rasterio.open(path) as file:
        return file.read(1)


def write_vector(path, geometries, crs=CRS, layer=None, **fields):
    """Shapely geometries, with a list of values for each field. The suffix picks the format."""
    import shapely
    from pyogrio.raw import write

    columns = [np.asarray(values) for values in fields.values()]
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    write(
        str(path),
        shapely.to_wkb(np.array(geometries, object)),
        [column.astype(object) if column.dtype.kind == "U" else column for column in columns],
        list(fields),
        layer=layer,
        driver="KML" if Path(path).suffix == ".kml" else None,
        crs=crs,
        geometry_type="Unknown",
    )
    return Path(path)


def centre(row, col, cell=100):
    """The coordinates of the middle of a cell."""
    return WEST + (col + 0.5) * cell, NORTH - (row + 0.5) * cell


def block(row, col, height, width, cell=100):
    """The polygon that covers exactly these cells."""
    import shapely

    left, top = WEST + col * cell, NORTH - row * cell
    return shapely.box(left, top - height * cell, left + width * cell, top)


def reprojected(geometries, target, source=CRS):
    import pyproj
    import shapely

    convert = pyproj.Transformer.from_crs(source, target, always_xy=True).transform
    return shapely.transform(np.array(geometries, object), convert, interleaved=False)
