"""The `patches` allocator grows compact patches of new land from seed cells.

Seeds are drawn at random, and a cell with a higher score tends to be drawn earlier. Each seed gets
a size, drawn from the sizes of the new patches in the last interval. The patch then grows one cell
at a time, until it has that size or cannot grow further. Patches grow only over the candidates with
the best scores. Any quota that remains at the end is filled by score alone.

Here a candidate's id is `cell * classes + target`, so ids sort by cell and then by new class.
"""

import heapq
from collections import Counter
from typing import Any

import numpy as np
from scipy import ndimage

from landlang.allocation.engine.allocation import Allocation, lowest_cutoffs
from landlang.allocation.engine.score import Candidates, scores_of
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.raster.kernel import kernel
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.options.allocators import Patches
from landlang.tasks.context import Context

# About this many candidates are collected for each cell that must change.
CANDIDATES_PER_CHANGE = 24
# Fewer are collected if the total would be above this, but never fewer than 2 for each cell.
MAX_CANDIDATES = 20_000_000


def calibrate(
    options: Patches, before: TiledRaster, after: TiledRaster, cell_area: float, context: Context
) -> dict[str, Any]:
    """Return the sizes of the new patches between two maps, as rows of [class, cells, patches].

    Cells that touch at a side or a corner are in the same patch, but a patch ends at the edge of a
    tile. If the `size` option is set, return only that mean size, in cells.
    """
    if options.size is not None:
        return {"mean": max(options.size / cell_area, 1.0)}

    def sizes(tile: Tile) -> Counter[tuple[int, int]]:
        old, new = before.get(tile), after.get(tile)
        gained = np.where((old != new) & (old != OUTSIDE), new, OUTSIDE)
        found: Counter[tuple[int, int]] = Counter()
        for target in np.flatnonzero(np.bincount(gained.ravel())[:OUTSIDE]).tolist():
            labels, _ = ndimage.label(gained == target, np.ones((3, 3)))
            found.update((target, size) for size in np.bincount(labels.ravel())[1:].tolist())
        return found

    histogram = sum(context.map(sizes, after.tiles()), Counter())
    return {"sizes": sorted([*patch, count] for patch, count in histogram.items())}


def allocate(options: Patches, inputs: AllocationInput, context: Context) -> Changes:
    allocation = Allocation(options, inputs, context)
    candidates = _best_candidates(allocation)
    scores = scores_of(candidates.keys)
    ids = candidates.cells * allocation.classes + candidates.targets
    draws = uniforms(stream(inputs.seed, inputs.run, inputs.year, "seeds"), ids)
    sizes = _patch_sizes(inputs, candidates.targets, ids)
    quota_index = allocation.quota_index(candidates.groups, candidates.targets)
    seeds = np.argsort(draws / scores, kind="stable")
    remaining = allocation.remaining.ravel().copy()
    width = inputs.classes.shape[1]
    allocation.accept(
        candidates,
        _grow(seeds, sizes, ids, scores, quota_index, remaining, allocation.classes, width),
    )
    return allocation.finish()


def _best_candidates(allocation: Allocation) -> Candidates:
    """Return the candidates with the best scores for each quota, sorted by id."""
    settings = allocation.round_settings()
    per_change = min(CANDIDATES_PER_CHANGE, max(2, MAX_CANDIDATES / allocation.remaining.sum()))
    sample = allocation.sample(settings, allocation.remaining)
    quota_index = allocation.quota_index(sample.groups, sample.targets)
    cutoffs = lowest_cutoffs(allocation.remaining)
    for index in np.flatnonzero(allocation.remaining):
        keys = np.sort(sample.keys[quota_index == index])
        wanted = int(per_change * allocation.remaining.flat[index] / allocation.stride) + 8
        cutoffs.flat[index] = keys[-wanted] if wanted < keys.size else 0
    candidates = allocation.collect(settings, cutoffs)
    order = np.argsort(candidates.cells, kind="stable")
    return Candidates(*(column[order] for column in candidates))


def _patch_sizes(inputs: AllocationInput, targets: Array, ids: Array) -> Array:
    """Draw the size, in cells, that each candidate's patch will have if it becomes a seed.

    With a given mean size, sizes follow a geometric distribution. Otherwise they follow the mapped
    patches of the same class, or those of all classes if that class had none.
    """
    draws = uniforms(stream(inputs.seed, inputs.run, inputs.year, "sizes"), ids)
    if "mean" in inputs.calibration:
        keep_growing = max(1 - 1 / inputs.calibration["mean"], 1e-12)
        return 1 + (np.log(draws) / np.log(keep_growing)).astype(np.int64)
    history = np.array(inputs.calibration.get("sizes") or [[0, 1, 1]])
    sizes = np.ones(targets.size, np.int64)
    for target in np.unique(targets):
        of_class = history[history[:, 0] == target]
        _, size, count = (of_class if len(of_class) else history).T
        chosen = targets == target
        sizes[chosen] = size[np.searchsorted(np.cumsum(count) / count.sum(), draws[chosen])]
    return sizes


@kernel
def _grow(
    seeds: Array,
    sizes: Array,
    ids: Array,
    scores: Array,
    quota_index: Array,
    remaining: Array,
    classes: int,
    width: int,
) -> Array:
    """Grow a patch from each seed in order, and return a mask of the selected candidates.

    A patch always adds the neighbour that has the highest score divided by its distance from the
    seed. `remaining` is reduced in place.
    """
    # The candidates of one cell share one flag in `taken`, at the index of the first of them.
    first_of_cell = np.searchsorted(ids, ids - ids % classes)
    taken = np.zeros(ids.size, np.bool_)
    selected = np.zeros(ids.size, np.bool_)
    for seed in seeds:
        if remaining[quota_index[seed]] == 0 or taken[first_of_cell[seed]]:
            continue
        target, cells_to_add = ids[seed] % classes, sizes[seed]
        seed_row, seed_col = divmod(ids[seed] // classes, width)
        frontier = [(0.0, seed)]
        while cells_to_add > 0 and len(frontier) > 0:
            _, candidate = heapq.heappop(frontier)
            if remaining[quota_index[candidate]] == 0 or taken[first_of_cell[candidate]]:
                continue
            selected[candidate] = taken[first_of_cell[candidate]] = True
            remaining[quota_index[candidate]] -= 1
            cells_to_add -= 1
            row, col = divmod(ids[candidate] // classes, width)
            for y in range(row - 1, row + 2):
                for x in range(max(col - 1, 0), min(col + 2, width)):
                    neighbour_id = (y * width + x) * classes + target
                    at = np.searchsorted(ids, neighbour_id)
                    if at < ids.size and ids[at] == neighbour_id and not taken[first_of_cell[at]]:
                        distance = np.hypot(y - seed_row, x - seed_col)
                        heapq.heappush(frontier, (-scores[at] / distance, at))
    return selected
