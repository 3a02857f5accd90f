"""The terms of a blend. Each is a logarithm, with one value for each cell and new class."""

import functools
from collections.abc import Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from landlang.learn.estimators.dataset import decode_bytes
from landlang.learn.features.builder import Features
from landlang.learn.features.neighbourhood import MAX_DISTANCE
from landlang.learn.inputs import Predictor, Scene
from landlang.learn.listed import CellList, listed_chances
from landlang.raster.tiled import Array, Tile

# A share of 0 must not rule a class out.
SHARE_FLOOR = 0.05
# These keep the odds finite where a learner is certain.
LEAST_CHANCE, LEAST_STAY = np.float32(1e-10), np.float32(1e-3)
# Depth is read in a window of this radius. It falls between these shares of other classes.
WIDE, DEPTHS = 30, (0.002, 0.1)

# What each of the 256 values of a feature's byte stands for.
_BYTES = np.linspace(0, 1, 256)
_SHARES = (_BYTES**2).astype(np.float32)
_NEARNESS = -np.log1p(((1 + MAX_DISTANCE) ** _BYTES - 1) ** 2).astype(np.float32)
_NEIGHBOURS = np.log(_SHARES + np.float32(SHARE_FLOOR))


class Term(IntEnum):
    LEARNERS = 0  # the learners' odds of the new class against the present one
    NEARNESS = 1  # 1 / (1 + d * d), where d is the distance to the new class
    NEIGHBOURS = 2  # the new class's share of the eight neighbours
    MOMENTUM = 3  # how fast the new class gained land nearby in the last interval
    DEPTH = 4  # below 0 deep inside the present class, as in the middle of a forest or a lake
    DRIVERS = 5  # the odds from a fit that sees only the drivers, and not the land around


class Predictors(NamedTuple):
    learners: Predictor
    drivers: Predictor | None  # the fit to the drivers alone, if it is used


class Evidence(NamedTuple):
    """What is known about some cells. The last axis of each array is the cell."""

    source: Array  # the present class
    chances: Array  # float32 [class]: from the learners
    by_drivers: Array  # float32 [class]: from the fit to the drivers alone; no rows if it is unused
    surroundings: Array  # uint8 [neighbours, wide share, distance or gain rate; class]

    def at(self, cells: Array | slice) -> "Evidence":
        return Evidence(*(column[..., cells] for column in self))

    def terms(self, gain_rates: Sequence[float]) -> Array:
        """Return float32 [term, class, cell]. `gain_rates` has each class's rate on the map."""
        return np.array([self.term(term, gain_rates) for term in Term])

    def term(self, term: Term, gain_rates: Sequence[float]) -> Array:
        neighbours, wide, distance, gain_rate = self.surroundings
        match term:
            case Term.LEARNERS:
                return log_odds(self.chances, self.source)
            case Term.NEARNESS:
                return _looked_up(_NEARNESS, distance)
            case Term.NEIGHBOURS:
                return _looked_up(_NEIGHBOURS, neighbours)
            case Term.MOMENTUM:
                return _looked_up(_momentum(tuple(gain_rates)), gain_rate)
            case Term.DEPTH:
                shares = _looked_up(_SHARES, wide)
                others = shares.sum(axis=0) - _of_source(shares, self.source)
                return np.broadcast_to(np.log(np.clip(others, *DEPTHS) / DEPTHS[1]), wide.shape)
        if not len(self.by_drivers):
            return np.zeros_like(self.chances)
        return log_odds(self.by_drivers, self.source)


def _looked_up(table: Array, codes: Array) -> Array:
    """Return what each byte of `codes` [class, cell] stands for. `table` may differ by class."""
    return decode_bytes(
        np.ascontiguousarray(codes), np.broadcast_to(table, (len(codes), 256)).copy()
    )


@functools.lru_cache(maxsize=8)
def _momentum(gain_rates: tuple[float, ...]) -> Array:
    return relative_rate(_BYTES**2, np.array(gain_rates)[:, None])


def _of_source(values: Array, source: Array) -> Array:
    """Return each cell's value for its own class. Classes are the first axis of `values`."""
    return values.take(source * source.size + np.arange(source.size).reshape(source.shape))


def log_odds(chances: Array, source: Array) -> Array:
    """Return the log odds of each class against a cell's `source`. Classes are the first axis.

    A map of suitability gives every class the same value. So staying counts by its share of the
    total, which for true chances is the chance itself.
    """
    chances = np.maximum(chances, LEAST_CHANCE)
    stay = _of_source(chances, source) / chances.sum(axis=0)
    chances /= np.maximum(stay, LEAST_STAY)
    return np.log(chances, out=chances)


def relative_rate(rate: Array, usual: Array | float) -> Array:
    """Return the term of a local rate of gain. It is 0 where the rate is the usual one."""
    return np.log((1 + rate / usual) / 2).astype(np.float32)


def gather(predictors: Predictors, scene: Scene, tile: Tile) -> tuple[Array, Evidence]:
    """Return the wanted land cells of a tile, and the evidence about them.

    Give the scene a `shared` dictionary, so that the learners' features are used again.
    """
    cells, counts = CellList.of(scene, tile)
    source = np.repeat(np.arange(scene.classes), counts)
    chances, by_drivers = (
        listed_chances(predict, scene, tile) if predict else np.empty((0, cells.size), np.float32)
        for predict in predictors
    )
    features = Features(scene.classes, (1, WIDE), True, False, (), gain_rate=True)
    # Each class has four columns: the two shares, the distance and the gain rate.
    table = features.compute(scene, tile, cells).reshape(scene.classes, 4, cells.size)
    surroundings = table.transpose(1, 0, 2)
    return cells, Evidence(source, chances, by_drivers, surroundings)
