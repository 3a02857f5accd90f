"""Choosing a blend from the evidence on held-out land.

1. A regression finds the best weights for the last interval. If the learners know little, it gives
   weight to the two terms that need no learning: nearness and neighbours.
2. The next interval will not be like the last one. Causes that no driver holds, such as who owns
   the land, make change gather in some places. Such causes partly last, and partly move on. So the
   more the learners' errors gather, the more weight goes from the learners to momentum and to the
   simple terms. If the errors do not gather, the weights of step 1 stand.
"""

from typing import NamedTuple

import numpy as np

from landlang.learn.calibration.blend import Blend
from landlang.learn.calibration.held_out import HeldOut
from landlang.learn.calibration.terms import Term, relative_rate
from landlang.raster.tiled import Array

# What is believed about the weights of the learners, nearness and neighbours before any evidence.
USUAL, USUAL_SPREAD = [0.8, 0.1, 0.0], [0.3, 0.15, 0.1]
# The same for nearness and neighbours, in a model that has no learners.
SIMPLE, SIMPLE_SPREAD = [0.5, 0.0], [0.5, 0.3]
# Where the errors gather fully, the learners lose this share of their weight, and momentum gets
# this weight.
DRIFT = 0.35
MOMENTUM = 0.25
# They gather fully if the weight of the ring is this far above two standard errors.
FULL_GATHERING = 0.25


class Calibration(NamedTuple):
    blend: Blend
    gathering: float  # from 0 to 1


def fit_blend(held_out: HeldOut | None, classes: int, intervals: int) -> Calibration:
    """Return the blend for forecasts. `intervals` is how many the learners were fitted on."""
    if held_out is None:
        constants = [[0.0] * classes] * classes
        return Calibration(Blend(weights=[*USUAL, 0], constants=constants, gain_rates=[1] * classes), 0)
    outcomes = held_out.outcomes
    gain_rates = _gain_rates(outcomes.counts())
    terms = held_out.evidence.terms(gain_rates)
    weights, gathering = np.array([*USUAL, 0]), 0.0
    if held_out.tested:
        fitted = outcomes.regress(terms[: Term.MOMENTUM], USUAL)
        weights[: Term.MOMENTUM] = fitted.with_prior(USUAL, USUAL_SPREAD)
        rings = relative_rate(held_out.ring_rates, gain_rates[:, None])
        with_rings = outcomes.regress(np.stack([*terms[: Term.MOMENTUM], rings]), [*fitted.mean, 0])
        beyond_chance = with_rings.mean[-1] - 2 * np.sqrt(with_rings.covariance[-1, -1])
        gathering = float(np.clip(beyond_chance / FULL_GATHERING, 0, 1))
    if gathering:
        simple = slice(Term.NEARNESS, Term.MOMENTUM)
        alone = outcomes.regress(terms[simple], SIMPLE).with_prior(SIMPLE, SIMPLE_SPREAD)
        weights *= 1 - DRIFT * gathering
        # Learners that have seen several intervals already know which of their findings last.
        weights[simple] += DRIFT * gathering / intervals * alone
        weights[Term.MOMENTUM] = MOMENTUM * gathering
    weights[Term.LEARNERS] = max(weights[Term.LEARNERS], 0)
    weights = weights.round(3)
    if intervals == 1:  # No earlier map gave a rate of gain, so the usual rate stands for it.
        terms[Term.MOMENTUM] = 0
    constants = outcomes.constants(terms, weights).round(4)
    blend = Blend(
        weights=weights.tolist(), constants=constants.tolist(), gain_rates=gain_rates.tolist()
    )
    return Calibration(blend, round(gathering, 3))


def _gain_rates(counts: Array) -> Array:
    gained = counts.sum(axis=0) - counts.diagonal()
    return (gained + 1) / (counts.sum() - counts.sum(axis=1) + 1)
