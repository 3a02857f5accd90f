"""Call the allocator that a model's options name."""

import importlib
from typing import Any

import numpy as np

from landlang.allocation.by_tile import ByTile, taken
from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.engine.score import Candidates
from landlang.allocation.engine.select import select
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import TiledRaster
from landlang.study.options.allocators import Scored
from landlang.tasks.context import Context


def calibrate(
    options: Scored, before: TiledRaster, after: TiledRaster, cell_area: float, context: Context
) -> dict[str, Any]:
    """Return what the allocator learns from the two maps of the last interval.

    The result is empty for an allocator that has no `calibrate` function.
    """
    module = importlib.import_module(options.implementation)
    if not hasattr(module, "calibrate"):
        return {}
    return dict(module.calibrate(options, before, after, cell_area, context))


def allocate(options: Scored, inputs: AllocationInput, context: Context) -> Changes:
    """Return the cells that the allocator chooses to fill the quotas."""
    changes: Changes = importlib.import_module(options.implementation).allocate(
        options, inputs, context
    )
    return changes


def adjust(options: Scored, inputs: AllocationInput, earlier: Changes, context: Context) -> Changes:
    """Return the `earlier` changes, adjusted as little as possible to fit new quotas.

    Where a quota has fallen, cells are dropped at random. Where it has risen, the cells with the
    best scores are added.
    """
    allocation = Allocation(options, inputs, context)
    key = stream(inputs.seed, inputs.run, inputs.year, "amend")
    candidates: ByTile[Candidates] = ByTile()
    for tile, rows in earlier:
        keys = (uniforms(key, rows.cells) * 2**52).astype(np.uint64)
        candidates.add(tile, Candidates(rows.cells, rows.groups, rows.targets, keys), context)
    kept = select(candidates, allocation.request(allocation.remaining), context)
    for (tile, rows), (_, _, mask) in zip(earlier, kept.masks, strict=True):
        allocation.record(tile, taken(rows, mask))
    del candidates, kept  # The last round needs their memory.
    return allocation.finish()
