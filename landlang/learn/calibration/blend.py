"""A blend gives a cell's calibrated chances.

The log odds of a new class, against staying, are a weighted sum of the terms in `terms.py`, plus a
constant for each conversion.

A scenario may change a driver, as with a new road through a forest. The learners have never seen a
road without cleared land around it, so they make too little of it. Where such a change matters, a
second blend takes over, which is built on the drivers alone.
"""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import repeat

import numpy as np
from pydantic import BaseModel

from landlang.learn.calibration.terms import Evidence, Predictors, Term, evidence_by_batch, log_odds
from landlang.learn.class_sums import normalise
from landlang.learn.inputs import Predictor, Scene
from landlang.learn.listed import ListPredictor, chances_by_batch
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile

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
        logs, second = self._log_odds(evidence), self.for_new_drivers
        if second and before is not None:
            moved = log_odds(evidence.by_drivers, evidence.source) - log_odds(
                before, evidence.source
            )
            moved *= second.weights[Term.DRIVERS]
            # The odds go only the way that the driver pushes them, and no further.
            gap = second._log_odds(evidence) - logs
            gap = np.clip(gap, np.minimum(moved, 0), np.maximum(moved, 0))
            logs += np.interp(np.abs(moved), TAKEOVER, [0, 1]) * gap
        normalise(np.exp(np.minimum(logs, MOST_LOG_ODDS, out=logs), out=logs))
        return logs

    def applied_to(self, predictors: Predictors) -> Predictor:
        def calibrated(scene: Scene, tile: Tile) -> Iterator[Array]:
            changed = self.for_new_drivers and scene.replaced
            used = (
                predictors
                if changed or self.weights[Term.DRIVERS]
                else predictors._replace(drivers=None)
            )
            scene = replace(scene, shared={}) if scene.shared is None else scene
            before: Iterable[Array | None] = repeat(None)
            if changed and predictors.drivers:
                drivers = {each.name: each for each in (*scene.drivers, *scene.replaced)}
                earlier = replace(scene, drivers=(*drivers.values(),), shared=None)
                before = chances_by_batch(predictors.drivers, earlier, tile)
            return map(self.chances, evidence_by_batch(used, scene, tile), before)

        return ListPredictor(calibrated)

    def _log_odds(self, evidence: Evidence) -> Array:
        logs = evidence.weighted(self.weights, self.constants, self.gain_rates)
        _zero_staying(logs, np.ascontiguousarray(evidence.source, np.int64))
        return logs


@kernel
def _zero_staying(log_odds: Array, source: Array) -> None:
    for i in range(source.size):
        log_odds[np.uint64(source[i]), i] = 0
