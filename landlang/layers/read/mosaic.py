"""Joining raster files into one virtual raster. Each file is a *piece* of the mosaic.

The mosaic has the cells of its first piece. It holds floats, with NaN where no piece has a value,
so the pieces may differ in type and in nodata. Where they overlap, the later piece wins.
"""

import dataclasses
from collections.abc import Sequence
from xml.etree.ElementTree import Element

import numpy as np
from affine import Affine
from rasterio.io import DatasetReader
from rasterio.vrt import WarpedVRT

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.layers.errors import data_error
from landlang.layers.extent import ALIGNMENT_TOLERANCE, bounds_in, grid_offset, moved_east
from landlang.layers.geodesy import apply_affine
from landlang.layers.grid import Grid
from landlang.layers.read.align import PLACEHOLDER_CRS, WARP_ERROR
from landlang.layers.read.offline import offline
from landlang.layers.read.raster_address import as_source
from landlang.layers.read.raster_file import MAX_SOURCE_SIDE, RasterFile
from landlang.layers.read.virtual import band_source, virtual_band
from landlang.raster.tiled import Tile
from landlang.study.expressions import Raster


def mosaic(
    node: Raster, pieces: Sequence[RasterFile], margins: Sequence[int] = (), reverse: bool = False
) -> RasterFile:
    """Return the header of the mosaic that `node` names. `pieces` has that of each file.

    A value in `margins` does not hide another piece. With `reverse`, the earlier piece wins.
    """
    pieces = _on_one_side(_placed(pieces))
    first = pieces[0]
    windows = np.array([_window(piece, first.grid) for piece in pieces])
    corner, end = windows[:, :2].min(axis=0), (windows[:, :2] + windows[:, 2:]).max(axis=0)
    if max(end - corner) > MAX_SOURCE_SIDE:
        raise _misfit(pieces[int(np.abs(windows[:, :2]).max(axis=1).argmax())], "lies far from")
    grid = _part_of(first.grid, Tile(*np.append(corner, end - corner).tolist()))
    dtype = np.result_type(np.float32, *(piece.dtype for piece in pieces)).name
    files = tuple(dict.fromkeys(file for piece in pieces for file in piece.files))
    scaling = first.scale, first.offset
    header = RasterFile(node, "", "VRT", files, grid, 1, dtype, None, False, *scaling, (*pieces,))
    sources = [
        _source(piece, grid, dtype, margins if overlaps else ())
        for piece, overlaps in zip(pieces, overlapping(header), strict=True)
    ]
    address = virtual_band(grid, dtype, np.nan, sources[::-1] if reverse else sources)
    return dataclasses.replace(header, address=address)


def overlapping(file: RasterFile) -> list[bool]:
    """Return whether each piece of a mosaic shares cells with another."""
    windows = np.array([_window(piece, file.grid) for piece in file.pieces]).reshape(-1, 4)
    first, end = windows[:, :2], windows[:, :2] + windows[:, 2:]
    meets = ((first[:, None] < end) & (first < end[:, None])).all(axis=2)
    return list((meets.sum(axis=1) > 1).tolist())


def _placed(pieces: Sequence[RasterFile]) -> list[RasterFile]:
    """Check that the pieces can be joined. One with no CRS takes that of the others, if one."""
    systems = [piece.grid.crs for piece in pieces if piece.grid.crs]
    shared = systems[0] if systems and all(crs == systems[0] for crs in systems) else None
    for piece in pieces:
        if piece.grid.transform.is_identity or (systems and not (piece.grid.crs or shared)):
            raise _misfit(piece, "does not say where it lies among")
        if (piece.scale, piece.offset) != (pieces[0].scale, pieces[0].offset):
            raise _misfit(piece, "has another scale or offset than")
    return [_with_grid(p, dataclasses.replace(p.grid, crs=p.grid.crs or shared)) for p in pieces]


def _on_one_side(pieces: list[RasterFile]) -> list[RasterFile]:
    """Count longitudes on past 180 degrees, if the pieces then lie closer together."""
    if not all(piece.grid.crs and piece.grid.crs.is_geographic for piece in pieces):
        return pieces
    moved = [_with_grid(p, moved_east(p.grid, 360 * (p.grid.bounds[2] <= 0))) for p in pieces]

    def width(some: list[RasterFile]) -> float:
        return max(p.grid.bounds[2] for p in some) - min(p.grid.bounds[0] for p in some)

    return moved if width(moved) < width(pieces) - 1 else pieces


def _with_grid(piece: RasterFile, grid: Grid) -> RasterFile:
    return dataclasses.replace(piece, grid=grid)


def _window(piece: RasterFile, lattice: Grid) -> Tile:
    """Return the cells that a piece covers, on the rows and columns of `lattice` continued."""
    if corner := grid_offset(lattice, piece.grid):
        return Tile(*corner, *piece.grid.shape)
    west, south, east, north = bounds_in(piece.grid.bounds, piece.grid.crs, lattice.crs)
    x, y = np.meshgrid([west, east], [south, north])
    cells = np.array(apply_affine(~lattice.transform, x.ravel(), y.ravel()))[::-1]
    if not (np.abs(cells) < MAX_SOURCE_SIDE).all():
        raise _misfit(piece, "lies far from")
    first = np.floor(cells.min(axis=1) + ALIGNMENT_TOLERANCE).astype(int)
    last = np.ceil(cells.max(axis=1) - ALIGNMENT_TOLERANCE).astype(int)
    return Tile(*first.tolist(), *np.maximum(last - first, 1).tolist())


def _part_of(grid: Grid, window: Tile) -> Grid:
    a, b, _, d, e, _ = grid.transform[:6]
    x, y = apply_affine(grid.transform, np.array(window.col), np.array(window.row))
    return Grid((window.height, window.width), Affine(a, b, float(x), d, e, float(y)), grid.crs)


def _source(piece: RasterFile, grid: Grid, dtype: str, margins: Sequence[int]) -> Element:
    """Return the element that draws a piece's known cells on the grid."""
    if "?" in piece.address and piece.driver != "VRT":
        raise _misfit(piece, "has a question mark in its path, so it cannot be joined with")
    stated, window = piece.node.nodata, _window(piece, grid)
    nodata = piece.tag if stated is None else None if stated == "none" else stated
    address, band, masked = as_source(piece.address, piece.driver), piece.band, piece.masked
    own = _part_of(grid, window)
    if grid_offset(grid, piece.grid) is None:
        address, nodata, masked = _warped(piece, address, own, nodata, dtype), None, False
    # A source can leave out only one value, so each further one needs a VRT of its own.
    for margin in margins:
        inner = band_source(address, band, Tile(0, 0, *own.shape), nodata, masked)
        address, band, nodata, masked = virtual_band(own, dtype, margin, [inner]), 1, margin, False
    return band_source(address, band, window, nodata, masked)


def _warped(piece: RasterFile, address: str, onto: Grid, nodata: float | None, dtype: str) -> str:
    """Return a VRT that gives a piece on other cells, by nearest neighbour."""
    with (
        offline(),
        DatasetReader(address, driver=["VRT"]) as dataset,
        WarpedVRT(
            dataset,
            src_crs=piece.grid.crs or PLACEHOLDER_CRS,
            src_transform=piece.grid.transform,
            src_nodata=nodata,
            crs=onto.crs or PLACEHOLDER_CRS,
            transform=onto.transform,
            height=onto.shape[0],
            width=onto.shape[1],
            nodata=np.nan,
            dtype=dtype,
            tolerance=WARP_ERROR,
        ) as warped,
    ):
        return str(warped.tags(ns="xml:VRT")["xml:VRT"])


def _misfit(piece: RasterFile, problem: str) -> StudyError:
    message = f"{piece.node.name} {problem} the other files of the mosaic"
    fix = "take it out of the list, or save it again in the same way as the others"
    return data_error(DataCode.MOSAIC, piece.node.span, message, fix)
