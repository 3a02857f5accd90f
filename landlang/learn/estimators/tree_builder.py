"""Growing one decision tree from histograms of gradients. The best split is made first."""

from typing import Any, NamedTuple

import numpy as np

from landlang.learn.estimators.tree_vectors import add_pair
from landlang.learn.estimators.trees import Tree
from landlang.raster.kernel import kernel
from landlang.raster.rng import uniform
from landlang.raster.tiled import Array

# Each column has at most this many bins, so a leaf's histograms fit in the fastest cache.
BINS = 32


class Binned(NamedTuple):
    """The bins in both layouts. Sums read all of one cell's, and a split reads one column's."""

    by_cell: Array  # uint8 [cell, column]
    by_column: Array  # uint8 [column, cell]
    thresholds: Array  # uint8 [column, bin]: the highest byte in the bin


class TreeBuilder:
    """Grows trees on the cells of `x`, which is uint8 [column, cell].

    `varying` lists the columns that have more than one value. Only those can be split.
    """

    def __init__(self, x: Array) -> None:
        self.thresholds = np.full((len(x), BINS), 255, np.uint8)
        bins = np.empty(x.shape, np.uint8)
        for index, column in enumerate(x):
            cuts = _cuts(np.bincount(column, minlength=256))
            self.thresholds[index, : cuts.size] = cuts
            bins[index] = np.searchsorted(cuts, np.arange(256)).astype(np.uint8).take(column)
        self.binned = Binned(np.ascontiguousarray(bins.T), bins, self.thresholds)
        self.varying = np.flatnonzero(self.thresholds[:, 0] < 255)

    def grow(
        self,
        rows: Array,
        columns: Array,
        gradient: Array,
        hessian: Array,
        *,
        leaves: int,
        min_hessian: float,
        ridge: float,
        column_share: float = 1.0,
        key: int = 0,
    ) -> Tree:
        """Grow a tree with at most `leaves` leaves, on some rows and columns.

        `gradient` is the negative gradient of the loss at each cell. A leaf's value is
        sum(gradient) / (sum(hessian) + ridge), and a split must leave `min_hessian` on each side.
        Each leaf tries a random `column_share` of the columns.
        """
        derivatives = np.empty(gradient.size, np.complex64)
        derivatives.real, derivatives.imag = gradient, hessian
        splits, values = np.empty((leaves, 3), np.int32), np.empty(leaves, np.float32)
        size = grow_tree(
            self.binned, rows.astype(np.uint32), columns.astype(np.uint32), derivatives,
            float(min_hessian), float(ridge), float(column_share), np.uint64(key), splits, values,
        )  # fmt: skip
        return Tree(splits[:size], values[: size + 1])


def _cuts(counts: Array) -> Array:
    """Return the thresholds that cut a column into bins of similar size.

    A very common byte counts as one bin only, so the other bytes keep their thresholds.
    """
    present = np.flatnonzero(counts)
    if present.size <= BINS:
        return present[:-1]
    running = np.cumsum(np.minimum(counts, counts.sum() / BINS))
    cuts = np.unique(np.searchsorted(running, running[-1] * np.arange(1, BINS) / BINS))
    return cuts[cuts < present[-1]]


@kernel
def _best_split(
    histogram: Array,
    min_hessian: float,
    ridge: float,
    column_share: float,
    key: np.uint64,
    leaf: int,
) -> tuple[float, int, int]:
    """Return the gain, column and bin of a leaf's best split. The gain is 0 if none helps."""
    total = 0j
    for b in range(BINS):
        total += histogram[0, b]
    unsplit = total.real**2 / (total.imag + ridge)
    best, column, cut = 1e-6 * unsplit + 1e-9, -1, 0
    count = len(histogram)
    wanted = max(1, round(column_share * count))
    for c in range(count):
        if uniform(key, leaf * count + c) * (count - c) >= wanted:
            continue
        wanted -= 1
        left = 0j
        for b in range(BINS - 1):
            left += histogram[c, b]
            right = total - left
            if right.imag < min_hessian:
                break
            if left.imag >= min_hessian:
                gain = left.real**2 / (left.imag + ridge) + right.real**2 / (right.imag + ridge)
                if gain - unsplit > best:
                    best, column, cut = gain - unsplit, c, b
    return (best if column >= 0 else 0.0), column, cut


@kernel
def grow_tree(
    binned: Binned,
    rows: Array,
    columns: Array,
    derivatives: Array,
    min_hessian: float,
    ridge: float,
    column_share: float,
    key: np.uint64,
    splits: Array,
    values: Array,
) -> int:
    """Grow a tree as `TreeBuilder.grow` does, into `splits` and `values`. Return how many splits.

    `derivatives` holds each gradient and hessian as one complex number, so one addition sums both.
    Unsigned indices spare numba the test for negative ones.
    """
    (by_cell, by_column, thresholds), leaves = binned, values.size
    # The last column is repeated to fill a row. The sums of its copies are never read.
    fours = np.empty(((columns.size + 3) // 4, 4), np.uint32)
    for c in range(fours.size):
        fours[c // 4, c % 4] = columns[min(c, columns.size - 1)]
    histograms = np.zeros((leaves, fours.size, BINS), np.complex64)
    spans, best = np.zeros((leaves, 2), np.int64), np.zeros((leaves, 2), np.int64)
    gains, spare = np.zeros(leaves), np.empty(rows.size, np.uint32)
    spans[0, 1] = rows.size
    # These zeros have a type, because numba compiles a called function again for each literal.
    old: Any = np.int64(0)
    new: Any = np.int64(0)
    while True:
        # Only the smaller side of a split is summed. The other is the parent minus that side.
        small = new if spans[new, 1] - spans[new, 0] <= spans[old, 1] - spans[old, 0] else old
        summed = histograms[new]
        for at in range(np.uint64(spans[small, 0]), np.uint64(spans[small, 1])):
            row = rows[at]
            pair = derivatives[row]
            # A processor may hold a load back until it knows where each earlier store goes. So
            # four bins are read before the first of their sums is written.
            for n in range(len(fours)):
                b0, b1 = by_cell[row, fours[n, 0]], by_cell[row, fours[n, 1]]
                b2, b3 = by_cell[row, fours[n, 2]], by_cell[row, fours[n, 3]]
                add_pair(summed, 4 * n * BINS + b0, pair)
                add_pair(summed, (4 * n + 1) * BINS + b1, pair)
                add_pair(summed, (4 * n + 2) * BINS + b2, pair)
                add_pair(summed, (4 * n + 3) * BINS + b3, pair)
        for c in range(columns.size if new else 0):
            for b in range(BINS):
                part, rest = summed[c, b], histograms[old, c, b] - summed[c, b]
                histograms[old, c, b] = part if small == old else rest
                summed[c, b] = rest if small == old else part
        if new == leaves - 1:
            break
        for leaf in (old, new):
            own, number = histograms[leaf, : columns.size], 2 * new + (leaf == new)
            gains[leaf], best[leaf, 0], best[leaf, 1] = _best_split(
                own, min_hessian, ridge, column_share, key, number
            )
        most = gains[old]
        for leaf in range(new + 1):
            old, most = (leaf, gains[leaf]) if gains[leaf] > most else (old, most)
        if most <= 0:
            break
        column, cut = columns[best[old, 0]], best[old, 1]
        splits[new, 0], splits[new, 1], splits[new, 2] = old, column, thresholds[column, cut]
        new += 1
        stay, moved = np.uint64(spans[old, 0]), np.uint64(0)
        for at in range(stay, np.uint64(spans[old, 1])):
            row = rows[at]
            rows[at - moved], spare[moved] = row, row
            moved += np.uint64(by_column[column, row] > cut)
        stay = np.uint64(spans[old, 1]) - moved
        for at in range(moved):
            rows[stay + at] = spare[at]
        spans[new, 0], spans[new, 1], spans[old, 1] = stay, spans[old, 1], stay
    for leaf in range(new + 1):
        total = 0j
        for b in range(BINS):
            total += histograms[leaf, 0, b]
        values[leaf] = total.real / (total.imag + ridge)
    return int(new)
