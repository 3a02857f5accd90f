"""Adjust the limits for a grid whose cells differ in area, such as a grid in degrees.

A plan counts cells, but a limit bounds an area. That area is known only after the allocator has
chosen the cells. So the planner plans with mean areas, makes a trial allocation, and corrects the
limits by the difference before it plans again.
"""

from dataclasses import replace

import numpy as np

from landlang.planner.constraints import TOLERANCE, Constraints, Limit
from landlang.planner.groups import CellGroups, Moves
from landlang.raster.tiled import Array


def with_mean_cells(constraints: Constraints, groups: CellGroups) -> tuple[Constraints, CellGroups]:
    """Return the same problem as if every cell in a part of a limit had that part's mean area.

    In the result, each cell has an area of 1, and each limit counts cells. For example, room for an
    area of 90 in a part whose mean cell is 0.9 becomes room for 100 cells.

    This hides which groups have the larger cells. A plan that knew it would swap thousands of large
    cells for small ones, only to come a few cells nearer to demand.
    """
    unit_groups = _with_unit_cells(groups)
    limits = []
    for limit in constraints.limits:
        room = (limit.upper_bound - groups.limit_value(limit)) / _mean_cell_area(limit, groups)
        limits.append(replace(limit, upper_bound=unit_groups.limit_value(limit) + room))
    return replace(constraints, limits=tuple(limits)), unit_groups


def expected_limit_value(limit: Limit, groups: CellGroups, cells: Array, mean_cells: bool) -> Array:
    """Return the limit's value in each part that a plan expects from moving `cells[group, class]`.

    With `mean_cells`, the plan gives each cell the mean area of its part. Otherwise it gives each
    cell the mean area of its group.
    """
    if not mean_cells:
        return Moves(cells, cells * groups.cell_area[:, None]).limit_value_after(groups, limit)
    unit_groups = _with_unit_cells(groups)
    net_cells = Moves(cells, cells * 1.0).limit_value_after(
        unit_groups, limit
    ) - unit_groups.limit_value(limit)
    return groups.limit_value(limit) + net_cells * _mean_cell_area(limit, groups)


def with_corrected_limits(
    constraints: Constraints,
    groups: CellGroups,
    allocated: Moves,
    margin: float,
    exceeded: list[Array] | None = None,
    mean_cells: bool = False,
) -> Constraints:
    """Return the constraints with each limit corrected for the true area of the `allocated` cells.

    If those cells add 3 more to a limit's value than the plan expected, its bound falls by 3 plus
    `margin`. A limit on a flow is corrected in this step only, and other limits in later steps too.

    If a bound holds when no cell changes, it is not lowered so far that this stops being true. The
    exception is a limit on an area in the parts where a trial has exceeded it. `exceeded` gives
    those parts, as a bool [part] for each limit.
    """
    limits = []
    for index, limit in enumerate(constraints.limits):
        upper_bound, unchanged = limit.upper_bound.copy(), groups.limit_value(limit)
        bounds = upper_bound[groups.step : groups.step + 1 if limit.on_flow else None]
        error = allocated.limit_value_after(groups, limit) - expected_limit_value(
            limit, groups, allocated.cells, mean_cells
        )
        may_stay = unchanged <= bounds + TOLERANCE
        if exceeded and not limit.caps_flow:
            may_stay &= ~exceeded[index]
        bounds[:] = np.maximum(bounds - error - margin, np.where(may_stay, unchanged, -np.inf))
        if limit.on_flow and not limit.caps_flow:  # Each later step may need a part of a cell more.
            upper_bound[groups.step + 1 :] -= margin
        limits.append(replace(limit, upper_bound=upper_bound))
    return replace(constraints, limits=tuple(limits))


def _with_unit_cells(groups: CellGroups) -> CellGroups:
    return replace(groups, area=groups.cells * 1.0)


def _mean_cell_area(limit: Limit, groups: CellGroups) -> Array:
    """Return the mean area of a cell in each part of a limit, or 1 for a part with no cells."""
    cells, area = (
        limit.sum_by_part(groups.strata, amount) for amount in (groups.cells, groups.area)
    )
    return np.where(cells > 0, area / np.maximum(cells, 1), 1)
