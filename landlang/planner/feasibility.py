"""Decide whether the rules can all hold until the last step.

The rules are feasible if some plan in whole cells keeps all the cell rules and hard limits. Demand
plays no part in this. Each function here raises `Undecided` if the solver can neither find a plan
nor prove that there is none.
"""

import numpy as np

from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import CellGroups, merge_alike
from landlang.planner.solver.exhaustive import Undecided, search_all_paths
from landlang.planner.solver.path_plan import PathPlan, headroom
from landlang.planner.solver.programme import Programme
from landlang.planner.solver.stepwise import plan_stepwise

# If more than this many parts of limits need change, it is faster to try one step at a time first.
MANY_DEADLINES = 12


def feasible_plan(
    constraints: Constraints, groups: CellGroups, exhaustive: bool = True
) -> PathPlan | None:
    """Return a plan in whole cells that keeps every rule to the end, or None if there is none.

    `groups` should already be merged by `merge_alike`.
    """
    constraints = constraints.without_soft_limits()
    horizon = constraints.steps - groups.step
    deadlines = count_deadlines(constraints, groups)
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
    if plan := programme.round_to_cells() or stepwise():
        return plan
    if not exhaustive:
        raise Undecided
    return search_all_paths(programme)


def count_deadlines(constraints: Constraints, groups: CellGroups) -> int:
    """Count the parts of limits that would be exceeded in some step if no cell changed."""
    rooms = headroom(constraints, groups, constraints.steps - groups.step)
    return sum(int((room < -TOLERANCE).any(axis=0).sum()) for room in rooms)


def can_hold(constraints: Constraints, groups: CellGroups, exhaustive: bool = True) -> bool:
    """Return whether some plan keeps every rule to the end. `groups` need not be merged."""
    if not count_deadlines(constraints.without_soft_limits(), groups):
        return True
    return feasible_plan(constraints, merge_alike(constraints, groups)[0], exhaustive) is not None
