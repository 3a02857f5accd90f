"""The ROC area, and the shuffling that measures how much a fit depends on a feature."""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.rng import uniforms
from landlang.raster.tiled import Array


def shuffle_rows(labels: Array, weight: Array, key: np.uint64) -> Array:
    """Return, for each row, the index of a random row that has the same label.

    Rows are drawn with replacement and in proportion to `weight`, as if from the whole map.
    """
    donors, draws = np.empty(labels.size, np.int64), uniforms(key, np.arange(labels.size))
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        cumulative = np.cumsum(weight[rows])
        found = np.zeros(rows.size, np.int64)
        _search_sorted(cumulative, draws[rows] * cumulative[-1], found)
        donors[rows] = rows[found]
    return donors


@kernel
def _search_sorted(ordered: Array, values: Array, found: Array) -> None:
    """Add `np.searchsorted(ordered, values)` to zeros. No value may be above all of `ordered`.

    Each round halves the range of every search, so the processor need not wait for one result
    before it starts the next.
    """
    size = ordered.size
    while size > 1:
        half = size // 2
        for i in range(values.size):
            found[i] += half * (ordered[np.uint64(found[i] + half - 1)] < values[i])
        size -= half


def roc_area(score: Array, positive: Array, weight: Array) -> float:
    """Return the area under the ROC curve.

    It is the chance that a positive cell has a higher score than a negative one. A tie counts as
    half.
    """
    ranks = np.unique(score, return_inverse=True)[1]
    yes, no = np.bincount(ranks, weight * positive), np.bincount(ranks, weight * ~positive)
    return float((yes * (np.cumsum(no) - no / 2)).sum() / (yes.sum() * no.sum()))
