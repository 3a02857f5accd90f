"""Finding the zones, and the region, of which a large share lies beyond the edge of the maps.

Rules and areas count only mapped land. So "30 % of the park" is not what the planner means if the
maps hold half of the park. A file may list a whole country's parks, so in a zone only the features
that touch the maps are counted.
"""

from collections.abc import Iterator

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.layers.checks.masks import RasterTest, raster_tests
from landlang.layers.extent import extent_text, lie_on, thumbnail_shape
from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.layers.read.grid_choice import bounds_and_crs
from landlang.layers.read.nodata import nodata_values, valid_mask
from landlang.layers.read.raster_file import RasterFile
from landlang.layers.read.vector_file import VectorFile
from landlang.raster.tiled import OUTSIDE, Array, TiledRaster
from landlang.study.expressions import Binary, Expr, Partition, Raster, Vector
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

FAR = 0.25  # of the area
SAMPLES = 10_000  # cells of land, to tell which features lie on it
# A feature with less than this share of the zone's land is a neighbour that only grazes it.
GRAZING = 0.02
# A larger mask is not a drawing of one zone, and would take long to read.
MAX_MASK_CELLS = 400_000_000


def far_reaching(
    land: Landscape, what: str, expr: Expr, on: Task | None, context: Context
) -> Iterator[Diagnostic]:
    """Yield a warning for each file of a zone that reaches far. For the region, `on` is None."""
    for drawn in _drawings(expr):
        if isinstance(drawn, Vector):
            node: Raster | Vector = drawn
            work = call(_polygons_beyond, land.sources.vector(drawn), land.grid, on)
        else:
            node = drawn.raster
            work = call(_mask_beyond, land.sources.raster(node), drawn, land.grid, on is None)
        label = f"reach of {node.name}"
        share = context.result(Task("read", label, work, digests=land.sources.digests))
        if share > FAR:
            spans = extent_text(*bounds_and_crs(land.sources.file(node)))
            message = (
                f"over {10 * int(10 * share - 1e-6)} % of {what} lies beyond the maps: "
                f"{node.name} spans {spans}, "
                f"and the maps span {extent_text(land.grid.bounds, land.grid.crs)}"
            )
            fix = "areas and rules count only the mapped part; if that is not meant, use wider maps"
            yield Diagnostic(DataCode.BEYOND_MAPS, message, node.span, fix, severity="warning")


def _drawings(expr: Expr) -> Iterator[Vector | RasterTest]:
    """Yield the files that draw the zone or a piece of it. `a and b` is less than either file."""
    match expr:
        case Vector():
            yield expr
        case Partition():
            yield from _drawings(expr.of)
        case Binary(op="or"):
            yield from (*_drawings(expr.left), *_drawings(expr.right))
        case Binary(op="!=" | "==", left=Raster()):
            yield from raster_tests(expr)


def _polygons_beyond(context: Context, file: VectorFile, grid: Grid, on: Task | None) -> float:
    import shapely

    from landlang.layers.read.vector_shapes import shapes

    frame = shapely.box(0, 0, *grid.shape[::-1])
    land = None if on is None else shapely.STRtree(shapely.points(_sample(context.raster(on))))
    found = [np.zeros((3, 0))]
    for parts, _ in shapes(file, grid, 0):
        whole = shapely.area(parts)
        inside = whole.copy()
        edge = ~shapely.covers(frame, shapely.envelope(parts))
        inside[edge] = shapely.area(shapely.clip_by_rect(parts[edge], *frame.bounds))
        hits: Array = np.ones(len(parts))
        if land is not None:
            hits = np.bincount(land.query(parts, "contains")[0], minlength=len(parts))
        found.append(np.array([whole, inside, hits]))
    whole, inside, hits = np.concatenate(found, axis=1)
    counted = (hits > GRAZING * hits.sum()) | (inside > 0.5 * whole) | (land is None)
    return float(1 - inside[counted].sum() / whole[counted].sum()) if whole[counted].any() else 0.0


def _sample(land: TiledRaster) -> Array:
    """Return evenly spaced cells that have a class, as [cell, (column, row)]."""
    step = max(1, int(np.sqrt(np.prod(land.shape) / SAMPLES)))
    return np.concatenate(
        [
            np.argwhere(land.get(tile)[::step, ::step].T != OUTSIDE) * step
            + (tile.col + 0.5, tile.row + 0.5)
            for tile in land.tiles()
        ]
    )


def _mask_beyond(
    context: Context, file: RasterFile, test: RasterTest, grid: Grid, every_patch: bool
) -> float:
    from scipy import ndimage

    if file.grid.cells > MAX_MASK_CELLS:
        return 0.0
    shape = thumbnail_shape(file.grid.shape)
    centres = np.indices(shape) + 0.5
    rows, cols = (centres[at] * file.grid.shape[at] / shape[at] for at in (0, 1))
    mapped = lie_on(grid, file.grid, rows, cols)
    if mapped.all():
        return 0.0
    with file.open() as dataset:
        values = dataset.read(file.band, out_shape=shape)
        known = dataset.read_masks(file.band, out_shape=shape) > 0 if file.masked else True
    marked = known & valid_mask(values, nodata_values(file)) & test.passes(values)
    if not every_patch:
        patches, _ = ndimage.label(marked)
        marked &= np.isin(patches, patches[mapped & marked])
    return float(1 - mapped[marked].mean()) if marked.any() else 0.0
