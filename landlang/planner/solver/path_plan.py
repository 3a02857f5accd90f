"""How many cells of each kind take each path of classes, and what that does to the limits."""

from dataclasses import dataclass

import numpy as np

from landlang.planner.constraints import Constraints, Limit
from landlang.planner.groups import CellGroups
from landlang.raster.tiled import Array


@dataclass(frozen=True)
class PathPlan:
    """Cells on no path stay as they are."""

    group: Array
    paths: Array  # uint8 [path, step]: the class after each step
    cells: Array

    def first_moves(self, groups: CellGroups, classes: int) -> Array:
        moves = np.zeros((len(groups.cells), classes), np.int64)
        np.add.at(moves, (self.group, self.paths[:, 0]), self.cells)
        moves[np.arange(len(moves)), groups.classes] = 0
        return moves


def rooms(
    constraints: Constraints, groups: CellGroups, horizon: int, placing: bool = False
) -> list[Array]:
    """For each limit, [step, part]: how far change may raise what it measures.

    Unequal cells cannot fill a yearly cap exactly, so steps count on one cell less, except for the
    one being placed.
    """
    found = []
    for limit in constraints.limits:
        room = limit.upper_bound[groups.step : groups.step + horizon] - groups.standing(limit)
        if limit.flow:
            room[int(placing) :] = np.maximum(room[int(placing) :] - constraints.largest_cell, 0)
        if limit.soft:
            room[1:] = np.inf
        found.append(room)
    return found


def effects(limit: Limit, groups: CellGroups, group: Array, paths: Array) -> Array:
    """[path, step]: how far one cell on a path raises what a limit measures."""
    origin = groups.classes[group]
    before = np.column_stack([origin, paths[:, :-1]])
    raised = limit.effect[before, paths] - limit.effect[origin, origin][:, None]
    return raised * groups.cell_area[group, None]


def usage(constraints: Constraints, groups: CellGroups, plan: PathPlan) -> list[Array]:
    """For each limit, [step, part]: the room that a plan takes."""
    found = []
    for limit in constraints.limits:
        used = np.zeros((limit.upper_bound.shape[1] + 1, plan.paths.shape[1]))
        raised = effects(limit, groups, plan.group, plan.paths) * plan.cells[:, None]
        np.add.at(used, limit.part[groups.strata[plan.group]], raised)
        found.append(used[:-1].T)
    return found
