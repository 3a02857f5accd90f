"""Transition matrices: from counts, over other lengths of time, and fitted to given totals."""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from scipy.linalg import fractional_matrix_power

from landlang.raster.tiled import Array


def probabilities(counts: Array) -> Array:
    """A class with no cells at the start of the interval persists."""
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), np.eye(len(counts)))


def over(matrix: Array, interval: int, years: int) -> tuple[Array, float]:
    """The matrix for `years`, given the one for `interval`, and the error of that.

    The principal root of a real land-use matrix often has negative entries, and may be complex or
    not exist. We take the nearest stochastic matrix with no new conversion in it, or plain
    proportion if that is truer. The error is the largest entry of root^interval - matrix^years,
    with both powers in lowest terms.
    """
    whole, rest = divmod(years, interval)
    power = np.linalg.matrix_power(matrix, whole)
    if rest == 0:
        return power, 0.0
    identity = np.eye(len(matrix))
    candidates = [identity + (matrix - identity) * rest / interval]
    if abs(np.linalg.eigvals(matrix)).min() > 1e-9:
        with warnings.catch_warnings(action="ignore"):
            root = np.real(fractional_matrix_power(matrix, rest / interval))
        if np.isfinite(root).all():
            candidates.append(_nearest_stochastic(root, (matrix + identity) > 0))
    common = math.gcd(rest, interval)
    aim = np.linalg.matrix_power(matrix, rest // common)
    errors = [abs(np.linalg.matrix_power(c, interval // common) - aim).max() for c in candidates]
    return power @ candidates[int(np.argmin(errors))], float(min(errors))


def pattern_over(matrix: Array, interval: int, years: int) -> tuple[Array, float]:
    """Like `over`, for flows that are about to be fitted to an observed map's totals.

    Much of the gross change between two maps is mapping error, which does not grow with the years.
    So the interval's own flows stand, and are scaled only beyond half as long or as long again.
    """
    ratio = years / interval
    times = ratio / np.clip(ratio, 0.5, 1.5)
    return probabilities(matrix * np.where(np.eye(len(matrix)), 1, times)), 0.0


def pooled(counts: Sequence[Array], intervals: Sequence[int]) -> tuple[Array, float]:
    """One matrix for the length of the last interval. Each row is weighted by cell-years."""
    total, worst = np.zeros(counts[0].shape), 0.0
    for count, interval in zip(counts, intervals, strict=True):
        matrix, error = over(probabilities(count), interval, intervals[-1])
        total += matrix * count.sum(axis=1, keepdims=True) * interval
        worst = max(worst, error)
    return probabilities(total), worst


def fitted(pattern: Array, before: Array, after: Array) -> Array:
    """Flows like `pattern` between given totals, by iterative proportional fitting.

    Gross change is kept, not only net. Where the pattern cannot reach the totals it comes as near
    as it can, and the planner finds the rest.
    """
    flows = pattern + 1e-9 * np.eye(len(pattern))
    for _ in range(500):
        flows = flows * (after / np.maximum(flows.sum(axis=0), 1e-30))
        flows = flows * (before / np.maximum(flows.sum(axis=1), 1e-30))[:, None]
        if abs(flows.sum(axis=0) - after).max() < 0.01:
            break
    return flows


def _nearest_stochastic(matrix: Array, support: Array) -> Array:
    """Each row's Euclidean projection on the simplex over its supported entries."""
    matrix = np.where(support, matrix, -1e9)
    falling = -np.sort(-matrix, axis=1)
    shifts = (falling.cumsum(axis=1) - 1) / np.arange(1, len(matrix) + 1)
    return np.maximum(matrix - shifts.max(axis=1, keepdims=True), 0)
