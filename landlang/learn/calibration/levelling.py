"""Levelling scales the odds of each conversion, so that its chances add up to a given amount."""

import numpy as np

from landlang.raster.tiled import Array

ROUNDS = 60
TOLERANCE = 1e-4


def level(odds: Array, source: Array, weight: Array, shares: Array) -> Array:
    """Return the factors [source, class] for `odds` [class, cell], which must be above 0.

    A cell's `source` is its class or its group. With these factors, the share of source a that is
    expected to end as class b is `shares[a, b]`. Each cell counts by its `weight`. The method is
    iterative proportional fitting. A source that has no cell here gets its shares as its factors.
    """
    factors = shares.astype(float)
    order = np.argsort(source, kind="stable")
    present, firsts = np.unique(source[order], return_index=True)
    for a, cells in zip(present, np.split(order, firsts[1:]), strict=False):
        table, share = odds[:, cells].astype(float), weight[cells] / weight[cells].sum()
        factor = factors[a] / np.einsum("kc,c", table, share)
        for _ in range(ROUNDS):
            expected = factor * np.einsum("kc,c", table, share / np.einsum("kc,k", table, factor))
            error = np.divide(shares[a], expected, out=np.ones(len(factor)), where=expected > 0)
            factor *= error
            if np.abs(error - 1).max() < TOLERANCE:
                break
        factors[a] = factor / factor.max()
    return factors


def levelled(odds: Array, source: Array, factors: Array) -> Array:
    """Return the chances [class, cell] that `odds` give with the factors from `level`."""
    scaled = odds * factors.T.astype(odds.dtype).take(source, axis=1)
    return scaled / scaled.sum(axis=0)
