"""What one step should come nearest to: first demand's class totals, then its flows."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from landlang.planner.constraints import Constraints
from landlang.planner.groups import MOVED, CellGroups
from landlang.planner.solver.programme import Objective
from landlang.raster.tiled import Array

# Costs for each cell, each order of magnitude outweighing any chain of those below it.
TOTAL = 2e3
# Where a plan sees kinds of unequal cells: too little to pay for swapping large ones for small.
TOTAL_IF_UNEQUAL = 5.0
UNSEEN = 100.0
AGAIN = 30.0  # a second change in one period
RELOCATED = 1e-2
# A flow costs more for each further slice that it is cut or raised by, so that a shortfall or a
# surplus is shared between flows in proportion. Cutting is cheaper than raising.
CUTS = np.linspace(0, 1, 9)
CUT_COSTS = np.linspace(1.0, 1.35, len(CUTS) - 1)
RISES = np.array([0, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16, np.inf])
RISE_COSTS = np.linspace(3.0, 3.4, len(RISES) - 1)


@dataclass(frozen=True)
class StepDemand:
    """What demand asks of one step, in cells."""

    totals: Array  # [district, class]
    flows: Array  # [district, source, target]
    usual: Array  # the same: each flow's usual size in a step; 0 if it was never seen
    oddness: Array  # [source, target] from 0 to 1: how far-fetched an unseen conversion is


def objective_for(
    wish: StepDemand, constraints: Constraints, groups: CellGroups, near: Array, pinned: Array
) -> Objective:
    """`near` [kind, class] is a trial placement. Staying close to it keeps the planner, which sees
    no potentials, from deciding where change goes. `pinned` kinds are the last to take on more."""
    classes, count = constraints.classes, len(groups.cells)
    district, source = constraints.district[groups.strata], groups.classes
    group, target = np.nonzero(source[:, None] != np.arange(classes))
    arc, home = group * classes + target, district[group] * classes
    usual = np.maximum(wish.usual, wish.flows).ravel()
    seen = np.flatnonzero(usual)
    flow = (home + source[group]) * classes + target
    familiar = usual[flow] > 0

    cost = np.zeros(count * classes)
    cost[arc] = ~familiar * UNSEEN * (1 + wish.oddness[source[group], target] / 4)
    cost[arc] += AGAIN * groups.state[group, MOVED]
    cost[arc] += RELOCATED / 2 * pinned[group]

    totals = wish.totals.size
    placed = np.flatnonzero(near)
    trial = totals + len(seen) + np.arange(len(placed))
    entries = [
        (1, home + target, arc),
        (-1, home + source[group], arc),
        (1, totals + np.searchsorted(seen, flow[familiar]), arc[familiar]),
        (1, trial, placed),
    ]
    present = np.bincount(district * classes + source, groups.cells, totals)
    flows = wish.flows.ravel()[seen]
    values = [wish.totals.ravel() - present, flows, near.ravel()[placed]]

    every, flow_rows = np.arange(totals), totals + np.arange(len(seen))
    cuts = np.diff(np.round(flows[:, None] * CUTS))
    rises = np.diff(np.round(usual[seen, None] * RISES))
    total = TOTAL_IF_UNEQUAL if np.ptp(groups.cell_area) else TOTAL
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
    """Blocks of broadcastable fields, as one flat array for each field."""
    flat = [[field.ravel() for field in np.broadcast_arrays(*block)] for block in blocks]
    return [np.concatenate(column) for column in zip(*flat, strict=True)]
