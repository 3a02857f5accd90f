"""Replaying the twin, which is the same run without rules, as the rules would have seen it."""

from collections.abc import Collection, Iterable
from dataclasses import replace

from landlang.demand.counts import LandCounts
from landlang.planner import additions
from landlang.planner.constraints import Constraints
from landlang.planner.in_place import TwinStep
from landlang.raster.tiled import TiledRaster
from landlang.simulation.state import StartLand, open_land
from landlang.tasks.context import Context


def replay(
    start: StartLand,
    constraints: Constraints,
    counts: LandCounts,
    periods: Collection[int],
    maps: Iterable[TiledRaster],
    context: Context,
) -> list[TwinStep]:
    """Return the groups and the moves of each step that leads to one of `maps`."""
    # The twin adds no land, so none of its cells is marked as added.
    adding = additions.stays(constraints)
    constraints = constraints.restricted_to([r for r in constraints.rules if r not in adding])
    steps = []
    with open_land(start, constraints, counts, context) as land:
        for step, later in enumerate(maps):
            land = land.in_new_period() if step in periods else land
            changes = land.changes_to(later, context)
            moves = land.count_moves(changes, constraints.classes)
            steps.append(TwinStep(land.groups, moves))
            land = replace(land.after(constraints, changes, moves, None, context), classes=later)
    return steps
