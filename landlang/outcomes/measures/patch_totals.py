"""Figures of patches and edges, as FRAGSTATS defines them, for each part of a zone.

Each part is a landscape of its own: a patch ends at its border, and that border is no edge.
"""

import numpy as np

from landlang.layers.grid import Grid
from landlang.outcomes.areas import ZoneParts
from landlang.outcomes.labelling import NO_PATCH, sum_by_patch
from landlang.outcomes.measures.amounts import KM2
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.measures import HECTARE, PatternMetric
from landlang.tasks.context import Context


def pattern_by_part(
    metric: PatternMetric, classes: TiledRaster, parts: ZoneParts, grid: Grid, context: Context
) -> Array:
    """Return the metric in each part, without the land outside the zone."""
    counted = np.isin(np.arange(256), metric.classes)

    def read(tile: Tile, halo: int) -> tuple[Array, Array]:
        """Return whether each cell has one of the classes, and its part or 0."""
        values = classes.around(tile, halo)
        part = parts.raster.around(tile, halo) if parts.raster else 1
        return counted[values], ((values != OUTSIDE) * part).astype(np.int32)

    def land(tile: Tile) -> Array:
        areas = np.broadcast_to(grid.areas(tile), tile[2:])
        return np.bincount(read(tile, 0)[1].ravel(), areas.ravel(), parts.count)

    def edges(tile: Tile) -> Array:
        (own, part), metres = read(tile, 1), np.zeros(parts.count)
        here = np.s_[1:-1, 1:-1]
        # The side towards the cell below is as long as a cell is wide.
        for there, lengths in zip(
            (np.s_[2:, 1:-1], np.s_[1:-1, 2:]), grid.strip_sides(tile), strict=True
        ):
            rows, cols = np.nonzero((own[here] != own[there]) & (part[here] == part[there]))
            metres += np.bincount(part[here][rows, cols], lengths[rows], parts.count)
        return metres

    def members(tile: Tile) -> tuple[Array, list[Array]]:
        own, part = read(tile, 0)
        own &= part > 0
        return np.where(own, part, np.int32(NO_PATCH)), [
            np.broadcast_to(grid.areas(tile), tile[2:])[own]
        ]

    def per_land(amounts: Array) -> Array:
        return amounts / np.maximum(sum(context.map(land, tiles), np.zeros(parts.count)), 1e-30)

    tiles, found = classes.tiles(), np.zeros(parts.count)
    if metric.metric == "edge_density":
        return per_land(sum(context.map(edges, tiles), found))[1:] * HECTARE
    for part, (areas,) in sum_by_patch(members, tiles, context):
        if metric.metric == "largest_patch":
            np.maximum.at(found, part, areas / KM2)
        elif metric.metric == "patch_count":
            found += np.bincount(part, minlength=parts.count)
        else:
            found += np.bincount(part, areas**2 / KM2, parts.count)
    return (per_land(found) if metric.metric == "effective_mesh_size" else found)[1:]
