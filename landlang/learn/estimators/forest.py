"""A random forest.

Its trees are split by least squares. For a yes-or-no outcome, Gini impurity gives the same splits.
"""

import math

import numpy as np

from landlang.learn.estimators.dataset import BinaryDataset, sigmoid
from landlang.learn.estimators.tree_builder import TreeBuilder
from landlang.learn.estimators.trees import Tree, pack, sum_trees
from landlang.raster.kernel import kernel
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array
from landlang.study.options.learners import RandomForest

MIN_LEAF_CELLS = 10
LEAST_CHANCE, MOST_CHANCE = np.float32(1e-6), np.float32(1 - 1e-6)
# The number of times that a bootstrap draws a cell has a Poisson distribution with mean 1. This is
# its cumulative distribution.
POISSON = np.cumsum([math.exp(-1) / math.factorial(times) for times in range(6)])


def fit(options: RandomForest, dataset: BinaryDataset, key: int) -> dict[str, Array]:
    builder = TreeBuilder(dataset.x)
    base_rate = np.float32(sigmoid(np.array(dataset.log_odds)))
    trees = [Tree(np.empty((0, 3), np.int32), np.array([base_rate]))]
    cells, columns = np.arange(dataset.weight.size), builder.varying
    weights, errors = dataset.weight.astype(float), dataset.positive - base_rate
    for index in range(options.trees if columns.size else 0):
        beyond = uniforms(stream(key, "rows", index), cells) > POISSON[:, None]
        draws = beyond.view(np.uint8).sum(axis=0, dtype=np.uint8)
        weight = weights * draws
        # The ridge moves each leaf a little towards the base rate, so no chance is 0 or 1.
        tree = builder.grow(
            np.flatnonzero(beyond[0]),
            columns,
            weight * errors,
            weight,
            leaves=options.leaves,
            min_hessian=MIN_LEAF_CELLS,
            ridge=1,
            column_share=_share_tried(options, columns.size),
            key=int(stream(key, "columns", index)),
        )
        trees.append(Tree(tree.splits, tree.values / np.float32(options.trees)))
    return pack(trees)


def _share_tried(options: RandomForest, columns: int) -> float:
    if options.mtry:
        return min(1, options.mtry / columns)
    return options.features or max(columns**-0.5, 1 / 3)


def log_odds(arrays: dict[str, Array], x: Array, columns: Array, levels: Array) -> Array:
    return from_sums(sum_trees(arrays, x, columns))


def from_sums(sums: Array) -> Array:
    _to_odds(sums.reshape(-1))
    return np.log(sums, out=sums)


@kernel
def _to_odds(chances: Array) -> None:
    for i in range(chances.size):
        chance = chances[i] if chances[i] > LEAST_CHANCE else LEAST_CHANCE
        chance = chance if chance < MOST_CHANCE else MOST_CHANCE
        chances[i] = chance / (np.float32(1) - chance)
