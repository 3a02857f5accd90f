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
from collections.abc import Sequence

import numpy as np
from pydantic import BaseModel
from scipy import special

from landlang.allocation.spans import RowSpans
from landlang.raster.kernel import kernel
from landlang.raster.potential import code_of, potential_of
from landlang.raster.rng import bits, stream
from landlang.raster.tiled import OUTSIDE, Array, Tile

# Scores are stored as potentials are, so they must stay below 1. Those that win are about this.
SCALE = 2.0**-12
# The scores of a rarer conversion than this are raised, so that they can still be stored.
RARE = 1e-3
LEAST_CHANCE, LEAST_STAY = np.float32(2e-10), np.float32(1e-4)
# A blur reaches this many times its grain.
REACH = 3
# Luck is read from a table of normal deviates, from -LIMIT to LIMIT.
LIMIT, ENTRIES = 6.0, 1 << 13
# The luck of so many cells fits in the processor's fastest cache.
BATCH = 512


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
    return noise_fields([key], RowSpans.whole(tile), [grain]).reshape(tile.height, tile.width)


def noise_fields(keys: Sequence[np.uint64], spans: RowSpans, grains: Sequence[float]) -> Array:
    """Return the `smooth_noise` of each key and its grain, as [field, cell]."""
    fields = np.empty((len(keys), spans.cells), np.float32)
    for key, grain, out in zip(keys, grains, fields, strict=True):
        _blurred_noise(key, *spans.box, spans.cols, _taps(grain), _normals(), out)
    return fields


def lucky_scores(
    potentials: Array,
    classes: Array,
    noise: Array,
    randomness: float,
    rates: Array,
    pull: Array | None = None,
) -> Array:
    """Return the scores of some cells, encoded as their `potentials` [class, ...] are.

    `noise` has a field for each class. `rates` [source, target] is how common each conversion is.
    `pull` is a further factor for each class and cell. Cells that have no class get 0.
    """
    factors = np.zeros((len(rates), OUTSIDE + 1), np.float32)
    factors[:, : len(rates)] = SCALE * np.maximum(1, RARE / rates.T)
    codes, fields = (
        np.ascontiguousarray(each).reshape(len(noise), -1) for each in (potentials, noise)
    )
    pulls = np.ones((len(noise), 0), np.float32) if pull is None else pull.reshape(len(noise), -1)
    table = _luck_table(randomness)
    return _lucky_scores(classes.ravel(), codes, fields, pulls, table, factors).reshape(noise.shape)


@functools.lru_cache(maxsize=256)
def _taps(grain: float) -> Array:
    offsets = np.arange(-np.ceil(REACH * grain), np.ceil(REACH * grain) + 1)
    taps = np.exp(-0.5 * (offsets / max(grain, 1e-3)) ** 2)
    return (taps / np.sqrt(np.sum(taps**2))).astype(np.float32)


@functools.cache
def _normals() -> Array:
    return special.ndtri((np.arange(1 << 16) + 0.5) / (1 << 16)).astype(np.float32)


@functools.lru_cache(maxsize=8)
def _luck_table(randomness: float) -> Array:
    deviates = np.linspace(-LIMIT, LIMIT, ENTRIES) + LIMIT / (ENTRIES - 1)
    return ((-special.log_ndtr(deviates)) ** -randomness).astype(np.float32)


@kernel
def _lucky_scores(
    classes: Array, potentials: Array, noise: Array, pull: Array, table: Array, factors: Array
) -> Array:
    """`factors` is by [target, source], and the rest by [class, cell]. `pull` may be empty."""
    count = len(potentials)
    out, luck = np.empty(potentials.shape, np.uint16), np.empty((count, BATCH), np.float32)
    entries, stay = np.empty(BATCH, np.uint32), np.empty(BATCH, np.float32)
    scale, per_deviate = np.empty(BATCH, np.float32), np.float32((ENTRIES - 1) / (2 * LIMIT))
    for begin in range(0, classes.size, BATCH):
        # The loops that read tables are apart from those that the compiler can vectorise.
        first, cells = np.uint64(begin), np.uint64(min(BATCH, classes.size - begin))
        for k in range(count):
            for i in range(cells):
                entry = (noise[k, first + i] + np.float32(LIMIT)) * per_deviate
                entry = entry if entry > 0 else np.float32(0)
                entries[i] = np.int32(entry if entry < ENTRIES - 1 else np.float32(ENTRIES - 1))
            for i in range(cells):
                luck[k, i] = table[entries[i]]
            for i in range(cells if pull.size else np.uint64(0)):
                luck[k, i] *= pull[k, first + i]
        for i in range(cells):
            own = np.uint64(min(classes[first + i], count - 1))
            stay[i] = max(potential_of(potentials[own, first + i]), LEAST_STAY) * luck[own, i]
        for k in range(count):
            for i in range(cells):
                scale[i] = factors[k, classes[first + i]]
            for i in range(cells):
                code = potentials[k, first + i]
                chance = potential_of(code) if code else LEAST_CHANCE
                out[k, first + i] = code_of(chance * luck[k, i] / stay[i] * scale[i])
    return out


@kernel
def _blurred_noise(
    key: np.uint64,
    top: int,
    left: int,
    height: int,
    width: int,
    cols: Array,
    taps: Array,
    normals: Array,
    out: Array,
) -> None:
    """Blur white noise along the rows and then down the columns, always in the same order."""
    halo = taps.size // 2
    drawn, white = np.empty(width + 2 * halo, np.uint16), np.empty(width + 2 * halo, np.float32)
    across = np.empty((height + 2 * halo) * width, np.float32)
    for y in range(height + 2 * halo):
        first, stop = width, 0
        for reader in range(max(y - 2 * halo, 0), min(y + 1, height)):
            first, stop = min(first, cols[reader, 0]), max(stop, cols[reader, 1])
        cell = ((top - halo + y) << 32) + left - halo + first
        # The loop that reads the table is apart, so that the compiler can vectorise the other.
        for x in range(stop - first + 2 * halo):
            drawn[x] = bits(key, cell + x) >> np.uint64(48)
        for x in range(stop - first + 2 * halo):
            white[x] = normals[drawn[x]]
        _blur(white, np.int64(1), taps, across[y * width + first : y * width + stop])
    done = 0
    for y in range(height):
        first, length = cols[y, 0], cols[y, 1] - cols[y, 0]
        _blur(across[y * width + first :], width, taps, out[done : done + length])
        done += length


@kernel
def _blur(values: Array, step: int | np.int64, taps: Array, out: Array) -> None:
    """Write the sums of `values` that are `step` apart, times the taps. Their number is odd."""
    for x in range(out.size):
        out[x] = taps[0] * values[x]
    # Each pass over `out` adds four terms, or the last two.
    for tap in range(1, taps.size, 4):
        a, b = np.uint64(tap * step), np.uint64((tap + 1) * step)
        c, d = np.uint64((tap + 2) * step), np.uint64((tap + 3) * step)
        one, two = taps[tap], taps[tap + 1]
        if tap + 2 == taps.size:
            for x in range(np.uint64(out.size)):
                out[x] = out[x] + one * values[a + x] + two * values[b + x]
        else:
            three, four = taps[tap + 2], taps[tap + 3]
            for x in range(np.uint64(out.size)):
                total = out[x] + one * values[a + x] + two * values[b + x]
                out[x] = total + three * values[c + x] + four * values[d + x]
