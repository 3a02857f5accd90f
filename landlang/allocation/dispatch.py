"""Running a model's allocator."""

import importlib
from typing import Any

import numpy as np

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.engine.score import Bids
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.raster.rng import stream, uniforms
from landlang.raster.tiled import TiledRaster
from landlang.study.options.allocators import Scored
from landlang.tasks.context import Context


def calibrate(
    options: Scored, before: TiledRaster, after: TiledRaster, cell_area: float, context: Context
) -> dict[str, Any]:
    """What the allocator learns from the last mapped interval, if it learns anything."""
    module = importlib.import_module(options.implementation)
    if not hasattr(module, "calibrate"):
        return {}
    return dict(module.calibrate(options, before, after, cell_area, context))


def allocate(options: Scored, turn: AllocationInput, context: Context) -> Changes:
    changes: Changes = importlib.import_module(options.implementation).allocate(
        options, turn, context
    )
    return changes


def amend(options: Scored, turn: AllocationInput, earlier: Changes, context: Context) -> Changes:
    """An earlier placement with as few cells dropped and added as new quotas need."""
    draft = Allocation(options, turn, context)
    luck = uniforms(stream(turn.seed, turn.run, turn.year, "amend"), earlier.cells)
    offers = Bids(earlier.cells, earlier.groups, earlier.targets, (luck * 2**52).astype(np.uint64))
    draft.take(offers, draft.award(offers, draft.left)[0])
    return draft.finish()
