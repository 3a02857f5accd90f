"""The terms of a blend. Each is a logarithm, with one value for each cell and new class."""

import functools
from collections.abc import Iterator, Sequence
from enum import IntEnum
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from landlang.learn.class_sums import class_sums
from landlang.learn.features.builder import Features
from landlang.learn.features.neighbourhood import MAX_DISTANCE
from landlang.learn.inputs import Predictor, Scene
from landlang.learn.listed import CellList, chances_by_batch
from landlang.raster.kernel import kernel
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
        zeros = np.zeros((len(self.chances),) * 2)
        return np.array([self.weighted(alone, zeros, gain_rates) for alone in np.eye(len(Term))])

    def weighted(
        self, weights: ArrayLike, constants: ArrayLike, gain_rates: Sequence[float]
    ) -> Array:
        """Return float32 [class, cell]: `constants` [source, target] plus the weighted terms."""
        weight, source = np.array(weights, np.float32), np.ascontiguousarray(self.source, np.int64)
        codes = np.ascontiguousarray(self.surroundings.transpose(1, 0, 2))
        tables = np.empty((len(codes), 3, 256), np.float32)
        tables[:, 0], tables[:, 1], tables[:, 2] = (
            _NEARNESS,
            _NEIGHBOURS,
            _momentum(tuple(gain_rates)),
        )
        tables *= weight[[Term.NEARNESS, Term.NEIGHBOURS, Term.MOMENTUM], None]
        others = _share_of_others(codes, source, _SHARES)
        depth = weight[Term.DEPTH] * np.log(np.clip(others, *DEPTHS) / DEPTHS[1])
        out, by_target = log_odds(self.chances, source), np.array(constants, np.float32).T.copy()
        _add_terms(out, weight[Term.LEARNERS], by_target, source, tables, codes, depth)
        if weight[Term.DRIVERS] and len(self.by_drivers):
            out += weight[Term.DRIVERS] * log_odds(self.by_drivers, source)
        return out


@kernel
def _add_terms(
    learners: Array,
    weight: np.float32,
    constants: Array,
    source: Array,
    tables: Array,
    codes: Array,
    depth: Array,
) -> None:
    """Replace the learners' term by the sum. `codes` is the surroundings, with the class first."""
    for k in range(len(learners)):
        row, constant = learners[k], constants[k]
        nearness, shares, momentum = tables[k, 0], tables[k, 1], tables[k, 2]
        neighbours, distance, gain_rate = codes[k, 0], codes[k, 2], codes[k, 3]
        for i in range(row.size):
            total = constant[np.uint64(source[i])] + weight * row[i] + nearness[distance[i]]
            row[i] = total + shares[neighbours[i]] + momentum[gain_rate[i]] + depth[i]


@kernel
def _share_of_others(codes: Array, source: Array, shares: Array) -> Array:
    """Return the sum of the classes' wide shares, without that of the `source`."""
    out = np.zeros(source.size, np.float32)
    for k in range(len(codes)):
        wide = codes[k, 1]
        for i in range(out.size):
            out[i] += shares[wide[i]]
    for i in range(out.size):
        out[i] -= shares[codes[np.uint64(source[i]), 1, i]]
    return out


@functools.lru_cache(maxsize=8)
def _momentum(gain_rates: tuple[float, ...]) -> Array:
    return relative_rate(_BYTES**2, np.array(gain_rates)[:, None])


def log_odds(chances: Array, source: Array) -> Array:
    """Return the log odds of each class against a cell's `source`. Classes are the first axis.

    A map of suitability gives every class the same value. So staying counts by its share of the
    total, which for true chances is the chance itself.
    """
    odds = np.maximum(chances, LEAST_CHANCE, order="C")
    _divide_by_staying(odds.reshape(len(odds), -1), source.ravel())
    return np.log(odds, out=odds)


@kernel
def _divide_by_staying(chances: Array, source: Array) -> None:
    stay = class_sums(chances)
    for i in range(stay.size):
        stay[i] = max(chances[np.uint64(source[i]), i] / stay[i], LEAST_STAY)
    for k in range(len(chances)):
        row = chances[k]
        for i in range(stay.size):
            row[i] /= stay[i]


def relative_rate(rate: Array, usual: Array | float) -> Array:
    """Return the term of a local rate of gain. It is 0 where the rate is the usual one."""
    return np.log((1 + rate / usual) / 2).astype(np.float32)


def evidence_by_batch(predictors: Predictors, scene: Scene, tile: Tile) -> Iterator[Evidence]:
    """Yield the evidence about each batch of the tile's `CellList`.

    Give the scene a `shared` dictionary, so that the learners' features are used again.
    """
    listed, table = CellList.of(scene, tile), None
    by_learners = chances_by_batch(predictors.learners, scene, tile)
    by_drivers = chances_by_batch(predictors.drivers, scene, tile) if predictors.drivers else None
    features = Features(scene.classes, (1, WIDE), True, False, (), gain_rate=True)
    for (source, batch), chances in zip(listed.batches(), by_learners, strict=True):
        table, cells = table or features.table(scene, tile, listed.cells), chances.shape[1]
        # Each class has four columns: the two shares, the distance and the gain rate.
        surroundings = table.at(batch).stacked().reshape(scene.classes, 4, cells).transpose(1, 0, 2)
        alone = next(by_drivers) if by_drivers else chances[:0]
        yield Evidence(np.full(cells, source), chances, alone, surroundings)
