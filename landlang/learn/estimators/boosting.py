"""Stochastic gradient boosting of the logistic loss, with Newton steps in the leaves."""

import numpy as np

from landlang.learn.estimators.cases import Cases, sigmoid
from landlang.learn.estimators.tree_builder import Grower
from landlang.learn.estimators.trees import Tree, pack, total
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import Array
from landlang.study.options.learners import BoostedTrees

# The shares of the cells and of the columns that each tree sees.
ROWS = 0.5
COLUMNS = 0.4
FEWEST_COLUMNS = 8
LEAST_MASS = 5.0
RIDGE = 20.0


def fit(options: BoostedTrees, cases: Cases, key: int) -> dict[str, Array]:
    grower = Grower(cases.x)
    trees = [Tree(np.empty((0, 3), np.int32), np.array([cases.log_odds], np.float32))]
    score = total(pack(trees), cases.x)
    cells = np.arange(score.size)
    count = max(FEWEST_COLUMNS, round(COLUMNS * grower.useful.size))
    for index in range(options.trees if grower.useful.size else 0):
        chance = sigmoid(score)
        order = np.argsort(uniforms(stream(key, "columns", index), grower.useful))
        tree = grower.grow(
            np.flatnonzero(uniforms(stream(key, "rows", index), cells) < ROWS),
            np.sort(grower.useful[order[:count]]),
            cases.weight * (cases.happened - chance),
            cases.weight * chance * (1 - chance),
            leaves=options.leaves,
            least_mass=LEAST_MASS,
            ridge=RIDGE,
        )
        trees.append(Tree(tree.splits, tree.values * np.float32(options.learning_rate)))
        score += total(pack(trees[-1:]), cases.x)
    return pack(trees)


def log_odds(arrays: dict[str, Array], x: Array, columns: Array, levels: Array) -> Array:
    return total(arrays, x, columns)
