"""The `potential` learner, which uses suitability layers that were made elsewhere."""

import numpy as np

from landlang.learn.inputs import Fitted, Predictor, Scene, Training
from landlang.raster.tiled import Array, Tile, TiledRaster
from landlang.study.options.learners import Potential
from landlang.tasks.context import Context


def fit(options: Potential, training: Training, context: Context) -> Fitted:
    """Find one range that covers all the layers and 0 to 1, so that the layers stay comparable."""
    scene = training.intervals[-1].before
    names = set(_layers(options, scene.classes).values())
    work = [(d.plane, tile) for d in scene.drivers if d.name in names for tile in d.plane.tiles()]

    def extremes(item: tuple[TiledRaster, Tile]) -> tuple[float, float]:
        values = item[0].get(item[1])
        known = np.isfinite(values)
        return float(values.min(initial=0, where=known)), float(values.max(initial=1, where=known))

    lows, highs = zip((0.0, 1.0), *context.map(extremes, work), strict=True)
    return Fitted(settings={"range": [min(lows), max(highs)]})


def predictor(options: Potential, fitted: Fitted, context: Context) -> Predictor:
    low, high = fitted.settings["range"]

    def predict(scene: Scene, tile: Tile) -> Array:
        """Scale the layers to chances. A cell with no value in its layer gets a chance of 0.

        A class with no layer has the same chance everywhere.
        """
        rasters = {driver.name: driver.plane for driver in scene.drivers}
        out = np.full((scene.classes, tile.height, tile.width), 1 / scene.classes, np.float32)
        for target, name in _layers(options, scene.classes).items():
            out[target] = np.nan_to_num((rasters[name].get(tile) - low) / (high - low)).clip(0, 1)
        return out

    return predict


def _layers(options: Potential, classes: int) -> dict[int, str]:
    """Return the name of the layer for each class that has one."""
    if options.layer is None:
        return dict(options.layers)
    return dict.fromkeys(options.to or range(classes), options.layer) | dict(options.layers)
