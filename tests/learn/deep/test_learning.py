"""Each network must learn a known rule of change that suits its design."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import ndimage

pytest.importorskip("torch")

from landlang.learn.deep import batches, joint, single
from landlang.learn.deep.blocks import Blocks, priority_sample
from landlang.learn.deep.network import BranchSpec
from landlang.learn.inputs import DriverLayer
from landlang.learn.regions import hide_outcomes
from landlang.learn.tabular import learner
from landlang.raster.rng import stream
from landlang.raster.tiled import TiledRaster
from landlang.study.options.deep import Agents, CnnTransformer, Gat, Lstm, Transformer
from landlang.study.options.learners import Mlp
from tests.learn.deep.lands import scene_of, training_of, whole

SHAPE = (64, 64)
QUICK = {"epochs": 3, "learning_rate": 0.02}


def figure_of_merit(predict, maps, classes, drivers=()):
    """Score the last class's gains on the last map, placed where their chances are highest."""
    *_, start, end = maps
    scene = scene_of(maps, classes, drivers, start)
    eligible = maps[start] != classes - 1
    gained = (maps[end] == classes - 1)[eligible]
    best = np.argsort(-predict(scene, whole(scene))[-1][eligible], kind="stable")[: gained.sum()]
    return gained[best].sum() / (2 * gained.sum() - gained[best].sum())


def history_rule(seed):
    """Return maps on which class 0 becomes 2 exactly where it was 1 on the previous map."""
    first, second = np.random.default_rng(seed).integers(0, 2, (2, *SHAPE))
    return {2000: first, 2007: second, 2010: np.where((first == 1) & (second == 0), 2, second)}


def ring_rule(seed):
    """Return maps on which class 0 becomes 2 where class 1 fills 10 of the 16 cells two away."""
    first = np.random.default_rng(seed).integers(0, 2, SHAPE)
    ring = np.pad(np.zeros((3, 3), int), 1, constant_values=1)
    crowded = ndimage.convolve(first, ring, mode="constant") >= 10
    return {2000: first, 2010: np.where(crowded & (first == 0), 2, first)}


def test_history_is_seen_by_the_transformer_and_the_lstm_but_not_the_gat(context):
    steady = {"width": 16, "epochs": 5, "learning_rate": 0.005}
    gat = BranchSpec("spatial", Gat(**steady), ())
    over = BranchSpec("temporal", Transformer(over="spatial", **steady), ())
    networks = (
        [gat],
        [gat._replace(votes=False), over],
        [BranchSpec("l", Lstm(width=16, **QUICK), ())],
    )
    training = training_of(history_rule(0), 3)
    fits = ((specs, (), joint.fit_network(specs, training, context)) for specs in networks)
    alone, transformer, lstm = (
        figure_of_merit(joint.network_predictor(*f, context), history_rule(1), 3) for f in fits
    )
    assert alone < 0.4
    assert min(transformer, lstm) > 0.9


def test_a_faint_pattern_three_dates_long_is_found_before_training_stops(context):
    random, lands = np.random.default_rng(0), []
    for date in range(5):
        land = random.integers(0, 2, SHAPE)
        if date >= 3:
            land[(lands[-3] == 1) & (lands[-2] == 0) & (lands[-1] == 0)] = 2
        lands.append(land)
    maps = dict(zip(range(2000, 2025, 5), lands, strict=True))
    training = training_of(maps, 3)
    training = replace(training, intervals=training.intervals[2:3])
    specs = [
        BranchSpec("spatial", Gat(order=1, epochs=4), (), votes=False),
        BranchSpec("temporal", Transformer(over="spatial", epochs=4), ()),
    ]
    fitted = joint.fit_network(specs, training, context)
    assert figure_of_merit(joint.network_predictor(specs, (), fitted, context), maps, 3) > 0.9


def test_second_order_neighbours_are_seen_better_by_the_gat_than_the_perceptron(context):
    training, merits = training_of(ring_rule(0), 3), []
    for module, options in ((single, Gat(width=16, **QUICK)), (learner, Mlp())):
        fitted = module.fit(options, training, context)
        merits.append(figure_of_merit(module.predictor(options, fitted, context), ring_rule(1), 3))
    assert merits[0] > merits[1] + 0.1


def test_the_cnn_tells_east_from_west(context):
    def land(seed):
        first = np.random.default_rng(seed).integers(0, 2, SHAPE)
        return {2000: first, 2010: np.where(np.diff(first, append=0) == 1, 2, first)}

    options = CnnTransformer(channels=(8, 16), window=8, **QUICK)
    fitted = single.fit(options, training_of(land(0), 3), context)
    assert figure_of_merit(single.predictor(options, fitted, context), land(1), 3) > 0.9


@pytest.mark.parametrize("budget", [batches.BUDGET, 60_000], ids=["every block", "some blocks"])
def test_chances_are_calibrated_although_change_is_oversampled(budget, context, monkeypatch):
    monkeypatch.setattr(batches, "BUDGET", budget)
    random, shape = np.random.default_rng(0), (300, 300)
    near = np.kron(random.random((10, 10)) < 0.3, np.ones((30, 30), bool))
    maps = {2000: np.zeros(shape), 2010: random.random(shape) < np.where(near, 0.1, 0.01)}
    drivers = (
        DriverLayer("to_road", TiledRaster.of(np.where(near, 0, 900).astype(np.float32), np.nan)),
    )
    options = Agents(traffic=("to_road",), context=False, epochs=8, learning_rate=0.05)
    fitted = single.fit(options, training_of(maps, 2, drivers), context)
    scene = scene_of(maps, 2, drivers, 2000)
    chances = single.predictor(options, fitted, context)(scene, whole(scene))[1]
    assert chances[near].mean() == pytest.approx(0.1, rel=0.2)
    assert chances[~near].mean() == pytest.approx(0.01, rel=0.2)


def test_hidden_outcomes_change_nothing_in_a_fit(context):
    def west(tile):
        return np.ogrid[tile.slices][1] < 30

    maps, options = ring_rule(0), Gat(width=4, epochs=1, batches=2)
    other = {**maps, 2010: np.where(np.arange(SHAPE[1]) < 30, maps[2010], ring_rule(1)[2010])}
    a, b = (
        single.fit(options, hide_outcomes(training_of(m, 3), west), context) for m in (maps, other)
    )
    np.testing.assert_equal(a.arrays, b.arrays)


def test_training_stops_when_the_held_out_loss_stops_falling(context):
    maps = dict(
        zip((2000, 2010), np.random.default_rng(0).integers(0, 2, (2, *SHAPE)), strict=True)
    )
    options = Lstm(width=16, epochs=40, patience=2, learning_rate=0.02)
    loss = single.fit(options, training_of(maps, 2), context).findings["loss"]
    assert 3 <= len(loss["held_out"]) == len(loss["train"]) < 10


def test_a_priority_sample_keeps_sums_unbiased():
    random = np.random.default_rng(0)
    weights, total = random.lognormal(size=20), np.zeros(20)
    for _ in range(4000):
        kept, sampling_weights = priority_sample(weights, 8, 1 - random.random(20))
        total[kept] += sampling_weights / 4000
    np.testing.assert_allclose(total, weights, rtol=0.2)


def test_every_fold_gets_its_share_of_the_blocks_that_change():
    changes = np.random.default_rng(0).permutation([100.0] * 10 + [1.0] * 43)
    folds = Blocks(8, np.zeros((53, 2)), changes, np.ones(53)).folds(5, stream("folds"))
    assert np.bincount(folds[changes > 1]).tolist() == [2] * 5
