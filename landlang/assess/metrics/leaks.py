"""Finding a leak, which is a layer that was made from the end map of a hindcast.

A model that sees such a layer knows the answer, so its scores say nothing about its skill.
"""

import numpy as np
from pydantic import BaseModel

from landlang.assess.metrics.toc import curve
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

# The sample has at most this many tiles. From each, it takes at most this many changed cells,
# and as many unchanged ones.
SAMPLE_TILES, SAMPLE_CELLS = 16, 20_000
# A layer could separate fewer cells than this by luck.
MIN_CELLS = 12
MAX_ERROR_SHARE = 0.02  # the share of cells that may disagree with a certain leak
SUSPECT_AUC = 0.995


class Leak(BaseModel):
    """The evidence against a layer: `values` for a certain leak, or `auc` for a suspected one."""

    land_class: int
    changed: int  # the sampled cells that the class gained or lost
    values: list[str] = []  # found where the class is on the end map, and almost nowhere else
    auc: float | None = None


def find_leak(
    start: TiledRaster,
    end: TiledRaster,
    layer: TiledRaster,
    classes: int,
    ordered: bool,
    context: Context,
) -> Leak | None:
    """Return the clearest evidence that `layer` leaks the end map, or None if there is none.

    A leak is certain if some values of the layer occur just where a class is on the end map,
    whatever was there before. A strong but honest driver only ranks the gains of the class well, so
    a very high AUC is only a suspicion.

    A missing value counts as a value of its own, because a learner can see it too. `ordered` is
    false for a layer of categories.
    """

    def read(tile: Tile) -> tuple[Array, Array, Array]:
        a, b, x = (raster.get(tile).ravel() for raster in (start, end, layer))
        known = (a != OUTSIDE) & (b != OUTSIDE)
        changed, unchanged = np.flatnonzero(known & (a != b)), np.flatnonzero(known & (a == b))
        cells = np.concatenate([_subsample(changed), _subsample(unchanged)])
        return a[cells], b[cells], x[cells]

    tiles = start.tiles()
    sample = zip(*context.map(read, tiles[:: len(tiles) // SAMPLE_TILES + 1]), strict=True)
    a, b, x = (np.concatenate(parts) for parts in sample)
    values, rank = np.unique(x, return_inverse=True)
    found = []
    for c in range(classes):
        kept, gained, lost, never = (
            np.bincount(rank[((a == c) == was) & ((b == c) == now)], minlength=values.size)
            for was, now in ((True, True), (False, True), (True, False), (False, False))
        )
        changed = gained.sum() + lost.sum()
        if changed < MIN_CELLS:
            continue
        # The values are chosen from unchanged cells only, so the changed cells are a fair test.
        commonest = np.arange(values.size) == kept.argmax()
        for inside, outside in ((commonest, ~commonest), (kept > never, never > kept)):
            errors = [
                (kept[~inside].sum(), kept.sum()),
                (gained[~inside].sum() + lost[~outside].sum(), changed),
                (never[inside].sum(), min(never.sum(), changed)),
            ]
            if all(cells and wrong <= MAX_ERROR_SHARE * cells for wrong, cells in errors):
                held = ["empty" if np.isnan(value) else f"{value:g}" for value in values[inside]]
                found.append(Leak(land_class=c, changed=changed, values=held))
        if (auc := _auc(never, gained, values, ordered)) >= SUSPECT_AUC:
            found.append(Leak(land_class=c, changed=changed, auc=auc))
    # Prefer a certain leak, then the one with the fewest values, then the most changed cells.
    return min(found, key=lambda x: (len(x.values) or np.inf, -x.changed), default=None)


def _auc(never: Array, gained: Array, values: Array, ordered: bool) -> float:
    """Return how well the layer's values rank the gains of a class, in the better direction.

    `never` and `gained` count the cells with each value. The result is 0 if there are too few.
    """
    if min(gained.sum(), never.sum()) < MIN_CELLS:
        return 0.0
    if ordered:  # NaN sorts last, but it may stand for either end of the scale.
        orders = [np.roll(np.arange(values.size), int(k)) for k in {False, np.isnan(values[-1])}]
    elif values.size * MIN_CELLS <= gained.sum():  # Many small categories would fit by luck.
        orders = [np.argsort(gained / np.maximum(gained + never, 1))]
    else:
        return 0.0
    tocs = (curve(never[order], gained[order]) for order in orders)
    return max(max(toc.auc, 1 - toc.auc) for toc in tocs if toc)


def _subsample(cells: Array) -> Array:
    """Return at most SAMPLE_CELLS of `cells`, evenly spaced."""
    return cells[:: cells.size // SAMPLE_CELLS + 1]
