"""Writing rasters as Cloud-Optimised GeoTIFFs (COGs)."""

import tempfile
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import DTypeLike
from rasterio.enums import Resampling
from rasterio.windows import Window

from landlang.layers.grid import Grid
from landlang.layers.read.offline import GDAL_ERRORS, offline
from landlang.raster.tiled import OUTSIDE, TILE, Array, Tile, TiledRaster, tiles
from landlang.study.study import LandClass


def write_classes(
    path: Path, raster: TiledRaster, grid: Grid, classes: Sequence[LandClass]
) -> None:
    """Write a class map, with each class as its first code.

    The file gets the smallest integer type that holds these codes and a nodata value.
    """
    codes = [land_class.codes[0] for land_class in classes]
    declared = {code for land_class in classes for code in land_class.codes}
    for dtype in (np.uint8, np.uint16, np.int16, np.int32, np.int64):
        limits = np.iinfo(dtype)
        nodata = max(limits.min, -(2**53)) or limits.max
        if limits.min <= min(codes) and max(codes) <= limits.max and nodata not in declared:
            break
    table = np.full(OUTSIDE + 1, nodata, dtype)
    table[: len(codes)] = codes
    write_raster(
        path,
        raster,
        grid,
        nodata=nodata,
        dtype=dtype,
        convert=table.take,
        colors={land_class.codes[0]: land_class.color for land_class in classes},
        names={land_class.codes[0]: land_class.label for land_class in classes},
    )


def write_raster(
    path: Path,
    raster: TiledRaster,
    grid: Grid,
    *,
    nodata: float,
    dtype: DTypeLike,
    convert: Callable[[Array], Array] | None = None,
    colors: Mapping[int, str] | None = None,
    names: Mapping[int, str] | None = None,
) -> None:
    """Write a raster with one band. Raise `OSError` if it cannot be written in full.

    `convert` turns the values of a tile into the values to write. `colors` gives a value its
    colour, as "#rrggbb", and `names` gives it a label.
    """
    convert = convert or np.asarray
    blank = convert(raster.window(-1, -1, 1, 1)).astype(dtype)
    # An empty tile can be left out of the file if its fill value would be written as nodata.
    sparse = np.array_equal(blank.ravel(), np.array([nodata], dtype), equal_nan=True)
    tags = {f"CLASS_{code}": name for code, name in (names or {}).items()}
    tags |= {f"COLOR_{code}": color for code, color in (colors or {}).items()}
    to_write = raster.tiles() if sparse else tiles(raster.shape)

    def values(tile: Tile) -> Array:
        return convert(raster.get(tile)).astype(dtype, copy=False)

    try:
        # GDAL makes a COG only by copying, so an uncompressed GeoTIFF is written first.
        with tempfile.TemporaryDirectory(dir=path.parent) as folder, offline():
            with rasterio.open(
                Path(folder, "draft.tif"),
                "w",
                "GTiff",
                grid.shape[1],
                grid.shape[0],
                1,
                grid.crs,
                grid.transform,
                np.dtype(dtype).name,
                nodata,
                tiled=True,
                blockxsize=TILE,
                blockysize=TILE,
                sparse_ok=True,
                bigtiff="yes",
            ) as uncompressed:
                uncompressed.update_tags(1, **tags)
                if colors and np.dtype(dtype) in (np.uint8, np.uint16):
                    palette = {
                        code: (*bytes.fromhex(rgb[1:7]), 255) for code, rgb in colors.items()
                    }
                    uncompressed.write_colormap(1, palette)
                for tile in to_write:
                    uncompressed.write(values(tile)[None], window=_window(tile))
                # Overviews take the nearest cell, because an average would invent class codes.
                factors = [2 << level for level in range(20) if max(grid.shape) > TILE << level]
                if factors:
                    uncompressed.build_overviews(factors, Resampling.nearest)
            rasterio.shutil.copy(
                Path(folder, "draft.tif"),
                path,
                driver="COG",
                compress="deflate",
                level=1,
                predictor="yes" if np.dtype(dtype).kind == "f" else "no",
                blocksize=TILE,
                bigtiff="if_safer",
                resampling="nearest",
            )
            # If the disk fills up while GDAL closes a file, the last blocks are lost with no error.
            # So they are read back and compared.
            with rasterio.open(path, driver="GTiff") as written:
                for tile in {*to_write[-1:], tiles(raster.shape)[-1]}:
                    found = written.read(1, window=_window(tile))
                    if tile in to_write and not np.array_equal(found, values(tile), equal_nan=True):
                        raise OSError(f"cannot write all of {path.name}")
    except GDAL_ERRORS as error:
        raise OSError(f"cannot write {path.name}: {error.__cause__ or error}") from error


def _window(tile: Tile) -> Window:
    return Window(tile.col, tile.row, tile.width, tile.height)
