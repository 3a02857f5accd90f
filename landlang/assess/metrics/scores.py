"""Scores from a three-map comparison of the start, observed and simulated maps.

A hit is a change that was simulated correctly, and a miss is a change that was not simulated. A
wrong hit is a change that was simulated, but to the wrong class. A false alarm is a simulated
change that did not happen. The Figure of Merit is the hits, divided by the sum of all four.

A `table` in this module is the result of `three_maps`.
"""

import numpy as np
from pydantic import BaseModel

from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


class Scores(BaseModel):
    """The scores of one simulated map, over the cells that have a class at both dates.

    `fom` is the Figure of Merit and `oa` is the overall accuracy. `quantity`, `exchange` and
    `shift` are shares of all cells, and add up to `1 - oa`.
    """

    fom: float
    hits: int | float
    misses: int | float
    wrong_hits: int | float
    false_alarms: int | float
    oa: float
    kappa: float
    kappa_simulation: float
    quantity: float
    exchange: float
    shift: float


class ClassScores(BaseModel):
    """The scores of one class. A score is None if its denominator is 0."""

    fom: float | None
    users_accuracy: float | None
    producers_accuracy: float | None


def three_maps(
    start: TiledRaster, observed: TiledRaster, simulated: TiledRaster, context: Context
) -> Array:
    """Return rows of (start, observed, simulated, cells) for the class triples that occur."""

    def count(tile: Tile) -> tuple[Array, Array]:
        a, b, c = (raster.get(tile).ravel() for raster in (start, observed, simulated))
        changed = np.flatnonzero((a != b) | (a != c))
        unchanged = np.bincount(a, minlength=256) - np.bincount(a[changed], minlength=256)
        packed = a[changed].astype(np.int32) << 16 | b[changed].astype(np.int32) << 8 | c[changed]
        keys, cells = np.unique(packed, return_counts=True)
        kept = np.flatnonzero(unchanged)
        return np.concatenate([keys, kept * 0x010101]), np.concatenate([cells, unchanged[kept]])

    keys: Array = np.zeros(0, int)
    cells: Array = np.zeros(0)
    for more_keys, more_cells in context.map(count, start.tiles()):
        keys, slots = np.unique(np.concatenate([keys, more_keys]), return_inverse=True)
        cells = np.bincount(slots, np.concatenate([cells, more_cells]))
    rows = np.column_stack([keys >> 16, keys >> 8 & 255, keys & 255, cells.astype(int)])
    return rows[(rows[:, :3] != OUTSIDE).all(axis=1)]


def error_matrix(table: Array, classes: int) -> Array:
    """Return the number of cells by [observed class, simulated class]."""
    return _crosstab(table[:, 1], table[:, 2], table[:, 3], classes)


def accuracy(matrix: Array) -> float:
    return float(np.trace(matrix) / max(matrix.sum(), 1))


def kappa(matrix: Array) -> float:
    shares = matrix / max(matrix.sum(), 1)
    return _beyond_chance(accuracy(matrix), float(shares.sum(axis=0) @ shares.sum(axis=1)))


def overall(table: Array, classes: int) -> Scores:
    start, observed, simulated, cells = table.T
    changed, predicted = observed != start, simulated != start
    hits = int(cells[changed & (observed == simulated)].sum())
    matrix = error_matrix(table, classes)
    total = max(matrix.sum(), 1)
    quantity = np.abs(matrix.sum(axis=0) - matrix.sum(axis=1)).sum() // 2
    exchange = np.minimum(matrix, matrix.T).sum() - np.trace(matrix)
    # This is the expected agreement if each start class made the same conversions at random places.
    real, made = (_crosstab(start, end, cells, classes) for end in (observed, simulated))
    chance = ((real / np.maximum(real.sum(axis=1, keepdims=True), 1)) * made).sum() / total
    return Scores(
        fom=hits / max(int(cells[changed | predicted].sum()), 1),
        hits=hits,
        misses=int(cells[changed & ~predicted].sum()),
        wrong_hits=int(cells[changed & predicted].sum()) - hits,
        false_alarms=int(cells[~changed & predicted].sum()),
        oa=accuracy(matrix),
        kappa=kappa(matrix),
        kappa_simulation=_beyond_chance(accuracy(matrix), chance),
        quantity=quantity / total,
        exchange=exchange / total,
        shift=(matrix.sum() - np.trace(matrix) - quantity - exchange) / total,
    )


def by_class(table: Array, classes: int) -> list[ClassScores]:
    """Return the scores of each class. Its Figure of Merit counts only the gains of the class."""
    start, observed, simulated, cells = table.T
    matrix = error_matrix(table, classes)
    found = []
    for c in range(classes):
        gained, predicted = (observed == c) & (start != c), (simulated == c) & (start != c)
        scores = ClassScores(
            fom=_ratio(cells[gained & predicted].sum(), cells[gained | predicted].sum()),
            users_accuracy=_ratio(matrix[c, c], matrix[:, c].sum()),
            producers_accuracy=_ratio(matrix[c, c], matrix[c].sum()),
        )
        found.append(scores)
    return found


def _crosstab(rows: Array, columns: Array, cells: Array, classes: int) -> Array:
    matrix = np.zeros((classes, classes), int)
    np.add.at(matrix, (rows, columns), cells)
    return matrix


def _beyond_chance(agreement: float, chance: float) -> float:
    """Return the kappa of an agreement, or 0 if chance alone would give full agreement."""
    return (
        0.0 if chance > 1 - 1e-12 else round(float((agreement - chance) / (1 - chance)), 12) + 0.0
    )


def _ratio(part: int, whole: int) -> float | None:
    return float(part / whole) if whole else None
