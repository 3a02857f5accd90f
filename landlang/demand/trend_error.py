"""The error of the trend: how one run's rates of conversion differ from the mapped ones.

Each class draws a *pull*. A class that pulls harder gains more land and loses less, so the rate
from a to b follows the pull of b minus that of a. Each conversion also has an error of its own.
Most of an error lasts through all periods, and the rest is new in each.

The errors are normal on the cube root of a rate. So a rate is skewed as real ones are: it may
nearly stop, or it may treble.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri

from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array

OWN = 0.5  # the size of a conversion's own error, beside a pull
LASTING = 0.7  # the share of the variance that is the same in every period
LEAST_FACTOR = 0.01


@dataclass(frozen=True)
class TrendError:
    """`draws` numbers one set of random numbers, or several for many trends at once.

    They do not depend on the seed, so that a range does not either.
    """

    spread: float  # the standard deviation of a pull
    draws: int | Array

    def rates(self, rates: Array, cells: Array, period: int) -> Array:
        """Return the rates [..., source, target] with this error. The diagonal is unchanged.

        `cells` [..., class] is the land that they apply to. Periods are counted from 0.
        """
        classes = rates.shape[-1]
        lasting, new = (self._deviates(each, classes) for each in ("lasting", period))
        error = self.spread * (np.sqrt(LASTING) * lasting + np.sqrt(1 - LASTING) * new)
        factor = np.maximum((1 + error / 3) ** 3, LEAST_FACTOR)
        # A small flow against a large one can grow to match it, so that a trend can turn round.
        # A conversion that was never mapped stays at 0.
        land = np.maximum(cells, 1)[..., None]
        flows = rates * land
        both_ways = np.sqrt(flows * np.swapaxes(flows, -1, -2)) / land
        size = np.where(factor > 1, np.maximum(rates, both_ways), rates)
        return rates + (factor - 1) * size * (1 - np.eye(classes))

    def matrices(self, matrices: Array, cells: Array, period: int) -> Array:
        """Return transition matrices with this error. Each row still sums to 1."""
        odds = self.rates(matrices, cells, period)
        return odds / odds.sum(axis=-1, keepdims=True)

    def _deviates(self, purpose: int | str, classes: int) -> Array:
        """Return the unscaled errors by [draw, source, target], or without the first axis."""
        size = (classes + 1) * classes
        index = np.add.outer(np.asarray(self.draws) * size, np.arange(size))
        normals = ndtri(uniforms(stream("trend error", purpose), index.ravel()))
        normals = normals.reshape(*index.shape[:-1], classes + 1, classes)
        pull, own = normals[..., :1, :], normals[..., 1:, :]
        return pull - np.swapaxes(pull, -1, -2) + OWN * own
