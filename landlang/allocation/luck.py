"""The scores of the `calibrated` allocator: each cell's odds of a change, times its luck.

In each period every class draws a field of luck. Each value is 1 / -ln(u), where u is uniform from
0 to 1. If every cell took the class with the highest chance x luck, each class would win with
exactly its chance. This is the Gumbel-max method. So the score of a new class is

    (its chance x its luck) / (the chance of staying x the luck of the present class)

and the best scores fill the quotas. The fields are smooth. That gathers change into patches, and
alters no cell's chance. Where one class is lucky, it advances and does not retreat, so two classes
do not swap cells along their border.
"""

import functools

import numpy as np
from pydantic import BaseModel
from scipy import special

from landlang.raster.kernel import kernel
from landlang.raster.potential import decode, encode
from landlang.raster.rng import bits, stream
from landlang.raster.tiled import Array, Tile

# Scores are stored as potentials are, so they must stay below 1. Those that win are about this.
SCALE = 2.0**-12
# The scores of a rarer conversion than this are raised, so that they can still be stored.
RARE = 1e-3
LEAST_STAY = np.float32(1e-4)
# A blur reaches this many times its grain.
REACH = 3
# Luck is read from a table of normal deviates, from -LIMIT to LIMIT.
LIMIT, ENTRIES = 6.0, 1 << 13


class Pattern(BaseModel, frozen=True):
    """The settings that shape change into patches."""

    randomness: float  # the power of the luck; at 0 the best odds always win
    neighbourhood: float  # as in the other allocators
    grains: tuple[float, ...]  # by class: the standard deviation of the blur, in cells
    cohesion: float = 0.0  # the highest power of a class's pull; see simulation/cohesion.py
    first_grain: float | None = None  # if set, every class has this grain in the first period


def luck_key(seed: int, run: int, period: int, land_class: int) -> np.uint64:
    """Return the key of a field. It holds for a whole period, so patches grow from year to year."""
    return stream(seed, run, period, "luck", land_class)


def smooth_noise(key: np.uint64, tile: Tile, grain: float) -> Array:
    """Return a field of standard normal values, as float32 [row, column].

    A value depends only on the cell's row and column, and not on the tile.
    """
    offsets = np.arange(-np.ceil(REACH * grain), np.ceil(REACH * grain) + 1)
    taps = np.exp(-0.5 * (offsets / max(grain, 1e-3)) ** 2)
    taps = (taps / np.sqrt(np.sum(taps**2))).astype(np.float32)
    return _blurred_noise(key, tile.row, tile.col, tile.height, tile.width, taps, _normals())


def lucky_scores(
    potentials: Array,
    classes: Array,
    noise: Array,
    randomness: float,
    rates: Array,
    pull: Array | None = None,
) -> Array:
    """Return the scores of a tile's cells, encoded as its `potentials` [class, row, column] are.

    `noise` has a field for each class. `rates` [source, target] is how common each conversion is.
    `pull` is a further factor for each class and cell.
    """
    count = len(potentials)
    source = np.minimum(classes, count - 1)[None].astype(np.intp)
    entries = ((noise + np.float32(LIMIT)) * np.float32((ENTRIES - 1) / (2 * LIMIT))).astype(
        np.int32
    )
    luck = _luck_table(randomness).take(entries, mode="clip")
    if pull is not None:
        luck *= pull
    chances = np.maximum(decode(potentials), np.float32(2e-10))
    stay = np.maximum(np.take_along_axis(chances, source, 0), LEAST_STAY)
    factors = (SCALE * np.maximum(1, RARE / rates)).astype(np.float32)
    chances *= luck
    chances /= stay * np.take_along_axis(luck, source, 0)
    chances *= factors.T.take(source[0], axis=1)
    return encode(chances)


@functools.cache
def _normals() -> Array:
    return special.ndtri((np.arange(1 << 16) + 0.5) / (1 << 16)).astype(np.float32)


@functools.lru_cache(maxsize=8)
def _luck_table(randomness: float) -> Array:
    deviates = np.linspace(-LIMIT, LIMIT, ENTRIES) + LIMIT / (ENTRIES - 1)
    return ((-special.log_ndtr(deviates)) ** -randomness).astype(np.float32)


@kernel
def _blurred_noise(
    key: np.uint64, top: int, left: int, height: int, width: int, taps: Array, normals: Array
) -> Array:
    """Blur white noise along the rows and then down the columns, always in the same order."""
    halo = taps.size // 2
    white = np.empty(width + 2 * halo, np.float32)
    across = np.zeros((height + 2 * halo, width), np.float32)
    for y in range(height + 2 * halo):
        first = ((top - halo + y) << 32) + left - halo
        for x in range(white.size):
            white[x] = normals[bits(key, first + x) >> np.uint64(48)]
        row = across[y]
        for shift in range(taps.size):
            tap, values = taps[shift], white[shift:]
            for x in range(width):
                row[x] += tap * values[x]
    out = np.zeros((height, width), np.float32)
    for y in range(height):
        row = out[y]
        for shift in range(taps.size):
            tap, values = taps[shift], across[y + shift]
            for x in range(width):
                row[x] += tap * values[x]
    return out
