"""Telling the cells that `target A -> B` added from those that the trend converted.

The planner assumes that every such conversion in the rule's zone must keep its new class. Only the
added area must. The rest is set free here, so that the rule does not slow the trend's own turnover.
"""

import numpy as np

from landlang.allocation.inputs import Changes
from landlang.planner import additions
from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import CellGroups
from landlang.raster.tiled import TiledRaster
from landlang.simulation.state import LandState


def with_only_additions_held(
    land: LandState,
    before: CellGroups,
    changes: Changes,
    constraints: Constraints,
    scores: TiledRaster,
) -> LandState:
    """Return the land after `changes`, where the best cells of each part count as added."""
    taken = np.zeros(len(changes.cells), bool)
    for limit in additions.floors(constraints, before.step):
        part = limit.part[before.strata[changes.groups]]
        converted = limit.coefficients[before.classes[changes.groups], changes.targets] < 0
        found = np.flatnonzero(converted & (part >= 0))
        own = Changes(*(column[found] for column in changes))
        order = np.lexsort((own.cells, -land.scores(own, scores), taken[found], part[found]))
        found, areas = found[order], land.areas(own)[order]
        ahead = areas.cumsum() - areas
        ahead -= ahead[np.searchsorted(part[found], part[found])]
        added = ahead < -limit.upper_bound[before.step, part[found]] - TOLERANCE
        taken[found[added]] = True
        others = Changes(*(column[found[~added]] for column in changes))
        land = land.forgetting(others, additions.stays(constraints)[limit.rule])
    return land
