"""The weights of the cells in the loss, and the transition matrix that a network starts from."""

import numpy as np

from landlang.raster.tiled import Array

# Together, the cells that keep a class weigh about this many times as much as those that leave it.
UNCHANGED_RATIO = 2
# This is added to the count of each conversion, so that none is impossible.
PSEUDO_COUNT = 0.01


def loss_weights(counts: Array, balance: float) -> Array:
    """Return the weight in the loss of one cell of each [..., source, outcome].

    With equal weights, a network would learn that nothing changes. So an unchanged cell has a
    weight of at most 1, and a conversion has a weight in proportion to its count to the power of
    -`balance`.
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
    """Return the logarithm of the transition matrix. A class that was never seen tends to stay."""
    smoothed = counts + np.where(np.eye(counts.shape[-1]), 1, PSEUDO_COUNT)
    return np.log(smoothed / smoothed.sum(-1, keepdims=True)).astype(np.float32)
