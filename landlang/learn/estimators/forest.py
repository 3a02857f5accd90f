"""A random forest.

Its trees are split by least squares. For a yes-or-no outcome, Gini impurity gives the same splits.
"""

import math

import numpy as np

from landlang.learn.estimators.dataset import BinaryDataset, sigmoid
from landlang.learn.estimators.tree_builder import Binned, TreeBuilder, grow_tree
from landlang.learn.estimators.trees import Tree, pack, sum_trees
from landlang.raster.kernel import kernel
from landlang.raster.rng import bits, stream
from landlang.raster.tiled import Array
from landlang.study.options.learners import RandomForest

MIN_LEAF_CELLS = 10.0
# This moves each leaf a little towards the base rate, so no chance is 0 or 1.
RIDGE = 1.0
LEAST_CHANCE, MOST_CHANCE = np.float32(1e-6), np.float32(1 - 1e-6)
# The number of times that a bootstrap draws a cell has a Poisson distribution with mean 1. This is
# its cumulative distribution.
POISSON = np.cumsum([math.exp(-1) / math.factorial(times) for times in range(6)])
# `uniform` is above those if the 52 bits that it is made from are above these.
POISSON_BITS = np.floor(POISSON * 2**52 - 0.5).astype(np.int64)


def fit(options: RandomForest, dataset: BinaryDataset, key: int) -> dict[str, Array]:
    builder = TreeBuilder(dataset.x)
    base_rate = np.float32(sigmoid(np.array(dataset.log_odds)))
    trees = [Tree(np.empty((0, 3), np.int32), np.array([base_rate]))]
    if not (columns := builder.varying.astype(np.uint32)).size:
        return pack(trees)
    keys = [[stream(key, use, n) for use in ("rows", "columns")] for n in range(options.trees)]
    shape, errors = (options.trees, options.leaves), dataset.positive - base_rate
    sizes = np.empty(options.trees, np.int64)
    splits, values = np.empty((*shape, 3), np.int32), np.zeros(shape, np.float32)
    derivatives = np.empty(errors.size, np.complex64)
    _grow_forest(
        builder.binned, columns, dataset.weight, errors, derivatives, derivatives.view(np.float32),
        float(_share_tried(options, columns.size)), np.array(keys), sizes, splits, values,
    )  # fmt: skip
    values /= np.float32(options.trees)
    trees += [Tree(splits[n, :size], values[n, : size + 1]) for n, size in enumerate(sizes)]
    return pack(trees)


@kernel
def _grow_forest(
    binned: Binned,
    columns: Array,
    weights: Array,
    errors: Array,
    derivatives: Array,
    pairs: Array,
    column_share: float,
    keys: Array,
    sizes: Array,
    splits: Array,
    values: Array,
) -> None:
    """Grow each tree on its own bootstrap sample, into its row of `sizes`, `splits` and `values`.

    One call grows all the trees, so threads that fit other forests seldom wait for the GIL.
    `derivatives` is room to work in, and `pairs` is the same memory as float32.
    """
    rows, draws = np.empty(weights.size, np.uint32), np.empty(weights.size, np.uint32)
    for n in range(sizes.size):
        # The first two loops are apart from the third, so that the compiler can vectorise them.
        key, drawn = keys[n, 0], np.uint64(0)
        for i in range(weights.size):
            luck, times = np.int64(bits(key, i) >> np.uint64(12)), 0
            for k in range(POISSON.size):
                times += luck > POISSON_BITS[k]
            draws[i] = times
        for i in range(weights.size):
            weight = np.float64(weights[i]) * draws[i]
            pairs[2 * i], pairs[2 * i + 1] = weight * errors[i], weight
        for i in range(weights.size):
            rows[drawn] = i
            drawn += np.uint64(draws[i] > 0)
        sizes[n] = grow_tree(
            binned, rows[: np.int64(drawn)], columns, derivatives,
            MIN_LEAF_CELLS, RIDGE, column_share, keys[n, 1], splits[n], values[n],
        )  # fmt: skip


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
