"""The ROC area, and the shuffling that measures how much a fit depends on a feature."""

import numpy as np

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
        donors[rows] = rows[np.searchsorted(cumulative, draws[rows] * cumulative[-1])]
    return donors


def roc_area(score: Array, positive: Array, weight: Array) -> float:
    """Return the area under the ROC curve.

    It is the chance that a positive cell has a higher score than a negative one. A tie counts as
    half.
    """
    ranks = np.unique(score, return_inverse=True)[1]
    yes, no = np.bincount(ranks, weight * positive), np.bincount(ranks, weight * ~positive)
    return float((yes * (np.cumsum(no) - no / 2)).sum() / (yes.sum() * no.sum()))
