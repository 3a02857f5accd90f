"""The terms of a blend. Each is a logarithm, with one value for each cell and new class."""

import functools
from collections.abc import Iterable, Iterator, Sequence
from enum import IntEnum
from itertools import repeat
from typing import NamedTuple

import numpy as np

from landlang.learn.class_sums import class_sums
from landlang.learn.estimators.dataset import add_decoded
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
        out = np.zeros((len(Term), *self.chances.shape), np.float32)
        for term in Term:
            self.add_term(term, np.float32(1), gain_rates, out[term])
        return out

    def add_term(
        self, term: Term, weight: np.float32, gain_rates: Sequence[float], out: Array
    ) -> None:
        """Add a term, times its weight, to `out` [class, cell]."""
        neighbours, wide, distance, gain_rate = self.surroundings
        match term:
            case Term.NEARNESS:
                _add_looked_up(repeat(weight * _NEARNESS), distance, out)
            case Term.NEIGHBOURS:
                _add_looked_up(repeat(weight * _NEIGHBOURS), neighbours, out)
            case Term.MOMENTUM:
                _add_looked_up(weight * _momentum(tuple(gain_rates)), gain_rate, out)
            case Term.DEPTH:
                others = _share_of_others(np.ascontiguousarray(wide), self.source, _SHARES)
                out += weight * np.log(np.clip(others, *DEPTHS) / DEPTHS[1])
            case _:
                chances = self.chances if term == Term.LEARNERS else self.by_drivers
                if len(chances):
                    logs = log_odds(chances, self.source)
                    out += np.multiply(logs, weight, out=logs)


def _add_looked_up(tables: Iterable[Array], codes: Array, out: Array) -> None:
    """Add what each byte of `codes` [class, cell] stands for in that class's table."""
    for table, row, sums in zip(tables, codes, out, strict=False):
        add_decoded(table, np.ascontiguousarray(row), sums)


@kernel
def _share_of_others(codes: Array, source: Array, shares: Array) -> Array:
    """Return the sum of the shares in `codes` [class, cell], without that of the `source`."""
    out = np.empty(source.size, np.float32)
    for i in range(out.size):
        total = np.float32(0)
        for k in range(len(codes)):
            total += shares[codes[k, i]]
        out[i] = total - shares[codes[np.uint64(source[i]), i]]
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
