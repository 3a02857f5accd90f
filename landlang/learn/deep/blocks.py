"""One pass over the training maps, which counts the change and finds the blocks to train on.

A block is a square of 8 to 64 cells a side. Whole blocks are held out, because neighbouring cells
are too similar to test each other.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landlang.learn.deep.network_input import CORE
from landlang.learn.inputs import Interval
from landlang.raster.rng import uniforms
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context

MAX_BLOCK_SIDE = 64
# A smaller map gets smaller blocks, so that there are about this many to divide into folds.
ENOUGH_BLOCKS = 60


class Blocks(NamedTuple):
    side: int
    corners: Array  # [block, (row, column)]
    changes: Array  # each changed cell counts as 1, and each unchanged cell as 0.01
    sampling_weights: Array  # how many blocks of the map each one stands for

    def at_most(self, count: int, key: np.uint64) -> "Blocks":
        """Return a sample of at most `count` blocks.

        A block with more change is more likely to be kept, and then has a lower sampling weight.
        """
        if len(self.corners) <= count:
            return self
        kept, weights = priority_sample(
            self.changes, count, uniforms(key, np.arange(len(self.changes)))
        )
        return Blocks(
            self.side, self.corners[kept], self.changes[kept], weights / self.changes[kept]
        )

    def folds(self, count: int, key: np.uint64) -> Array:
        """Return each block's fold.

        The blocks are ranked by change and dealt out in that order, so all folds get similar
        change.
        """
        ranked = np.argsort(-self.changes, kind="stable")
        rank = np.arange(ranked.size)
        fold = np.empty(ranked.size, int)
        fold[ranked[np.lexsort((uniforms(key, rank), rank // count))]] = rank % count
        return fold


def priority_sample(weights: Array, count: int, draws: Array) -> tuple[Array, Array]:
    """Choose exactly `count` rows, and return their indices and new weights.

    Rows with more weight are more likely to be chosen, and the new weights keep sums unbiased.
    `draws` has a uniform random number above 0 for each row.
    """
    priority = weights / draws
    order = np.argsort(-priority, kind="stable")
    kept = np.sort(order[:count])
    return kept, np.maximum(weights[kept], priority[order[count]])


def _block_side(cells: float) -> int:
    side = MAX_BLOCK_SIDE
    while side > CORE and cells < ENOUGH_BLOCKS * side**2:
        side //= 2
    return side


def scan_intervals(intervals: Sequence[Interval], context: Context) -> tuple[Array, Blocks]:
    """Return the cell counts [interval, source, outcome], and the blocks with known outcomes."""
    classes, shape = intervals[0].before.classes, intervals[0].after.shape

    def count_tile(tile: Tile) -> tuple[Array, Array]:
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
    for tile, (count, changes) in zip(tiles, context.map(count_tile, tiles), strict=True):
        counts += count
        top, left = tile.row // CORE, tile.col // CORE
        squares[top : top + changes.shape[0], left : left + changes.shape[1]] = changes
    side = _block_side(counts.sum(axis=(1, 2)).max())
    changes = _sums(squares, side // CORE)
    found = changes[changes > 0]
    return counts, Blocks(side, np.argwhere(changes > 0) * side, found, np.ones(found.size))


def _sums(values: Array, side: int) -> Array:
    """Return the sum of each square of `side` x `side` values."""
    for axis in (0, 1):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], side), axis)
    return values
