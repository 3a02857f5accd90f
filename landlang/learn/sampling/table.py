"""The table of sampled cells and their features, and the datasets that are taken from it.

A binary target is a yes-or-no outcome, such as "a forest cell becomes farmland". A cell is positive
if the answer is yes, and negative if it is no.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from landlang.learn.estimators.dataset import BinaryDataset
from landlang.learn.features.builder import Features
from landlang.learn.features.columns import ANY
from landlang.learn.features.driver_coding import DriverCoding
from landlang.learn.inputs import Training
from landlang.learn.sampling.stratified import (
    MAX_UNCHANGED,
    UNCHANGED_RATIO,
    Sample,
    TileSample,
    draw_sample,
    driver_values,
    recency,
    thin,
)
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.study.options.learners import Tabular
from landlang.tasks.context import Context

# A dataset aims for at least this many negative cells.
MIN_NEGATIVES = 3000


class BinaryTarget(NamedTuple):
    """The outcome that a cell of class `source`, or of ANY class, later has class `target`."""

    source: int
    target: int


@dataclass(frozen=True)
class SampleTable:
    features: Features
    sample: Sample
    x: Array  # uint8 [column, cell]
    presence: bool  # whether cells that already have the target class are eligible

    def eligible(self, binary_target: BinaryTarget) -> Array:
        """Return which sampled cells the binary target applies to."""
        if binary_target.source != ANY:
            return self.sample.source == binary_target.source
        return (self.sample.source != binary_target.target) | self.presence

    def dataset(
        self, binary_target: BinaryTarget, columns: Array, usable: Array, limit: int, key: int
    ) -> BinaryDataset | None:
        """Return a dataset for one binary target, with at most about `limit` positive cells.

        Only the `usable` cells are taken. The result is None if no interval has both positive and
        negative cells. The weights give every interval the same odds, so that an estimator learns
        where a conversion happens and not when.
        """
        sample, candidates = self.sample, self.eligible(binary_target) & usable
        positive = sample.outcome == binary_target.target
        intervals = sorted({part.interval for part in sample.tile_samples})
        masks = (candidates & (sample.interval == index) for index in intervals)
        by_interval = [(np.flatnonzero(m & positive), np.flatnonzero(m & ~positive)) for m in masks]
        by_interval = [(yes, no) for yes, no in by_interval if yes.size and no.size]
        if not by_interval:
            return None
        indices = sample.interval[[yes[0] for yes, _ in by_interval]]
        counts = recency(indices[-1] - indices)
        sizes = np.minimum([yes.size for yes, _ in by_interval], limit / counts.sum()) * counts
        negatives = min(max(UNCHANGED_RATIO * sizes.sum(), MIN_NEGATIVES), MAX_UNCHANGED * limit)
        ratio = min(negatives, sum(no.size for _, no in by_interval)) / sizes.sum()
        rows, weights = [], []
        for index, (size, pair) in enumerate(zip(sizes, by_interval, strict=True)):
            for subset, count in zip(pair, (size, ratio * size), strict=True):
                kept, weight = thin(
                    sample.weight[subset], max(count, 30), stream(key, index, count)
                )
                rows.append(subset[kept])
                weights.append(weight * (count / weight.sum()))
        chosen = np.concatenate(rows)
        return BinaryDataset(
            np.stack([self.x[column].take(chosen) for column in columns])
            if columns.size
            else np.empty((0, chosen.size), np.uint8),
            self.features.levels[columns],
            positive[chosen],
            np.concatenate(weights, dtype=np.float32),
        )

    def counts(self, since: int = 0) -> Array:
        """Return how many cells of the map the sample stands for, by [source, outcome].

        Intervals with an index below `since` are left out.
        """
        classes, sample = self.features.classes, self.sample
        pairs, weight = (
            sample.source * classes + sample.outcome,
            sample.weight * (sample.interval >= since),
        )
        return np.bincount(pairs, weight, classes**2).reshape(classes, classes)


def tabulate(options: Tabular, training: Training, context: Context) -> SampleTable:
    """Draw a sample of cells and compute their features."""
    intervals = training.intervals[-1:] if options.learn == "presence" else training.intervals
    sample = draw_sample(intervals, options.samples, training.seed, context)
    latest = intervals[-1].before
    values = driver_values(intervals, sample, context)
    features = Features(
        latest.classes,
        tuple(side // 2 for side in options.windows),
        options.distances,
        options.history and len(latest.maps) > 1,
        tuple(
            DriverCoding.of(driver.name, row, driver.categorical)
            for driver, row in zip(latest.drivers, values, strict=True)
        ),
        options.texture,
        options.momentum > 0,
    )

    def compute(part: TileSample) -> Array:
        return features.compute(intervals[part.interval].before, part.tile, part.cells)

    parts = context.map(compute, sample.tile_samples, "Sampling")
    x = np.hstack([np.empty((len(features.columns), 0), np.uint8), *parts])
    return SampleTable(features, sample, x, options.learn == "presence")
