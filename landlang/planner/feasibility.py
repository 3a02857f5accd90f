"""Decide whether the rules can all hold until the last step, and if not, which of them conflict.

The rules are feasible if some plan in whole cells keeps all the cell rules and hard limits. Demand
plays no part in this. Each function here raises `Undecided` if the solver can neither find a plan
nor prove that there is none.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import CellGroups, merge_alike
from landlang.planner.solver.exhaustive import search_all_paths
from landlang.planner.solver.path_plan import PathPlan, headroom
from landlang.planner.solver.programme import Programme
from landlang.planner.solver.stepwise import plan_stepwise

# If more than this many parts of limits need change, it is faster to try one step at a time first.
MANY_DEADLINES = 12


@dataclass(frozen=True)
class Conflict:
    """Rules that cannot hold together. If any one of them is removed, the others can hold."""

    rules: tuple[int, ...]
    # The area by which the best plan exceeds the limits, in nominal cells. It is 0 if the rules
    # could hold in fractions of cells, but not in whole cells.
    excess: float


def feasible_plan(constraints: Constraints, groups: CellGroups) -> PathPlan | None:
    """Return a plan in whole cells that keeps every rule to the end, or None if there is none.

    `groups` should already be merged by `merge_alike`.
    """
    constraints = constraints.without_soft_limits()
    horizon = constraints.steps - groups.step
    # Count the parts of limits that would be exceeded in some step if no cell changed.
    deadlines = sum(
        (room < -TOLERANCE).any(axis=0).sum() for room in headroom(constraints, groups, horizon)
    )
    if not deadlines:
        return PathPlan(
            np.empty(0, np.int64), np.empty((0, horizon), np.uint8), np.empty(0, np.int64)
        )

    def stepwise() -> PathPlan | None:
        return plan_stepwise(constraints, groups, eager=False) or plan_stepwise(
            constraints, groups, eager=True
        )

    if deadlines > MANY_DEADLINES and (plan := stepwise()):
        return plan
    programme = Programme(constraints, groups, horizon)
    if not programme.solve_relaxed():
        return None
    return programme.round_to_cells() or stepwise() or search_all_paths(programme)


def can_hold(constraints: Constraints, groups: CellGroups) -> bool:
    """Return whether some plan keeps every rule to the end. `groups` need not be merged."""
    return feasible_plan(constraints, merge_alike(constraints, groups)[0]) is not None


def conflicts(constraints: Constraints, groups: CellGroups) -> Iterator[Conflict]:
    """Yield conflicts until the rules that are left can hold. No rule is in two of them."""
    constraints = constraints.without_soft_limits()
    rules = constraints.rules
    while not can_hold(constraints.restricted_to(rules), groups):
        conflicting = _minimal_conflict(constraints, groups, [], rules)
        subset = constraints.restricted_to(conflicting)
        programme = Programme(
            subset, merge_alike(subset, groups)[0], constraints.steps, measure_excess=True
        )
        programme.solve_relaxed()
        yield Conflict(tuple(sorted(conflicting)), programme.excess)
        rules = [rule for rule in rules if rule not in conflicting]


def _minimal_conflict(
    constraints: Constraints, groups: CellGroups, kept: list[int], suspects: list[int]
) -> list[int]:
    """Return a subset of `suspects` that conflicts with `kept`, and has no rule to spare.

    The rules in `kept` can hold alone, but not together with all the suspects. The method is
    QuickXplain, which halves the suspects at each level.
    """
    if len(suspects) == 1:
        return suspects
    half = len(suspects) // 2
    early, late = suspects[:half], suspects[half:]
    if not can_hold(constraints.restricted_to(kept + early), groups):
        return _minimal_conflict(constraints, groups, kept, early)
    late = _minimal_conflict(constraints, groups, kept + early, late)
    if not can_hold(constraints.restricted_to(kept + late), groups):
        return late
    return _minimal_conflict(constraints, groups, kept + late, early) + late
