"""The errors of the trend, their width, and the choice of a few that stand for many."""

import numpy as np
import pytest

from landlang.assess.schema.ranges import percentiles
from landlang.demand.error_draws import _exchange, choose_draws
from landlang.demand.error_width import MappedInterval, error_width
from landlang.demand.markov import probabilities
from landlang.demand.trend_error import TrendError

# Forest and crop swap land, and both give some to town, which gives none back.
MATRIX = np.array([[0.93, 0.06, 0.01], [0.02, 0.94, 0.04], [0, 0, 1]])
CELLS = np.array([60_000, 30_000, 10_000])


def history(matrices):
    cells, intervals = CELLS, []
    for index, matrix in enumerate(matrices):
        changes = np.round(cells[:, None] * matrix)
        intervals.append(MappedInterval(2000 + 5 * index, 2005 + 5 * index, changes))
        cells = changes.sum(axis=0)
    return intervals


def paced(*paces):
    return history([np.eye(3) + pace * (MATRIX - np.eye(3)) for pace in paces])


@pytest.mark.parametrize("seed", range(5))
def test_an_error_gives_a_transition_matrix_with_no_new_conversion(seed):
    rng = np.random.default_rng(seed)
    counts = rng.integers(0, 100, (5, 5)) * (rng.random((5, 5)) < 0.6) + 50 * np.eye(5)
    cells = rng.integers(0, 1000, 5) * (rng.random(5) < 0.8)
    drawn = TrendError(1.5, np.arange(300)).matrices(probabilities(counts), cells, seed)
    assert drawn.sum(axis=-1) == pytest.approx(1)
    assert ((drawn > 0) == (counts > 0)).all()


def test_half_of_the_errors_are_faster_than_the_trend():
    drawn = TrendError(0.8, np.arange(40_000)).rates(MATRIX, CELLS, 0)
    assert np.median(drawn, axis=0) == pytest.approx(MATRIX, rel=0.06)


def test_a_draw_is_the_same_alone_as_in_the_pool():
    pool = TrendError(0.8, np.arange(10)).matrices(MATRIX, CELLS, 2)
    assert (TrendError(0.8, 7).matrices(MATRIX, CELLS, 2) == pool[7]).all()


def test_two_maps_get_the_prior():
    width = error_width(paced(1), 0.8)
    assert (width.factor, width.hindcasts) == (1, [])
    assert width.spread == pytest.approx(0.8, rel=0.05)


def test_a_steady_past_narrows_the_errors_and_an_erratic_one_widens_them():
    short, steady = (error_width(paced(*[1] * n), 0.8) for n in (2, 6))
    erratic = error_width(paced(0.2, 2, 0.1, 3, 0.2, 1), 0.8)
    assert 3 * steady.spread < 1.5 * short.spread < erratic.spread
    assert erratic.factor > 1
    assert all(each.held == each.totals > 0 for each in steady.hindcasts)


def test_a_hindcast_is_judged_by_the_range_that_was_known_at_its_start():
    """Had it seen the jump, the last hindcast would have had a range wide enough to hold it."""
    last = error_width(paced(1, 1, 1, 1, 1, 2.2), 0.8).hindcasts[-1]
    assert last.held < last.totals
    assert error_width(paced(1, 2.2), 0.8).hindcasts[-1].held > last.held


def test_land_that_never_changed_has_no_range():
    still = paced(0, 0)
    spread = error_width(still, 0.8).spread
    assert not still[-1].project(spread, [2030]).any()
    assert len(choose_draws(still[-1], spread, 5)) == 4


@pytest.mark.parametrize(("runs", "within"), [(5, 0.1), (10, 0.08), (20, 0.05)])
def test_a_few_chosen_errors_have_the_range_of_thousands(runs, within):
    [last], years = paced(1), [2012, 2020, 2035]
    pool, central = (np.moveaxis(last.project(spread, years), 1, 0) for spread in (0.8, 0))
    chosen = choose_draws(last, 0.8, runs)
    assert len(set(chosen)) == runs - 1
    true, found = percentiles(pool), percentiles([*central, *pool[chosen]])
    assert np.mean(np.abs(found - true) / (true[2] - true[0])) < within


def test_an_exchange_takes_the_row_with_the_least_weighted_square_miss():
    random = np.random.default_rng(0)
    below = random.random((60, 1, 2, 3)) < np.linspace(0.1, 0.9, 9)[:, None, None]
    weights, wanted = 1.0 * random.integers(1, 30, (9, 2, 3)), random.integers(0, 6, (9, 2, 3))
    plain = list(range(5))
    for place in list(range(5)) * 8:
        others = plain[:place] + plain[place + 1 :]
        misses = (weights * (below + below[others].sum(axis=0) - wanted) ** 2).sum(axis=(1, 2, 3))
        misses[others] = np.inf
        plain[place] = misses.argmin()
    assert _exchange(list(range(5)), below, wanted, weights) == plain
