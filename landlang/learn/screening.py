"""Screening: deciding which drivers to keep, by the three tests of the GT-LandSDS article.

- Significance is Wald's test in a logistic regression on the driver alone.
- Importance is the ROC area that a random forest loses when the driver's values are shuffled.
- The variance inflation factor (VIF) is high when the other drivers can predict the driver.
"""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from landlang.learn.estimators import forest
from landlang.learn.estimators.dataset import BinaryDataset, decode_bytes
from landlang.learn.estimators.logistic import regress
from landlang.learn.features.columns import ANY
from landlang.learn.inputs import Training
from landlang.learn.sampling.stratified import in_random_blocks
from landlang.learn.sampling.table import BinaryTarget, SampleTable, tabulate
from landlang.learn.scoring import roc_area, shuffle_rows
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.study.options.learners import Leas
from landlang.tasks.context import Context

SIGNIFICANCE = 0.05
MAX_INFLATION = 5.0
# A significant driver is kept if it has at least this importance.
MIN_IMPORTANCE = 0.002
# A driver with this importance is kept even if it is not significant. Its effect may be curved.
HIGH_IMPORTANCE = 0.05
# A class with less than this share of all gains is not tested, unless it gains more than half as
# much as the class that gains most.
MIN_GAIN_SHARE = 0.05
FOREST = Leas(samples=5000)
# Wald's test counts the sample as at most this many cells. Neighbouring cells are not independent,
# and with millions of them every driver would be significant.
TESTED_CELLS = 2000

ScreeningRow = dict[str, Any]


def screen(training: Training, context: Context) -> list[ScreeningRow]:
    """Return a row of test results for each driver, or no rows if too little changed.

    Each driver is tested on the gains of each class. Its row shows the class for which it is most
    important. While some kept drivers have a VIF above MAX_INFLATION, the least important of them
    is dropped.
    """
    table = tabulate(FOREST, training, context)
    counts = table.counts()
    gains = counts.sum(axis=0) - counts.diagonal()
    targets = np.flatnonzero(gains > min(MIN_GAIN_SHARE * gains.sum(), gains.max() / 2)).tolist()
    tests = [t for t in context.map(lambda k: _test_drivers(table, k, training.seed), targets) if t]
    if not tests:
        return []
    rows = [max(found, key=lambda row: row["importance"]) for found in zip(*tests, strict=True)]
    continuous = {
        column.subject: index
        for index, column in enumerate(table.features.columns)
        if column.kind == "driver" and not table.features.drivers[column.subject].categories
    }
    values = decode_bytes(table.x, table.features.levels)

    def inflation(drivers: list[int]) -> dict[int, float]:
        chosen = values[[continuous[driver] for driver in drivers]]
        return dict(zip(drivers, inflation_factors(chosen, table.sample.weight), strict=True))

    factors = inflation(list(continuous))
    for driver, row in enumerate(rows):
        row["vif"] = factors.get(driver)
        needed = MIN_IMPORTANCE if row["p_value"] < SIGNIFICANCE else HIGH_IMPORTANCE
        row["keep"] = row["importance"] >= needed
    while True:
        factors = inflation([driver for driver in continuous if rows[driver]["keep"]])
        collinear = [driver for driver, factor in factors.items() if factor > MAX_INFLATION]
        if not collinear:
            return rows
        rows[min(collinear, key=lambda driver: rows[driver]["importance"])]["keep"] = False


def keep_passing_drivers(training: Training, screening: list[ScreeningRow]) -> Training:
    """Return the training data without the drivers that the screening dropped."""
    dropped = {row["driver"] for row in screening if not row["keep"]}
    intervals = []
    for interval in training.intervals:
        drivers = tuple(d for d in interval.before.drivers if d.name not in dropped)
        intervals.append(replace(interval, before=replace(interval.before, drivers=drivers)))
    return replace(training, intervals=tuple(intervals))


def inflation_factors(values: Array, weight: Array) -> list[float]:
    """Return the VIF of each row: 1 / (1 - R2) of its regression on the other rows.

    Two rows that are exact copies get about a million.
    """
    if len(values) < 2:
        return [1.0] * len(values)
    covariance = np.cov(values, aweights=weight)
    spread = np.sqrt(np.maximum(covariance.diagonal(), 1e-12))
    correlation = covariance / np.outer(spread, spread)
    np.fill_diagonal(correlation, 1 + 5e-7)
    return np.maximum(np.linalg.inv(correlation).diagonal(), 1).tolist()


def _test_drivers(table: SampleTable, target: int, seed: int) -> list[ScreeningRow]:
    """Return each driver's results for the gains of one class, or none if the data are too few."""
    features, binary_target = table.features, BinaryTarget(ANY, target)
    columns, key = np.arange(len(features.columns)), int(stream(seed, "screening", target))
    held_out = in_random_blocks(table.sample, 8, 0.3, stream(seed, "held out"))
    seen = table.dataset(binary_target, columns, ~held_out, FOREST.samples, key)
    unseen = table.dataset(binary_target, columns, held_out, FOREST.samples, key)
    if seen is None or unseen is None:
        return []
    trees = forest.fit(FOREST, seen, key)
    donors = shuffle_rows(np.zeros(unseen.weight.size), unseen.weight, stream(key, "shuffle"))

    def area(shuffled: list[int]) -> float:
        x = unseen.x.copy()
        x[shuffled] = x[shuffled][:, donors]
        return roc_area(
            forest.log_odds(trees, x, columns, unseen.levels), unseen.positive, unseen.weight
        )

    rows, baseline = [], area([])
    for index, driver in enumerate(features.drivers):
        own = [at for at, column in enumerate(features.columns) if column.subject == index]
        odds_ratio, p_value = _regression(seen, own, bool(driver.categories))
        rows.append(
            {
                "driver": driver.name,
                "class": target,
                "odds_ratio": odds_ratio,
                "p_value": p_value,
                "importance": baseline - area(own),
            }
        )
    return rows


def _regression(
    dataset: BinaryDataset, columns: list[int], categorical: bool
) -> tuple[float | None, float]:
    """Return a driver's odds ratio for one standard deviation, and the p-value of Wald's test.

    A categorical or constant driver has no odds ratio.
    """
    from scipy.special import chdtrc

    values = decode_bytes(dataset.x[columns], dataset.levels[columns])
    values = values[np.ptp(values, axis=1) > 0][int(categorical) :]
    if not len(values):
        return None, 1.0
    weight = dataset.weight * np.float32(min(1, TESTED_CELLS / dataset.weight.sum()))
    values /= np.sqrt([np.cov(row, aweights=weight) for row in values]).astype(np.float32)[:, None]
    slopes, information = regress(values, dataset.positive, weight, 0.1)
    wald = slopes[1:] @ np.linalg.solve(np.linalg.inv(information)[1:, 1:], slopes[1:])
    return None if categorical else math.exp(slopes[1]), float(chdtrc(len(values), wald))
