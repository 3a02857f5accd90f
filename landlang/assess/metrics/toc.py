"""The total operating characteristic (TOC): how well chances rank the cells that changed.

A cell is flagged if its chance is above a threshold. As the threshold falls, the curve shows how
many cells are flagged, and how many of those really changed.
"""

import numpy as np
from pydantic import BaseModel

from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# The last bits of an encoded chance are dropped, so chances within about 0.4 % may tie.
DROPPED_BITS = 3
BINS = 1 << 16 - DROPPED_BITS
MAX_POINTS = 80


class Toc(BaseModel):
    """The points of a curve, from the highest threshold to the lowest.

    `auc` is the area under the ROC curve, which is 0.5 for a random ranking and 1 for a perfect
    one.
    """

    auc: float
    flagged: list[int]
    hits: list[int]


def tocs(
    start: TiledRaster, observed: TiledRaster, chances: TiledRaster, context: Context
) -> list[Toc | None]:
    """Return a curve for the gain of each class, and then one for any change.

    The curve of a class leaves out the cells that have that class at the start. The last curve
    ranks each cell by its highest chance of another class.
    """

    def count(tile: Tile) -> Array:
        codes = chances.get(tile)
        flat = codes.reshape(len(codes), -1)
        return _histograms(start.get(tile).ravel(), observed.get(tile).ravel(), flat)

    nothing = np.zeros(((chances.bands or 0) + 1, 2, BINS), np.int64)
    totals = sum(context.map(count, start.tiles()), nothing)
    return [curve(unchanged, changed) for unchanged, changed in totals]


def curve(unchanged: Array, changed: Array) -> Toc | None:
    """Return the curve for counts of cells that are ordered from the lowest score to the highest.

    The result is None unless there are both changed and unchanged cells.
    """
    if not (unchanged.any() and changed.any()):
        return None
    hits, false = (np.concatenate([[0], counts[::-1].cumsum()]) for counts in (changed, unchanged))
    along = hits / hits[-1] + false / false[-1]
    kept = np.unique(np.searchsorted(along, np.linspace(0, 2, MAX_POINTS)))
    auc = np.trapezoid(hits / hits[-1], false / false[-1])
    return Toc(auc=auc, flagged=(hits + false)[kept].tolist(), hits=hits[kept].tolist())


@kernel
def _histograms(start: Array, observed: Array, codes: Array) -> Array:
    """Count cells by [curve, unchanged or changed, bin of the encoded chance]."""
    classes = codes.shape[0]
    out = np.zeros((classes + 1, 2, BINS), np.int32)
    best = np.zeros(start.size, np.uint16)
    for c in range(classes):
        for i in range(start.size):
            if start[i] != OUTSIDE and observed[i] != OUTSIDE and start[i] != c:
                out[c, int(observed[i] == c), codes[c, i] >> DROPPED_BITS] += 1
                best[i] = max(best[i], codes[c, i])
    for i in range(start.size):
        if start[i] != OUTSIDE and observed[i] != OUTSIDE:
            out[classes, int(observed[i] != start[i]), best[i] >> DROPPED_BITS] += 1
    return out
