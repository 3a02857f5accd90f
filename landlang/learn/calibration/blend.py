"""A blend gives a cell's calibrated chances.

The log odds of a new class, against staying, are a weighted sum of the terms in `terms.py`, plus a
constant for each conversion.
"""

from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from landlang.learn.calibration.terms import Evidence, Predictors, Term, gather
from landlang.learn.inputs import Predictor, Scene
from landlang.raster.tiled import Array, Tile

# The terms of this many cells fit in the processor's cache.
BATCH = 8_000
MOST_LOG_ODDS = 30


class Blend(BaseModel):
    weights: list[float]  # by `Term`
    constants: list[list[float]]  # [source, target]
    gain_rates: list[float]  # the share of the other land that each class gained

    def chances(self, evidence: Evidence) -> Array:
        """Return float32 [class, cell]."""
        weights, gain_rates = np.array(self.weights, np.float32), np.array(self.gain_rates)
        constants = np.array(self.constants, np.float32).T
        out = np.empty_like(evidence.chances)
        for first in range(0, evidence.source.size, BATCH):
            batch = evidence.at(slice(first, first + BATCH))
            log_odds = constants.take(batch.source, axis=1)
            for weight, term in zip(weights, batch.terms(gain_rates), strict=True):
                log_odds += weight * term
            log_odds[batch.source, np.arange(batch.source.size)] = 0
            odds = np.exp(np.minimum(log_odds, MOST_LOG_ODDS))
            out[:, first : first + BATCH] = odds / odds.sum(axis=0)
        return out

    def applied_to(self, predictors: Predictors) -> Predictor:
        used = predictors if self.weights[Term.DRIVERS] else predictors._replace(drivers=None)

        def calibrated(scene: Scene, tile: Tile) -> Array:
            cells, evidence = gather(used, replace(scene, shared={}), tile)
            out = np.zeros((scene.classes, tile.height * tile.width), np.float32)
            for band, values in zip(out, self.chances(evidence), strict=True):
                band[cells] = values
            return out.reshape(scene.classes, tile.height, tile.width)

        return calibrated
