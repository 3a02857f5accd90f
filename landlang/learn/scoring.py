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
        donors[rows] = rows[_picked(cumulative, draws[rows])]
    return donors


@kernel
def _picked(cumulative: Array, draws: Array) -> Array:
    """Return `np.searchsorted(cumulative, draws * cumulative[-1])`, for draws from 0 to 1.

    Each round halves the range of every search, so the processor need not wait for one result
    before it starts the next.
    """
    found, size = np.zeros(draws.size, np.int64), cumulative.size
    while size > 1:
        half = size // 2
        for i in range(draws.size):
            below = cumulative[np.uint64(found[i] + half - 1)] < draws[i] * cumulative[-1]
            found[i] += half * below
        size -= half
    return found


def roc_area(score: Array, positive: Array, weight: Array) -> float:
    """Return the area under the ROC curve.

    It is the chance that a positive cell has a higher score than a negative one. A tie counts as
    half.
    """
    ranks = np.unique(score, return_inverse=True)[1]
    yes, no = np.bincount(ranks, weight * positive), np.bincount(ranks, weight * ~positive)
    return float((yes * (np.cumsum(no) - no / 2)).sum() / (yes.sum() * no.sum()))
