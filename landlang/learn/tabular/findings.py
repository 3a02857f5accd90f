"""How well a fitted learner does on cells kept from it, and what it relies on."""

from collections import defaultdict
from typing import Any

import numpy as np

from landlang.learn.sampling.stratified import thin
from landlang.learn.sampling.table import SampleTable
from landlang.learn.scoring import roc_area, shuffled
from landlang.learn.tabular.fitted import FittedLearner
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.tasks.context import Context

MOST_CELLS = 20_000
SHUFFLES = 3
ERRORS = 2.5


def findings(
    answers: FittedLearner, table: SampleTable, held: Array, seed: int, context: Context
) -> dict[str, Any]:
    """Each class's ROC area, and contributions: how much the log loss rises when a predictor's
    values are shuffled among the cells of one class and interval."""
    sample, features = table.sample, table.features
    rows = np.flatnonzero(held)
    kept, times = thin(np.ones(rows.size), MOST_CELLS, stream(seed, "findings"))
    rows = rows[kept]
    if not rows.size:
        return {}
    rows = rows[np.argsort(sample.source[rows], kind="stable")]
    source, x, weight = sample.source[rows], table.x.take(rows, axis=1), sample.weight[rows] * times
    every = np.arange(features.classes)[:, None]
    happened, asked = sample.outcome[rows] == every, (source != every) | table.presence
    strata = source * (sample.interval.max() + 1) + sample.interval[rows]
    shuffles = [shuffled(strata, weight, stream(seed, "shuffle", n)) for n in range(SHUFFLES)]

    def chances(columns: list[int], donors: Array) -> Array:
        mixed = x.copy()
        mixed[columns] = x[columns][:, donors]
        return np.hstack([answers.chances(mixed[:, source == k], k) for k in np.unique(source)])

    def losses(found: Array) -> Array:
        right = np.maximum(np.where(happened, found, 1 - found), 1e-12)
        return -np.log(right) * asked * weight

    groups: dict[str, list[int]] = defaultdict(list)
    for index, column in enumerate(features.columns):
        groups[features.group(column)].append(index)
    plain = chances([], shuffles[0])
    least = losses(plain)

    def rise(columns: list[int]) -> Array:
        """By class, less a few standard errors, so that luck earns no share."""
        each = np.mean([losses(chances(columns, donors)) for donors in shuffles], axis=0) - least
        return np.maximum(each.sum(axis=1) - ERRORS * np.sqrt((each**2).sum(axis=1)), 0)

    rises = dict(zip(groups, context.map(rise, groups.values()), strict=True))
    rises |= {d.name: np.zeros(features.classes) for d in features.drivers if d.name not in rises}
    judged = [
        k
        for k in range(features.classes)
        if (happened[k] & asked[k]).any() and (~happened[k] & asked[k]).any()
    ]
    return {
        "roc": {k: roc_area(plain[k], happened[k], weight * asked[k]) for k in judged},
        "contributions": _shares({name: by[judged].sum() for name, by in rises.items()}),
        "by_class": {k: _shares({name: by[k] for name, by in rises.items()}) for k in judged},
    }


def _shares(rises: dict[str, float]) -> dict[str, float]:
    """Largest first."""
    whole = sum(rises.values()) or 1
    ranked = sorted(rises, key=lambda name: -rises[name])
    return {name: float(rises[name] / whole) for name in ranked}
