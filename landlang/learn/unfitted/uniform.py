"""The `uniform` learner, which gives every class the same chance in every cell."""

import numpy as np

from landlang.learn.inputs import Fitted, Predictor, Scene, Training
from landlang.raster.tiled import Array, Tile
from landlang.study.options.learners import Uniform
from landlang.tasks.context import Context


def fit(options: Uniform, training: Training, context: Context) -> Fitted:
    return Fitted()


def predictor(options: Uniform, fitted: Fitted, context: Context) -> Predictor:
    def predict(scene: Scene, tile: Tile) -> Array:
        return np.full((scene.classes, tile.height, tile.width), 1 / scene.classes, np.float32)

    return predict
