"""One pass over the training maps: how much changed, and which spatial blocks to learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from landlang.learn.deep.network_input import CORE
from landlang.learn.inputs import Interval
from landlang.raster.rng import uniforms
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context

MAX_BLOCK_SIDE = 64
# Smaller maps get smaller blocks, so that there are about this many to deal into folds.
ENOUGH_BLOCKS = 60


class Blocks(NamedTuple):
    side: int
    corners: Array  # [block, (row, column)]
    changes: Array  # the changed cells in each, and a little for the rest
    sampling_weights: Array  # how many blocks like it the map has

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


def priority_sample(weights: Array, count: int, draws: Array) -> tuple[Array, Array]:
    """Exactly `count` rows, the heavy ones likelier, with new weights that keep sums unbiased."""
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
    """The cells of each [interval, source, outcome], and the blocks where an outcome is known."""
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
    for axis in (0, 1):
        values = np.add.reduceat(values, np.arange(0, values.shape[axis], side), axis)
    return values
