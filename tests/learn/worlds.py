"""Synthetic maps and drivers whose rules of change are known."""

import numpy as np
from scipy import ndimage
from scipy.special import expit

from landlang.learn.inputs import DriverLayer, Interval, Scene, Training
from landlang.raster.tiled import TiledRaster, tiles

SHAPE = (120, 130)


def smooth(seed, shape=SHAPE, scale=3):
    """Return a smooth random field with a standard deviation of 1."""
    values = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=shape), scale)
    return (values / values.std()).astype(np.float32)


def patchy(seed, shape=SHAPE, classes=3):
    """Return a random class map that has patches."""
    return np.argmax([smooth(seed + k, shape) for k in range(classes)], axis=0).astype(np.uint8)


def converted(before, chance, source=0, target=1, seed=0):
    """Return the map after each cell of `source` became `target` with the given chance."""
    draws = np.random.default_rng(seed).random(before.shape)
    return np.where((before == source) & (draws < chance), target, before).astype(np.uint8)


def scene(maps, classes=3, categorical=(), **drivers):
    layers = tuple(
        DriverLayer(name, TiledRaster.of(values.astype(np.float32), np.nan), name in categorical)
        for name, values in drivers.items()
    )
    return Scene({year: TiledRaster.of(cells) for year, cells in enumerate(maps)}, layers, classes)


def training(maps, seed=0, **settings):
    intervals = (
        Interval(scene(maps[:end], **settings), TiledRaster.of(maps[end]), 1)
        for end in range(1, len(maps))
    )
    return Training(tuple(intervals), seed)


def predicted(predict, scene):
    """Return a predictor's chances for the whole map."""
    out = np.zeros((scene.classes, *scene.current.shape), np.float32)
    for tile in tiles(scene.current.shape):
        out[(..., *tile.slices)] = predict(scene, tile)
    return out


def with_known_rule(shape=SHAPE):
    """Return two maps, three drivers and the true chance that class 0 becomes class 1.

    The chance depends on the drivers "strong" and "weak", and not on "noise".
    """
    drivers = {
        name: smooth(seed, shape, 1) for seed, name in enumerate(("noise", "weak", "strong"), 10)
    }
    before, chance = patchy(1, shape), expit(-2.5 + 1.5 * drivers["strong"] - 0.8 * drivers["weak"])
    return [before, converted(before, chance)], drivers, chance
