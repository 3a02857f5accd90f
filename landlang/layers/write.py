"""Writing planes as Cloud-Optimised GeoTIFFs."""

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


def write_classes(path: Path, plane: TiledRaster, grid: Grid, classes: Sequence[LandClass]) -> None:
    """Each class as its first code, in the smallest type that also has room for nodata."""
    codes = [land_class.codes[0] for land_class in classes]
    declared = {code for land_class in classes for code in land_class.codes}
    for kind in (np.uint8, np.uint16, np.int16, np.int32, np.int64):
        limits = np.iinfo(kind)
        nodata = max(limits.min, -(2**53)) or limits.max
        if limits.min <= min(codes) and max(codes) <= limits.max and nodata not in declared:
            break
    table = np.full(OUTSIDE + 1, nodata, kind)
    table[: len(codes)] = codes
    write_raster(
        path,
        plane,
        grid,
        nodata=nodata,
        dtype=kind,
        convert=table.take,
        colors={land_class.codes[0]: land_class.color for land_class in classes},
        names={land_class.codes[0]: land_class.label for land_class in classes},
    )


def write_raster(
    path: Path,
    plane: TiledRaster,
    grid: Grid,
    *,
    nodata: float,
    dtype: DTypeLike,
    convert: Callable[[Array], Array] | None = None,
    colors: Mapping[int, str] | None = None,
    names: Mapping[int, str] | None = None,
) -> None:
    """`convert` maps a tile's values to those written. `colors` are "#rrggbb" by value."""
    convert = convert or np.asarray
    blank = convert(plane.window(-1, -1, 1, 1)).astype(dtype)
    sparse = np.array_equal(blank.ravel(), np.array([nodata], dtype), equal_nan=True)
    tags = {f"CLASS_{code}": name for code, name in (names or {}).items()}
    tags |= {f"COLOR_{code}": color for code, color in (colors or {}).items()}
    filled = plane.tiles() if sparse else tiles(plane.shape)

    def values(tile: Tile) -> Array:
        return convert(plane.get(tile)).astype(dtype, copy=False)

    try:
        # GDAL makes a COG only by copying, so an uncompressed draft comes first.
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
            ) as draft:
                draft.update_tags(1, **tags)
                if colors and np.dtype(dtype) in (np.uint8, np.uint16):
                    palette = {
                        code: (*bytes.fromhex(rgb[1:7]), 255) for code, rgb in colors.items()
                    }
                    draft.write_colormap(1, palette)
                for tile in filled:
                    draft.write(values(tile)[None], window=_window(tile))
                # Any other resampling would invent class codes.
                factors = [2 << level for level in range(20) if max(grid.shape) > TILE << level]
                if factors:
                    draft.build_overviews(factors, Resampling.nearest)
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
            # A disk that fills while GDAL closes a file raises nothing, and costs the last blocks.
            with rasterio.open(path, driver="GTiff") as written:
                for tile in {*filled[-1:], tiles(plane.shape)[-1]}:
                    found = written.read(1, window=_window(tile))
                    if tile in filled and not np.array_equal(found, values(tile), equal_nan=True):
                        raise OSError(f"cannot write all of {path.name}")
    except GDAL_ERRORS as error:
        raise OSError(f"cannot write {path.name}: {error.__cause__ or error}") from error


def _window(tile: Tile) -> Window:
    return Window(tile.col, tile.row, tile.width, tile.height)
