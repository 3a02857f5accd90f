"""Synthetic maps and small networks for the tests of the deep learners."""

import itertools

import numpy as np

from landlang.learn.deep.network import BranchSpec
from landlang.learn.inputs import DriverLayer, Interval, Scene, Training
from landlang.raster.tiled import OUTSIDE, Tile, TiledRaster
from landlang.study.options.deep import Agents, CnnTransformer, Gat, Lstm, Transformer

SHORT_TRAINING = {"epochs": 1, "batches": 4, "learning_rate": 0.02}
DRIVERS = ("height", "soil")
SMALL = {
    "gt_landsds": [
        BranchSpec("spatial", Gat(width=8, **SHORT_TRAINING), DRIVERS),
        BranchSpec("temporal", Transformer(over="spatial", width=8, **SHORT_TRAINING), DRIVERS),
        BranchSpec(
            "actors", Agents(traffic=("height",), resident=("soil",), **SHORT_TRAINING), DRIVERS
        ),
    ],
    "lstm": [BranchSpec("lstm", Lstm(width=8, **SHORT_TRAINING), DRIVERS)],
    "cnn": [
        BranchSpec(
            "cnn", CnnTransformer(channels=(8, 16), zones=3, folds=2, **SHORT_TRAINING), DRIVERS
        )
    ],
}


def scene_of(maps, classes, drivers=(), until=None):
    rasters = {y: TiledRaster.of(m.astype(np.uint8)) for y, m in maps.items() if y <= (until or y)}
    return Scene(rasters, drivers, classes)


def training_of(maps, classes, drivers=()):
    intervals = (
        Interval(
            scene_of(maps, classes, drivers, a), TiledRaster.of(maps[b].astype(np.uint8)), b - a
        )
        for a, b in itertools.pairwise(maps)
    )
    return Training(tuple(intervals), seed=0)


def irregular_land(shape=(45, 83)):
    """Return maps, the number of classes and drivers, all with awkward data.

    The dates are uneven, and each map has other holes. One driver has gaps, and the other is
    categorical.
    """
    random = np.random.default_rng(0)
    land, maps = random.integers(0, 3, shape), {}
    for year in (1990, 2001, 2004):
        land = np.where(random.random(shape) < 0.1, random.integers(0, 3, shape), land)
        maps[year] = np.where(random.random(shape) < 0.1, OUTSIDE, land)
    height = np.where(random.random(shape) < 0.05, np.nan, random.lognormal(size=shape))
    soil = random.choice([3, 40, 700], shape)
    layers = (
        DriverLayer(name, TiledRaster.of(values.astype(np.float32), np.nan), name == "soil")
        for name, values in zip(DRIVERS, (height, soil), strict=True)
    )
    return maps, 3, tuple(layers)


def whole(scene):
    return Tile(0, 0, *scene.current.shape)
