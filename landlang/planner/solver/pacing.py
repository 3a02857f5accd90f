"""A quick way to a whole-cell plan that often works: one step at a time, keeping pace."""

from dataclasses import replace

import numpy as np

from landlang.planner.constraints import Constraints
from landlang.planner.groups import CellGroups, Moves, groups_after
from landlang.planner.solver.path_plan import PathPlan, rooms
from landlang.planner.solver.programme import Objective, Programme


def paced(constraints: Constraints, groups: CellGroups, eager: bool) -> PathPlan | None:
    """Each step keeps its own limits, and moves towards later ones: evenly, or if `eager`, as far
    as it can. None proves nothing."""
    origin = np.arange(len(groups.cells))
    paths = np.empty((len(origin), 0), np.uint8)
    group = target = np.empty(0, np.int64)  # The last step's moves are a good start for the next.
    while groups.step < constraints.steps:
        idle = Objective.none(len(origin), constraints.classes)
        programme = Programme(_with_pace(constraints, groups, eager), groups, 1, idle)
        programme.offer(group, target[:, None])
        if not programme.relax(roughly=True) or (plan := programme.whole()) is None:
            return None
        cells = plan.first_moves(groups, constraints.classes)
        after = groups_after(constraints, groups, Moves(cells, cells * groups.cell_area[:, None]))
        live = after.cells > 0
        group, target = np.nonzero(cells)
        parent = np.concatenate([np.arange(len(origin)), group])[live]
        group, target = (np.cumsum(live) - 1)[group[live[group]]], target[live[group]]
        groups = CellGroups(after.step, after.state[live], after.cells[live], after.area[live])
        origin, paths = origin[parent], np.column_stack([paths[parent], groups.classes])
    return PathPlan(origin, paths.astype(np.uint8), groups.cells)


def _with_pace(constraints: Constraints, groups: CellGroups, eager: bool) -> Constraints:
    limits = []
    for limit, room in zip(
        constraints.limits, rooms(constraints, groups, constraints.steps - groups.step), strict=True
    ):
        upper_bound = limit.upper_bound.copy()
        if limit.flow:
            upper_bound[groups.step] = room[0]
        else:
            steps = 1 if eager else np.arange(1, len(room) + 1)[:, None]
            share = np.where(room < 0, np.floor(room / steps), room).min(axis=0)
            upper_bound[groups.step] = np.where(
                share < room[0], groups.standing(limit) + share, np.inf
            )
            limits.append(limit)
        limits.append(replace(limit, upper_bound=upper_bound, soft=not limit.flow))
    return replace(constraints, limits=tuple(limits))
