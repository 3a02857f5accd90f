"""Stochastic gradient boosting of the logistic loss, with Newton steps in the leaves."""

import numpy as np

from landlang.learn.estimators.dataset import BinaryDataset, sigmoid
from landlang.learn.estimators.tree_builder import TreeBuilder
from landlang.learn.estimators.trees import Tree, pack, sum_trees
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array
from landlang.study.options.learners import BoostedTrees

# Each tree sees these shares of the cells and of the columns.
ROW_SHARE = 0.5
COLUMN_SHARE = 0.4
MIN_COLUMNS = 8
MIN_HESSIAN = 5.0
RIDGE = 20.0


def fit(options: BoostedTrees, dataset: BinaryDataset, key: int) -> dict[str, Array]:
    builder = TreeBuilder(dataset.x)
    trees = [Tree(np.empty((0, 3), np.int32), np.array([dataset.log_odds], np.float32))]
    score = sum_trees(pack(trees), dataset.x)
    cells = np.arange(score.size)
    count = max(MIN_COLUMNS, round(COLUMN_SHARE * builder.varying.size))
    for index in range(options.trees if builder.varying.size else 0):
        chance = sigmoid(score)
        order = np.argsort(uniforms(stream(key, "columns", index), builder.varying))
        tree = builder.grow(
            np.flatnonzero(uniforms(stream(key, "rows", index), cells) < ROW_SHARE),
            np.sort(builder.varying[order[:count]]),
            dataset.weight * (dataset.positive - chance),
            dataset.weight * chance * (1 - chance),
            leaves=options.leaves,
            min_hessian=MIN_HESSIAN,
            ridge=RIDGE,
        )
        trees.append(Tree(tree.splits, tree.values * np.float32(options.learning_rate)))
        score += sum_trees(pack(trees[-1:]), dataset.x)
    return pack(trees)


def log_odds(arrays: dict[str, Array], x: Array, columns: Array, levels: Array) -> Array:
    return sum_trees(arrays, x, columns)


def from_sums(sums: Array) -> Array:
    return sums
