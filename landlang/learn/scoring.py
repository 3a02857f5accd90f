"""Tools that score a fit on held-out cells."""

import numpy as np

from landlang.raster.rng import uniforms
from landlang.raster.tiled import Array


def shuffled(strata: Array, weight: Array, key: np.uint64) -> Array:
    """For each row, a random row of its stratum, drawn as from the whole map."""
    donors, draws = np.empty(strata.size, np.int64), uniforms(key, np.arange(strata.size))
    for stratum in np.unique(strata):
        rows = np.flatnonzero(strata == stratum)
        running = np.cumsum(weight[rows])
        donors[rows] = rows[np.searchsorted(running, draws[rows] * running[-1])]
    return donors


def roc_area(score: Array, happened: Array, weight: Array) -> float:
    """The chance that a cell where it happened outscores one where it did not; ties count half."""
    ranks = np.unique(score, return_inverse=True)[1]
    yes, no = np.bincount(ranks, weight * happened), np.bincount(ranks, weight * ~happened)
    return float((yes * (np.cumsum(no) - no / 2)).sum() / (yes.sum() * no.sum()))
