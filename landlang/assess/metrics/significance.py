"""Testing whether a difference between repeated runs is more than chance."""

import math
import statistics
from collections.abc import Sequence
from typing import NamedTuple


class RunSample(NamedTuple):
    """The mean and the standard deviation of a value over `n` runs."""

    mean: float
    sd: float
    n: int

    @classmethod
    def of(cls, values: Sequence[float]) -> "RunSample":
        return cls(statistics.fmean(values), statistics.stdev(values), len(values))


def welch(a: RunSample, b: RunSample) -> float | None:
    """Return the two-sided p-value of Welch's t-test, or None if neither sample varies."""
    from scipy.special import stdtr

    va, vb = a.sd**2 / a.n, b.sd**2 / b.n
    if va + vb == 0:
        return None
    freedom = (va + vb) ** 2 / (va**2 / (a.n - 1) + vb**2 / (b.n - 1))
    return float(2 * stdtr(freedom, -abs(a.mean - b.mean) / math.sqrt(va + vb)))


def holm(p_values: Sequence[float | None]) -> list[float | None]:
    """Correct p-values for the number of tests, by Holm's step-down method.

    The order is kept. A None stays None, and does not count as a test.
    """
    ranked = sorted((p, i) for i, p in enumerate(p_values) if p is not None)
    corrected: list[float | None] = [None] * len(p_values)
    floor = 0.0
    for rank, (p, i) in enumerate(ranked):
        floor = max(floor, min(1.0, p * (len(ranked) - rank)))
        corrected[i] = floor
    return corrected
