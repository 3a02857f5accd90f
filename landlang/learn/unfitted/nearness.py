"""The `nearness` learner, which expects each class to grow from its edges.

A cell that is d cells away from a class has a chance of about 1 / (1 + d * d) to join it.
"""

import numpy as np

from landlang.learn.features.distances import squared_distances
from landlang.learn.inputs import Fitted, Predictor, Scene, Training
from landlang.raster.tiled import Array, Tile
from landlang.study.options.learners import Nearness
from landlang.tasks.context import Context

# All cells that are further than this from a class have the same small chance.
MAX_DISTANCE = 100
CHANCE = (1 / (1 + np.arange(MAX_DISTANCE**2 + 1))).astype(np.float32)
# Among cells at the same distance, those with more neighbours of the class come first.
TIE_BREAK = np.linspace(0.91, 1, 10, dtype=np.float32)


def fit(options: Nearness, training: Training, context: Context) -> Fitted:
    return Fitted()


def predictor(options: Nearness, fitted: Fitted, context: Context) -> Predictor:
    def predict(scene: Scene, tile: Tile) -> Array:
        classes = scene.current.around(tile, MAX_DISTANCE)
        return np.stack([_chance(classes == k) for k in range(scene.classes)])

    return predict


def _chance(mask: Array) -> Array:
    near = mask[MAX_DISTANCE - 1 : 1 - MAX_DISTANCE, MAX_DISTANCE - 1 : 1 - MAX_DISTANCE].view(
        np.uint8
    )
    columns = near[:-2] + near[1:-1] + near[2:]
    touching = columns[:, :-2] + columns[:, 1:-1] + columns[:, 2:]
    height, width = touching.shape
    rows = np.array([(MAX_DISTANCE + row, MAX_DISTANCE, width) for row in range(height)])
    squares = squared_distances(mask, rows, MAX_DISTANCE).reshape(height, width)
    return CHANCE.take(squares) * TIE_BREAK.take(touching)
