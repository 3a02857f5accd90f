"""Sampled cells with their predictors, and the yes-or-no questions asked of them."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.learn.estimators.cases import Cases
from landlang.learn.features.builder import Features
from landlang.learn.features.columns import ANY
from landlang.learn.features.driver_coding import Coding
from landlang.learn.inputs import Training
from landlang.learn.sampling.stratified import (
    MOST_STAYERS,
    STAYERS,
    Sample,
    Spot,
    draw,
    driver_values,
    recency,
    thin,
)
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.study.options.learners import Tabular
from landlang.tasks.context import Context

# The fewest cells where a thing did not happen.
FEWEST_CONTROLS = 3000


class BinaryTarget(NamedTuple):
    """Will a cell of class `source`, or of ANY class, have class `target`?"""

    source: int
    target: int


@dataclass(frozen=True)
class SampleTable:
    features: Features
    sample: Sample
    x: Array  # uint8 [column, cell]
    presence: bool  # whether the cells that already have a class count as cases of it

    def concerned(self, question: BinaryTarget) -> Array:
        if question.source != ANY:
            return self.sample.source == question.source
        return (self.sample.source != question.target) | self.presence

    def cases(
        self, question: BinaryTarget, columns: Array, usable: Array, limit: int, key: int
    ) -> Cases | None:
        """None unless the thing happened in some cells and not in others.

        Every interval is given the same odds, so that an estimator learns where a conversion
        happens and not when.
        """
        sample, asked = self.sample, self.concerned(question) & usable
        happened = sample.outcome == question.target
        sides = [
            (np.flatnonzero(asked & then & happened), np.flatnonzero(asked & then & ~happened))
            for then in (sample.interval == index for index in np.unique(sample.interval[asked]))
        ]
        sides = [(yes, no) for yes, no in sides if yes.size and no.size]
        if not sides:
            return None
        indices = sample.interval[[yes[0] for yes, _ in sides]]
        counts = recency(indices[-1] - indices)
        sizes = np.minimum([yes.size for yes, _ in sides], limit / counts.sum()) * counts
        controls = min(max(STAYERS * sizes.sum(), FEWEST_CONTROLS), MOST_STAYERS * limit)
        ratio = min(controls, sum(no.size for _, no in sides)) / sizes.sum()
        rows, weights = [], []
        for index, (size, pair) in enumerate(zip(sizes, sides, strict=True)):
            for side, count in zip(pair, (size, ratio * size), strict=True):
                kept, weight = thin(sample.weight[side], max(count, 30), stream(key, index, count))
                rows.append(side[kept])
                weights.append(weight * (count / weight.sum()))
        chosen = np.concatenate(rows)
        return Cases(
            np.stack([self.x[column].take(chosen) for column in columns])
            if columns.size
            else np.empty((0, chosen.size), np.uint8),
            self.features.levels[columns],
            happened[chosen],
            np.concatenate(weights, dtype=np.float32),
        )

    def counts(self, since: int = 0) -> Array:
        """The cells of the map that the sample stands for, by [source, outcome]."""
        classes, sample = self.features.classes, self.sample
        pairs, weight = (
            sample.source * classes + sample.outcome,
            sample.weight * (sample.interval >= since),
        )
        return np.bincount(pairs, weight, classes**2).reshape(classes, classes)


def tabulate(options: Tabular, training: Training, context: Context) -> SampleTable:
    intervals = training.intervals[-1:] if options.learn == "presence" else training.intervals
    sample = draw(intervals, options.samples, training.seed, context)
    latest = intervals[-1].before
    values = driver_values(intervals, sample, context)
    features = Features(
        latest.classes,
        tuple(side // 2 for side in options.windows),
        options.distances,
        options.history and len(latest.maps) > 1,
        tuple(
            Coding.of(driver.name, row, driver.categorical)
            for driver, row in zip(latest.drivers, values, strict=True)
        ),
        options.texture,
        options.momentum > 0,
    )

    def compute(spot: Spot) -> Array:
        return features.compute(intervals[spot.interval].before, spot.tile, spot.cells)

    parts = context.map(compute, sample.spots, "Sampling")
    x = np.hstack([np.empty((len(features.columns), 0), np.uint8), *parts])
    return SampleTable(features, sample, x, options.learn == "presence")
