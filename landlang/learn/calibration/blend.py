"""A blend gives a cell's calibrated chances.

The log odds of a new class, against staying, are a weighted sum of the terms in `terms.py`, plus a
constant for each conversion.

A scenario may change a driver, as with a new road through a forest. The learners have never seen a
road without cleared land around it, so they make too little of it. Where such a change matters, a
second blend takes over, which is built on the drivers alone.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial

import numpy as np
from pydantic import BaseModel

from landlang.learn.calibration.terms import Evidence, Predictors, Term, gather, log_odds
from landlang.learn.inputs import Predictor, Scene
from landlang.learn.listed import ListPredictor, listed_chances
from landlang.raster.tiled import Array, Tile

# The terms of this many cells fit in the processor's cache.
BATCH = 8_000
MOST_LOG_ODDS = 30
# The second blend takes over as a changed driver moves the log odds by between these amounts.
TAKEOVER = (0.2, 0.7)


class Blend(BaseModel):
    weights: list[float]  # by `Term`
    constants: list[list[float]]  # [source, target]
    gain_rates: list[float]  # the share of the other land that each class gained
    for_new_drivers: "Blend | None" = None

    def chances(self, evidence: Evidence, before: Array | None = None) -> Array:
        """Return float32 [class, cell].

        `before` has the chances that the drivers alone gave until a scenario changed them.
        """
        out, second = np.empty_like(evidence.chances), self.for_new_drivers
        for first in range(0, evidence.source.size, BATCH):
            cells = slice(first, first + BATCH)
            batch = evidence.at(cells)
            terms = cache(partial(batch.term, gain_rates=self.gain_rates))
            logs = self._log_odds(terms, batch.source)
            if second and before is not None:
                moved = terms(Term.DRIVERS) - log_odds(before[:, cells], batch.source)
                moved *= second.weights[Term.DRIVERS]
                # The odds go only the way that the driver pushes them, and no further.
                gap = second._log_odds(terms, batch.source) - logs
                gap = np.clip(gap, np.minimum(moved, 0), np.maximum(moved, 0))
                logs += np.interp(np.abs(moved), TAKEOVER, [0, 1]) * gap
            odds = np.exp(np.minimum(logs, MOST_LOG_ODDS, out=logs), out=logs)
            np.divide(odds, odds.sum(axis=0), out=out[:, cells])
        return out

    def applied_to(self, predictors: Predictors) -> Predictor:
        def calibrated(scene: Scene, tile: Tile) -> Array:
            changed = self.for_new_drivers and scene.replaced
            used = (
                predictors
                if changed or self.weights[Term.DRIVERS]
                else predictors._replace(drivers=None)
            )
            scene = replace(scene, shared={}) if scene.shared is None else scene
            _, evidence = gather(used, scene, tile)
            before = None
            if changed and predictors.drivers:
                drivers = {each.name: each for each in (*scene.drivers, *scene.replaced)}
                earlier = replace(scene, drivers=(*drivers.values(),), shared=None)
                before = listed_chances(predictors.drivers, earlier, tile)
            return self.chances(evidence, before)

        return ListPredictor(calibrated)

    def _log_odds(self, terms: Callable[[Term], Array], source: Array) -> Array:
        # Cells of one class come together, so they get its constants together.
        starts = np.flatnonzero(np.diff(source, prepend=-1))
        lengths, constants = (
            np.diff(starts, append=source.size),
            np.array(self.constants, np.float32),
        )
        logs = np.repeat(constants.T[:, source[starts]], lengths, axis=1)
        for weight, term in zip(np.array(self.weights, np.float32), Term, strict=True):
            if weight:
                logs += weight * terms(term)
        for start, length in zip(starts, lengths, strict=True):
            logs[source[start], start : start + length] = 0
        return logs
