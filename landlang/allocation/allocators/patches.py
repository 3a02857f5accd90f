"""Patches grown from seeds, to sizes drawn from the mapped history."""

import heapq
from collections import Counter
from typing import Any

import numpy as np
from scipy import ndimage

from landlang.allocation.engine.allocation import Allocation, no_floors
from landlang.allocation.engine.score import Bids, scores_of
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.raster.kernel import kernel
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.options.allocators import Patches
from landlang.tasks.context import Context

# Patches grow over the best-scoring land, this many times as much as the step needs.
BREADTH = 24
MOST_CANDIDATES = 20_000_000


def calibrate(
    options: Patches, before: TiledRaster, after: TiledRaster, cell_area: float, context: Context
) -> dict[str, Any]:
    """For each class, the sizes of its new patches (8-connected, cut at tile edges)."""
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

    counts = sum(context.map(sizes, after.tiles()), Counter())
    return {"sizes": sorted([*patch, count] for patch, count in counts.items())}


def allocate(options: Patches, turn: AllocationInput, context: Context) -> Changes:
    draft = Allocation(options, turn, context)
    offers = _fertile_land(draft)
    scores = scores_of(offers.keys)
    names = offers.cells * draft.classes + offers.targets
    luck = uniforms(stream(turn.seed, turn.run, turn.year, "seeds"), names)
    sizes = _sizes(turn, offers.targets, names)
    lists = draft.lists(offers.groups, offers.targets)
    seeds = np.argsort(luck / scores, kind="stable")
    room = draft.left.ravel().copy()
    width = turn.classes.shape[1]
    draft.take(offers, _grow(seeds, sizes, names, scores, lists, room, draft.classes, width))
    return draft.finish()


def _fertile_land(draft: Allocation) -> Bids:
    """Each conversion's best bids, in the order of cell and class."""
    contest = draft.contest()
    breadth = min(BREADTH, max(2, MOST_CANDIDATES / draft.left.sum()))
    sample = draft.sample(contest, draft.left)
    lists = draft.lists(sample.groups, sample.targets)
    floors = no_floors(draft.left)
    for index in np.flatnonzero(draft.left):
        keys = np.sort(sample.keys[lists == index])
        depth = int(breadth * draft.left.flat[index] / draft.stride) + 8
        floors.flat[index] = keys[-depth] if depth < keys.size else 0
    offers = draft.collect(contest, floors)
    order = np.argsort(offers.cells, kind="stable")
    return Bids(*(column[order] for column in offers))


def _sizes(turn: AllocationInput, targets: Array, names: Array) -> Array:
    """The size that each bid's patch would have, were it a seed."""
    draws = uniforms(stream(turn.seed, turn.run, turn.year, "sizes"), names)
    if "mean" in turn.calibration:
        keep_growing = max(1 - 1 / turn.calibration["mean"], 1e-12)
        return 1 + (np.log(draws) / np.log(keep_growing)).astype(np.int64)
    history = np.array(turn.calibration.get("sizes") or [[0, 1, 1]])
    sizes = np.ones(targets.size, np.int64)
    for target in np.unique(targets):
        own = history[history[:, 0] == target]
        _, size, count = (own if len(own) else history).T
        chosen = targets == target
        sizes[chosen] = size[np.searchsorted(np.cumsum(count) / count.sum(), draws[chosen])]
    return sizes


@kernel
def _grow(
    seeds: Array,
    sizes: Array,
    names: Array,
    scores: Array,
    lists: Array,
    room: Array,
    classes: int,
    width: int,
) -> Array:
    """From each seed in turn, take the neighbour with the best score over its distance."""
    slots = np.searchsorted(names, names - names % classes)
    taken = np.zeros(names.size, np.bool_)
    won = np.zeros(names.size, np.bool_)
    for seed in seeds:
        if room[lists[seed]] == 0 or taken[slots[seed]]:
            continue
        target, left = names[seed] % classes, sizes[seed]
        seed_row, seed_col = divmod(names[seed] // classes, width)
        frontier = [(0.0, seed)]
        while left > 0 and len(frontier) > 0:
            _, bid = heapq.heappop(frontier)
            if room[lists[bid]] == 0 or taken[slots[bid]]:
                continue
            won[bid] = taken[slots[bid]] = True
            room[lists[bid]] -= 1
            left -= 1
            row, col = divmod(names[bid] // classes, width)
            for y in range(row - 1, row + 2):
                for x in range(max(col - 1, 0), min(col + 2, width)):
                    name = (y * width + x) * classes + target
                    at = np.searchsorted(names, name)
                    if at < names.size and names[at] == name and not taken[slots[at]]:
                        distance = np.hypot(y - seed_row, x - seed_col)
                        heapq.heappush(frontier, (-scores[at] / distance, at))
    return won
