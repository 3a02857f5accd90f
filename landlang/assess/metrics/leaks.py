"""Finding a layer that gives away a hindcast's end map."""

import numpy as np
from pydantic import BaseModel

from landlang.assess.metrics.toc import curve
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.tasks.context import Context

TILES, CELLS = 16, 20_000
# Fewer cells than this could be told apart by luck.
ENOUGH = 12
SLACK, SUSPECT_AUC = 0.02, 0.995


class Leak(BaseModel):
    land_class: int
    changed: int  # cells in the sample
    values: list[str] = []  # held by the class on the end map, old and new, and by little else
    auc: float | None = None  # given instead, if the layer is merely suspect


def find_leak(
    start: TiledRaster,
    end: TiledRaster,
    layer: TiledRaster,
    classes: int,
    ordered: bool,
    context: Context,
) -> Leak | None:
    """A layer made from the end map has certain values just where a class ends up, whatever was
    there before. A strong honest driver only ranks the gains well, and is merely suspect.

    Having no data counts as a value, since a learner can tell that too.
    """

    def read(tile: Tile) -> tuple[Array, Array, Array]:
        a, b, x = (plane.get(tile).ravel() for plane in (start, end, layer))
        known = (a != OUTSIDE) & (b != OUTSIDE)
        changed, still = np.flatnonzero(known & (a != b)), np.flatnonzero(known & (a == b))
        cells = np.concatenate([_thinned(changed), _thinned(still)])
        return a[cells], b[cells], x[cells]

    tiles = start.tiles()
    sample = zip(*context.map(read, tiles[:: len(tiles) // TILES + 1]), strict=True)
    a, b, x = (np.concatenate(parts) for parts in sample)
    values, rank = np.unique(x, return_inverse=True)
    found = []
    for c in range(classes):
        kept, gained, lost, never = (
            np.bincount(rank[((a == c) == was) & ((b == c) == now)], minlength=values.size)
            for was, now in ((True, True), (False, True), (True, False), (False, False))
        )
        changed = gained.sum() + lost.sum()
        if changed < ENOUGH:
            continue
        # Only unchanged cells choose the values, so the changed ones are a fair test of them.
        commonest = np.arange(values.size) == kept.argmax()
        for inside, outside in ((commonest, ~commonest), (kept > never, never > kept)):
            errors = [
                (kept[~inside].sum(), kept.sum()),
                (gained[~inside].sum() + lost[~outside].sum(), changed),
                (never[inside].sum(), min(never.sum(), changed)),
            ]
            if all(cells and wrong <= SLACK * cells for wrong, cells in errors):
                held = ["empty" if np.isnan(value) else f"{value:g}" for value in values[inside]]
                found.append(Leak(land_class=c, changed=changed, values=held))
        if (auc := _auc(never, gained, values, ordered)) >= SUSPECT_AUC:
            found.append(Leak(land_class=c, changed=changed, auc=auc))
    # The plainest case: a sure one, with the fewest values, and then the most cells.
    return min(found, key=lambda x: (len(x.values) or np.inf, -x.changed), default=None)


def _auc(never: Array, gained: Array, values: Array, ordered: bool) -> float:
    if min(gained.sum(), never.sum()) < ENOUGH:
        return 0.0
    if ordered:  # No data, which sorts last, may stand for either end of the scale.
        orders = [np.roll(np.arange(values.size), int(k)) for k in {False, np.isnan(values[-1])}]
    elif values.size * ENOUGH <= gained.sum():  # Many small categories would fit by luck.
        orders = [np.argsort(gained / np.maximum(gained + never, 1))]
    else:
        return 0.0
    tocs = (curve(never[order], gained[order]) for order in orders)
    return max(max(toc.auc, 1 - toc.auc) for toc in tocs if toc)


def _thinned(cells: Array) -> Array:
    return cells[:: cells.size // CELLS + 1]
