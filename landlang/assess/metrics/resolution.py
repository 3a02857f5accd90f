"""Scores that give credit to a change simulated near its true place.

These are the Figure of Merit at several resolutions, and fuzzy similarity.
"""

import numpy as np
from pydantic import BaseModel

from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, TILE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# Each factor divides the side of a tile, so that no block lies in two tiles.
FACTORS = (1, 2, 4, 8, 16, 32, 64)
RADIUS = 5  # of the largest fuzzy window, in cells


class Resolution(BaseModel):
    """The Figure of Merit and its parts, in cells, for blocks of `factor` by `factor` cells.

    The place of a change within its block is ignored.
    """

    factor: int
    fom: float
    hits: float
    misses: float
    wrong_hits: float
    false_alarms: float


class Fuzzy(BaseModel):
    """Fuzzy similarity in a square that is `window` cells wide.

    A changed cell is matched if the other map has a gain of the same class in the window around it.
    `of_observed` and `of_simulated` are the shares of each map's changes that are matched.
    """

    window: int
    of_observed: float
    of_simulated: float
    similarity: float  # the lower share, so that scattering change everywhere does not score well


def by_resolution(
    start: TiledRaster,
    observed: TiledRaster,
    simulated: TiledRaster,
    classes: int,
    context: Context,
) -> list[Resolution]:
    """Return the Figure of Merit for each block size in FACTORS."""

    def count(tile: Tile) -> Array:
        a, b, c = start.get(tile), observed.get(tile), simulated.get(tile)
        rows, cols = np.divmod(
            np.flatnonzero(((a != b) | (a != c)) & (np.maximum(np.maximum(a, b), c) != OUTSIDE)),
            tile.width,
        )
        order = np.argsort(_SPREAD_BITS[rows] << 1 | _SPREAD_BITS[cols])
        rows, cols = rows[order], cols[order]
        changes = a[rows, cols], b[rows, cols], c[rows, cols]
        return np.array([_in_blocks(rows, cols, *changes, n, classes) for n in range(len(FACTORS))])

    totals = sum(context.map(count, start.tiles()), np.zeros((len(FACTORS), 4)))
    return [
        Resolution(
            factor=factor,
            fom=hits / max(hits + misses + wrong + false, 1),
            hits=hits,
            misses=misses,
            wrong_hits=wrong,
            false_alarms=false,
        )
        for factor, (hits, misses, wrong, false) in zip(FACTORS, totals.tolist(), strict=True)
    ]


def fuzzy(
    start: TiledRaster, observed: TiledRaster, simulated: TiledRaster, context: Context
) -> list[Fuzzy]:
    """Return the fuzzy similarity for windows of 1, 3, and so on up to 11 cells."""

    def count(tile: Tile) -> Array:
        a, b, c = (raster.around(tile, RADIUS) for raster in (start, observed, simulated))
        unscored = np.maximum(a, b) == OUTSIDE
        real, made = (end | ((end == a) | unscored) * np.uint8(OUTSIDE) for end in (b, c))
        return np.array([_nearest_match(real, made), _nearest_match(made, real)])

    totals = sum(context.map(count, start.tiles()), np.zeros((2, RADIUS + 2), int))
    shares = totals.cumsum(axis=1) / np.maximum(totals.sum(axis=1, keepdims=True), 1)
    return [
        Fuzzy(
            window=2 * radius + 1, of_observed=real, of_simulated=made, similarity=min(real, made)
        )
        for radius, (real, made) in enumerate(shares.T[:-1].tolist())
    ]


# Each index with a zero put between its bits. Interleaving the bits of a row and a column gives
# Morton order, which keeps the cells of a block together at every block size.
_SPREAD_BITS = np.array([int(f"{index:b}", 4) for index in range(TILE)], np.int32)


@kernel
def _in_blocks(
    rows: Array, cols: Array, start: Array, observed: Array, simulated: Array, level: int, n: int
) -> Array:
    """Return hits, misses, wrong hits and false alarms, in blocks that are `2 ** level` wide.

    They follow from each block's net gain of each of the `n` classes. The cells must be in Morton
    order, so that those of one block come together.
    """
    real, made, out = np.zeros(n, np.int64), np.zeros(n, np.int64), np.zeros(4)
    for i in range(rows.size):
        real[start[i]] -= 1
        real[observed[i]] += 1
        made[start[i]] -= 1
        made[simulated[i]] += 1
        if i + 1 < rows.size and ((rows[i] ^ rows[i + 1]) | (cols[i] ^ cols[i + 1])) >> level == 0:
            continue
        lost = hits = misses = false_alarms = 0
        for c in range(n):
            # Errors are shared among the start classes in proportion to what each has left.
            left = max(-real[c], -made[c], 0)
            lost += left
            hits += max(min(real[c], made[c]), 0)
            misses += left * max(made[c] - real[c], 0)
            false_alarms += left * max(real[c] - made[c], 0)
            real[c] = made[c] = 0
        if lost:
            out[0] += hits
            out[1] += misses / lost
            out[2] += lost - hits - (misses + false_alarms) / lost
            out[3] += false_alarms / lost
    return out


@kernel
def _nearest_match(these: Array, those: Array) -> Array:
    """Count the gains in `these` by their distance to a gain of the same class in `those`.

    The counts are for 0 to RADIUS cells, and a last one is for all greater distances. Both arrays
    have a margin of RADIUS cells, and hold OUTSIDE where nothing was gained.
    """
    out = np.zeros(RADIUS + 2, np.int64)
    for r in range(RADIUS, these.shape[0] - RADIUS):
        for c in range(RADIUS, these.shape[1] - RADIUS):
            gain = these[r, c]
            if gain == OUTSIDE:
                continue
            radius, found = -1, False
            while not found and radius < RADIUS:
                radius += 1
                for k in range(-radius, radius + 1):
                    found |= (those[r - radius, c + k] == gain) | (those[r + radius, c + k] == gain)
                    found |= (those[r + k, c - radius] == gain) | (those[r + k, c + radius] == gain)
            out[radius if found else RADIUS + 1] += 1
    return out
