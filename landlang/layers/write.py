"""Writing rasters as Cloud-Optimised GeoTIFFs (COGs)."""

import contextlib
import errno
import os
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np
import rasterio
import rasterio.shutil
from numpy.typing import DTypeLike
from rasterio._err import _ERROR_STACK, stack_errors
from rasterio.enums import Resampling
from rasterio.errors import RasterioIOError
from rasterio.windows import Window

from landlang.disk.patience import patiently
from landlang.disk.scratch import scratch_in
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
    """Write a raster with one band. If it cannot be whole, raise `OSError` and leave no file.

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

    # The overviews add a third, and the header less than a megabyte.
    room = len(to_write) * TILE**2 * np.dtype(dtype).itemsize * 4 // 3 + (1 << 20)
    # GDAL makes a COG only by copying, so an uncompressed GeoTIFF is written first.
    with scratch_in(path.parent) as folder, explained(path, room), offline():
        draft, final = folder / "draft.tif", folder / "final.tif"
        with rasterio.open(
            draft,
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
                palette = {code: (*bytes.fromhex(rgb[1:7]), 255) for code, rgb in colors.items()}
                uncompressed.write_colormap(1, palette)
            for tile in to_write:
                uncompressed.write(values(tile)[None], window=_window(tile))
            # Overviews take the nearest cell, because an average would invent class codes.
            factors = [2 << level for level in range(20) if max(grid.shape) > TILE << level]
            # rasterio raises no error for a block that it fails to write in these two calls.
            with stack_errors():
                if factors:
                    uncompressed.build_overviews(factors, Resampling.nearest)
                uncompressed.close()
                faults = _ERROR_STACK.get()
            if faults:
                raise faults[0]
        rasterio.shutil.copy(
            draft,
            final,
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
        with rasterio.open(final, driver="GTiff") as written:
            for tile in {*to_write[-1:], tiles(raster.shape)[-1]}:
                found = written.read(1, window=_window(tile))
                if tile in to_write and not np.array_equal(found, values(tile), equal_nan=True):
                    raise RasterioIOError("a part of it was lost")
        patiently(draft.unlink)
        # GDAL puts a coordinate system that a GeoTIFF cannot hold in a second file.
        for file in folder.glob(f"{final.name}*"):
            patiently(file.replace, f"{path}{file.name.removeprefix(final.name)}")


@contextlib.contextmanager
def explained(
    path: Path, room: int, errors: tuple[type[Exception], ...] = GDAL_ERRORS
) -> Iterator[None]:
    """Raise an error of GDAL as an `OSError`. GDAL does not pass on that the disk is full.

    So the disk counts as full if it has less than the `room` that the file could need.
    """
    try:
        yield
    except errors as error:
        if shutil.disk_usage(path.parent).free < room:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path)) from error
        reason = f"GDAL cannot write it: {error.__cause__ or error}"
        raise OSError(errno.EIO, reason, str(path)) from error


def _window(tile: Tile) -> Window:
    return Window(tile.col, tile.row, tile.width, tile.height)
