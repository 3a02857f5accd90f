"""Find where to cut rankings that are too long to sort in memory.

Rows compete in contests. In each, they are taken from the highest key down, and the lower cell goes
first among equal keys. The cut is the last row that is needed to reach a wanted weight.

A pass through the tiles counts the rows by the next few bits of their keys, and so learns those
bits of each cut. When few rows share the known bits, they are fetched and sorted. Nothing here
depends on the memory budget, so neither do the sums of the weights.
"""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple, TypeVar

import numpy as np

from landlang.allocation.by_tile import joined, taken
from landlang.raster.tiled import Array
from landlang.tasks.context import Context

RowSource = TypeVar("RowSource")

HIGHEST_KEY = np.iinfo(np.uint64).max
LAST_CELL = np.iinfo(np.int64).max
# A pass has about 2 to this power counters, for all the contests together.
COUNTER_BITS = 18
FEW_ROWS = 200_000


class Ranking(NamedTuple):
    contests: Array  # int64
    keys: Array  # uint64
    cells: Array  # int64
    weights: Array  # float64, above 0


class Cuts(NamedTuple):
    """The key and the cell of the last row that each contest takes."""

    keys: Array
    cells: Array

    @classmethod
    def taking_all(cls, wanted: Array) -> "Cuts":
        """Return the cuts that take every row where `wanted` is above 0, and no other."""
        keys = np.where(wanted > 0, np.uint64(0), np.uint64(HIGHEST_KEY))
        return cls(keys, np.where(wanted > 0, LAST_CELL, -1))

    def take(self, contests: Array | int, keys: Array, cells: Array) -> Array:
        """Return whether each row is at its contest's cut or ahead of it."""
        last = self.keys[contests]
        return np.asarray((keys > last) | ((keys == last) & (cells <= self.cells[contests])))


class _KeyRange(NamedTuple):
    """The rows whose keys begin with the known bits of their contest's cut."""

    is_open: Array  # bool [contest]
    known: Array  # uint64 [contest]; the other bits are 0
    unknown_bits: int

    def of(self, rows: Ranking) -> Ranking:
        inside = self.is_open[rows.contests]
        if self.unknown_bits < 64:
            inside &= (rows.keys ^ self.known[rows.contests]) >> np.uint64(self.unknown_bits) == 0
        return rows if inside.all() else taken(rows, inside)


def find_cuts(
    ranking: Callable[[RowSource], Ranking],
    items: Sequence[RowSource],
    wanted: Array,
    context: Context,
) -> tuple[Cuts, Array]:
    """Return the cuts, and the whole weight of each contest in which something is wanted.

    `ranking` gives the rows of an item, and is called once in each pass. A contest takes all its
    rows if they weigh no more than is wanted.
    """
    cuts, left, totals = Cuts.taking_all(wanted), wanted.astype(float), np.zeros(len(wanted))
    window, inside = _KeyRange(wanted > 0, np.zeros(len(wanted), np.uint64), 64), np.inf
    while inside > FEW_ROWS and window.unknown_bits and window.is_open.any():
        contests = np.flatnonzero(window.is_open)
        bits = min(max(COUNTER_BITS - len(contests).bit_length(), 2), window.unknown_bits)
        counts, weights = np.zeros((2, len(contests) << bits))
        for at, count, weight in context.map(partial(_count, ranking, window, bits), items):
            counts[at] += count
            weights[at] += weight
        counts, weights = (each.reshape(len(contests), -1) for each in (counts, weights))
        from_top, rows = weights[:, ::-1].cumsum(axis=1)[:, ::-1], np.arange(len(contests))
        is_open = window.is_open
        if window.unknown_bits == 64:
            totals[contests] = from_top[:, 0]
            is_open = is_open & (totals > wanted)
        digits = np.maximum((from_top >= left[contests, None]).sum(axis=1) - 1, 0)
        left[contests] -= from_top[rows, digits] - weights[rows, digits]
        known, unknown_bits = window.known.copy(), window.unknown_bits - bits
        known[contests] |= digits.astype(np.uint64) << np.uint64(unknown_bits)
        window = _KeyRange(is_open, known, unknown_bits)
        inside = counts[rows, digits][is_open[contests]].sum()
    if window.is_open.any():
        cuts.keys[window.is_open] = window.known[window.is_open]
        few = joined(list(context.map(partial(_fetch, ranking, window), items)))
        last = _last_needed(few, left)
        cuts.keys[last.contests], cuts.cells[last.contests] = last.keys, last.cells
    return cuts, totals


def _fetch(ranking: Callable[[RowSource], Ranking], window: _KeyRange, item: RowSource) -> Ranking:
    return window.of(ranking(item))


def _count(
    ranking: Callable[[RowSource], Ranking], window: _KeyRange, bits: int, item: RowSource
) -> tuple[Array, Array, Array]:
    """Return the counters that an item's rows fall in, and the rows and the weight of each."""
    rows = window.of(ranking(item))
    digits = (rows.keys >> np.uint64(window.unknown_bits - bits)).astype(np.int64) % (1 << bits)
    counters = (window.is_open.cumsum() - 1)[rows.contests] << bits | digits
    counts = np.bincount(counters)
    at = np.flatnonzero(counts)
    return at, counts[at], np.bincount(counters, rows.weights)[at]


def _last_needed(rows: Ranking, wanted: Array) -> Ranking:
    rows = taken(rows, np.lexsort((rows.cells, ~rows.keys, rows.contests)))
    ahead = rows.weights.cumsum() - rows.weights
    ahead -= ahead[np.searchsorted(rows.contests, rows.contests)]
    rows = taken(rows, ahead < wanted[rows.contests])
    return taken(rows, np.diff(rows.contests, append=-1) != 0)
