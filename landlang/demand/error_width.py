"""How large the trend's error is, from a prior and from hindcasts of the study's own totals.

From each earlier map, the trend is projected to every later one. If it missed by less than the
prior expects, the study's errors are made smaller, and otherwise larger. Only counts are needed.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from pydantic import BaseModel

from landlang.demand.markov import probabilities
from landlang.demand.trend_error import TrendError
from landlang.raster.tiled import Array
from landlang.study.study import HIGH, LOW

# The prior counts as much as this many of the study's own hindcasts.
PRIOR_WEIGHT = 2
# The mean miss of a normal error, in half widths of its range.
USUAL_MISS = 0.62
# One wrong map must not widen every range without limit.
LARGEST_MISS = 2.5
# Slow change is more erratic. The prior is for land of which 1 % changes in a year, and it grows
# by this power as change gets slower, within these yearly shares.
USUAL_RATE, RATE_POWER, RATES = 0.01, 0.1, (1e-4, 0.1)
# So many trends are drawn to find a range from counts alone. Many classes get fewer.
POOL, LEAST_POOL, POOL_ENTRIES = 2000, 100, 2_000_000


@dataclass(frozen=True)
class MappedInterval:
    start: int
    end: int
    changes: Array  # cells [source, target]

    def usual_spread(self, prior: float) -> float:
        """Return the spread of the errors of this interval's trend, before any hindcast."""
        changed = 1 - np.trace(self.changes) / max(self.changes.sum(), 1)
        rate = np.clip(changed / (self.end - self.start), *RATES)
        return float(prior * (USUAL_RATE / rate) ** RATE_POWER)

    def project(self, spread: float, years: Sequence[int]) -> Array:
        """Return each class's net gain in cells since `end`, by [year, draw, class].

        Markov demand is followed with each error in the pool.
        """
        matrix, start = probabilities(self.changes), self.changes.sum(axis=0).astype(float)
        pool = np.clip(POOL_ENTRIES // matrix.size, LEAST_POOL, POOL) if spread else 1
        error = TrendError(spread, np.arange(pool))
        periods = (np.array(years) - self.end) / (self.end - self.start)
        totals = [np.tile(start, (pool, 1))]
        for period in range(int(periods.max()) + 1):
            matrices = error.matrices(matrix, start, period)
            totals.append(np.einsum("da,dab->db", totals[-1], matrices))
        whole, part = periods.astype(int), (periods % 1)[:, None, None]
        return (1 - part) * np.array(totals)[whole] + part * np.array(totals)[whole + 1] - start

    def ends(self, spread: float, years: Sequence[int]) -> Array:
        """Return the ends of the range of each net gain, by [low or high, year, class]."""
        return np.quantile(self.project(spread, years), [LOW, HIGH], axis=1)


class TrendHindcast(BaseModel):
    """How the trend fared from one earlier map. `held` is judged by what was known at the time."""

    start: int
    miss: float
    held: int
    totals: int


class ErrorWidth(BaseModel):
    spread: float
    factor: float
    hindcasts: list[TrendHindcast]


def error_width(intervals: Sequence[MappedInterval], prior: float) -> ErrorWidth:
    """Return the width of the errors of the trend that starts after the last of `intervals`."""
    hindcasts: list[TrendHindcast] = []
    misses: list[Array] = []  # by start: the miss as it was known on each later map
    for index, last in enumerate(intervals[:-1]):
        later, usual = intervals[index + 1 :], last.usual_spread(prior)
        years = [each.end for each in later]
        real = mapped_gains(later)
        at_the_time = usual * _factor([miss[index - 1 - i] for i, miss in enumerate(misses)])
        low, high = last.ends(at_the_time, years)
        held = np.count_nonzero((low <= real) & (real <= high) & (real != 0))

        central, (low, high) = last.project(0, years)[:, 0], last.ends(usual, years)
        expected = USUAL_MISS * np.abs(np.where(real > central, high, low) - central)
        # One cell is added to both, in case nothing changed and nothing was expected to.
        missed, expected = (a.sum(axis=1).cumsum() + 1 for a in (np.abs(real - central), expected))
        misses.append(missed / expected)
        totals, miss = np.count_nonzero(real), round(misses[-1][-1], 3)
        hindcasts.append(TrendHindcast(start=last.end, miss=miss, held=held, totals=totals))
    factor = round(_factor([miss[-1] for miss in misses]), 4)
    spread = round(intervals[-1].usual_spread(prior) * factor, 4)
    return ErrorWidth(spread=spread, factor=factor, hindcasts=hindcasts)


def mapped_gains(intervals: Sequence[MappedInterval]) -> Array:
    """Return each class's net gain in cells since the first one began, by [interval, class]."""
    return np.cumsum([each.changes.sum(0) - each.changes.sum(1) for each in intervals], axis=0)


def _factor(misses: Sequence[float]) -> float:
    own = sum(min(miss, LARGEST_MISS) for miss in misses)
    return float((PRIOR_WEIGHT + own) / (PRIOR_WEIGHT + len(misses)))
