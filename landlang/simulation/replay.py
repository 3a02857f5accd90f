"""Replaying a simulation that ran without some rules, to count what those rules turn away."""

from collections.abc import Iterable
from dataclasses import replace

from landlang.demand.counts import LandCounts
from landlang.planner.constraints import Constraints
from landlang.planner.turned_away import TurnedAwayCounter
from landlang.raster.tiled import Array, TiledRaster
from landlang.simulation.ledger import Ledger
from landlang.simulation.state import StartLand, open_land
from landlang.tasks.context import Context

# By the index of a rule: the m2 that it turned away in each year in which it was binding.
TurnedAway = dict[int, dict[int, float]]


def replay(
    start: StartLand,
    constraints: Constraints,
    counts: LandCounts,
    rules: list[int],
    maps: Iterable[TiledRaster],
    context: Context,
) -> TurnedAwayCounter:
    """Go through `maps`, which were simulated without `rules`, and count what breaks each rule."""
    counter = TurnedAwayCounter(constraints, rules)
    with open_land(start, constraints, counts, context) as land:
        for later in maps:
            changes = land.changes_to(later, context)
            moves = land.count_moves(changes, constraints.classes)
            counter.add(land.groups, moves)
            land = replace(land.after(constraints, changes, moves, None, context), classes=later)
    return counter


def by_binding_year(rule: int, areas: Array, ledger: Ledger) -> dict[int, float]:
    """Assign the area that breaks a rule in each step to the years in which the rule was binding.

    While a limit has room to spare, other rules are holding that change back. So its area is kept
    until the next year in which the limit binds.
    """
    years, pending = {}, 0.0
    for entry, area in zip(ledger.years, areas.tolist(), strict=True):
        pending += area
        if entry.binding.get(rule, area > 0):
            years[entry.year], pending = pending, 0.0
    return years
