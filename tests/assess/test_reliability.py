import numpy as np
import pytest

from landlang.assess.metrics.reliability import chance_scores
from landlang.raster.potential import decode, encode
from landlang.raster.tiled import OUTSIDE, TiledRaster
from tests.studies import patchy_maps

CLASSES = np.arange(4)[:, None, None]


def scored(start, real, chances, context):
    maps = (TiledRaster.of(each.astype(np.uint8)) for each in (start, real))
    return chance_scores(*maps, TiledRaster.of(encode(chances), 0), context)


def random_chances(rng, shape):
    return np.moveaxis(rng.dirichlet([0.3] * 4, shape), -1, 0)


def test_the_scores_are_those_of_the_whole_array(small_tiles, context):
    start, real = patchy_maps(0, 2)
    chances = decode(encode(random_chances(np.random.default_rng(0), start.shape)))
    found, land = scored(start, real, chances, context), (start != OUTSIDE) & (real != OUTSIDE)
    assert found.brier == pytest.approx(((chances - (real == CLASSES)) ** 2).sum(0)[land].mean())
    cases = land & (start != CLASSES)
    assert sum(each.cases for each in found.reliability) == cases.sum()
    for each in found.reliability[:-1]:
        low, high = decode(encode(np.array([each.low, each.high])))
        inside = cases & (low <= chances) & (chances < high)
        assert each.cases == inside.sum()
        assert each.chance == pytest.approx(chances[inside].mean(), rel=1e-5)
        assert each.observed == pytest.approx((real == CLASSES)[inside].mean())


def test_true_chances_are_reliable_and_score_better_than_bent_ones(context):
    rng, start = np.random.default_rng(1), np.zeros((400, 400))
    chances = random_chances(rng, start.shape)
    real = (rng.random(start.shape) > chances.cumsum(axis=0)[:-1]).sum(axis=0)
    true, bent = (scored(start, real, x / x.sum(0), context) for x in (chances, chances**3))
    assert len(true.reliability) == 11
    assert max(abs(each.observed - each.chance) for each in true.reliability) < 0.01
    assert max(abs(each.observed - each.chance) for each in bent.reliability) > 0.1
    assert true.brier < bent.brier


def test_certainty_scores_twice_the_share_of_cells_that_it_gets_wrong(context):
    start, real = np.array([[0, 0, 1, 2]]), np.array([[0, 3, 1, 2]])
    no_change = scored(start, real, 1.0 * (start == CLASSES), context)
    assert no_change.brier == 0.5
    assert [(b.cases, b.chance, b.observed) for b in no_change.reliability] == [(12, 0, 1 / 12)]
    perfect = scored(start, real, 1.0 * (real == CLASSES), context)
    assert (perfect.brier, perfect.reliability[-1].observed) == (0, 1)
    nothing = scored(start, np.full((1, 4), OUTSIDE), 1.0 * (start == CLASSES), context)
    assert (nothing.brier, nothing.reliability) == (None, [])
