"""Synthetic rasters for the benchmarks."""

from pathlib import Path

import rasterio
from affine import Affine

from landlang.raster.tiled import Array

# An equal-area projection, so that cells stay equal however large the map is.
CRS = "+proj=laea +lat_0=31 +lon_0=119 +datum=WGS84"


def create(
    path: Path,
    shape: tuple[int, int],
    dtype: str,
    cell: float,
    nodata: float | None,
    bands: int = 1,
) -> rasterio.io.DatasetWriter:
    corner = Affine(cell, 0, -cell * shape[1] / 2, 0, -cell, cell * shape[0] / 2)
    tiling = {"tiled": True, "blockxsize": 512, "blockysize": 512, "sparse_ok": True}
    packing = {"compress": "zstd", "zstd_level": 1, "bigtiff": "if_safer"}
    return rasterio.open(
        path,
        "w",
        "GTiff",
        shape[1],
        shape[0],
        bands,
        CRS,
        corner,
        dtype,
        nodata,
        **tiling,
        **packing,
    )


def write_raster(path: Path, values: Array, cell: float = 100) -> None:
    with create(path, values.shape, values.dtype.name, cell, None) as file:
        file.write(values, 1)
