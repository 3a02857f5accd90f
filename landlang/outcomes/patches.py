"""Patch metrics of a class map, as FRAGSTATS defines them.

A patch is a set of cells of one class that touch at sides or corners.
"""

import math

import numpy as np
from pydantic import BaseModel

from landlang.outcomes.labelling import NO_PATCH, sum_by_patch
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


class PatchMetrics(BaseModel):
    """The pattern of one class. A metric in metres or hectares is None if units are unknown."""

    patches: int
    largest_patch_index: float  # per cent of the landscape
    edge_density: float | None  # metres per hectare, without the landscape's own boundary
    mean_area: float | None  # hectares
    shape_index: float  # the class's perimeter, divided by the shortest possible for its area


def patch_metrics(
    class_map: TiledRaster,
    mask: TiledRaster,
    classes: int,
    cell: tuple[float, float] | None,
    context: Context,
) -> list[PatchMetrics | None]:
    """Return the metrics of each class, or None for a class that has no cells.

    Only cells that also have a class in `mask` are counted. `cell` is the (width, height) of a cell
    in metres, if that is known.
    """

    def read(tile: Tile, halo: int) -> Array:
        unscored = mask.around(tile, halo) == OUTSIDE
        return class_map.around(tile, halo) | unscored * np.uint8(OUTSIDE)

    def patch_input(tile: Tile) -> tuple[Array, list[Array]]:
        values = read(tile, 0).astype(np.int32)
        outside = values == OUTSIDE
        values[outside] = NO_PATCH
        return values, [np.ones(values.size - np.count_nonzero(outside))]

    def edges(tile: Tile) -> Array:
        """Count the cell sides on the edge of each class, by [type of side, class].

        The types are horizontal, vertical, and on the boundary of the landscape.
        """
        padded = read(tile, 1)
        here, found = padded[1:-1, 1:-1], np.zeros((3, 256), int)
        beside = (padded[:-2, 1:-1], padded[2:, 1:-1], padded[1:-1, :-2], padded[1:-1, 2:])
        for side, there in enumerate(beside):
            cells = np.flatnonzero(here != there)
            own, boundary = here.ravel()[cells], there.ravel()[cells] == OUTSIDE
            found[side // 2] += np.bincount(own[~boundary], minlength=256)
            found[2] += np.bincount(own[boundary], minlength=256)
        return found[:, :classes]

    tiles = class_map.tiles()
    count, cells, largest = np.zeros(classes, int), np.zeros(classes), np.zeros(classes)
    for patch_classes, (sizes,) in sum_by_patch(patch_input, tiles, context):
        count += np.bincount(patch_classes, minlength=classes)
        cells += np.bincount(patch_classes, sizes, classes)
        np.maximum.at(largest, patch_classes, sizes)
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
