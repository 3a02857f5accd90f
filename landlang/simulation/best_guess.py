"""The best guess for each cell: a run's changes, moved to the cells where they are likeliest."""

import numpy as np

from landlang.allocation import dispatch
from landlang.allocation.engine.working_map import write_changed
from landlang.allocation.inputs import NO_CHANGES, AllocationInput, Quotas
from landlang.raster.tiled import Array, TiledRaster
from landlang.simulation.state import LandState
from landlang.study.options.allocators import Ranked
from landlang.tasks.context import Context


def write_best_guess(
    land: LandState,
    flows: Array,
    chances: TiledRaster,
    seed: int,
    out: TiledRaster,
    context: Context,
) -> None:
    """Write the map with `flows` [group, class] from the start `land`, by the highest chances.

    Changes move only within a group. No rule can tell two cells of a group apart, so this map has
    as many cells of each conversion in each zone as the run's last map has.
    """
    groups, changes = land.groups, NO_CHANGES
    if flows.any():
        pools = np.arange(len(flows), dtype=np.int32)
        weight = np.ones(flows.shape, np.float32)
        quotas = Quotas(groups.classes.astype(np.uint8), pools, flows > 0, weight, flows)
        given = AllocationInput(land.classes, land.group_map, chances, quotas, seed, 0, 0, 0)
        changes = dispatch.allocate(Ranked(), given, context)
    write_changed(land.classes, changes, out, context)
