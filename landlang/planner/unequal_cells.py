"""Planning in whole cells where cells differ in area."""

from dataclasses import replace

import numpy as np

from landlang.planner.constraints import TOLERANCE, Constraints, Limit
from landlang.planner.groups import CellGroups, Moves
from landlang.raster.tiled import Array


def evened(constraints: Constraints, groups: CellGroups) -> tuple[Constraints, CellGroups]:
    """The same step, with each limit counted in the mean cells of its part.

    Demand is in cells and limits are in area. A plan that knew which kinds have the larger cells
    would swap them for smaller ones by the thousand, to come a few cells nearer to demand.
    """
    alike = _alike(groups)
    limits = []
    for limit in constraints.limits:
        room = (limit.upper_bound - groups.standing(limit)) / _mean_cell(limit, groups)
        limits.append(replace(limit, upper_bound=alike.standing(limit) + room))
    return replace(constraints, limits=tuple(limits)), alike


def expected(limit: Limit, groups: CellGroups, cells: Array, even: bool) -> Array:
    """[part]: what a plan takes a limit to measure after these moves, `evened` or not."""
    if not even:
        return Moves(cells, cells * groups.cell_area[:, None]).measured(groups, limit)
    alike = _alike(groups)
    net = Moves(cells, cells * 1.0).measured(alike, limit) - alike.standing(limit)
    return groups.standing(limit) + net * _mean_cell(limit, groups)


def corrected(
    constraints: Constraints,
    groups: CellGroups,
    placed: Moves,
    margin: float,
    passed: list[Array] | None = None,
    even: bool = False,
) -> Constraints:
    """The book with each limit shifted by how far the cells that were chosen differ from what a
    plan expects of them.

    What standing still would keep stays possible, except in the parts that trials have `passed`.
    """
    limits = []
    for index, limit in enumerate(constraints.limits):
        upper_bound, standing = limit.upper_bound.copy(), groups.standing(limit)
        shifted = upper_bound[groups.step : groups.step + 1 if limit.flow else None]
        error = placed.measured(groups, limit) - expected(limit, groups, placed.cells, even)
        spared = standing <= shifted + TOLERANCE
        if passed and not limit.flow:
            spared &= ~passed[index]
        shifted[:] = np.maximum(shifted - error - margin, np.where(spared, standing, -np.inf))
        limits.append(replace(limit, upper_bound=upper_bound))
    return replace(constraints, limits=tuple(limits))


def _alike(groups: CellGroups) -> CellGroups:
    return replace(groups, area=groups.cells * 1.0)


def _mean_cell(limit: Limit, groups: CellGroups) -> Array:
    cells, area = (limit.tally(groups.strata, amount) for amount in (groups.cells, groups.area))
    return np.where(cells > 0, area / np.maximum(cells, 1), 1)
