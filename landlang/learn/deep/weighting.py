"""x"""

import numpy as np

from landlang.raster.tiled import Array

# Of the cells that keep a class, this many are heeded for each one that leaves it.
UNCHANGED_RATIO = 2
# What a conversion that never happened counts for.
PSEUDO_COUNT = 0.01


def loss_weights(counts: Array, balance: float) -> Array:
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
    unchanged = UNCHANGED_RATIO * leaving + 0.05 * leaving.mean(-2, keepdims=True) + 1
    return np.where(stays, np.minimum(1, unchanged / np.maximum(counts, 1)), weights)


def log_prior(counts: Array) -> Array:
    """The logarithm of the transition matrix. A class that was never seen tends to stay."""
    smoothed = counts + np.where(np.eye(counts.shape[-1]), 1, PSEUDO_COUNT)
    return np.log(smoothed / smoothed.sum(-1, keepdims=True)).astype(np.float32)
