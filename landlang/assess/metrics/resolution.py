"""Scores that forgive a near miss: the Figure of Merit in blocks, and fuzzy similarity."""

import numpy as np
from pydantic import BaseModel

from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, TILE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# Each divides a tile's side, so that no block lies in two tiles.
FACTORS = (1, 2, 4, 8, 16, 32, 64)
REACH = 5


class Resolution(BaseModel):
    """The parts of the Figure of Merit, in cells, when place within a block is ignored."""

    factor: int
    fom: float
    hits: float
    misses: float
    wrong_hits: float
    false_alarms: float


class Fuzzy(BaseModel):
    """The share of one map's changes with the same gain inside the window on the other."""

    window: int
    of_observed: float
    of_simulated: float
    similarity: float  # the lower of the two, which scattering change everywhere cannot raise


def by_resolution(
    start: TiledRaster,
    observed: TiledRaster,
    simulated: TiledRaster,
    classes: int,
    context: Context,
) -> list[Resolution]:
    def count(tile: Tile) -> Array:
        a, b, c = start.get(tile), observed.get(tile), simulated.get(tile)
        rows, cols = np.divmod(
            np.flatnonzero(((a != b) | (a != c)) & (np.maximum(np.maximum(a, b), c) != OUTSIDE)),
            tile.width,
        )
        order = np.argsort(_SPREAD[rows] << 1 | _SPREAD[cols])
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
    def count(tile: Tile) -> Array:
        a, b, c = (plane.around(tile, REACH) for plane in (start, observed, simulated))
        unscored = np.maximum(a, b) == OUTSIDE
        real, made = (end | ((end == a) | unscored) * np.uint8(OUTSIDE) for end in (b, c))
        return np.array([_nearest_match(real, made), _nearest_match(made, real)])

    totals = sum(context.map(count, start.tiles()), np.zeros((2, REACH + 2), int))
    shares = totals.cumsum(axis=1) / np.maximum(totals.sum(axis=1, keepdims=True), 1)
    return [
        Fuzzy(window=2 * reach + 1, of_observed=real, of_simulated=made, similarity=min(real, made))
        for reach, (real, made) in enumerate(shares.T[:-1].tolist())
    ]


# Bits spread apart. Interleaving a row's with a column's orders cells block by block at every size.
_SPREAD = np.array([int(f"{index:b}", 4) for index in range(TILE)], np.int32)


@kernel
def _in_blocks(
    rows: Array, cols: Array, start: Array, observed: Array, simulated: Array, level: int, n: int
) -> Array:
    """Hits, misses, wrong hits and false alarms, from each block's net gain of each class."""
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
    """How many gains have their nearest like gain 0, 1, ... cells away; the last is 'farther'."""
    out = np.zeros(REACH + 2, np.int64)
    for r in range(REACH, these.shape[0] - REACH):
        for c in range(REACH, these.shape[1] - REACH):
            gain = these[r, c]
            if gain == OUTSIDE:
                continue
            reach, found = -1, False
            while not found and reach < REACH:
                reach += 1
                for k in range(-reach, reach + 1):
                    found |= (those[r - reach, c + k] == gain) | (those[r + reach, c + k] == gain)
                    found |= (those[r + k, c - reach] == gain) | (those[r + k, c + reach] == gain)
            out[reach if found else REACH + 1] += 1
    return out
