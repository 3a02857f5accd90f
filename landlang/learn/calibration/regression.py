"""A multinomial regression of each cell's outcome on a few terms.

Neighbouring cells change together, so they are not separate pieces of evidence. The error of the
weights is therefore measured between blocks of land (a cluster-robust, or sandwich, estimate).
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.learn.calibration.levelling import level, levelled
from landlang.raster.tiled import Array

STEPS = 12
LARGEST_STEP = 0.5
TOLERANCE = 2e-3
# Each conversion counts as seen in a fraction of a cell, so that none is impossible.
PSEUDO_COUNT = 0.5


class Coefficients(NamedTuple):
    """A normal distribution of the weights."""

    mean: Array
    covariance: Array
    effects: Array  # the spread of the log odds that each term alone explains, among changed cells

    def beyond_chance(self) -> Array:
        """Return each weight, less two standard errors."""
        return self.mean - 2 * np.sqrt(self.covariance.diagonal())

    def with_prior(self, mean: list[float], spread: list[float]) -> Array:
        """Return the weights, moved towards `mean` as far as the evidence is weak."""
        prior = np.diag(np.square(spread))
        return mean + prior @ np.linalg.solve(prior + self.covariance, self.mean - mean)


@dataclass(frozen=True)
class Outcomes:
    """A sample of cells. Each array has one entry for each cell."""

    classes: int
    source: Array
    outcome: Array
    weight: Array  # how many cells of the map each one stands for
    block: Array  # numbered from 0

    def counts(self) -> Array:
        """Return the cells of the map by [source, outcome]."""
        pairs = self.source * self.classes + self.outcome
        return np.bincount(pairs, self.weight, self.classes**2).reshape(self.classes, -1)

    def constants(self, terms: Array, weights: Array) -> Array:
        """Return the log odds [source, target] with which each conversion has its mapped rate."""
        factors = level(self._odds(terms, weights), self.source, self.weight, self.shares())
        return np.log(factors / factors.diagonal()[:, None])

    def chances(self, terms: Array, weights: Array) -> Array:
        """Return the chances [class, cell], with which each conversion has its mapped rate."""
        return levelled(
            self._odds(terms, weights), self.source, np.exp(self.constants(terms, weights))
        )

    def regress(self, terms: Array, start: list[float]) -> Coefficients:
        """Fit the weights of `terms` [term, class, cell] by Newton's method."""
        weights, shares = np.array(start), self.shares()
        for _ in range(STEPS):
            odds = self._odds(terms, weights)
            factors = level(odds, self.source, self.weight, shares)
            gradients, hessian = self._derivatives(terms, levelled(odds, self.source, factors))
            # A term that does not vary has no curvature. This gives it a vast error.
            inverse = np.linalg.inv(hessian + 1e-3 * np.eye(len(weights)))
            step = inverse @ gradients.sum(axis=1)
            weights = weights + step / max(1, np.abs(step).max() / LARGEST_STEP)
            if np.abs(step).max() < TOLERANCE:
                break
        # With few blocks the sandwich is too small, so the error of independent cells is added.
        covariance = inverse @ (gradients @ gradients.T) @ inverse + inverse
        changed = self.weight[self.source != self.outcome].sum()
        return Coefficients(weights, covariance, weights / np.sqrt(inverse.diagonal() * changed))

    def shares(self) -> Array:
        """Return the share of each source class that had each outcome."""
        counts = self.counts()
        totals = counts.sum(axis=1, keepdims=True)
        counts = counts + PSEUDO_COUNT * (totals + 1) / (totals.max() + 1) / self.classes
        counts += np.eye(self.classes)
        return counts / counts.sum(axis=1, keepdims=True)

    def _odds(self, terms: Array, weights: Array) -> Array:
        log_odds = np.einsum("t,tkc->kc", weights, terms)
        log_odds[self.source, np.arange(self.source.size)] = 0
        return np.exp(np.clip(log_odds, -60, 60))

    def _derivatives(self, terms: Array, chances: Array) -> tuple[Array, Array]:
        """Return the gradient of the log likelihood by [term, block], and its curvature.

        The constants follow the weights, so the part of each term that they explain is taken out.
        """
        gradients = np.zeros((len(terms), self.block.max() + 1))
        hessian = np.zeros((len(terms), len(terms)))
        for a in np.unique(self.source):
            cells = np.flatnonzero(self.source == a)
            x, p, weight = terms[:, :, cells].astype(float), chances[:, cells], self.weight[cells]
            x[:, a] = 0
            x -= np.einsum("tkc,kc->tc", x, p)[:, None]
            expected = p * weight
            among = np.diag(expected.sum(axis=1)) - expected @ p.T
            across = np.einsum("tkc,kc->tk", x, expected)
            slopes = across @ np.linalg.pinv(among, 1e-9, hermitian=True)
            x -= slopes[:, :, None] - (slopes @ p)[:, None]
            hessian += (x * expected).reshape(len(x), -1) @ x.reshape(len(x), -1).T
            observed = x[:, self.outcome[cells], np.arange(cells.size)] * weight
            for gradient, values in zip(gradients, observed, strict=True):
                gradient += np.bincount(self.block[cells], values, gradient.size)
        return gradients, hessian
