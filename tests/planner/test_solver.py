"""The planner's quick paths are compared with scipy's and numpy's own functions."""

import numpy as np
import pytest
from scipy import sparse
from scipy.optimize import linprog

from landlang.planner.rows import distinct_index, sum_by_label
from landlang.planner.solver.highs import minimise


@pytest.mark.parametrize("presolve", [True, False])
@pytest.mark.parametrize("form", [np.asarray, sparse.csc_array])
@pytest.mark.parametrize("seed", range(4))
def test_a_programme_gets_the_cost_that_linprog_gives_and_duals_that_prove_it(seed, form, presolve):
    rng = np.random.default_rng(seed)
    matrix = rng.integers(-1, 2, (12, 40)) * 1.0
    cost, most = rng.integers(1, 4, 40) * 1.0, rng.choice([3, 9, np.inf], 40)
    high = matrix @ rng.integers(0, 3, 40)
    low = np.where(np.arange(12) < 8, -np.inf, high)
    bounds = np.column_stack([0 * cost, most])
    expected = linprog(
        cost, matrix[:8], high[:8], matrix[8:], high[8:], bounds, options={"presolve": presolve}
    )
    found = minimise(cost, most, form(matrix), low, high, presolve)
    assert found.cost == pytest.approx(expected.fun) == cost @ found.values
    assert np.clip(matrix @ found.values, low, high) == pytest.approx(matrix @ found.values)
    reduced = cost - found.duals @ matrix
    assert (reduced[found.values < most - 1e-9] > -1e-9).all()
    assert (reduced[found.values > 1e-9] < 1e-9).all()


def test_a_programme_with_no_solution_is_an_error():
    with pytest.raises(ArithmeticError, match="Infeasible"):
        minimise(np.ones(1), np.ones(1), np.ones((1, 1)), np.full(1, 2.0), np.full(1, 2.0))


def test_sums_by_label_are_those_of_bincount():
    rng = np.random.default_rng(0)
    labels, rows, amounts = rng.integers(-1, 3, 50), rng.integers(0, 50, 999), rng.random(999)
    expected = np.bincount(labels[rows] + 1, amounts, 5)[1:]
    assert (sum_by_label(labels, rows, amounts, 4) == expected).all()


def test_distinct_rows_are_those_of_unique():
    table = np.random.default_rng(0).integers(0, 3, (500, 4))
    expected = np.unique(table, axis=0, return_index=True, return_inverse=True)[1:]
    first, index = distinct_index(table.T, len(table))
    assert (first == expected[0]).all()
    assert (index == expected[1].ravel()).all()
