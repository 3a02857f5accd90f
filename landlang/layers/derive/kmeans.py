"""Dividing the land into zones of similar cells, with k-means on standardised layers.

The centroids are fitted on a random sample of cells. Each cell gets a random key, and the cells
with the smallest keys form the sample. So the sample can be collected one tile at a time.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from landlang.raster.clustering import SAMPLE, find_centroids, nearest_centroid
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


def cluster(
    rasters: Sequence[TiledRaster],
    mask: TiledRaster,
    k: int | None,
    prior: Sequence[Sequence[float]] | None,
    seed: int,
    out: TiledRaster,
    context: Context,
) -> dict[str, Any]:
    """Write each cell's zone into `out`. Return the centroids, and the scores of each k tried.

    Zones are numbered from 1. `mask` is a class map. A cell keeps the fill value of `out` if it is
    outside that map, or is unknown in any layer. `prior` holds centroids that guide the clustering,
    in standardised units. The centroids that are returned are in the layers' own units.
    """

    def read(tile: Tile) -> tuple[Array, Array]:
        values = np.array([raster.get(tile) for raster in rasters], np.float32)
        known = (mask.get(tile) != OUTSIDE) & np.isfinite(values).all(axis=0)
        return values[:, known], known

    def sample_tile(tile: Tile) -> tuple[Array, Array]:
        values, _ = read(tile)
        keys = uniforms(stream(seed, "zones", tile.row, tile.col), np.arange(values.shape[1]))
        return _smallest_keys(values, keys)

    sample, keys = np.empty((len(rasters), 0), np.float32), np.empty(0)
    for values, tile_keys in context.map(sample_tile, mask.tiles()):
        sample, keys = _smallest_keys(np.hstack([sample, values]), np.hstack([keys, tile_keys]))
    if not keys.size:
        return find_centroids(sample.T, k, None, seed)[1]
    mean, spread = sample.mean(1, float)[:, None], sample.std(1, float)[:, None]
    spread[spread == 0] = 1
    prior_centroids = None if prior is None else np.array(prior, float)
    centroids, scores = find_centroids(((sample - mean) / spread).T, k, prior_centroids, seed)

    def label(tile: Tile) -> None:
        values, known = read(tile)
        zones = np.full(known.shape, out.fill, out.dtype)
        zones[known] = 1 + nearest_centroid((values - mean) / spread, centroids)
        out.put(tile, zones)

    context.each(label, mask.tiles())
    return {**scores, "centroids": (centroids * spread.T + mean.T).tolist()}


def _smallest_keys(values: Array, keys: Array) -> tuple[Array, Array]:
    """Keep the `SAMPLE` cells that have the smallest keys. `values` is [layer, cell]."""
    kept = keys <= (np.partition(keys, SAMPLE - 1)[SAMPLE - 1] if keys.size > SAMPLE else 1)
    return values[:, kept], keys[kept]
