"""Rasterising vector features onto the grid, one tile at a time. GDAL calls this burning."""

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
    """Draw the file's features into `out`, with the value of the chosen field or else with 1.

    A polygon takes each cell whose centre lies inside it. Where features overlap, the later one
    wins. With `mark_small`, a polygon smaller than four cells takes at least one cell, even if no
    centre lies inside it. `buffer` is in metres.

    If the field holds text, return the number that stands for each text. Otherwise return None.
    """
    codes = text_codes(file) if file.field else None
    for geometries, values in shapes(file, grid, buffer):
        if values is None:
            values = np.ones(len(geometries))
        elif codes is not None:
            values = np.array([codes.get(as_text(value), np.nan) for value in values])
        values = values.astype(np.float64)
        geometries, values = geometries[~np.isnan(values)], values[~np.isnan(values)]
        if mark_small:
            small = (shapely.get_dimensions(geometries) == 2) & (shapely.area(geometries) < 4)
            geometries = np.append(geometries, shapely.point_on_surface(geometries[small]))
            values = np.append(values, values[small])
        tree = shapely.STRtree(geometries)
        nearby = [(tile, np.sort(tree.query(_tile_box(tile)))) for tile in tiles(grid.shape)]
        jobs = [(tile, geometries[near], values[near]) for tile, near in nearby if near.size]
        context.each(functools.partial(_draw, out), jobs, file.node.name)
    return codes


def _tile_box(tile: Tile) -> shapely.Polygon:
    """Return the rectangle of a tile, with a margin of one cell."""
    return shapely.box(
        tile.col - 1, tile.row - 1, tile.col + tile.width + 1, tile.row + tile.height + 1
    )


def _draw(out: TiledRaster, job: tuple[Tile, Array, Array]) -> None:
    tile, geometries, values = job
    # A large polygon lies mostly outside the tile, so it is clipped to save time. A line is not
    # clipped, because its end points decide which cells it takes.
    large = (shapely.get_dimensions(geometries) == 2) & (
        shapely.get_num_coordinates(geometries) > 200
    )
    geometries = geometries.copy()
    geometries[large] = shapely.intersection(geometries[large], _tile_box(tile))
    parts, feature_index = shapely.get_parts(geometries, return_index=True)
    not_empty = ~shapely.is_empty(parts)
    if not_empty.any():
        cells = out.get(tile).copy()
        with offline():
            rasterize(
                zip(parts[not_empty], values[feature_index[not_empty]].tolist(), strict=True),
                out=cells,
                transform=Affine.translation(tile.col, tile.row),
            )
        out.put(tile, cells)
