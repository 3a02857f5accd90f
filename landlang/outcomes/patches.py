"""Patch metrics of a class map, as FRAGSTATS defines them, with eight neighbours."""

import math

import numpy as np
from pydantic import BaseModel

from landlang.outcomes.labelling import NONE, patches
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


class PatchMetrics(BaseModel):
    patches: int
    largest_patch_index: float  # per cent of the landscape
    edge_density: float | None  # metres per hectare, without the landscape's own boundary
    mean_area: float | None  # hectares
    shape_index: float  # the class's perimeter over the least that its area could have


def patch_metrics(
    classed: TiledRaster,
    mask: TiledRaster,
    classes: int,
    cell: tuple[float, float] | None,
    context: Context,
) -> list[PatchMetrics | None]:
    """By class, of the cells that `mask` has too. `cell` is (width, height) in metres, if known."""

    def read(tile: Tile, halo: int) -> Array:
        unscored = mask.around(tile, halo) == OUTSIDE
        return classed.around(tile, halo) | unscored * np.uint8(OUTSIDE)

    def kinds(tile: Tile) -> tuple[Array, list[Array]]:
        values = read(tile, 0).astype(np.int32)
        outside = values == OUTSIDE
        values[outside] = NONE
        return values, [np.ones(values.size - np.count_nonzero(outside))]

    def edges(tile: Tile) -> Array:
        """Cell sides by [horizontal, vertical, on the landscape's boundary][class]."""
        wide = read(tile, 1)
        here, found = wide[1:-1, 1:-1], np.zeros((3, 256), int)
        beside = (wide[:-2, 1:-1], wide[2:, 1:-1], wide[1:-1, :-2], wide[1:-1, 2:])
        for side, there in enumerate(beside):
            cells = np.flatnonzero(here != there)
            mine, boundary = here.ravel()[cells], there.ravel()[cells] == OUTSIDE
            found[side // 2] += np.bincount(mine[~boundary], minlength=256)
            found[2] += np.bincount(mine[boundary], minlength=256)
        return found[:, :classes]

    tiles = classed.tiles()
    count, cells, largest = np.zeros(classes, int), np.zeros(classes), np.zeros(classes)
    for kind, (sizes,) in patches(kinds, tiles, context):
        count += np.bincount(kind, minlength=classes)
        cells += np.bincount(kind, sizes, classes)
        np.maximum.at(largest, kind, sizes)
    sides = sum(context.map(edges, tiles), np.zeros((3, classes), int))

    def metrics(c: int) -> PatchMetrics:
        density = mean = None
        if cell is not None:
            hectares = cell[0] * cell[1] / 1e4
            density = (sides[0, c] * cell[0] + sides[1, c] * cell[1]) / (cells.sum() * hectares)
            mean = cells[c] * hectares / count[c]
        return PatchMetrics(
            patches=count[c],
            largest_patch_index=100 * largest[c] / cells.sum(),
            edge_density=density,
            mean_area=mean,
            shape_index=sides[:, c].sum() / (2 * math.ceil(2 * math.sqrt(cells[c]))),
        )

    return [metrics(c) if count[c] else None for c in range(classes)]
