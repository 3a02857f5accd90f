"""An *addition* is the land that `target A -> B` converts on top of the trend."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from landlang.planner.constraints import Constraints, Limit, MinimumStay
from landlang.planner.groups import FIRST_MEMORY, MOVED, CellGroups, allowed_changes
from landlang.planner.in_place import TwinStep
from landlang.raster.tiled import Array


def floors(constraints: Constraints, step: int) -> Iterator[Limit]:
    """Yield the limits that ask for an addition in a step."""
    for limit in constraints.limits:
        adds = limit.on_flow and not limit.caps_flow and not limit.soft
        if adds and np.isfinite(limit.upper_bound[step]).any():
            yield limit


def stays(constraints: Constraints) -> dict[int, int]:
    """Return the column of the state table that marks each rule's added cells, by the rule."""
    return {
        rule.rule: column
        for column, rule in enumerate(constraints.cell_rules, FIRST_MEMORY)
        if isinstance(rule, MinimumStay) and rule.sources is not None
    }


def set_aside(constraints: Constraints, land: CellGroups) -> Array:
    """Return the added cells that must still keep their class, by [district, class]."""
    marked = land.state[:, list(stays(constraints).values())].any(axis=1)
    return land.by_district(constraints, land.cells * marked)


def added_cells(constraints: Constraints, land: CellGroups) -> Array:
    """Return a step's additions [group, class], shared among the groups that may give them.

    Cells that have already changed in this period give only what the others cannot.
    """
    added = np.zeros((len(land.cells), constraints.classes))
    for limit in floors(constraints, land.step):
        may = allowed_changes(constraints, land.state, land.step)
        may &= limit.coefficients[land.classes] < 0
        wanted = np.nan_to_num(-limit.upper_bound[land.step], neginf=0)
        for moved in (0, 1):
            giving = may.any(axis=1) & (land.state[:, MOVED] == moved)
            free = (land.cells - added.sum(axis=1)) * giving
            area = limit.sum_by_part(land.strata, free * land.cell_area)
            share = np.minimum(wanted / np.maximum(area, 1e-30), 1)
            added += (free * np.append(share, 0)[limit.part[land.strata]])[:, None] * may
            wanted = wanted - share * area
    return added


def on_top_of_twin(
    constraints: Constraints, land: CellGroups, added: Array, twin: TwinStep
) -> Iterator[Limit]:
    """Yield soft limits that keep each zone's additions apart from the trend's own conversions.

    Without them, the trend would count towards the target, and the addition could go anywhere.
    """
    for limit in floors(constraints, land.step):
        area = (added * limit.coefficients[land.classes]).sum(axis=1) * land.cell_area
        value = limit.sum_by_part(land.strata, area)
        value += twin.moves.limit_value_after(twin.groups, limit)
        for sign in (1, -1):
            bound = np.full(limit.upper_bound.shape, np.inf)
            bound[land.step] = sign * np.round(value) + constraints.largest_cell
            yield replace(
                limit, coefficients=sign * limit.coefficients, upper_bound=bound, soft=True
            )
