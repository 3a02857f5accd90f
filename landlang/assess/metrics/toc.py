"""The total operating characteristic: how well potentials rank the cells that then changed."""

import numpy as np
from pydantic import BaseModel

from landlang.raster.kernel import kernel
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# Potentials that agree to one part in 250 count as tied.
COARSENESS = 3
BINS = 1 << 16 - COARSENESS
POINTS = 80


class Toc(BaseModel):
    """As the threshold falls: eligible cells above it, and the changes among them."""

    auc: float
    flagged: list[int]
    hits: list[int]


def tocs(
    start: TiledRaster, observed: TiledRaster, potentials: TiledRaster, context: Context
) -> list[Toc | None]:
    """A curve for the gain of each class, then one for any change, ranked by a cell's highest
    potential to change. A cell is not eligible for the class that it has already."""

    def count(tile: Tile) -> Array:
        codes = potentials.get(tile)
        flat = codes.reshape(len(codes), -1)
        return _histograms(start.get(tile).ravel(), observed.get(tile).ravel(), flat)

    nothing = np.zeros(((potentials.bands or 0) + 1, 2, BINS), np.int64)
    totals = sum(context.map(count, start.tiles()), nothing)
    return [curve(unchanged, changed) for unchanged, changed in totals]


def curve(unchanged: Array, changed: Array) -> Toc | None:
    """From counts by rising score; None unless there are cells of both kinds."""
    if not (unchanged.any() and changed.any()):
        return None
    hits, false = (np.concatenate([[0], counts[::-1].cumsum()]) for counts in (changed, unchanged))
    along = hits / hits[-1] + false / false[-1]
    kept = np.unique(np.searchsorted(along, np.linspace(0, 2, POINTS)))
    auc = np.trapezoid(hits / hits[-1], false / false[-1])
    return Toc(auc=auc, flagged=(hits + false)[kept].tolist(), hits=hits[kept].tolist())


@kernel
def _histograms(start: Array, observed: Array, codes: Array) -> Array:
    classes = codes.shape[0]
    out = np.zeros((classes + 1, 2, BINS), np.int32)
    best = np.zeros(start.size, np.uint16)
    for c in range(classes):
        for i in range(start.size):
            if start[i] != OUTSIDE and observed[i] != OUTSIDE and start[i] != c:
                out[c, int(observed[i] == c), codes[c, i] >> COARSENESS] += 1
                best[i] = max(best[i], codes[c, i])
    for i in range(start.size):
        if start[i] != OUTSIDE and observed[i] != OUTSIDE:
            out[classes, int(observed[i] != start[i]), best[i] >> COARSENESS] += 1
    return out
