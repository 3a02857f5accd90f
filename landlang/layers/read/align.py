"""A raster's values on the study's grid, a row of tiles at a time."""

import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np
from rasterio.enums import Resampling
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT
from rasterio.windows import Window

from landlang.layers.extent import cells_on, facing, shift, window_on
from landlang.layers.grid import Grid
from landlang.layers.read.nodata import Extremes, known, voids
from landlang.layers.read.raster_file import RasterFile
from landlang.raster.tiled import TILE, Array, Tile, TiledRaster, tiles
from landlang.tasks.context import Context

# Neighbouring tiles are read together, so that a file stored in strips is unpacked once.
RUN_BYTES = 64 << 20
# In source cells. At GDAL's default of an eighth, classes visibly land in the wrong cell.
WARP_ERROR = 1e-4
# Stands in for a missing CRS on both sides of a warp.
PLAIN_CRS = "EPSG:3857"

Piece = tuple[Tile, Array, Array]  # a tile, its values, and where they are known


def runs(file: RasterFile, wanted: Iterable[Tile]) -> list[list[Tile]]:
    span = RUN_BYTES // (TILE * max(2, np.dtype(file.dtype).itemsize))
    return [list(run) for _, run in itertools.groupby(wanted, lambda t: (t.row, t.col // span))]


def value_type(file: RasterFile) -> type[np.floating]:
    """Codes of more than seven digits, as districts have, do not survive in float32."""
    return np.float64 if _wide(file) and file.node.categorical else np.float32


def _wide(file: RasterFile) -> bool:
    return not np.can_cast(file.dtype, np.float32)


def read_run(
    file: RasterFile, grid: Grid, run: Sequence[Tile], nodata: tuple[float, ...]
) -> Iterator[Piece]:
    """The tiles of one run that hold something."""
    corner = shift(file.grid, grid)
    with file.open() as dataset:
        if corner is None:
            pieces = _warped(file, dataset, grid, run, nodata)
        else:
            pieces = _copied(file, dataset, corner, run)
        for tile, values, inside in pieces:
            valid = known(values, nodata)
            if inside is not None:
                valid &= inside
            if valid.any():
                yield tile, values, valid


def _copied(
    file: RasterFile, dataset: DatasetReader, corner: tuple[int, int], run: Sequence[Tile]
) -> Iterator[tuple[Tile, Array, Array | None]]:
    striped = dataset.block_shapes[file.band - 1][1] > TILE or file.driver == "VRT"
    for group in [run] if striped else [[tile] for tile in run]:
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


def _warped(
    file: RasterFile,
    dataset: DatasetReader,
    grid: Grid,
    run: Sequence[Tile],
    nodata: tuple[float, ...],
) -> Iterator[tuple[Tile, Array, Array | None]]:
    # GDAL leaves out one value. Any other must stay as it is, so that it can be found afterwards.
    blend = not file.node.categorical and len(nodata) <= 1
    void = nodata[0] if blend and nodata else np.nan if "float" in file.dtype else None
    with WarpedVRT(
        dataset,
        src_crs=file.grid.crs or PLAIN_CRS,
        src_transform=facing(file.grid, grid),
        src_nodata=None if file.masked and not (blend and nodata) else void,
        crs=grid.crs or PLAIN_CRS,
        transform=grid.transform,
        height=grid.shape[0],
        width=grid.shape[1],
        nodata=np.nan,
        dtype="float64" if _wide(file) else "float32",
        resampling=_blending(file.grid, grid) if blend else Resampling.nearest,
        tolerance=WARP_ERROR,
        XSCALE=1,  # Otherwise the kernel's width is worked out for each block, leaving seams.
        YSCALE=1,
    ) as warped:
        for tile in run:
            window = Window(tile.col, tile.row, tile.width, tile.height)
            yield tile, warped.read(file.band, window=window), None


def _blending(source: Grid, grid: Grid) -> Resampling:
    middle = np.array(grid.shape) / 2
    rows, cols = cells_on(source, grid, middle[0] + np.array([0, 0, 1]), middle[1] + np.eye(3)[1])
    strides = np.hypot(rows[1:] - rows[0], cols[1:] - cols[0])
    return Resampling.average if strides.max() >= 1.5 else Resampling.bilinear


def import_raster(file: RasterFile, grid: Grid, out: TiledRaster, context: Context) -> None:
    nodata, extremes = voids(file), Extremes()
    aligned = shift(file.grid, grid) is not None
    if not aligned:  # Blending would hide a stray nodata value, so look at the file's own cells.
        nodata = _survey(file, grid, nodata, context)
    scaled = (file.scale, file.offset) != (1, 0)

    def copy(run: list[Tile]) -> Extremes:
        seen = Extremes()
        for tile, values, valid in read_run(file, grid, run, nodata):
            if aligned:
                seen.see(values, valid)
            with np.errstate(over="ignore"):
                values = (values * file.scale + file.offset if scaled else values).astype(out.dtype)
            np.copyto(values, np.nan, where=~valid)
            out.put(tile, values)
        return seen

    for seen in context.map(copy, runs(file, tiles(grid.shape)), file.node.path.name):
        extremes.add(seen)
    extremes.refuse_untagged(file)


def _survey(
    file: RasterFile, grid: Grid, nodata: tuple[float, ...], context: Context
) -> tuple[float, ...]:
    """Refuse untagged nodata under the grid, and give back the nodata values that do occur."""
    window, data, gaps = window_on(file.grid, grid), Extremes(), np.empty(0)
    if window is None:
        return nodata

    def look(run: list[Tile]) -> tuple[Extremes, Array]:
        seen, holes = Extremes(), np.empty(0)
        with file.open() as dataset:
            for _, values, inside in _copied(file, dataset, (window.row, window.col), run):
                valid = known(values, nodata)
                seen.see(values, valid if inside is None else valid & inside)
                unknown = values[~valid]
                unknown = unknown[:1] if (unknown == unknown[:1]).all() else unknown
                holes = np.union1d(holes, unknown)
        return seen, holes

    for seen, holes in context.map(look, runs(file, tiles((window.height, window.width)))):
        data.add(seen)
        gaps = np.union1d(gaps, holes)
    data.refuse_untagged(file)
    return tuple(gaps.tolist())
