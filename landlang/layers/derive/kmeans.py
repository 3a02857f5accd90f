"""Zones of like cells: guided k-means on z-scored layers."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from landlang.raster.clustering import SAMPLE, find_centroids, nearest_centroid
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


def cluster(
    planes: Sequence[TiledRaster],
    mask: TiledRaster,
    k: int | None,
    prior: Sequence[Sequence[float]] | None,
    seed: int,
    out: TiledRaster,
    context: Context,
) -> dict[str, Any]:
    """Write each cell's zone, from 1, and return the scores behind the choice of k.

    `mask` is a class map. A cell outside it, or unknown in any layer, keeps the fill of `out`.
    """

    def read(tile: Tile) -> tuple[Array, Array]:
        values = np.array([plane.get(tile) for plane in planes], np.float32)
        known = (mask.get(tile) != OUTSIDE) & np.isfinite(values).all(axis=0)
        return values[:, known], known

    def draw(tile: Tile) -> tuple[Array, Array]:
        values, _ = read(tile)
        luck = uniforms(stream(seed, "zones", tile.row, tile.col), np.arange(values.shape[1]))
        return _luckiest(values, luck)

    sample, luck = np.empty((len(planes), 0), np.float32), np.empty(0)
    for values, their_luck in context.map(draw, mask.tiles()):
        sample, luck = _luckiest(np.hstack([sample, values]), np.hstack([luck, their_luck]))
    if not luck.size:
        return find_centroids(sample.T, k, None, seed)[1]
    mean, spread = sample.mean(1, float)[:, None], sample.std(1, float)[:, None]
    spread[spread == 0] = 1
    guide = None if prior is None else np.array(prior, float)
    centroids, scores = find_centroids(((sample - mean) / spread).T, k, guide, seed)

    def label(tile: Tile) -> None:
        values, known = read(tile)
        zones = np.full(known.shape, out.fill, out.dtype)
        zones[known] = 1 + nearest_centroid((values - mean) / spread, centroids)
        out.put(tile, zones)

    context.each(label, mask.tiles())
    return {**scores, "centroids": (centroids * spread.T + mean.T).tolist()}


def _luckiest(values: Array, luck: Array) -> tuple[Array, Array]:
    kept = luck <= (np.partition(luck, SAMPLE - 1)[SAMPLE - 1] if luck.size > SAMPLE else 1)
    return values[:, kept], luck[kept]
