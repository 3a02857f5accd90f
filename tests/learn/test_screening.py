import numpy as np
import pytest
from scipy.special import expit

from landlang.learn.screening import inflation_factors, screen
from landlang.learn.tabular import learner
from landlang.study.options.learners import Logistic
from tests.learn import worlds

SHAPE = (300, 300)


def screened(maps, context, **drivers):
    return {row["driver"]: row for row in screen(worlds.training(maps, **drivers), context)}


def test_noise_and_one_of_two_near_copies_are_dropped(context):
    maps, drivers, _ = worlds.with_known_rule(SHAPE)
    copy = drivers["strong"] + 0.3 * worlds.smooth(20, SHAPE, 1)
    rows = screened(maps, context, **drivers, copy=copy)
    assert [name for name, row in rows.items() if row["keep"]] == ["weak", "strong"]
    assert rows["strong"]["odds_ratio"] > 2 > 0.7 > rows["weak"]["odds_ratio"]
    assert rows["strong"]["p_value"] < 0.001 < rows["noise"]["p_value"]
    assert rows["copy"]["vif"] == pytest.approx(1 + 1 / 0.3**2, rel=0.15)
    assert rows["weak"]["vif"] == pytest.approx(1, abs=0.05)


def test_the_odds_ratio_is_for_one_standard_deviation(context):
    before, height = np.zeros(SHAPE, np.uint8), worlds.smooth(0, SHAPE, 1)
    maps = [before, worlds.converted(before, expit(-3 + np.log(2) * height))]
    rows = screened(maps, context, height=500 + 80 * height)
    assert rows["height"]["odds_ratio"] == pytest.approx(2, rel=0.07)


def test_a_categorical_driver_is_tested_as_a_whole(context):
    soil, owner = np.random.default_rng(5).integers(0, 3, (2, *SHAPE))
    before = worlds.patchy(0, SHAPE)
    maps = [before, worlds.converted(before, np.where(soil == 1, 0.2, 0.02))]
    rows = screened(maps, context, categorical=["soil", "owner"], soil=soil, owner=owner)
    assert (rows["soil"]["keep"], rows["owner"]["keep"]) == (True, False)
    assert rows["soil"]["odds_ratio"] is rows["soil"]["vif"] is None


def test_a_driver_that_matters_only_at_middling_values_is_kept(context):
    before, height = np.zeros(SHAPE, np.uint8), worlds.smooth(0, SHAPE, 1)
    maps = [before, worlds.converted(before, 0.1 * (np.abs(height - height.mean()) < 0.5))]
    assert screened(maps, context, height=height)["height"]["keep"]


def test_with_no_change_no_driver_is_tested(context):
    assert screened([worlds.patchy(0)] * 2, context, height=worlds.smooth(0)) == {}


def test_a_learner_can_use_only_the_drivers_that_pass(context):
    maps, drivers, _ = worlds.with_known_rule(SHAPE)
    options = Logistic(screen=True, windows=(), distances=False)
    fitted = learner.fit(options, worlds.training(maps, **drivers), context)
    assert [*fitted.findings["contributions"]] == ["strong", "weak"]


def test_inflation_factors_follow_their_definition():
    values = np.random.default_rng(0).normal(size=(3, 500))
    values[2] += values[0] - 2 * values[1]
    others = np.column_stack([np.ones(500), *values[:2]])
    unexplained = np.linalg.lstsq(others, values[2])[1][0] / (500 * values[2].var())
    assert inflation_factors(values, np.ones(500))[2] == pytest.approx(1 / unexplained, rel=1e-4)
