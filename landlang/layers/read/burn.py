"""Drawing vector features onto the grid, a tile at a time."""

import functools

import numpy as np
import shapely
from affine import Affine
from rasterio.features import rasterize

from landlang.layers.grid import Grid
from landlang.layers.read.offline import offline
from landlang.layers.read.vector_file import VectorFile
from landlang.layers.read.vector_shapes import as_text, shapes, text_codes
from landlang.raster.tiled import Array, Tile, TiledRaster, tiles
from landlang.tasks.context import Context


def burn(
    file: VectorFile,
    grid: Grid,
    buffer: float,
    mark_small: bool,
    out: TiledRaster,
    context: Context,
) -> dict[str, float] | None:
    """A polygon takes the cells whose centres it holds; of two, the later one wins.

    With `mark_small`, one that holds no centre still takes a cell. Returns `text_codes`.
    """
    codes = text_codes(file) if file.field else None
    for found, values in shapes(file, grid, buffer):
        if values is None:
            values = np.ones(len(found))
        elif codes is not None:
            values = np.array([codes.get(as_text(value), np.nan) for value in values])
        values = values.astype(np.float64)
        found, values = found[~np.isnan(values)], values[~np.isnan(values)]
        if mark_small:
            small = (shapely.get_dimensions(found) == 2) & (shapely.area(found) < 4)
            found = np.append(found, shapely.point_on_surface(found[small]))
            values = np.append(values, values[small])
        tree = shapely.STRtree(found)
        nearby = [(tile, np.sort(tree.query(_frame(tile)))) for tile in tiles(grid.shape)]
        jobs = [(tile, found[near], values[near]) for tile, near in nearby if near.size]
        context.each(functools.partial(_draw, out), jobs, file.node.path.name)
    return codes


def _frame(tile: Tile) -> shapely.Polygon:
    return shapely.box(
        tile.col - 1, tile.row - 1, tile.col + tile.width + 1, tile.row + tile.height + 1
    )


def _draw(out: TiledRaster, job: tuple[Tile, Array, Array]) -> None:
    tile, found, values = job
    # A country's outline is mostly elsewhere. Lines stay whole: their ends decide their cells.
    large = (shapely.get_dimensions(found) == 2) & (shapely.get_num_coordinates(found) > 200)
    found = found.copy()
    found[large] = shapely.intersection(found[large], _frame(tile))
    parts, owners = shapely.get_parts(found, return_index=True)
    filled = ~shapely.is_empty(parts)
    if filled.any():
        canvas = out.get(tile).copy()
        with offline():
            rasterize(
                zip(parts[filled], values[owners[filled]].tolist(), strict=True),
                out=canvas,
                transform=Affine.translation(tile.col, tile.row),
            )
        out.put(tile, canvas)
