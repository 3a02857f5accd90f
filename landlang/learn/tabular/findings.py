"""How well a fitted learner does on held-out cells, and which features it depends on."""

from collections import defaultdict
from itertools import pairwise
from typing import Any

import numpy as np

from landlang.learn.sampling.stratified import thin
from landlang.learn.sampling.table import SampleTable
from landlang.learn.scoring import roc_area, shuffle_rows
from landlang.learn.tabular.fitted import FittedLearner
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.tasks.context import Context

MAX_CELLS = 20_000
SHUFFLES = 3
STANDARD_ERRORS = 2.5


def findings(
    learner: FittedLearner, table: SampleTable, held_out: Array, seed: int, context: Context
) -> dict[str, Any]:
    """Return the ROC area of each class, and the contributions of the features.

    A contribution is the rise in log loss when a feature's values are shuffled among the cells that
    have the same source class and interval. It is given as a share of all the rises.
    """
    sample, features = table.sample, table.features
    rows = np.flatnonzero(held_out)
    kept, scale = thin(np.ones(rows.size), MAX_CELLS, stream(seed, "findings"))
    rows = rows[kept]
    if not rows.size:
        return {}
    rows = rows[np.argsort(sample.source[rows], kind="stable")]
    source, x, weight = sample.source[rows], table.x.take(rows, axis=1), sample.weight[rows] * scale
    every = np.arange(features.classes)[:, None]
    positive, eligible = sample.outcome[rows] == every, (source != every) | table.presence
    labels = source * (sample.interval.max() + 1) + sample.interval[rows]
    shuffles = [shuffle_rows(labels, weight, stream(seed, "shuffle", n)) for n in range(SHUFFLES)]
    ends = np.bincount(source).cumsum()
    spans = {k: slice(*span) for k, span in enumerate(pairwise([0, *ends])) if span[0] < span[1]}
    counted, wrong = -weight * eligible, (~positive).astype(np.float32)

    def chances(columns: list[int], donors: Array) -> Array:
        mixed = x.copy()
        mixed[columns] = x[columns].take(donors, axis=1)
        return np.hstack([learner.chances(mixed[:, span], k) for k, span in spans.items()])

    def losses(found: Array) -> Array:
        return np.log(np.maximum(np.abs(found - wrong), 1e-12)) * counted

    columns_of: dict[str, list[int]] = defaultdict(list)
    for index, column in enumerate(features.columns):
        columns_of[features.contribution_name(column)].append(index)
    baseline = chances([], shuffles[0])
    baseline_loss = losses(baseline)

    def rise(columns: list[int]) -> Array:
        """Return the rise in loss by class, less a few standard errors to remove noise."""
        each = (
            np.mean([losses(chances(columns, donors)) for donors in shuffles], axis=0)
            - baseline_loss
        )
        return np.maximum(each.sum(axis=1) - STANDARD_ERRORS * np.sqrt((each**2).sum(axis=1)), 0)

    rises = dict(zip(columns_of, context.map(rise, columns_of.values()), strict=True))
    rises |= {d.name: np.zeros(features.classes) for d in features.drivers if d.name not in rises}
    scored = [
        k
        for k in range(features.classes)
        if (positive[k] & eligible[k]).any() and (~positive[k] & eligible[k]).any()
    ]
    return {
        "roc": {k: roc_area(baseline[k], positive[k], weight * eligible[k]) for k in scored},
        "contributions": _shares({name: by[scored].sum() for name, by in rises.items()}),
        "by_class": {k: _shares({name: by[k] for name, by in rises.items()}) for k in scored},
    }


def _shares(rises: dict[str, float]) -> dict[str, float]:
    """Return each rise as a share of their sum, the largest first."""
    total = sum(rises.values()) or 1
    ranked = sorted(rises, key=lambda name: -rises[name])
    return {name: float(rises[name] / total) for name in ranked}
