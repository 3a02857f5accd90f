"""The scores of a hindcast in each part of a partition, such as each real district."""

import numpy as np
from pydantic import BaseModel

from landlang.outcomes.areas import ZoneParts
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context


class PartScores(BaseModel):
    """The scores in one part. Amounts are in cells, and a score is None if its denominator is 0.

    `area_error` is the sum of the absolute errors of the class areas, divided by the same sum for
    the start map.
    """

    part: str
    fom: float | None
    hits: int
    misses: int
    wrong_hits: int
    false_alarms: int
    observed_change: int
    simulated_change: int
    area_error: float | None


def by_part(
    start: TiledRaster,
    observed: TiledRaster,
    guess: TiledRaster,
    simulated: TiledRaster,
    parts: ZoneParts,
    classes: int,
    context: Context,
) -> list[PartScores]:
    """Return the scores of each part, over its cells that have a class at both dates.

    The Figure of Merit and its parts are those of `guess`. The simulated change and the area error
    are those of `simulated`. The two may be the same map.
    """

    def count(tile: Tile) -> tuple[Array, Array]:
        a, b, g, s = (each.get(tile).ravel() for each in (start, observed, guess, simulated))
        cells = np.flatnonzero(((a != b) | (a != g) | (a != s)) & (np.maximum(a, b) != OUTSIDE))
        a, b, g, s, part = a[cells], b[cells], g[cells], s[cells], parts.at(tile, cells)
        changed, guessed = b != a, g != a
        results = (
            changed & (g == b),
            changed & ~guessed,
            changed & guessed & (g != b),
            ~changed & guessed,
            s != a,
        )
        areas = [np.bincount(part * classes + x, minlength=size) for x in (a, b, s)]
        return (
            np.array([np.bincount(part[each], minlength=parts.count) for each in results]),
            np.array([areas[2] - areas[1], areas[0] - areas[1]]),
        )

    size = parts.count * classes
    counts, surpluses = np.zeros((5, parts.count), int), np.zeros((2, size), int)
    for more_counts, more_surpluses in context.map(count, start.tiles()):
        counts += more_counts
        surpluses += more_surpluses
    errors = np.abs(surpluses).reshape(2, parts.count, classes).sum(axis=2)
    rows = np.concatenate([counts, errors]).T[1:].tolist()
    return [_scores(label, *row) for label, row in zip(parts.labels, rows, strict=True)]


def _scores(
    part: str, hits: int, misses: int, wrong: int, false: int, made: int, error: int, no_change: int
) -> PartScores:
    involved = hits + misses + wrong + false
    return PartScores(
        part=part,
        fom=hits / involved if involved else None,
        hits=hits,
        misses=misses,
        wrong_hits=wrong,
        false_alarms=false,
        observed_change=hits + misses + wrong,
        simulated_change=made,
        area_error=error / no_change if no_change else None,
    )
