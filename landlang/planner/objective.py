"""The objective of one step: come near to demand's class totals first, and then to its flows."""

import numpy as np
from scipy import sparse

from landlang.demand.schedule import StepDemand
from landlang.planner.constraints import Constraints
from landlang.planner.groups import MOVED, CellGroups
from landlang.planner.solver.programme import Objective
from landlang.raster.tiled import Array

# These are costs for each cell. Each is large enough to outweigh any chain of the smaller ones.
MISSED_TOTAL = 2e3
# With unequal cells it is lower. Otherwise a plan would swap many large cells for small ones, only
# to come a little nearer to the totals.
MISSED_TOTAL_IF_UNEQUAL = 5.0
UNSEEN = 100.0  # a conversion that the maps never showed
AGAIN = 30.0  # a second change in one period
RELOCATED = 1e-2  # a change that the last trial placed in another group
# A flow is cut or raised in slices, and each slice costs more than the one before. So a shortfall
# or a surplus is shared among the flows in proportion. Cutting is cheaper than raising.
CUTS = np.linspace(0, 1, 9)
CUT_COSTS = np.linspace(1.0, 1.35, len(CUTS) - 1)
RISES = np.array([0, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16, np.inf])
RISE_COSTS = np.linspace(3.0, 3.4, len(RISES) - 1)


def objective_for(
    demand: StepDemand,
    constraints: Constraints,
    groups: CellGroups,
    previous: Array,
    split_off: Array,
) -> Objective:
    """Return the objective, with one row for each total, each flow and each earlier move.

    `previous` [group, class] is what the last trial moved. The plan stays close to it, because the
    planner sees no potentials and should not decide where change goes. Groups that are `split_off`
    are the last to be given more change.
    """
    classes, count = constraints.classes, len(groups.cells)
    district, source = constraints.district[groups.strata], groups.classes
    group, target = np.nonzero(source[:, None] != np.arange(classes))
    arc, home = group * classes + target, district[group] * classes
    usual = np.maximum(demand.usual, demand.flows).ravel()
    seen = np.flatnonzero(usual)
    flow = (home + source[group]) * classes + target
    familiar = usual[flow] > 0

    cost = np.zeros(count * classes)
    cost[arc] = ~familiar * UNSEEN * (1 + demand.implausibility[source[group], target] / 4)
    cost[arc] += AGAIN * groups.state[group, MOVED]
    cost[arc] += RELOCATED / 2 * split_off[group]

    totals = demand.totals.size
    placed = np.flatnonzero(previous)
    trial = totals + len(seen) + np.arange(len(placed))
    entries = [
        (1, home + target, arc),
        (-1, home + source[group], arc),
        (1, totals + np.searchsorted(seen, flow[familiar]), arc[familiar]),
        (1, trial, placed),
    ]
    present = np.bincount(district * classes + source, groups.cells, totals)
    flows = demand.flows.ravel()[seen]
    values = [demand.totals.ravel() - present, flows, previous.ravel()[placed]]

    every, flow_rows = np.arange(totals), totals + np.arange(len(seen))
    cuts = np.diff(np.round(flows[:, None] * CUTS))
    rises = np.diff(np.round(usual[seen, None] * RISES))
    total = MISSED_TOTAL_IF_UNEQUAL if np.ptp(groups.cell_area) else MISSED_TOTAL
    slacks = [
        (1, every, np.inf, total),
        (-1, every, np.inf, total),
        (1, flow_rows[:, None], cuts, CUT_COSTS),
        (-1, flow_rows[:, None], rises, RISE_COSTS),
        (1, trial, np.inf, RELOCATED),
        (-1, trial, np.inf, 0.0),
    ]
    sign, row, width, price = _columns(slacks)
    sign, row, width, price = (column[width > 0] for column in (sign, row, width, price))
    height = totals + len(seen) + len(placed)
    signs, rows, arcs = _columns(entries)
    return Objective(
        cost.reshape(count, classes),
        sparse.csc_array((signs, (rows, arcs)), shape=(height, cost.size), dtype=float),
        np.concatenate(values),
        sparse.csc_array((sign, (row, np.arange(len(row)))), shape=(height, len(row)), dtype=float),
        width,
        price,
    )


def _columns(blocks: list[tuple]) -> list[Array]:
    """Broadcast the fields of each block, and return one flat array for each field."""
    flat = [[field.ravel() for field in np.broadcast_arrays(*block)] for block in blocks]
    return [np.concatenate(column) for column in zip(*flat, strict=True)]
