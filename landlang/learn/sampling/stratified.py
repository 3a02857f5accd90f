"""A stratified sample of the cells whose outcome is known. Its size is bounded on any map.

A cell's source is its class at the start of an interval, and its outcome is its class at the end.
Each pair of source and outcome is sampled at its own rate, so rare conversions are well covered.
Each sampled cell has a weight that corrects for this rate.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.learn.inputs import Interval
from landlang.raster.kernel import kernel
from landlang.raster.rng import stream, uniform, uniforms
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context

# A larger map is sampled from this many tiles, which the intervals share.
MAX_TILES = 400
# For each sampled cell that left a class, the sample has UNCHANGED_RATIO cells that kept it. Those
# are at most MAX_UNCHANGED times the limit.
UNCHANGED_RATIO = 12
MAX_UNCHANGED = 3
# The whole sample holds at most this many times the limit of one conversion.
MAX_TOTAL = 30


class TileSample(NamedTuple):
    """The sampled cells of one tile in one interval, numbered row by row within the tile."""

    interval: int
    tile: Tile
    cells: Array


@dataclass(frozen=True)
class Sample:
    """The sampled cells. Each array has one entry for each cell of `tile_samples`, in order."""

    tile_samples: list[TileSample]
    interval: Array
    source: Array
    outcome: Array
    weight: Array  # how many cells of the map each one stands for
    row: Array
    col: Array


def draw_sample(
    intervals: Sequence[Interval], limit: int, seed: int, context: Context, tiles: int = MAX_TILES
) -> Sample:
    """Sample at most about `limit` cells of each conversion, and more of the unchanged cells."""
    classes = intervals[0].before.classes
    work = [
        (index, tile)
        for index, interval in enumerate(intervals)
        for tile in _spaced_tiles(interval.after.tiles(), max(tiles // len(intervals), 16), seed)
    ]

    def maps(index: int, tile: Tile) -> tuple[Array, Array]:
        interval = intervals[index]
        return interval.before.current.get(tile).ravel(), interval.after.get(tile).ravel()

    counts = np.zeros((len(intervals), classes, classes))
    tallies = context.map(lambda item: _count_transitions(*maps(*item), classes), work)
    for (index, _), tally in zip(work, tallies, strict=True):
        counts[index] += tally
    rates = _rates(counts, limit)

    def choose(item: tuple[int, Tile]) -> tuple[TileSample, Array, Array]:
        index, tile = item
        before, after = maps(index, tile)
        key = stream(seed, "sample", intervals[index].before.year, tile.row, tile.col)
        cells = _choose(before, after, rates[index], key)
        return TileSample(index, tile, cells), before[cells], after[cells]

    chosen = [found for found in context.map(choose, work) if found[0].cells.size]
    tile_samples = [part for part, _, _ in chosen]
    interval = _concatenate([np.full(part.cells.size, part.interval) for part in tile_samples])
    source = _concatenate([before for _, before, _ in chosen])
    outcome = _concatenate([after for _, _, after in chosen])
    return Sample(
        tile_samples,
        interval,
        source,
        outcome,
        1 / rates[interval, source, outcome],
        _concatenate([part.tile.row + part.cells // part.tile.width for part in tile_samples]),
        _concatenate([part.tile.col + part.cells % part.tile.width for part in tile_samples]),
    )


def driver_values(intervals: Sequence[Interval], sample: Sample, context: Context) -> Array:
    """Return the drivers' values at the sampled cells, as float32 [driver, cell]."""
    count = len(intervals[0].before.drivers)

    def read(part: TileSample) -> Array:
        drivers = intervals[part.interval].before.drivers
        values = [driver.plane.get(part.tile).take(part.cells) for driver in drivers]
        return np.array(values, np.float32).reshape(count, part.cells.size)

    return np.hstack([np.empty((count, 0), np.float32), *context.map(read, sample.tile_samples)])


def recency(age: Array) -> Array:
    """Return the weight of an interval that has `age` later ones: 1, 1/2, 1/3 and so on."""
    return 1 / (1 + age)


def thin(weights: Array, count: float, key: np.uint64) -> tuple[Array, Array]:
    """Keep about `count` rows at most, and return their indices and new weights.

    Rows with more weight are more likely to be kept. The new weights keep the expected total.
    """
    if weights.size <= count:
        return np.arange(weights.size), weights
    chance = np.minimum(weights * (count / weights.sum()), 1)
    kept = np.flatnonzero(uniforms(key, np.arange(weights.size)) < chance)
    return kept, weights[kept] / chance[kept]


def in_random_blocks(sample: Sample, side: int, share: float, key: np.uint64) -> Array:
    """Return which cells lie in a random `share` of the blocks of `side` x `side` cells."""
    return uniforms(key, ((sample.row // side) << 32) + sample.col // side) < share


def _concatenate(parts: list[Array]) -> Array:
    return np.concatenate([np.empty(0, np.int64), *parts])


def _spaced_tiles(tiles: list[Tile], limit: int, seed: int) -> list[Tile]:
    """Return at most `limit` tiles, evenly spaced from a random start."""
    if len(tiles) <= limit:
        return tiles
    start = uniforms(stream(seed, "tiles"), np.arange(1))[0]
    return [tiles[int((start + i) * len(tiles) / limit)] for i in range(limit)]


def _rates(counts: Array, limit: float) -> Array:
    """Return the share of the cells to sample, by [interval, source, outcome]."""
    diagonal = np.arange(counts.shape[1])
    shares = recency(np.arange(len(counts))[::-1])
    each = limit * shares[:, None] / shares.sum()
    while True:
        wanted = np.minimum(counts, each[:, None])
        wanted[:, diagonal, diagonal] = 0
        unchanged = np.clip(UNCHANGED_RATIO * wanted.sum(axis=2), each / 4, MAX_UNCHANGED * each)
        wanted[:, diagonal, diagonal] = np.minimum(counts[:, diagonal, diagonal], unchanged)
        if wanted.sum() <= MAX_TOTAL * limit:
            return wanted / np.maximum(counts, 1)
        each *= 0.9


@kernel
def _count_transitions(before: Array, after: Array, classes: int) -> Array:
    counts = np.zeros((classes, classes), np.int64)
    for i in range(before.size):
        if before[i] < classes and after[i] < classes:
            counts[before[i], after[i]] += 1
    return counts


@kernel
def _choose(before: Array, after: Array, rates: Array, key: np.uint64) -> Array:
    cells, found, classes = np.empty(before.size, np.int64), 0, len(rates)
    for i in range(before.size):
        if before[i] < classes and after[i] < classes:
            cells[found] = i
            found += uniform(key, i) < rates[before[i], after[i]]
    return cells[:found].copy()
