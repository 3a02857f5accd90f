"""Choosing the few errors that the runs get, so that their range is that of thousands.

Twenty errors drawn at random would put the ends of a range about an eighth of its width astray. But
a trend can be followed in counts alone, at almost no cost. So a large pool of trends is followed,
and those are chosen whose class totals are spread most like the pool's.
"""

import numpy as np

from landlang.demand.error_width import MappedInterval
from landlang.raster.tiled import Array
from landlang.study.study import HIGH, LOW

# The totals are matched after so many periods.
HORIZONS = (1, 2, 4, 6)
# They are matched at these percentiles of the pool. The ends of a range count most.
PERCENTILES = np.arange(2, 100, 2)
WEIGHTS = 1 + 30 * (np.abs(PERCENTILES - 50) >= 36) + 5 * (np.abs(PERCENTILES - 50) <= 4)
# Only so many classes are matched: those with the widest ranges.
MOST_CLASSES = 12
# With more runs, any draws are good enough.
MOST_CHOSEN = 200
ROUNDS = 8


def choose_draws(last: MappedInterval, spread: float, runs: int) -> list[int]:
    """Return the draw of each run after the first, which has no error."""
    chosen = list(range(runs - 1))
    years = [last.end + periods * (last.end - last.start) for periods in HORIZONS]
    pool, central = last.project(spread, years), last.project(0, years)
    widths = np.ptp(np.quantile(pool[0], [LOW, HIGH], axis=0), axis=0)
    classes = [c for c in np.argsort(-widths, kind="stable")[:MOST_CLASSES] if widths[c] > 0]
    if runs > min(MOST_CHOSEN, pool.shape[1]) or not classes:
        return chosen

    # `below` says whether a trend lies under each percentile of each total.
    limits = np.percentile(pool[..., classes], PERCENTILES, axis=1)[:, :, None]
    trends = np.concatenate([pool, central], axis=1)[..., classes]
    below = np.moveaxis(trends < limits, 2, 0)
    importance = np.ceil(4 * np.sqrt(widths[classes] / widths.max()))
    weights = WEIGHTS[:, None, None] * importance
    return _exchange(chosen, below[:-1], _wanted_below(runs)[:, None, None] - below[-1], weights)


def _wanted_below(runs: int) -> Array:
    """Return how many of the runs should lie under each percentile."""
    places = np.arange(1, runs + 1) / (runs + 1)
    places[0], places[-1] = min(places[0], LOW), max(places[-1], HIGH)
    return np.searchsorted(100 * places, PERCENTILES)


def _exchange(chosen: list[int], below: Array, wanted: Array, weights: Array) -> list[int]:
    """Replace each chosen row in turn by the one that brings their sum nearest to `wanted`.

    `below` is by [row, percentile, horizon, class]. Every value is a whole number, so the choice is
    the same on every machine.
    """
    above = np.sum(below * weights, axis=1).reshape(len(below), -1)

    def overlap(row: int) -> Array:
        """Two trends lie together under just the percentiles that are above the higher one."""
        return 2 * np.minimum(above, above[row]).sum(axis=1)

    costs = np.sum(below * (weights * (1 - 2 * wanted)), axis=(1, 2, 3)) + sum(map(overlap, chosen))
    for _ in range(ROUNDS):
        before = list(chosen)
        for place in range(len(chosen)):
            costs -= overlap(chosen[place])
            free = costs.copy()
            free[chosen[:place] + chosen[place + 1 :]] = np.inf
            chosen[place] = int(free.argmin())
            costs += overlap(chosen[place])
        if chosen == before:
            break
    return chosen
