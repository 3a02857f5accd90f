"""Reading a raster file onto the study's grid.

If the file's cells are aligned with the grid, they are copied. Otherwise they are warped, which
means reprojected and resampled. The work is done in batches. A batch is a list of tiles that lie
near each other in one row of tiles.
"""

import dataclasses
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from rasterio.enums import Resampling
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from landlang.layers.extent import cells_on, grid_offset, moved_east, turns_over, window_on
from landlang.layers.grid import Grid
from landlang.layers.read.nodata import NodataScan, nodata_values, valid_mask
from landlang.layers.read.raster_file import RasterFile
from landlang.raster.tiled import TILE, Array, Tile, TiledRaster, tiles
from landlang.tasks.context import Context

# The largest size of a batch. A file that is stored in strips is decompressed once for each batch.
BATCH_BYTES = 64 << 20
# The error of position that a warp may make, in cells of the file. With GDAL's default of 0.125,
# classes visibly end up in the wrong cell.
WARP_ERROR = 1e-4
# A warp needs a CRS. If the file and the grid have none, both are given this one.
PLACEHOLDER_CRS = "EPSG:3857"

TileValues = tuple[Tile, Array, Array]  # a tile, its values, and where they are valid


def tile_batches(file: RasterFile, wanted: Iterable[Tile]) -> list[list[Tile]]:
    """Split tiles, which must be in row order, into batches."""
    width = BATCH_BYTES // (TILE * max(2, np.dtype(file.dtype).itemsize))
    return [
        list(batch) for _, batch in itertools.groupby(wanted, lambda t: (t.row, t.col // width))
    ]


def value_type(file: RasterFile) -> type[np.floating]:
    """Return the float type in which the file's values are kept.

    This is float32, except for categories that may not fit in it. A district code can have more
    than seven digits, and float32 would round it.
    """
    return np.float64 if _needs_float64(file) and file.node.categorical else np.float32


def _needs_float64(file: RasterFile) -> bool:
    return not np.can_cast(file.dtype, np.float32)


def read_batch(
    file: RasterFile, grid: Grid, batch: Sequence[Tile], nodata: tuple[float, ...]
) -> Iterator[TileValues]:
    """Yield each tile of a batch that has at least one valid cell."""
    first, *others = (
        _read_in_place(
            dataclasses.replace(file, grid=moved_east(file.grid, turn)), grid, batch, nodata
        )
        for turn in turns_over(file.grid.bounds, file.grid.crs, grid)
    )
    if not others:
        yield from first
        return
    joined: dict[Tile, TileValues] = {}
    for tile, values, valid in itertools.chain(first, *others):
        _, known, was_valid = joined.get(tile, (tile, values, valid))
        joined[tile] = tile, np.where(was_valid, known, values), was_valid | valid
    yield from joined.values()


def _read_in_place(
    file: RasterFile, grid: Grid, batch: Sequence[Tile], nodata: tuple[float, ...]
) -> Iterator[TileValues]:
    corner = grid_offset(file.grid, grid)
    with file.open() as dataset:
        if corner is None:
            found = _warp_tiles(file, dataset, grid, batch, nodata)
        else:
            found = _copy_tiles(file, dataset, corner, batch)
        for tile, values, inside in found:
            valid = valid_mask(values, nodata)
            if inside is not None:
                valid &= inside
            if valid.any():
                yield tile, values, valid


def _copy_tiles(
    file: RasterFile, dataset: DatasetReader, corner: tuple[int, int], batch: Sequence[Tile]
) -> Iterator[tuple[Tile, Array, Array | None]]:
    """Yield the tiles of a file that is aligned with the grid, each with its values and a mask.

    `corner` is the file's row and column at the corner of the grid. The mask is False where a cell
    is outside the file, or is masked by it. A mask of None means that no cell is.
    """
    striped = dataset.block_shapes[file.band - 1][1] > TILE or file.driver == "VRT"
    for group in [batch] if striped else [[tile] for tile in batch]:
        top, left = group[0].row + corner[0], group[0].col + corner[1]
        bottom, right = top + group[0].height, group[-1].col + group[-1].width + corner[1]
        rows = max(top, 0), min(bottom, dataset.height)
        cols = max(left, 0), min(right, dataset.width)
        if rows[0] >= rows[1] or cols[0] >= cols[1]:
            continue
        values = dataset.read(file.band, window=(rows, cols))
        inside = dataset.read_masks(file.band, window=(rows, cols)) > 0 if file.masked else None
        if values.shape != (bottom - top, right - left):
            margins = (rows[0] - top, bottom - rows[1]), (cols[0] - left, right - cols[1])
            inside = np.pad(np.ones(values.shape, bool) if inside is None else inside, margins)
            values = np.pad(values, margins)
        for tile in group:
            part = np.s_[:, tile.col - group[0].col : tile.col - group[0].col + tile.width]
            yield tile, values[part], None if inside is None else inside[part]


def _warp_tiles(
    file: RasterFile,
    dataset: DatasetReader,
    grid: Grid,
    batch: Sequence[Tile],
    nodata: tuple[float, ...],
) -> Iterator[tuple[Tile, Array, Array | None]]:
    """Yield the tiles of a file that must be warped. Cells that have no data are NaN."""
    # GDAL can leave only one nodata value out of an interpolation. If there are more, the nearest
    # cell is taken, so that they stay unchanged and can be found afterwards.
    interpolate = not file.node.categorical and len(nodata) <= 1
    source_nodata = (
        nodata[0] if interpolate and nodata else np.nan if "float" in file.dtype else None
    )
    with WarpedVRT(
        dataset,
        src_crs=file.grid.crs or PLACEHOLDER_CRS,
        src_transform=file.grid.transform,
        src_nodata=None if file.masked and not (interpolate and nodata) else source_nodata,
        crs=grid.crs or PLACEHOLDER_CRS,
        transform=grid.transform,
        height=grid.shape[0],
        width=grid.shape[1],
        nodata=np.nan,
        dtype="float64" if _needs_float64(file) else "float32",
        resampling=_resampling_method(file.grid, grid) if interpolate else Resampling.nearest,
        tolerance=WARP_ERROR,
        # Without these, GDAL chooses the kernel's width for each block, and the joins show.
        XSCALE=1,
        YSCALE=1,
    ) as warped:
        for tile in batch:
            window = Window(tile.col, tile.row, tile.width, tile.height)
            yield tile, warped.read(file.band, window=window), None


def _resampling_method(source: Grid, grid: Grid) -> Resampling:
    """Choose averaging if a side of a grid cell spans 1.5 source cells or more, else bilinear."""
    middle = np.array(grid.shape) / 2
    rows, cols = cells_on(source, grid, middle[0] + np.array([0, 0, 1]), middle[1] + np.eye(3)[1])
    cell_sides = np.hypot(rows[1:] - rows[0], cols[1:] - cols[0])
    return Resampling.average if cell_sides.max() >= 1.5 else Resampling.bilinear


def import_raster(file: RasterFile, grid: Grid, out: TiledRaster, context: Context) -> None:
    """Fill `out` with the file's values, after its scale and offset. Nodata becomes NaN, or
    the value of `fill` if the study gives one.

    Raise an error if the file holds a value that looks like nodata and is not tagged as nodata.
    """
    nodata, scan = nodata_values(file), NodataScan()
    aligned = grid_offset(file.grid, grid) is not None
    if not aligned:  # Interpolation would hide an untagged nodata value, so scan the file first.
        nodata = _scan_nodata(file, grid, nodata, context)
    scaled = (file.scale, file.offset) != (1, 0)

    def copy(batch: list[Tile]) -> NodataScan:
        batch_scan = NodataScan()
        for tile, values, valid in read_batch(file, grid, batch, nodata):
            if aligned:
                batch_scan.add_values(values, valid)
            with np.errstate(over="ignore"):
                values = (values * file.scale + file.offset if scaled else values).astype(out.dtype)
            np.copyto(values, np.nan, where=~valid)
            out.put(tile, values)
        if file.node.fill is not None:
            for tile in batch:
                out.put(tile, np.nan_to_num(out.get(tile), nan=file.node.fill))
        return batch_scan

    for batch_scan in context.map(copy, tile_batches(file, tiles(grid.shape)), file.node.name):
        scan.merge(batch_scan)
    scan.refuse_untagged(file)


def _scan_nodata(
    file: RasterFile, grid: Grid, nodata: tuple[float, ...], context: Context
) -> tuple[float, ...]:
    """Return the nodata values that really occur in the part of the file that covers the grid.

    Raise an error if that part holds untagged nodata.
    """
    window, scan, occurring = window_on(file.grid, grid), NodataScan(), np.empty(0)
    if window is None:
        return nodata

    def scan_batch(batch: list[Tile]) -> tuple[NodataScan, Array]:
        batch_scan, batch_nodata = NodataScan(), np.empty(0)
        with file.open() as dataset:
            for _, values, inside in _copy_tiles(file, dataset, (window.row, window.col), batch):
                valid = valid_mask(values, nodata)
                batch_scan.add_values(values, valid if inside is None else valid & inside)
                unknown = values[~valid]
                unknown = unknown[:1] if (unknown == unknown[:1]).all() else unknown
                batch_nodata = np.union1d(batch_nodata, unknown)
        return batch_scan, batch_nodata

    batches = tile_batches(file, tiles((window.height, window.width)))
    for batch_scan, batch_nodata in context.map(scan_batch, batches):
        scan.merge(batch_scan)
        occurring = np.union1d(occurring, batch_nodata)
    scan.refuse_untagged(file)
    return tuple(occurring.tolist())
