"""The `patches` allocator grows compact patches of new land from seed cells.

Seeds are drawn at random, and a cell with a higher score tends to be drawn earlier. Each seed gets
a size, drawn from the sizes of the new patches in the last interval. The patch then grows one cell
at a time, until it has that size or cannot grow further. Patches grow only over the candidates with
the best scores. Any quota that remains at the end is filled by score alone.

Here a candidate's id is `cell * classes + target`, so ids sort by cell and then by new class.
"""

from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import ndimage

from landlang.allocation.by_tile import ByTile, TilePart, joined, rows_in_memory, taken
from landlang.allocation.cuts import Ranking, find_cuts
from landlang.allocation.engine.allocation import Allocation, lowest_cutoffs
from landlang.allocation.engine.growth import GrowthTable, grow
from landlang.allocation.engine.score import Candidates, scores_of
from landlang.allocation.engine.select import Request, best_first
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.study.options.allocators import Patches
from landlang.tasks.context import Context

# About this many candidates are collected for each cell that must change.
CANDIDATES_PER_CHANGE = 24
# Fewer are collected if the total would be above this, but never fewer than 2 for each cell.
MAX_CANDIDATES = 20_000_000
# The edges of a band of seeds lie this far apart in a sorted sample of the seeds.
SAMPLE_PER_BAND = 64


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
    _grow_patches(allocation, _best_candidates(allocation))
    return allocation.finish()


def _best_candidates(allocation: Allocation) -> ByTile[Candidates]:
    """Return the candidates with the best scores for each quota."""
    settings, quota, stride = allocation.round_settings(), allocation.remaining, allocation.stride
    per_change = min(CANDIDATES_PER_CHANGE, max(2, MAX_CANDIDATES / quota.sum()))
    wanted = ((per_change * quota / stride).astype(np.int64) + 8) * (quota > 0)
    sample = allocation.collect(settings, lowest_cutoffs(quota), stride)
    ranking = partial(_by_score, allocation.request(quota))
    cuts = find_cuts(ranking, sample.parts(), wanted.ravel(), allocation.context)[0]
    return allocation.collect(settings, cuts.keys.reshape(quota.shape))


def _by_score(request: Request, part: TilePart[Candidates]) -> Ranking:
    rows = part.load()
    return Ranking(request.quota_index(rows), rows.keys, rows.cells, np.ones(len(rows.cells)))


def _grow_patches(allocation: Allocation, candidates: ByTile[Candidates]) -> None:
    inputs, context, classes = allocation.inputs, allocation.context, allocation.classes
    request, width = allocation.request(allocation.remaining), inputs.classes.shape[1]
    table = GrowthTable(candidates, request, inputs.classes.shape, context)
    key, unfilled = stream(inputs.seed, inputs.run, inputs.year, "seeds"), request.quota.ravel()
    for seeds in _seeds_in_order(candidates, request, key, context):
        sizes = _patch_sizes(inputs, seeds % classes, seeds)
        for some in table.batches(len(seeds)):
            grow(seeds[some], sizes[some], table.rows, table.starts, unfilled, classes, width)
    allocation.accept(table.selected(candidates))


class _Seeds(NamedTuple):
    keys: Array  # uint64: the highest goes first
    ids: Array
    quota_index: Array


def _seeds_in_order(
    candidates: ByTile[Candidates], request: Request, key: np.uint64, context: Context
) -> Iterator[Array]:
    """Yield the ids of the seeds in bands that fit in memory, until the request's quotas are 0."""
    seeds_of, edges = partial(_seeds_of, request, key), np.empty(0, np.uint64)
    if not candidates.in_memory:
        stride = max(rows_in_memory(context) // 2 // SAMPLE_PER_BAND, 1)
        sample = context.map(partial(_some_keys, seeds_of, stride), candidates.parts())
        edges = np.sort(np.concatenate(list(sample)))[SAMPLE_PER_BAND::SAMPLE_PER_BAND]
    seeds: ByTile[_Seeds] = ByTile()
    starts = {}
    for tile, own, at in context.map(partial(_in_bands, seeds_of, edges), candidates.parts()):
        seeds.add(tile, own, context)
        starts[tile] = at
    for band in range(len(edges), -1, -1):
        if not (seeds.count and request.quota.any()):
            return
        own = joined([p.load(slice(*starts[p.tile][band : band + 2])) for p in seeds.parts()])
        own = taken(own, request.quota.take(own.quota_index) > 0)
        yield own.ids[best_first(own.keys, own.ids)]


def _seeds_of(request: Request, key: np.uint64, part: TilePart[Candidates]) -> _Seeds:
    rows = part.load()
    ids = rows.cells * request.quota.shape[1] + rows.targets
    # The bits of a positive float sort as its value does.
    times = (uniforms(key, ids) / scores_of(rows.keys)).view(np.uint64)
    return _Seeds(~times, ids, request.quota_index(rows).astype(np.int32))


def _some_keys(
    seeds_of: Callable[[TilePart[Candidates]], _Seeds], stride: int, part: TilePart[Candidates]
) -> Array:
    """Return the keys of about 1 seed in `stride`, however few the tile has."""
    seeds = seeds_of(part)
    return np.asarray(seeds.keys[uniforms(stream("bands"), seeds.ids) * stride < 1])


def _in_bands(
    seeds_of: Callable[[TilePart[Candidates]], _Seeds], edges: Array, part: TilePart[Candidates]
) -> tuple[Tile, _Seeds, Array]:
    """Return a tile's seeds from the lowest band to the highest, and where each band starts."""
    seeds = seeds_of(part)
    bands = np.searchsorted(edges, seeds.keys).astype(np.min_scalar_type(len(edges)))
    starts = np.append(0, np.bincount(bands, minlength=len(edges) + 1).cumsum())
    return part.tile, taken(seeds, np.argsort(bands, kind="stable")), starts.astype(np.int32)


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
