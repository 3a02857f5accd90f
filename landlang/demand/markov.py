"""Transition matrices for Markov demand.

In a transition matrix, `matrix[a, b]` is the probability that a cell of class a has class b at the
end of an interval. Each row sums to 1. This module makes such a matrix from cell counts, converts
it to another number of years, and fits flows to given class totals.
"""

import math
import warnings
from collections.abc import Sequence

import numpy as np
from scipy.linalg import fractional_matrix_power

from landlang.raster.tiled import Array


def probabilities(counts: Array) -> Array:
    """Return the transition matrix for a table of cells [source, target].

    A class that has no cells at the start of the interval stays as it is.
    """
    totals = counts.sum(axis=1, keepdims=True)
    return np.where(totals > 0, counts / np.where(totals > 0, totals, 1), np.eye(len(counts)))


def matrix_for_years(matrix: Array, interval: int, years: int) -> tuple[Array, float]:
    """Convert a matrix for `interval` years to one for `years`. Return it and its error.

    For 25 years and an interval of 10, the result is the matrix to the power 2.5. The whole power
    is exact. The fractional power, or root, of a real land-use matrix often has negative entries,
    and it may be complex or not exist. So the better of two estimates takes its place:

    - the change in one interval, scaled in proportion to the years;
    - the valid transition matrix that is nearest to the principal root, and has no new conversion.

    For a fraction p / q in lowest terms, the error is the largest absolute entry of
    estimate^q - matrix^p.
    """
    whole, rest = divmod(years, interval)
    power = np.linalg.matrix_power(matrix, whole)
    if rest == 0:
        return power, 0.0
    identity = np.eye(len(matrix))
    estimates = [identity + (matrix - identity) * rest / interval]
    if abs(np.linalg.eigvals(matrix)).min() > 1e-9:
        with warnings.catch_warnings(action="ignore"):
            root = np.real(fractional_matrix_power(matrix, rest / interval))
        if np.isfinite(root).all():
            estimates.append(_nearest_stochastic(root, (matrix + identity) > 0))
    divisor = math.gcd(rest, interval)
    exact = np.linalg.matrix_power(matrix, rest // divisor)
    errors = [abs(np.linalg.matrix_power(e, interval // divisor) - exact).max() for e in estimates]
    return power @ estimates[int(np.argmin(errors))], float(min(errors))


def pattern_for_years(matrix: Array, interval: int, years: int) -> tuple[Array, float]:
    """Convert a matrix to `years`, for flows that will then be fitted to an observed map's totals.

    Much of the gross change between two maps is mapping error, which does not grow with the years.
    So the matrix is used as it is for 0.5 to 1.5 intervals. Outside that range, its conversions are
    scaled from the nearer end: 3 intervals double them. The second result, the error, is always 0.
    """
    ratio = years / interval
    scale = ratio / np.clip(ratio, 0.5, 1.5)
    return probabilities(matrix * np.where(np.eye(len(matrix)), 1, scale)), 0.0


def pooled_matrix(counts: Sequence[Array], intervals: Sequence[int]) -> tuple[Array, float]:
    """Return the mean matrix of several intervals, and the largest error in converting them.

    Each interval's matrix is first converted to the length of the last interval. In the mean, each
    row is weighted by the number of cells in its class times the years of its interval.
    """
    total, largest_error = np.zeros(counts[0].shape), 0.0
    for count, interval in zip(counts, intervals, strict=True):
        matrix, error = matrix_for_years(probabilities(count), interval, intervals[-1])
        total += matrix * count.sum(axis=1, keepdims=True) * interval
        largest_error = max(largest_error, error)
    return probabilities(total), largest_error


def fit_to_totals(pattern: Array, before: Array, after: Array) -> Array:
    """Scale the flows in `pattern` so that they lead from the class totals `before` to `after`.

    The method is iterative proportional fitting, which scales the columns and the rows in turn. It
    keeps gross change, and not only net change. If the pattern cannot reach the totals, the result
    comes as near as it can, and the planner finds the rest.
    """
    flows = pattern + 1e-9 * np.eye(len(pattern))
    for _ in range(500):
        flows = flows * (after / np.maximum(flows.sum(axis=0), 1e-30))
        flows = flows * (before / np.maximum(flows.sum(axis=1), 1e-30))[:, None]
        if abs(flows.sum(axis=0) - after).max() < 0.01:
            break
    return flows


def _nearest_stochastic(matrix: Array, support: Array) -> Array:
    """Return the nearest matrix whose rows are probabilities, with 0 wherever `support` is false.

    This is the Euclidean projection of each row on the simplex.
    """
    matrix = np.where(support, matrix, -1e9)
    descending = -np.sort(-matrix, axis=1)
    shifts = (descending.cumsum(axis=1) - 1) / np.arange(1, len(matrix) + 1)
    return np.maximum(matrix - shifts.max(axis=1, keepdims=True), 0)
