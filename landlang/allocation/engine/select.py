"""Select candidates from the highest key down, up to the quotas and once for each cell.

Candidates that fit in memory are sorted. The others give the same result by deferred acceptance,
which needs only one tile at a time. Each cell asks for its best candidate. A quota that too many
cells ask for gets a cut, and the cells behind the cut ask for their next best. The quota of a pool
that a sort would fill first has its final cut after one turn, the second after two, and so on.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from landlang.allocation.by_tile import ByTile, TilePart, joined, taken
from landlang.allocation.cuts import Cuts, Ranking, find_cuts
from landlang.allocation.engine.score import Candidates
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context

NO_LIMIT = np.iinfo(np.int64).max
# Sorting numbers is several times as fast as finding their order. So a row's index takes the place
# of the lowest bits of its key, if it needs no more than this many. More would cause too many ties.
INDEX_BITS = 18


@dataclass(frozen=True)
class Request:
    """What to select."""

    quota: Array  # [pool, class]
    pool_of: Array  # [group]
    limit: int = NO_LIMIT  # stop after this many in all
    class_rank: Array | None = None  # a class of lower rank selects all its cells first

    def quota_index(self, rows: Candidates) -> Array:
        """Return the index of each candidate's quota in the flattened [pool, class] table."""
        return self.pool_of.take(rows.groups).astype(np.int64) * self.quota.shape[1] + rows.targets


class Selection(NamedTuple):
    masks: Iterator[tuple[Tile, Candidates, Array]]  # each tile's candidates, and those selected
    # uint64 [pool, class]: no candidate with a lower key could have been selected. It is 0 if
    # neither the quota nor the limit was reached.
    needed: Array


def select(candidates: ByTile[Candidates], request: Request, context: Context) -> Selection:
    if not candidates.count:
        return Selection(iter(()), np.zeros(request.quota.shape, np.uint64))
    if candidates.in_memory:
        return _by_sorting(list(candidates), request)
    return _by_cuts(candidates, request, context)


def _by_sorting(tiles: list[tuple[Tile, Candidates]], request: Request) -> Selection:
    rows = joined([own for _, own in tiles])
    order = best_first(rows.keys, rows.cells)
    if request.class_rank is not None:
        order = order[np.argsort(request.class_rank[rows.targets[order]], kind="stable")]
    unfilled = request.quota.astype(np.int64)
    selected, needed = np.zeros(len(order), bool), np.zeros(unfilled.shape, np.uint64)
    _select_in_order(order, *rows, request.pool_of, unfilled, request.limit, selected, needed)

    def masks() -> Iterator[tuple[Tile, Candidates, Array]]:
        end = 0
        for tile, own in tiles:
            start, end = end, end + len(own.cells)
            yield tile, own, selected[start:end]

    return Selection(masks(), needed)


def best_first(keys: Array, cells: Array) -> Array:
    """Return the order from the highest key down. Among equal keys, the lower cell is first."""
    if len(keys) <= 1 << INDEX_BITS:
        index_mask = np.uint64((1 << len(keys).bit_length()) - 1)
        in_order = ~keys & ~index_mask
        in_order |= np.arange(len(keys), dtype=np.uint64)
        in_order.sort()
        order = (in_order & index_mask).view(np.int64)
        in_order |= index_mask
    else:
        order = np.argsort(~keys)
        in_order = keys.take(order)
    if (tied := (in_order[1:] == in_order[:-1]).nonzero()[0]).size:
        tied = np.union1d(tied, tied + 1)
        rows = order[tied]
        order[tied] = rows[np.lexsort((rows, cells[rows], ~keys[rows]))]
    return order


@kernel
def _select_in_order(
    order: Array,
    cells: Array,
    groups: Array,
    targets: Array,
    keys: Array,
    pool_of: Array,
    remaining: Array,
    limit: int,
    selected: Array,
    needed: Array,
) -> None:
    """Go through the candidates in `order`. Select each whose cell is free and quota is not full.

    This reduces `remaining`, and sets the mask `selected` and `Selection.needed`.
    """
    # The candidates of one cell share one flag in `is_taken`.
    is_taken, flag_of, flag = np.empty(cells.size, np.uint8), np.empty(cells.size, np.uint32), 0
    for i in range(cells.size):
        flag += cells[i] != cells[max(i - 1, 0)]
        flag_of[i], is_taken[i] = flag, False
    for i in order:
        pool, target = pool_of[groups[i]], targets[i]
        if remaining[pool, target] == 0 or is_taken[flag_of[i]]:
            continue
        selected[i] = is_taken[flag_of[i]] = True
        remaining[pool, target] -= 1
        limit -= 1
        if remaining[pool, target] == 0:
            needed[pool, target] = keys[i]
        if limit == 0:
            for pool in range(len(needed)):
                for k in range(remaining.shape[1]):
                    needed[pool, k] = max(needed[pool, k], keys[i])
            return


def _by_cuts(candidates: ByTile[Candidates], request: Request, context: Context) -> Selection:
    parts, quota = candidates.parts(), request.quota.ravel()
    cuts = Cuts.taking_all(quota)
    while True:
        higher, asking = find_cuts(partial(_asking, request, cuts), parts, quota, context)
        if not (asking > quota).any():
            break
        cuts = Cuts(*(np.where(asking > quota, *pair) for pair in zip(higher, cuts, strict=True)))
    limit = np.array([request.limit])
    last = Cuts.taking_all(limit)
    if asking.sum() > request.limit:
        last = find_cuts(partial(_asking_any, request, cuts), parts, limit, context)[0]

    def masks() -> Iterator[tuple[Tile, Candidates, Array]]:
        for tile, rows in candidates:
            selected = _choices(request, cuts, rows)
            yield tile, rows, selected & last.take(0, rows.keys, rows.cells)

    # A quota that is exactly full has no cut, so it is not known how low its keys went.
    needed = np.maximum(np.where(quota > 0, cuts.keys, np.uint64(0)), last.keys[0])
    return Selection(masks(), needed.reshape(request.quota.shape))


def _asking(request: Request, cuts: Cuts, part: TilePart[Candidates]) -> Ranking:
    rows = part.load()
    rows = taken(rows, _choices(request, cuts, rows))
    return Ranking(request.quota_index(rows), rows.keys, rows.cells, np.ones(len(rows.cells)))


def _asking_any(request: Request, cuts: Cuts, part: TilePart[Candidates]) -> Ranking:
    rows = _asking(request, cuts, part)
    return rows._replace(contests=np.zeros_like(rows.contests))


def _choices(request: Request, cuts: Cuts, rows: Candidates) -> Array:
    """Return a mask of each cell's best candidate among those that their quota's cut takes."""
    classes = request.quota.shape[1]
    rank = np.zeros(classes, np.uint8) if request.class_rank is None else request.class_rank
    return _first_choices(*rows, request.pool_of, rank, *cuts)


@kernel
def _first_choices(
    cells: Array,
    groups: Array,
    targets: Array,
    keys: Array,
    pool_of: Array,
    rank: Array,
    cut_keys: Array,
    cut_cells: Array,
) -> Array:
    chosen, best = np.zeros(cells.size, np.bool_), -1
    for i in range(cells.size):
        quota = pool_of[groups[i]] * rank.size + targets[i]
        cut = cut_keys[quota]
        if keys[i] < cut or (keys[i] == cut and cells[i] > cut_cells[quota]):
            continue
        if best >= 0 and cells[best] == cells[i]:
            own, other = rank[targets[i]], rank[targets[best]]
            if own > other or (own == other and keys[i] <= keys[best]):
                continue
            chosen[best] = False
        chosen[i], best = True, i
    return chosen
