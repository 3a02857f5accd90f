"""The learners are tested on land whose rules of change are known."""

from importlib import import_module

import numpy as np
import pytest
from scipy import ndimage
from scipy.stats import spearmanr

from landlang.learn import stored
from landlang.raster.tiled import OUTSIDE
from landlang.study.options import learners
from landlang.study.options.learners import BoostedTrees, Leas, Logistic, Mlp, RandomForest
from landlang.tasks.context import Context
from landlang.tasks.entry import Entry
from tests.learn import worlds

DRIVERS_ONLY = {"windows": (), "distances": False, "history": False}
TABULAR = [
    Logistic(**DRIVERS_ONLY),
    BoostedTrees(**DRIVERS_ONLY),
    RandomForest(**DRIVERS_ONLY, trees=20),
    Mlp(**DRIVERS_ONLY, epochs=10),
]
ALL_FEATURES = BoostedTrees(texture=True, momentum=0.5, trees=10)


def named(options):
    return options.name


def learn(options, training, context, scene=None):
    module = import_module(options.implementation)
    fitted = module.fit(options, training, context)
    predict = module.predictor(options, fitted, context)
    return worlds.predicted(predict, scene or training.intervals[-1].before), fitted


@pytest.mark.parametrize("options", TABULAR, ids=named)
def test_chances_are_the_true_ones_although_change_is_oversampled(options, context):
    maps, drivers, chance = worlds.with_known_rule((400, 400))
    options = options.model_copy(update={"samples": 2000})
    found, fitted = learn(options, worlds.training(maps, **drivers), context)
    source = maps[0] == 0
    assert found.sum(axis=0) == pytest.approx(1, abs=1e-5)
    assert found[1][source].mean() == pytest.approx(chance[source].mean(), rel=0.1)
    assert np.abs(found[1] - chance)[source].mean() < 0.04
    assert found[1][maps[0] == 2].mean() < 1e-4
    assert [*fitted.findings["contributions"]] == ["strong", "weak", "noise"]
    assert fitted.findings["by_class"][1]["strong"] > 0.6


def test_leas_learns_each_class_from_all_its_gains(context):
    maps, drivers, chance = worlds.with_known_rule((200, 200))
    maps[1] = worlds.converted(maps[1], chance, source=2, seed=1)
    found, fitted = learn(Leas(), worlds.training(maps, **drivers), context)
    assert spearmanr(found[1][maps[0] != 1], chance[maps[0] != 1])[0] > 0.9
    assert fitted.findings["roc"] == {1: pytest.approx(0.85, abs=0.05)}


@pytest.mark.parametrize("learner", [Logistic, Mlp], ids=named)
def test_presence_learns_where_a_class_is_although_nothing_changes(learner, context):
    height = worlds.smooth(0)
    classes = (height > 0.5).astype(np.uint8)
    training = worlds.training([classes, classes], classes=2, height=height)
    found, fitted = learn(learner(learn="presence", **DRIVERS_ONLY), training, context)
    assert (found.argmax(axis=0) == classes).mean() > 0.97
    assert min(fitted.findings["roc"][k] for k in (0, 1)) > 0.99


@pytest.mark.parametrize("options", TABULAR, ids=named)
def test_the_codes_of_a_categorical_driver_have_no_order(options, context):
    soil = np.random.default_rng(3).choice([11, 12, 13, 700, 701], worlds.SHAPE)
    before, fertile = worlds.patchy(0), np.isin(soil, [12, 700])
    maps = [before, worlds.converted(before, np.where(fertile, 0.5, 0.02))]
    found, _ = learn(options, worlds.training(maps, categorical=["soil"], soil=soil), context)
    assert found[1][(before == 0) & fertile].min() > 0.35
    assert found[1][(before == 0) & ~fertile].max() < 0.08


@pytest.mark.parametrize("options", [*TABULAR, ALL_FEATURES], ids=named)
def test_missing_and_constant_drivers_still_give_finite_chances(options, context):
    maps, drivers, _ = worlds.with_known_rule()
    drivers["strong"][:40] = np.nan
    drivers |= {"unknown": np.full(worlds.SHAPE, np.nan), "flat": np.ones(worlds.SHAPE)}
    found, _ = learn(options, worlds.training(maps, **drivers), context)
    assert np.isfinite(found).all()
    assert 0.05 < found[1, :40][maps[0][:40] == 0].mean() < 0.3


@pytest.mark.parametrize("options", [*TABULAR, ALL_FEATURES, Leas()], ids=named)
@pytest.mark.parametrize(
    "before, after",
    [([0], [0]), ([0, 0], [1, 1]), ([0, 1, 0], [1, 1, 0]), ([0, OUTSIDE], [OUTSIDE, 1])],
)
def test_very_little_data_still_gives_chances(options, before, after, context):
    maps = [np.array([row], np.uint8) for row in (before, after)]
    found, _ = learn(options, worlds.training(maps), context)
    assert (found[:, maps[0] != OUTSIDE] > 0).all()
    assert found.sum(axis=0)[maps[0] != OUTSIDE] == pytest.approx(1)


def test_a_conversion_never_seen_is_unlikely_but_ranked_by_distance(context):
    maps, drivers, _ = worlds.with_known_rule()
    found, _ = learn(BoostedTrees(trees=5), worlds.training(maps, **drivers), context)
    cells, distance = maps[0] == 1, ndimage.distance_transform_edt(maps[0] != 2)
    assert 0 < found[2][cells].min() <= found[2][cells].max() < 1e-3
    assert spearmanr(found[2][cells], distance[cells])[0] < -0.99


def test_history_finds_the_cells_that_return_to_an_earlier_class(context):
    first = worlds.patchy(0)
    maps = [worlds.converted(first, 0.1, seed=seed) for seed in range(4)]
    training, now = worlds.training(maps[:3]), worlds.scene(maps)
    returning = (maps[3] == 1) & (first == 0)

    def chance_of_return(history):
        options = BoostedTrees(history=history, windows=(), distances=False)
        return learn(options, training, context, now)[0][0][returning].mean()

    assert chance_of_return(True) > 0.7 > 0.2 > chance_of_return(False)


def test_momentum_follows_the_last_gains_with_only_two_maps(context):
    before = np.zeros(worlds.SHAPE, np.uint8)
    maps = [before, worlds.converted(before, 0.2 * (np.arange(worlds.SHAPE[1]) < 40))]

    def west_over_east(momentum):
        options = Logistic(momentum=momentum, **DRIVERS_ONLY)
        found = learn(options, worlds.training(maps), context, worlds.scene(maps))[0][1]
        return found[:, :30][maps[1][:, :30] == 0].mean() / found[:, 90:].mean()

    assert west_over_east(0) == pytest.approx(1)
    assert west_over_east(1) > 2.5


def test_a_fit_is_the_same_for_any_workers_and_after_storing(context, tmp_path):
    maps, drivers, _ = worlds.with_known_rule((40, 1100))
    training = worlds.training(maps, **drivers)
    found, fitted = learn(ALL_FEATURES, training, context)
    with Context(tmp_path / "other", workers=1) as alone:
        assert learn(ALL_FEATURES, training, alone)[0].tobytes() == found.tobytes()
    stored.save(fitted, Entry(tmp_path), 0)
    module = import_module(ALL_FEATURES.implementation)
    predict = module.predictor(ALL_FEATURES, stored.load(Entry(tmp_path), 0), context)
    assert worlds.predicted(predict, training.intervals[0].before).tobytes() == found.tobytes()
    assert (
        learn(ALL_FEATURES, worlds.training(maps, 1, **drivers), context)[0].tobytes()
        != found.tobytes()
    )


def test_nearness_falls_with_the_exact_distance_across_tiles(context):
    classes = np.zeros((20, 600), np.uint8)
    classes[3, 500] = 1
    found, _ = learn(learners.Nearness(), worlds.training([classes, classes], classes=2), context)
    distance = ndimage.distance_transform_edt(classes != 1).clip(max=100)
    assert found[1] == pytest.approx((0.91 + 0.01 * (distance < 2)) / (1 + distance**2))


def test_nearness_fills_a_notch_before_a_straight_edge(context):
    classes = np.array([[1, 1, 1, 1, 1, 1], [1, 0, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0]], np.uint8)
    found, _ = learn(learners.Nearness(), worlds.training([classes, classes], classes=2), context)
    assert found[1, 1, 1] > found[1, 1, 4] > found[1, 2, 0] > found[1, 2, 1]


@pytest.mark.parametrize(
    "values, expected",
    [([0.2, 0.6, np.nan], [0.2, 0.6, 0]), ([51, 255, 0], [0.2, 1, 0]), ([-2, 0, 2], [0, 0.5, 1])],
)
def test_given_suitability_is_scaled_only_if_it_goes_beyond_0_to_1(values, expected, context):
    classes = np.zeros((1, 3), np.uint8)
    training = worlds.training([classes, classes], mine=np.array([values]))
    found, _ = learn(learners.Potential(layer="mine", to=(1,)), training, context)
    assert found[1, 0] == pytest.approx(expected)
    assert found[2, 0] == pytest.approx(1 / 3)
