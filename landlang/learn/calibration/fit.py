"""Choosing a blend from the evidence on held-out land.

1. A regression finds the best weights for the last interval. If the learners know little, it gives
   weight to the two terms that need no learning: nearness and neighbours.
2. The next interval will not be like the last one. Causes that no driver holds, such as who owns
   the land, make change gather in some places. Such causes partly last, and partly move on. So the
   more the learners' errors gather, the more weight goes from the learners to momentum and to the
   simple terms. If the errors do not gather, the weights of step 1 stand.

Land near a road is also near cleared land, so learners may credit the cleared land with what the
road caused. A new road would then do almost nothing. So a fit that sees only the drivers takes the
learners' place in step 1, if it explains the held-out change better.
"""

import numpy as np
from pydantic import BaseModel

from landlang.learn.calibration.blend import Blend
from landlang.learn.calibration.held_out import HeldOut
from landlang.learn.calibration.place_spread import place_spread
from landlang.learn.calibration.regression import Outcomes
from landlang.learn.calibration.terms import Term, relative_rate
from landlang.raster.tiled import Array

# What is believed about the weights of the learners, nearness and neighbours before any evidence.
USUAL, USUAL_SPREAD = [0.8, 0.0, 0.0], [0.3, 0.1, 0.05]
# The same for nearness and neighbours, in a model that has no learners.
SIMPLE, SIMPLE_SPREAD = [0.5, 0.0], [0.5, 0.3]
# The same for all the other terms together, and for depth.
DEEP, DEEP_SPREAD = [1.0, 0.0], [1.0, 0.7]
SIMPLE_TERMS = [Term.NEARNESS, Term.NEIGHBOURS]
# The drivers alone replace the learners if, side by side, they get this many times their weight:
# where the errors do not gather, and where they do. Then the land around tells what no driver does.
LEAD = (1.25, 3)
# The weights if there is too little change to test the learners.
UNTESTED = [0.8, 0.4, 0.0, 0.0, 0.0, 0.0]
# Where the errors gather fully, the learners lose this share of their weight in the next period,
# and this share in each later one. Momentum gets this share of what the learners keep.
DRIFT, LATER_DRIFT, MOMENTUM = 0.35, 0.75, 0.35
# Gathering rises from 0 to 1 over these ranges, and the lower value counts. The first is of the
# ring's weight, less two standard errors. The second is of its effect on the log odds, because a
# ring always corrects a little of the learners' noise.
RING_WEIGHT, RING_EFFECT = (0, 0.25), (0.16, 0.26)


class Carry(BaseModel):
    """How chances are carried into later periods."""

    contagion: float  # the odds of a class rise with its share of the neighbours, to this power
    lasting: float  # the share of the rest of the log odds that lasts into the next period


NO_CARRY = Carry(contagion=0, lasting=1)


class Calibration(BaseModel):
    blend: Blend
    carry: Carry = NO_CARRY
    rates: list[list[float]]  # [source, target]: the share that changed in the last interval
    tested: bool = False  # whether there was enough change to test the learners
    land: float = 0  # about how many cells have a known outcome
    place_spread: float | None = None  # see `place_spread.py`; None if not tested


def calibrate(held_out: HeldOut | None, classes: int, intervals: int) -> Calibration:
    """Return the calibration for forecasts. The learners were fitted on so many `intervals`."""
    if held_out is None:
        zeros, ones = ([[value] * classes] * classes for value in (0.0, 1.0))
        return Calibration(
            blend=Blend(weights=UNTESTED, constants=zeros, gain_rates=ones[0]), rates=ones
        )
    outcomes = held_out.outcomes
    gain_rates = _gain_rates(outcomes.counts())
    terms = held_out.evidence.terms(gain_rates.tolist())
    weights, carry, spread = np.array(UNTESTED), NO_CARRY, None
    if held_out.tested:
        weights, gathering = _weigh(held_out, terms, gain_rates, intervals)
        contagion = outcomes.regress(terms[Term.NEIGHBOURS, None], [0.5]).with_prior([0], [1])[0]
        carry = Carry(
            contagion=round(max(contagion, 0), 3), lasting=round(1 - LATER_DRIFT * gathering, 3)
        )
        spread = place_spread(outcomes, outcomes.chances(terms, weights), held_out.districts)
    if intervals == 1:  # No earlier map gave a rate of gain, so that of the ring stands for it.
        terms[Term.MOMENTUM] = relative_rate(held_out.ring_rates, gain_rates[:, None])

    def blend(weights: Array, second: Blend | None = None) -> Blend:
        return Blend(
            weights=weights.tolist(),
            constants=outcomes.constants(terms, weights).round(4).tolist(),
            gain_rates=gain_rates.tolist(),
            for_new_drivers=second,
        )

    second = None
    if held_out.tested and len(held_out.evidence.by_drivers) and not weights[Term.DRIVERS]:
        by_drivers = _weigh_drivers(outcomes, terms)
        second = blend(by_drivers) if by_drivers[Term.DRIVERS] > 0 else None
    return Calibration(
        blend=blend(weights, second),
        carry=carry,
        rates=outcomes.shares().tolist(),
        tested=held_out.tested,
        land=held_out.land,
        place_spread=spread,
    )


def _weigh(
    held_out: HeldOut, terms: Array, gain_rates: Array, intervals: int
) -> tuple[Array, float]:
    """Return the weight of each term, and how far the errors gather."""
    outcomes, known = held_out.outcomes, terms[: Term.MOMENTUM]
    fitted = outcomes.regress(known, USUAL)
    weights = np.append(fitted.with_prior(USUAL, USUAL_SPREAD), [0, 0, 0])
    # If the outcomes in the ring around a cell foretell its own, then the errors gather.
    rings = relative_rate(held_out.ring_rates, gain_rates[:, None])
    with_rings = outcomes.regress(np.stack([*known, rings]), [*fitted.mean, 0])
    gathering = min(
        float(np.interp(with_rings.beyond_chance()[-1], RING_WEIGHT, [0, 1])),
        float(np.interp(with_rings.effects[-1], RING_EFFECT, [0, 1])),
    )
    if len(held_out.evidence.by_drivers) and _drivers_lead(outcomes, terms, gathering):
        # What the drivers cause lasts, so none of their weight drifts.
        return _weigh_drivers(outcomes, terms), 0
    weights *= 1 - DRIFT * gathering
    weights[Term.LEARNERS] = max(weights[Term.LEARNERS], 0)
    weights[Term.MOMENTUM] = MOMENTUM * gathering * weights[Term.LEARNERS]
    # Learners that have seen several intervals already know which of their findings last.
    if gathering and intervals == 1:
        alone = outcomes.regress(terms[SIMPLE_TERMS], SIMPLE).with_prior(SIMPLE, SIMPLE_SPREAD)
        weights[SIMPLE_TERMS] += DRIFT * gathering * alone
    # Caution must not spread change to the middle of a forest or a lake, if none happens there.
    if gathering:
        rest = np.einsum("t,tkc->kc", weights[: Term.MOMENTUM], known)
        deep = outcomes.regress(np.stack([rest, terms[Term.DEPTH]]), DEEP)
        weights[Term.DEPTH] = gathering * max(deep.with_prior(DEEP, DEEP_SPREAD)[1], 0)
    return weights.round(3), gathering


def _drivers_lead(outcomes: Outcomes, terms: Array, gathering: float) -> bool:
    """Return whether the drivers alone explain the held-out change better than the learners."""
    both = terms[[Term.LEARNERS, Term.DRIVERS, *SIMPLE_TERMS]]
    learners, drivers, *_ = outcomes.regress(both, [0.5, 0.5, 0, 0]).mean
    return bool(drivers > np.interp(gathering, [0, 1], LEAD) * abs(learners))


def _weigh_drivers(outcomes: Outcomes, terms: Array) -> Array:
    """Return the weights with the drivers in the learners' place.

    The simple terms stay only if they clearly matter. Otherwise they take the drivers' credit.
    """
    weights, used = np.zeros(len(Term)), [Term.DRIVERS, *SIMPLE_TERMS]
    fitted = outcomes.regress(terms[used], USUAL)
    if fitted.beyond_chance()[1:].max() > 0:
        weights[used] = fitted.with_prior(USUAL, USUAL_SPREAD)
    else:
        weights[Term.DRIVERS] = outcomes.regress(terms[used[:1]], USUAL[:1]).mean[0]
    return weights.round(3)


def _gain_rates(counts: Array) -> Array:
    gained = counts.sum(axis=0) - counts.diagonal()
    return (gained + 1) / (counts.sum() - counts.sum(axis=1) + 1)
