"""The estimators and their kernels are compared with scikit-learn or with plain loops."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numba.core.codegen import get_host_cpu_features
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeRegressor

from landlang.learn.estimators import forest, logistic, perceptron
from landlang.learn.estimators.dataset import BinaryDataset, decode_bytes, sigmoid
from landlang.learn.estimators.tree_builder import TreeBuilder
from landlang.learn.estimators.trees import BLOCK, Tree, TreeSums, pack, sum_trees
from landlang.learn.features.table import FeatureTable
from landlang.learn.scoring import roc_area, shuffle_rows
from landlang.raster.rng import stream, uniforms
from landlang.study.options.learners import RandomForest


def random_trees(rng, sizes, x):
    """Return trees on the 3 columns of `x`, and their sums by a plain loop over their splits."""
    trees, sums = [], np.zeros(x.shape[1], np.float32)
    for size in sizes:
        parents = rng.integers(0, np.arange(1, size + 1))
        splits = np.column_stack([parents, rng.integers(0, 3, size), rng.integers(0, 256, size)])
        trees.append(Tree(splits, rng.normal(size=size + 1).astype(np.float32)))
        leaves = np.zeros(x.shape[1], int)
        for new, (leaf, column, threshold) in enumerate(splits, 1):
            leaves[(leaves == leaf) & (x[column] > threshold)] = new
        sums += trees[-1].values[leaves]
    return pack(trees), sums


@settings(max_examples=25)
@given(
    st.integers(0, 999), st.lists(st.sampled_from([0, 1, 9, 15, 16, 255]), min_size=1, max_size=4)
)
def test_packed_trees_match_a_plain_loop_over_their_splits(seed, sizes):
    rng = np.random.default_rng(seed)
    x, columns = rng.integers(0, 256, (7, BLOCK + 37), np.uint8), np.array([6, 0, 3])
    packed, expected = random_trees(rng, sizes, x[columns])
    assert (sum_trees(packed, x, columns) == expected).all()


def test_sets_of_trees_give_together_what_each_gives_alone():
    rng = np.random.default_rng(0)
    array, rows = rng.integers(0, 256, (9, 3 * BLOCK), np.uint8), np.array([8, 1, 5, 2, 0])
    table = FeatureTable(array, rows, slice(11, 2 * BLOCK + 50))
    columns = np.array([[4, 0, 1], [1, 2, 3], [0, 1, 2]])
    sizes = [[0, 11, 11], [0], [255, 3, 40, 16]]
    made = [random_trees(rng, n, table.stacked()[c]) for n, c in zip(sizes, columns, strict=True)]
    packs, expected = zip(*made, strict=True)
    assert (TreeSums(packs, columns)(table) == expected).all()


@pytest.mark.parametrize("features", ["", "+avx2"])
def test_trees_give_the_same_sums_on_an_older_processor(features, tmp_path):
    if features not in get_host_cpu_features():
        pytest.skip("this processor lacks those instructions")
    general = {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": features}
    general["NUMBA_CACHE_DIR"] = str(tmp_path)
    test = test_sets_of_trees_give_together_what_each_gives_alone.__name__
    code = f"from tests.learn.test_estimators import {test}; {test}()"
    root = Path(__file__).parents[2]
    subprocess.run([sys.executable, "-c", code], env=os.environ | general, cwd=root, check=True)


@pytest.mark.parametrize("leaves", [2, 7, 30])
def test_a_grown_tree_matches_scikit_learn(leaves):
    rng = np.random.default_rng(leaves)
    x = (rng.integers(0, 25, (5, 3000)) * 10).astype(np.uint8)
    y = np.sin(x[0] / 40) + (x[1] > 100) * x[2] / 200 + rng.normal(size=3000) / 4
    weight, rows = rng.uniform(0.5, 2, 3000), np.arange(0, 3000, 2)
    tree = TreeBuilder(x).grow(
        rows, np.arange(5), weight * y, weight, leaves=leaves, min_hessian=20, ridge=0
    )
    reference = DecisionTreeRegressor(
        max_leaf_nodes=leaves, min_weight_fraction_leaf=20 / weight[rows].sum()
    ).fit(x.T[rows], y[rows], weight[rows])
    assert sum_trees(pack([tree]), x)[rows] == pytest.approx(reference.predict(x.T[rows]), abs=1e-3)


def test_a_forest_is_the_mean_of_trees_grown_on_poisson_draws():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 256, (6, 4000), np.uint8)
    x[2] = 7
    positive, weight = rng.random(4000) < x[0] / 600, rng.uniform(0.5, 2, 4000).astype(np.float32)
    dataset = BinaryDataset(x, np.zeros((6, 256), np.float32), positive, weight)
    builder, rate = TreeBuilder(x), np.float32(sigmoid(np.array(dataset.log_odds)))
    trees = [Tree(np.empty((0, 3), np.int32), np.array([rate]))]
    for n in range(4):
        draws = (uniforms(stream(5, "rows", n), np.arange(4000)) > forest.POISSON[:, None]).sum(0)
        splits, values = builder.grow(
            np.flatnonzero(draws), builder.varying, weight * draws * (positive - rate),
            weight * draws, leaves=12, min_hessian=forest.MIN_LEAF_CELLS, ridge=forest.RIDGE,
            column_share=0.5, key=int(stream(5, "columns", n)),
        )  # fmt: skip
        trees.append(Tree(splits, values / np.float32(4)))
    found = forest.fit(RandomForest(trees=4, leaves=12, features=0.5), dataset, 5)
    assert all(np.array_equal(found[name], array) for name, array in pack(trees).items())


@pytest.mark.parametrize("rows", [1, 2, 7, 1000])
def test_shuffled_rows_are_those_that_a_search_of_the_running_weights_finds(rows):
    weight, key = np.random.default_rng(rows).uniform(1, 50, rows), stream(rows)
    running = weight.cumsum()
    expected = np.searchsorted(running, uniforms(key, np.arange(rows)) * running[-1])
    assert (shuffle_rows(np.zeros(rows), weight, key) == expected).all()


def test_a_column_that_is_mostly_one_value_keeps_its_other_thresholds():
    column = np.append(np.zeros(9000), np.arange(1000) % 250).astype(np.uint8)
    assert np.count_nonzero(TreeBuilder(column[None]).thresholds < 255) >= 25


def test_logistic_regression_matches_scikit_learn():
    rng = np.random.default_rng(0)
    x = rng.integers(0, 256, (4, 4000), np.uint8)
    levels = rng.normal(1, 1, (4, 256)).astype(np.float32)
    values, weight = decode_bytes(x, levels), rng.uniform(0.5, 2, 4000).astype(np.float32)
    assert (values == np.take_along_axis(levels, x, 1)).all()
    positive = values[0] - 2 * values[1] > rng.logistic(size=4000)
    slopes, _ = logistic.regress(values, positive, weight, 10.0)
    reference = LogisticRegression(C=0.1, tol=1e-8).fit(values.T, positive, weight)
    found = logistic.log_odds({"slopes": slopes.astype(np.float32)}, x, np.arange(4), levels)
    assert found == pytest.approx(reference.decision_function(values.T), abs=5e-3)


def test_back_propagation_gives_the_gradient_of_the_loss():
    rng = np.random.default_rng(0)
    shapes = {"inner": (3, 4), "inner_bias": (4,), "outer": (4,), "bias": (1,)}
    net = {name: rng.normal(size=shape) for name, shape in shapes.items()}
    inputs, positive, weight = rng.normal(size=(50, 3)), rng.random(50) < 0.4, rng.random(50)

    def loss(net):
        hidden = sigmoid(inputs @ net["inner"] + net["inner_bias"])
        chance = sigmoid(hidden @ net["outer"] + net["bias"])
        return -np.mean(weight * np.log(np.where(positive, chance, 1 - chance)))

    for name, gradient in perceptron.gradients(net, inputs, positive, weight).items():
        nudge = 1e-6 * rng.normal(size=gradient.shape)
        rise = loss(net | {name: net[name] + nudge}) - loss(net)
        assert rise == pytest.approx((gradient * nudge).sum(), rel=1e-3)


def test_roc_area_matches_scikit_learn_with_ties_and_weights():
    rng = np.random.default_rng(0)
    score, weight = rng.integers(0, 9, 500), rng.random(500)
    positive = score + rng.normal(0, 3, 500) > 5
    expected = roc_auc_score(positive, score, sample_weight=weight)
    assert roc_area(score, positive, weight) == pytest.approx(expected)
