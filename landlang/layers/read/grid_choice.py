"""Choosing a study's grid, and checking that each layer can be placed on it."""

import math
from collections.abc import Sequence

import numpy as np
from affine import Affine
from pyproj.exceptions import ProjError
from rasterio.crs import CRS

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import StudyError
from landlang.diagnostics.span import Span
from landlang.layers.errors import data_error
from landlang.layers.extent import TURNS, bounds_in, extent_text, reproject, window_on
from landlang.layers.grid import Bounds, Grid
from landlang.layers.read.offline import parse_crs
from landlang.layers.read.raster_file import RasterFile
from landlang.layers.read.sources import SourceFile, Sources
from landlang.layers.read.vector_file import VectorFile
from landlang.study.study import GridSettings, Map

MAX_SIDE = 200_000
MAX_CELLS = 10_000_000_000
# A vector layer is in the wrong place if its distance from the grid is more than both of these: a
# multiple of the grid's longer side, and a number of metres.
FAR_SIDES, FAR_METRES = 10, 300_000


def bounds_and_crs(file: SourceFile) -> tuple[Bounds, CRS | None]:
    if isinstance(file, RasterFile):
        return file.grid.bounds, file.grid.crs
    return file.bounds, file.crs


def choose_grid(maps: Sequence[Map], settings: GridSettings | None, sources: Sources) -> Grid:
    """Return the grid of the latest raster map, with north at the top.

    A `grid` block can set another cell size or CRS. If all maps are vectors, the grid covers the
    latest one, and the block must give the cell size.
    """
    settings = settings or GridSettings()
    files = [sources.file(node) for entry in reversed(maps) for node in entry.files]
    base = next((file for file in files if isinstance(file, RasterFile)), files[0])
    span = settings.span if settings.cell or settings.crs else base.node.span
    bounds, source_crs = bounds_and_crs(base)
    crs = parse_crs(settings.crs, settings.span) if settings.crs else source_crs
    if source_crs is None:
        others = (bounds_and_crs(sources.file(node))[1] for node in sources.nodes)
        if likely := crs or next(filter(None, others), None):
            raise _no_crs_error(base, likely)
    unit = None if crs else settings.unit
    if isinstance(base, RasterFile):
        grid = Grid(base.grid.shape, _north_up(base.grid), source_crs, unit)
        if not grid.on_earth:
            raise _wrong_crs_error(base)
        cell = settings.cell or (math.sqrt(grid.cell_area) if crs != source_crs else None)
    elif not (cell := settings.cell):
        message = f"{base.node.name} is a vector map, so the study needs a cell size"
        raise data_error(DataCode.NO_GRID, span, message, "add grid { cell = 100 m }")
    if cell:
        bounds = bounds_in(bounds, source_crs, crs)
        if not all(map(math.isfinite, bounds)):
            raise _wrong_crs_error(base)
        keep_corner = isinstance(base, RasterFile) and crs == source_crs
        grid = covering_grid(bounds, crs, unit, cell, keep_corner)
    _check_size(grid, span)
    if not grid.on_earth:
        raise _wrong_crs_error(base)
    return grid


def _north_up(grid: Grid) -> Affine:
    """Return the transform with north at the top and west at the left, unless it is rotated."""
    a, b, _, d, e, _ = grid.transform[:6]
    if b or d or (a > 0 and e < 0):
        return grid.transform
    return Affine(abs(a), 0, grid.bounds[0], 0, -abs(e), grid.bounds[3])


def covering_grid(
    bounds: Bounds, crs: CRS | None, unit: float | None, cell: float, keep_corner: bool
) -> Grid:
    """Return a grid that covers `bounds` with cells of `cell` metres.

    With `keep_corner`, the grid starts at the north-west corner of the bounds. Otherwise that
    corner moves outwards to a multiple of the cell size. `unit` is the number of metres in one map
    unit, and is used if there is no CRS.
    """
    west, south, east, north = bounds
    if crs and crs.is_geographic:
        middle = Affine(1e-4, 0, (west + east) / 2, 0, -1e-4, (south + north) / 2)
        width, height = (1e-4 * cell / side for side in Grid((1, 1), middle, crs).cell)
    else:
        width = height = cell / (crs.units_factor[1] if crs else unit or 1)
    if not keep_corner and width > 0:
        west = math.floor(west / width + 1e-6) * width
        north = math.ceil(north / height - 1e-6) * height
    counts = (north - south) / height, (east - west) / width
    rows, cols = (max(1, math.ceil(min(count, 1e18) - 1e-6)) for count in counts)
    return Grid((rows, cols), Affine(width, 0, west, 0, -height, north), crs, unit)


def _check_size(grid: Grid, span: Span) -> None:
    rows, cols = grid.shape
    if max(rows, cols) > MAX_SIDE or rows * cols > MAX_CELLS:
        raise data_error(
            DataCode.TOO_LARGE,
            span,
            f"the grid would have {rows:,} x {cols:,} cells, and the limit is {MAX_SIDE:,} a side "
            f"and {MAX_CELLS:,} in all",
            "use larger cells, as in grid { cell = 1 km }",
        )


def check_placement(file: SourceFile, grid: Grid) -> None:
    """Raise an error if a file has no usable CRS, or lies in the wrong place.

    A raster must overlap the grid. A vector layer may lie outside it, as the nearest city may, but
    it must not be very far away.
    """
    if bounds_and_crs(file)[1] is None and grid.crs is not None:
        raise _no_crs_error(file, grid.crs)
    try:
        reproject(np.zeros(1), np.zeros(1), grid.crs, bounds_and_crs(file)[1])
    except ProjError:
        message = f"the coordinate system of {file.node.name} cannot be converted to the map's"
        fix = 'name a standard one in its place, as in crs = "EPSG:32648"'
        raise data_error(DataCode.BAD_CRS, file.node.span, message, fix) from None
    if isinstance(file, RasterFile):
        if window_on(file.grid, grid) is None:
            raise overlap_error(file, grid, "none")
    elif file.crs and file.crs.is_geographic and max(map(abs, file.bounds)) > 400:
        raise _wrong_crs_error(file)
    elif grid.crs and _far_away(file, grid):
        raise overlap_error(file, grid, "none")


def _far_away(file: VectorFile, grid: Grid) -> bool:
    """Return whether a vector layer is too far from the grid to be in the right place.

    The gap is measured in the file's CRS, because the grid's CRS may fail for a worldwide layer.
    """
    west, south, east, north = bounds_in(grid.bounds, grid.crs, file.crs)
    left, bottom, right, top = file.bounds
    turns = TURNS if file.crs and file.crs.is_geographic else (0,)
    across = min(max(left + turn - east, west - right - turn) for turn in turns)
    gap = max(across, bottom - north, south - top)
    sides = gap / max(east - west, north - south)
    return sides > FAR_SIDES and sides * max(grid.cell) * max(grid.shape) > FAR_METRES


def overlap_error(file: SourceFile, grid: Grid, amount: str) -> StudyError:
    """Return the error for a file that covers too little of the study area.

    `amount` says how much it covers, in words such as "none".
    """
    return data_error(
        DataCode.OVERLAP,
        file.node.span,
        f"{file.node.name} covers {amount} of the study area: it spans "
        f"{extent_text(*bounds_and_crs(file))}, "
        f"and the study spans {extent_text(grid.bounds, grid.crs)}",
        'use a file that covers the area, or add crs = "..." if the file\'s own is wrong',
    )


def _no_crs_error(file: SourceFile, likely: CRS) -> StudyError:
    code = ":".join(likely.to_authority() or ("EPSG", "..."))
    return data_error(
        DataCode.NO_CRS,
        file.node.span,
        f"{file.node.name} has no coordinate system, and no layer on the same grid has one",
        f'add crs = "{code}" to {type(file.node).__name__.lower()}(...), if that is its system',
    )


def _wrong_crs_error(file: SourceFile) -> StudyError:
    return data_error(
        DataCode.BAD_CRS,
        file.node.span,
        f"{file.node.name} spans {extent_text(*bounds_and_crs(file))}, which is not on the map",
        f'add its real system to {type(file.node).__name__.lower()}(...), as crs = "..."',
    )
