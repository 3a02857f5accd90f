"""Tools that score a fit on held-out cells."""

import numpy as np

from landlang.raster.rng import uniforms
from landlang.raster.tiled import Array


def shuffle_rows(labels: Array, weight: Array, key: np.uint64) -> Array:
    """For each row, a random row of its stratum, drawn as from the whole map."""
    donors, draws = np.empty(labels.size, np.int64), uniforms(key, np.arange(labels.size))
    for label in np.unique(labels):
        rows = np.flatnonzero(labels == label)
        cumulative = np.cumsum(weight[rows])
        donors[rows] = rows[np.searchsorted(cumulative, draws[rows] * cumulative[-1])]
    return donors


def roc_area(score: Array, positive: Array, weight: Array) -> float:
    """The chance that a cell where it happened outscores one where it did not; ties count half."""
    ranks = np.unique(score, return_inverse=True)[1]
    yes, no = np.bincount(ranks, weight * positive), np.bincount(ranks, weight * ~positive)
    return float((yes * (np.cumsum(no) - no / 2)).sum() / (yes.sum() * no.sum()))
