"""Counts the share that was lost in each risk class of each part, and predicts the same share.

The land that is in no part counts as one more part. Its code is infinity, so it sorts last.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple, TypeVar

import numpy as np

from landlang.learn.edge_risk.risk_classes import RISK_CLASSES, RiskClasses, rounded
from landlang.learn.inputs import Fitted, Interval, Predictor, Scene, Training
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.study.options.edge_risk import EdgeRisk
from landlang.tasks.context import Context

T = TypeVar("T")
# A conversion that never happened counts as this many cells, so that a rule can still place it.
UNSEEN = 1e-3


class _CellsAtRisk(NamedTuple):
    """The cells of one tile that have the class at the start, and whose outcome is known."""

    metres: Array
    parts: Array
    lost: Array


def fit(options: EdgeRisk, training: Training, context: Context) -> Fitted:
    work = [(each, tile) for each in training.intervals for tile in each.after.tiles()]

    def each_tile(count: Callable[[_CellsAtRisk], T]) -> Iterator[T]:
        yield from context.map(lambda job: count(_cells_at_risk(options, *job)), work)

    # A learner is not told the grid. But a cell on the edge is one cell away from another class.
    cell, codes = np.inf, np.array([np.inf])
    for nearest, present in each_tile(
        lambda at: (at.metres.min(initial=np.inf, where=at.metres > 0), np.unique(at.parts))
    ):
        cell, codes = min(cell, float(nearest)), np.union1d(codes, present)
    cell = cell if np.isfinite(cell) else 1.0

    def losses_by_distance(at: _CellsAtRisk) -> dict[float, int]:
        metres = rounded(at.metres[at.lost & np.isfinite(at.metres)], cell)
        distances, cells = np.unique(metres, return_counts=True)
        return dict(zip(distances.tolist(), cells.tolist(), strict=True))

    losses: Counter[float] = Counter()
    for more in each_tile(losses_by_distance):
        losses.update(more)
    risk, size = RiskClasses.from_losses(losses, cell), len(codes) * RISK_CLASSES

    def tally(at: _CellsAtRisk) -> Array:
        keys = np.searchsorted(codes, at.parts) * RISK_CLASSES + risk.index_of(at.metres)
        return np.stack([np.bincount(each, minlength=size) for each in (keys, keys[at.lost])])

    cells, lost = sum(each_tile(tally), np.zeros((2, size), int)).reshape(2, -1, RISK_CLASSES)
    classes = training.intervals[0].before.classes
    moves = sum(context.map(lambda job: _moves(*job), work), np.zeros((classes, classes)))
    drivers = training.intervals[-1].before.drivers
    labels = next((each.labels for each in drivers if each.name == options.parts), {})
    by_part = [
        {
            "part": labels.get(code, f"{code:.15g}") if np.isfinite(code) else None,
            "cells": cells[index].tolist(),
            "lost": lost[index].tolist(),
        }
        for index, code in enumerate(codes.tolist())
        if cells[index].any()
    ]
    found = {"threshold": risk.threshold, "limits": risk.limits[::-1].tolist(), "parts": by_part}
    return Fitted(
        arrays={"codes": codes, "rates": lost / np.maximum(cells, 1), "moves": moves},
        settings={"risk": list(risk)},
        findings={"risk_classes": found},
    )


def predictor(options: EdgeRisk, fitted: Fitted, context: Context) -> Predictor:
    risk = RiskClasses(*fitted.settings["risk"])
    codes, rates = fitted.arrays["codes"], fitted.arrays["rates"]
    # Each row has a class's mean chances. The lost class's row says only what its losses become.
    chances = fitted.arrays["moves"] + UNSEEN
    chances[options.of, options.of] = 0
    chances = (chances / chances.sum(axis=1, keepdims=True).clip(UNSEEN)).astype(np.float32)

    def predict(scene: Scene, tile: Tile) -> Array:
        classes = scene.current.get(tile)
        at_risk = classes == options.of
        metres, parts = _layers(options, scene, tile, at_risk)
        rows = np.searchsorted(codes, parts)
        loss = np.where(codes[rows] == parts, rates[rows, risk.index_of(metres)], 0)
        out = chances.T[:, np.minimum(classes, scene.classes - 1)]
        out[:, at_risk] *= loss.astype(np.float32)
        out[options.of, at_risk] = 1 - loss
        return np.ascontiguousarray(out)

    return predict


def _layers(options: EdgeRisk, scene: Scene, tile: Tile, where: Array) -> tuple[Array, Array]:
    """Return the distance and the part's code of some cells."""
    rasters = {driver.name: driver.plane for driver in scene.drivers}
    assert options.edge is not None, "the resolver gives the default"
    metres = rasters[options.edge].get(tile)[where]
    if options.parts is None:
        return metres, np.full(metres.size, np.inf)
    parts = rasters[options.parts].get(tile)[where]
    return metres, np.where(np.isnan(parts), np.inf, parts)


def _cells_at_risk(options: EdgeRisk, interval: Interval, tile: Tile) -> _CellsAtRisk:
    after = interval.after.get(tile)
    where = (interval.before.current.get(tile) == options.of) & (after != OUTSIDE)
    return _CellsAtRisk(*_layers(options, interval.before, tile, where), after[where] != options.of)


def _moves(interval: Interval, tile: Tile) -> Array:
    """Return the number of cells by [class before, class after]."""
    before, after = interval.before.current.get(tile), interval.after.get(tile)
    known, classes = (before != OUTSIDE) & (after != OUTSIDE), interval.before.classes
    keys = before[known].astype(np.intp) * classes + after[known]
    return np.bincount(keys, minlength=classes**2).reshape(classes, classes)
