"""One pass over the training maps: how much changed, and which spatial blocks to learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landlang.learn.deep.view import CORE
from landlang.learn.inputs import Interval
from landlang.raster.rng import uniforms
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context

WIDEST_BLOCK = 64
# Smaller maps get smaller blocks, so that there are about this many to deal into folds.
ENOUGH_BLOCKS = 60
# Of the cells that keep a class, this many are heeded for each one that leaves it.
STAYERS = 2
# What a conversion that never happened counts for.
UNSEEN = 0.01


class Blocks(NamedTuple):
    side: int
    corners: Array  # [block, (row, column)]
    changes: Array  # the changed cells in each, and a little for the rest
    stands_for: Array  # how many blocks like it the map has

    def at_most(self, count: int, key: np.uint64) -> "Blocks":
        """Blocks with more change are likelier, and stand for fewer."""
        if len(self.corners) <= count:
            return self
        kept, weights = priority_sample(
            self.changes, count, uniforms(key, np.arange(len(self.changes)))
        )
        return Blocks(
            self.side, self.corners[kept], self.changes[kept], weights / self.changes[kept]
        )

    def folds(self, count: int, key: np.uint64) -> Array:
        """Each block's fold. They are dealt out by rank, so every fold has its share of change."""
        ranked = np.argsort(-self.changes, kind="stable")
        rank = np.arange(ranked.size)
        fold = np.empty(ranked.size, int)
        fold[ranked[np.lexsort((uniforms(key, rank), rank // count))]] = rank % count
        return fold


def priority_sample(weights: Array, count: int, luck: Array) -> tuple[Array, Array]:
    """Exactly `count` rows, the heavy ones likelier, with new weights that keep sums unbiased."""
    priority = weights / luck
    order = np.argsort(-priority, kind="stable")
    kept = np.sort(order[:count])
    return kept, np.maximum(weights[kept], priority[order[count]])


def _block_side(cells: float) -> int:
    side = WIDEST_BLOCK
    while side > CORE and cells < ENOUGH_BLOCKS * side**2:
        side //= 2
    return side


def survey(intervals: Sequence[Interval], context: Context) -> tuple[Array, Blocks]:
    """The cells of each [interval, source, outcome], and the blocks where an outcome is known."""
    classes, shape = intervals[0].before.classes, intervals[0].after.shape

    def tally(tile: Tile) -> tuple[Array, Array]:
        counts = np.zeros((len(intervals), classes, classes))
        changes = np.zeros((tile.height, tile.width), np.float32)
        for count, interval in zip(counts, intervals, strict=True):
            before, after = interval.before.current.get(tile), interval.after.get(tile)
            known = (before < classes) & (after < classes)
            pairs = before[known].astype(int) * classes + after[known]
            count += np.bincount(pairs, minlength=classes**2).reshape(count.shape)
            changes += known * np.where(before == after, np.float32(0.01), np.float32(1))
        return counts, _sums(changes, CORE)

    tiles = sorted({tile for interval in intervals for tile in interval.after.tiles()})
    counts = np.zeros((len(intervals), classes, classes))
    squares = np.zeros([-(-size // CORE) for size in shape], np.float32)
    for tile, (count, changes) in zip(tiles, context.map(tally, tiles), strict=True):
        counts += count
        top, left = tile.row // CORE, tile.col // CORE
        squares[top : top + changes.shape[0], left : left + changes.shape[1]] = changes
    side = _block_side(counts.sum(axis=(1, 2)).max())
    changes = _sums(squares, side // CORE)
    found = changes[changes > 0]
    return counts, Blocks(side, np.argwhere(changes > 0) * side, found, np.ones(found.size))


def emphasis(counts: Array, balance: float) -> Array:
    """The loss's weight on a cell of each [..., source, outcome]; at most 1 for one that stays.

    Trained evenly, a network learns that nothing changes. So the cells that stay are made light,
    and rare conversions heavy by their frequency to the power of -`balance`.
    """
    stays = np.eye(counts.shape[-1], dtype=bool)
    changes = np.where(stays, 0, counts)
    weights = np.maximum(counts, 1) ** -balance
    total = (changes * weights).sum((-2, -1), keepdims=True)
    weights *= np.maximum(changes.sum((-2, -1), keepdims=True), 1) / np.maximum(total, 1)
    leaving = (changes * weights).sum(-1, keepdims=True)
    heeded = STAYERS * leaving + 0.05 * leaving.mean(-2, keepdims=True) + 1
    return np.where(stays, np.minimum(1, heeded / np.maximum(counts, 1)), weights)


def log_prior(counts: Array) -> Array:
    """The logarithm of the transition matrix. A class that was never seen tends to stay."""
    smoothed = counts + np.where(np.eye(counts.shape[-1]), 1, UNSEEN)
    return np.log(smoothed / smoothed.sum(-1, keepdims=True)).astype(np.float32)


def _sums(values: Array, side: int) -> Array:
    for axis in (0, 1):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], side), axis)
    return values
