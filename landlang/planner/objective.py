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
UNSEEN = 100.0  # a conversion that the maps never showed, or many times more of one than they did
# Under rules, only a growing class needs its trend at any price. Other misses come in pairs, and a
# pair costs less than UNSEEN. So no lake is drained only because a rule has added a reservoir.
MISSED_TREND = 40.0
# Nor does a growing class take land that is all but permanent, such as a town or a river. That is a
# class which loses land at under this share of the region's rate.
PERMANENT_RATE, PERMANENT = 0.1, 2 * MISSED_TOTAL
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
    classes, district = constraints.classes, constraints.district[groups.strata]
    group, target = np.nonzero(groups.classes[:, None] != np.arange(classes))
    arc, home, flows = group * classes + target, district[group] * classes, demand.flows
    rows = _Rows(len(groups.cells), classes)

    present = groups.by_district(constraints, groups.cells)
    gains = demand.totals - present
    totals = rows.add(gains.ravel())
    rows.entries += [(1, home + target, arc), (-1, home + groups.classes[group], arc)]
    total = MISSED_TOTAL_IF_UNEQUAL if np.ptp(groups.cell_area) else MISSED_TOTAL
    trend = ~demand.stated & bool(constraints.rules)
    for sign, lenient in ((1, trend & (gains <= 0)), (-1, np.broadcast_to(trend, gains.shape))):
        cost = np.where(lenient, min(total, MISSED_TREND), total)
        rows.slacks.append((sign, totals, np.inf, cost.ravel()))

    usual = np.maximum(demand.usual, flows)
    rows.add_flows(
        groups, district, flows, usual, demand.implausibility, bool(trend.any()), whole=True
    )
    losses, land = usual.sum(axis=(0, 2)), present.sum(axis=0)
    permanent = trend & (losses * land.sum() < PERMANENT_RATE * losses.sum() * land)
    unseen = usual[district[group], groups.classes[group], target] == 0
    rows.cost[arc] += PERMANENT * (permanent[groups.classes[group]] & trend[target] & unseen)
    rows.cost[arc] += RELOCATED / 2 * split_off[group]

    placed = np.flatnonzero(previous)
    trial = rows.add(previous.ravel()[placed])
    rows.entries.append((1, trial, placed))
    rows.slacks += [(1, trial, np.inf, RELOCATED), (-1, trial, np.inf, 0.0)]
    return rows.objective()


def flows_objective(
    groups: CellGroups, place: Array, flows: Array, usual: Array, implausibility: Array
) -> Objective:
    """Return an objective that asks for `flows` [place, source, target], and for no totals.

    `place` [group] says where each group lies. The flows need not be whole cells.
    """
    rows = _Rows(len(groups.cells), flows.shape[-1])
    rows.add_flows(groups, place, flows, usual, implausibility, ruled=False, whole=False)
    return rows.objective()


class _Rows:
    """An objective while it is built. An *arc* is a group and a class, as one flat index."""

    def __init__(self, groups: int, classes: int) -> None:
        self.classes, self.cost, self.values = classes, np.zeros(groups * classes), np.empty(0)
        self.entries: list[tuple] = []  # (sign, row, arc)
        self.slacks: list[tuple] = []  # (sign, row, upper bound, cost)

    def add(self, values: Array) -> Array:
        """Add a row for each value that is asked for, and return the numbers of those rows."""
        self.values = np.append(self.values, values)
        return np.arange(len(self.values) - len(values), len(self.values))

    def add_flows(
        self,
        groups: CellGroups,
        place: Array,
        flows: Array,
        usual: Array,
        implausibility: Array,
        ruled: bool,
        whole: bool,
    ) -> None:
        """Add a row for each flow that has a `usual` size. Any other conversion has a cost."""
        classes, source, seen = self.classes, groups.classes, np.flatnonzero(usual)
        group, target = np.nonzero(source[:, None] != np.arange(classes))
        arc = group * classes + target
        flow = (place[group] * classes + source[group]) * classes + target
        familiar = usual.ravel()[flow] > 0
        self.cost[arc] = ~familiar * UNSEEN * (1 + implausibility[source[group], target] / 4)
        self.cost[arc] += AGAIN * groups.state[group, MOVED]

        asked, rounded = flows.ravel()[seen], np.round if whole else np.asarray
        rows = self.add(asked)
        self.entries.append((1, rows[np.searchsorted(seen, flow[familiar])], arc[familiar]))
        cuts = np.diff(rounded(asked[:, None] * CUTS))
        rises = np.diff(rounded(usual.ravel()[seen, None] * RISES))
        costs = np.append(RISE_COSTS[:-1], UNSEEN - 1) if ruled else RISE_COSTS
        self.slacks += [(1, rows[:, None], cuts, CUT_COSTS), (-1, rows[:, None], rises, costs)]

    def objective(self) -> Objective:
        sign, row, width, price = _columns(self.slacks)
        sign, row, width, price = (column[width > 0] for column in (sign, row, width, price))
        signs, rows, arcs = _columns(self.entries)
        height, slacks = len(self.values), np.arange(len(row))
        return Objective(
            self.cost.reshape(-1, self.classes),
            sparse.csc_array((signs, (rows, arcs)), shape=(height, self.cost.size), dtype=float),
            self.values,
            sparse.csc_array((sign, (row, slacks)), shape=(height, len(row)), dtype=float),
            width,
            price,
        )


def _columns(blocks: list[tuple]) -> list[Array]:
    """Broadcast the fields of each block, and return one flat array for each field."""
    flat = [[field.ravel() for field in np.broadcast_arrays(*block)] for block in blocks]
    return [np.concatenate(column) for column in zip(*flat, strict=True)]
