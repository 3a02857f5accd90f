"""Fitting the `calibrated` allocator's pattern to the last mapped interval.

Settings are tried on some plots. Those whose map is most like the real end map are kept: first in
its edges and patches, and then in its amounts by district. Last comes the cohesion, which must
keep the map from being more mixed than the real one.
"""

import bisect
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any

import numpy as np

from landlang.allocation.luck import Pattern
from landlang.raster.tiled import Array
from landlang.simulation.plot_trials import Measures, Plots, PlotTrials
from landlang.study.options.allocators import Calibrated
from landlang.tasks.context import Context

# A pair of randomness and neighbourhood.
Style = tuple[float, float]

# Only the first style changes cells in exactly the proportion of their chances. The other has a
# price, which it must earn back with a better map.
STYLES: dict[Style, float] = {(1.0, 0.0): 0.0, (0.7, 0.9): 2.0}
# These grains are simulated. The measures of those between them are interpolated.
TRIED = (0.0, 0.5, 0.7, 1.0, 1.3, 1.8, 2.5, 3.5, 5.0, 7.0)
GRAINS = (0.0, *(tenths / 10 for tenths in range(4, 71)))
USUAL_GRAIN = 1.3
# Errors in the counts of edges, patches and new patches, as ratios, that each add 1 to a misfit.
# The first two are small, because they add up from period to period.
TOLERANCES = (1.03, 1.1, 1.5)
# So does a district error that is larger by this ratio.
DISTRICTS = 1.1
# Two faults weigh far more: a speckled map, with over this many times the mapped patches, and a
# first period that is worse by district than no change. Each adds 1 for this much beyond its limit.
SPECKLED, FAULT = 1.4, 0.001
# Counts are padded with this many, so that a rare class keeps the common grain.
PADDING = 50
# Large grains give round blobs, which no count shows. So this ratio to the usual grain adds 1.
LARGE_GRAIN = 1.6
# So does this ratio of a class's own grain to the common grain.
OWN_GRAIN = 1.25
COHESIONS = (0.0, 0.25, 0.5)
# A pull works best on the map that it was read from. Later maps need it this many times as strong.
LATER_MAPS = 2
# A map may have this many times the mapped far pairs that are unlike, and need no cohesion.
HARMLESS_MIXING = 1.01


def fit_pattern(
    options: Calibrated, plots: Plots | None, classes: int, steps: int, seed: int, context: Context
) -> Pattern:
    """Return the settings that `options` gives, and the best fit of the others.

    A period has `steps` steps. Without plots, the settings are those that suit most land.
    """
    styles: dict[Style, float] = {}
    for (randomness, neighbourhood), price in STYLES.items():
        randomness = randomness if options.randomness is None else options.randomness
        neighbourhood = neighbourhood if options.neighbourhood is None else options.neighbourhood
        styles.setdefault((randomness, neighbourhood), price)
    grain = USUAL_GRAIN if options.grain is None else options.grain
    if plots is None:
        return _pattern(next(iter(styles)), [grain] * classes, options.cohesion or 0)
    trials = PlotTrials(plots, steps, seed, context)
    best = _fit_luck(trials, styles, GRAINS if options.grain is None else [grain], grain)
    cohesion = _fit_cohesion(trials, best) if options.cohesion is None else options.cohesion
    return best.model_copy(update={"cohesion": cohesion})


def _fit_luck(
    trials: PlotTrials, styles: dict[Style, float], grains: Sequence[float], grain: float
) -> Pattern:
    """Return the best style and grains. The search starts from `grain`.

    A few large patches can swamp the amounts of the districts, so the first period may have a
    smaller grain. Later periods do not, because their specks would add up.
    """
    classes, found = trials.mapped.counts.shape[1], []
    for style, price in styles.items():
        grain = _descend(grains, grain, partial(_common_misfit, trials, style))
        first = _descend(grains, grain, partial(_first_misfit, trials, style))
        found.append((_first_misfit(trials, style, first) + price, style, grain, first))
    _, style, common, first = min(found)

    # A class's patches depend mostly on its own grain, so each trial serves all the classes.
    def own_misfit(k: int, grain: float) -> float:
        stray = _stray(grain, common, OWN_GRAIN)
        return _squares(_measures(trials, style, grain).counts, trials.mapped.counts)[k] + stray**2

    def whole_misfit(pattern: Pattern) -> float:
        made = trials.trial(pattern)
        return _misfit(made, trials.mapped) + _squares(made.counts, trials.mapped.counts).mean()

    own = [_descend(grains, common, partial(own_misfit, k)) for k in range(classes)]
    best = min(_pattern(style, [common] * classes), _pattern(style, own), key=whole_misfit)
    return best.model_copy(update={"first_grain": first}) if first < common else best


def _fit_cohesion(trials: PlotTrials, pattern: Pattern) -> float:
    """Return the least cohesion with which later maps are not too mixed."""
    allowed, mixing = HARMLESS_MIXING * trials.mapped.far_pairs, []
    for cohesion in COHESIONS:
        mixing.append(trials.trial(pattern.model_copy(update={"cohesion": cohesion})).far_pairs)
        if mixing[-1] <= allowed:
            between = np.interp(allowed, mixing[::-1][:2], COHESIONS[: len(mixing)][::-1][:2])
            return round(LATER_MAPS * float(between), 2)
    return LATER_MAPS * COHESIONS[-1]


def _pattern(style: Style, grains: Sequence[float], cohesion: float = 0) -> Pattern:
    return Pattern(
        randomness=style[0], neighbourhood=style[1], grains=tuple(grains), cohesion=cohesion
    )


def _measures(trials: PlotTrials, style: Style, grain: float) -> Measures:
    """Return the measures of a map in which every class has this grain."""

    def tried(grain: float) -> Measures:
        return trials.trial(_pattern(style, [grain] * trials.mapped.counts.shape[1]))

    if grain in TRIED or grain > TRIED[-1]:
        return tried(grain)
    above = bisect.bisect(TRIED, grain)
    low, high = TRIED[above - 1 : above + 1]
    share = (grain - low) / (high - low)
    pairs: Iterable[tuple[Any, Any]] = zip(tried(low), tried(high), strict=True)
    return Measures(*((1 - share) * a + share * b for a, b in pairs))


def _common_misfit(trials: PlotTrials, style: Style, grain: float) -> float:
    blobs = max(_stray(grain, USUAL_GRAIN, LARGE_GRAIN), 0) ** 2
    return _misfit(_measures(trials, style, grain), trials.mapped) + blobs


def _first_misfit(trials: PlotTrials, style: Style, grain: float) -> float:
    error = _measures(trials, style, grain).district_error
    return _common_misfit(trials, style, grain) + max(error - 1, 0) / FAULT


def _stray(grain: float, usual: float, ratio: float) -> float:
    """Return by how many times `ratio` the patches of `grain` are wider than usual."""
    return float(np.log((grain + 0.5) / (usual + 0.5)) / np.log(ratio))


def _misfit(made: Measures, mapped: Measures) -> float:
    error, counts = made.district_error, [each.counts.sum(axis=1) for each in (made, mapped)]
    _, patches, _ = (counts[0] + PADDING) / (counts[1] + PADDING)
    speckle = max(patches - SPECKLED, 0) / FAULT
    return float(_squares(*counts) + np.log(error + 0.01) / np.log(DISTRICTS) + speckle)


def _squares(made: Array, mapped: Array) -> Array:
    """Return the misfit of the counts of edges, patches and new patches, on the first axis."""
    ratios = np.log((made + PADDING) / (mapped + PADDING))
    return ((ratios.T / np.log(TOLERANCES)) ** 2).sum(axis=-1)


def _descend(values: Sequence[float], start: float, cost: Callable[[float], float]) -> float:
    """Go along `values` from `start` for as long as the cost falls."""
    at = values.index(start)
    for step in (1, -1):
        while 0 <= at + step < len(values) and cost(values[at + step]) < cost(values[at]):
            at += step
    return values[at]
