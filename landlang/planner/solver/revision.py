"""Plan one step for thousands of groups, as a revision of the moves that the last trial made.

`programme` would need two rows for each of those moves, and the solver's time grows with the rows.
Here a variable is a number of cells that is added to a move or cut from it, and has bounds in place
of rows. So the solver starts from the last trial's moves, and works only on what must change.

An *arc* is a group and a new class, as one flat index. The arcs that should get more cells are
found by column generation, as in `programme`.
"""

from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import CellGroups, allowed_changes
from landlang.planner.solver.highs import minimise
from landlang.planner.solver.path_plan import headroom
from landlang.planner.solver.programme import (
    HARD_EXCESS_COST,
    MOVE_COST,
    SOFT_EXCESS_COST,
    Objective,
)
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

# The search starts with every arc of so many of the largest groups.
LARGEST_GROUPS = 100
# At most this many arcs are added in one iteration.
MAX_NEW_ARCS = 1000
# The search stops when all further arcs together could save only this share of the cost.
NEAR_ENOUGH = 0.05
# Rounding may add this cost, which is less than that of missing a total by a cell, and this share
# of the cost so far. To prove a rounding the best would take longer than all the rest.
ROUNDING_COST, ROUNDING_SHARE = 1e3, 0.01


class _Columns(NamedTuple):
    """The variables that change moves. Each array is by [column]."""

    arc: Array
    sign: Array  # 1 if the cells are added to the move, and -1 if they are cut
    most: Array
    cost: Array


class _System(NamedTuple):
    """The columns are the changes, then the excess of each limit row, then the slack variables.

    The rows are those of the limits, then the supply rows of the groups with several arcs, then the
    objective's rows. The first five fields are the arguments of `minimise`.
    """

    cost: Array
    upper_bounds: Array
    matrix: sparse.csc_array
    low: Array  # [row]
    high: Array  # [row]
    supplying: Array  # the group of each supply row


class RevisedMoves:
    """The search for the moves nearest to an objective, and then to `previous` [group, class].

    Cutting a cell from `previous` costs `relocated`. No arc is added for a smaller gain than that.
    """

    def __init__(
        self,
        constraints: Constraints,
        groups: CellGroups,
        objective: Objective,
        previous: Array,
        relocated: float,
    ) -> None:
        self._groups, self._objective, self._classes = groups, objective, constraints.classes
        self._relocated, self._limits = relocated, _LimitRows(constraints, groups)
        self._rows = sparse.csc_array(objective.rows)
        self._slack = sparse.coo_array(objective.slack)
        self._cost = (objective.cost + MOVE_COST * groups.cell_area[:, None]).ravel()
        allowed = allowed_changes(constraints, groups.state, groups.step).ravel()
        self._previous = previous.ravel() * allowed
        self._free = np.repeat(groups.cells, self._classes) - self._previous
        # The arcs that could take more cells, but have no column for that yet.
        self._closed = allowed & (self._free > 0)

        arcs = np.flatnonzero(self._previous)
        moved, cost = self._previous[arcs], self._cost[arcs]
        self._use = self._limits.use(arcs)  # [row, column], as if each column added cells
        self._room = self._limits.room - self._use @ moved
        self._values = objective.values - self._rows @ self._previous
        self._columns = _Columns(arcs, np.full(len(arcs), -1), moved, relocated - cost)
        largest = np.argsort(-groups.cells, kind="stable")[:LARGEST_GROUPS]
        self._open((largest[:, None] * self._classes + np.arange(self._classes)).ravel())

    def solve(self) -> Array | None:
        """Return whole cells [group, class] that keep the hard limits, or None on failure."""
        while True:
            system = self._system()
            try:
                # Presolve finds little to remove, and takes longer than the solve.
                solution = minimise(*system[:5], presolve=False)
            except ArithmeticError:
                return None
            reduced = self._reduced_costs(system, solution.duals)
            arcs = np.flatnonzero(self._closed & (reduced < -self._relocated))
            saving = -reduced[arcs] * self._free[arcs]
            if saving.sum() <= NEAR_ENOUGH * abs(solution.cost):
                return self._rounded(system, solution.values)
            self._open(arcs[np.argsort(-saving, kind="stable")[:MAX_NEW_ARCS]])

    def _open(self, arcs: Array) -> None:
        """Give each of these arcs a column that adds cells to it."""
        arcs = arcs[self._closed[arcs]]
        self._closed[arcs] = False
        new = _Columns(arcs, np.ones(len(arcs), np.int64), self._free[arcs], self._cost[arcs])
        self._columns = _Columns(*map(np.append, self._columns, new))
        self._use = sparse.hstack([self._use, self._limits.use(arcs)], format="csc")

    def _system(self) -> _System:
        columns, objective, limits = self._columns, self._objective, self._limits
        group, excesses = columns.arc // self._classes, len(limits.room)
        # A group with one arc needs no supply row, because the bounds of its columns are enough.
        several = np.bincount(group[np.unique(columns.arc, return_index=True)[1]]) > 1
        supplying, shared = np.flatnonzero(several), np.flatnonzero(several[group])
        moved = self._previous.reshape(-1, self._classes)[supplying].sum(axis=1)
        height, width = excesses + len(supplying), len(group) + excesses

        use, asked = self._use.tocoo(), self._rows[:, columns.arc].tocoo()
        slack, excess = self._slack, np.arange(excesses)
        blocks = [  # (values, rows, columns)
            (use.data * columns.sign[use.col], use.row, use.col),
            (columns.sign[shared], excesses + supplying.searchsorted(group[shared]), shared),
            (asked.data * columns.sign[asked.col], height + asked.row, asked.col),
            (np.full(excesses, -1), excess, len(group) + excess),
            (slack.data, height + slack.row, width + slack.col),
        ]
        values, rows, cols = map(np.concatenate, zip(*blocks, strict=True))
        shape = (height + slack.shape[0], width + slack.shape[1])
        excess_cost = np.where(limits.soft, SOFT_EXCESS_COST, HARD_EXCESS_COST)
        return _System(
            np.concatenate([columns.cost, excess_cost, objective.slack_cost]),
            np.concatenate([columns.most, np.full(excesses, np.inf), objective.slack_upper_bound]),
            sparse.csc_array((values, (rows, cols)), shape=shape),
            np.concatenate([np.full(height, -np.inf), self._values]),
            np.concatenate([self._room, self._groups.cells[supplying] - moved, self._values]),
            supplying,
        )

    def _reduced_costs(self, system: _System, duals: Array) -> Array:
        """Return how much the total cost changes for each cell that is added to each arc."""
        ends = np.cumsum([len(self._room), len(system.supplying)])
        limit_duals, cell_duals, objective_duals = np.split(duals, ends)
        prices = self._limits.price(-limit_duals)
        prices[system.supplying] -= cell_duals[:, None]
        return self._cost + prices.ravel() - self._rows.T @ objective_duals

    def _rounded(self, system: _System, relaxed: Array) -> Array | None:
        """Return the moves after rounding. The few changes that are not whole go up or down."""
        columns, count = self._columns, len(self._columns.arc)
        hard_excesses = count + np.flatnonzero(~self._limits.soft)
        whole = np.floor(relaxed[:count] + TOLERANCE)
        parted = np.flatnonzero(relaxed[:count] - whole > TOLERANCE)
        if len(parted):
            upper = system.upper_bounds.copy()
            upper[parted], upper[hard_excesses] = 1, 0
            free = np.append(parted, np.arange(count, len(upper)))
            used = system.matrix[:, :count] @ whole
            least = max(system.cost[free] @ relaxed[free] - system.cost[parted] @ whole[parted], 1)
            gap = ROUNDING_SHARE + (1 - ROUNDING_SHARE) * ROUNDING_COST / (least + ROUNDING_COST)
            solution = milp(
                system.cost[free],
                integrality=free < count,
                bounds=Bounds(0, upper[free]),
                constraints=LinearConstraint(
                    system.matrix[:, free], system.low - used, system.high - used
                ),
                options={"node_limit": 1, "mip_rel_gap": gap},
            )
            if solution.x is None:
                return None
            whole[parted] += np.round(solution.x[: len(parted)])
        excess = self._use @ (whole * columns.sign) - self._room
        if (excess[~self._limits.soft] > TOLERANCE).any():
            return None
        change = np.bincount(columns.arc, whole * columns.sign, len(self._previous))
        return (self._previous + change.astype(np.int64)).reshape(-1, self._classes)


class _LimitRows:
    """One row for each part of a limit that has a bound in this step."""

    def __init__(self, constraints: Constraints, groups: CellGroups) -> None:
        limits, classes, self._groups = constraints.limits, constraints.classes, groups
        # [limit, group]: the row that a group counts in, or -1
        self._row = np.empty((len(limits), len(groups.cells)), np.int32)
        # [limit, source, target]: the headroom that a conversion uses, for an area of 1
        self._use = np.empty((len(limits), classes, classes))
        self.room, self.soft = np.empty(0), np.empty(0, bool)
        for index, (room,) in enumerate(headroom(constraints, groups, 1, allocating=True)):
            limit, parts = limits[index], np.flatnonzero(np.isfinite(room))
            row_of = np.full(len(room) + 1, -1, np.int32)
            row_of[parts] = len(self.room) + np.arange(len(parts))
            row_of.take(limit.part).take(groups.strata, out=self._row[index], mode="clip")
            self._use[index] = limit.at(groups.step) - limit.at(groups.step).diagonal()[:, None]
            self.room = np.append(self.room, room[parts])
            self.soft = np.append(self.soft, np.full(len(parts), limit.soft))
        self._tables, self._table_of = np.unique(self._use, axis=0, return_inverse=True)

    def use(self, arcs: Array) -> sparse.csc_array:
        """Return the headroom [row, arc] that one cell on each of these arcs uses."""
        group, target = np.divmod(arcs, self._use.shape[-1])
        rows, use = self._row[:, group].T, self._use[:, self._groups.classes[group], target].T
        counted = (rows >= 0) & (use != 0)
        counts = counted.sum(axis=1)
        values = use[counted] * np.repeat(self._groups.cell_area[group], counts)
        entries = (values, rows[counted], np.append(0, counts.cumsum()))
        return sparse.csc_array(entries, shape=(len(self.room), len(arcs)))

    def price(self, row_prices: Array) -> Array:
        """Return the price [group, class] of the headroom that one cell uses."""
        # Limits with the same coefficients, such as the redlines on one class, are summed first.
        groups, padded = self._groups, np.append(0, row_prices)
        prices = np.zeros((len(groups.cells), self._use.shape[-1]))
        for index, table in enumerate(self._tables):
            by_group, limits = np.zeros(len(prices)), np.flatnonzero(self._table_of == index)
            _add_prices(by_group, padded, self._row, limits)
            prices += (by_group * groups.cell_area)[:, None] * table.take(groups.classes, axis=0)
        return prices


@kernel
def _add_prices(by_group: Array, padded: Array, row: Array, limits: Array) -> None:
    """Add the price of each group's row of each limit. `padded` begins with a 0 for no row."""
    for limit in limits:
        for group in range(by_group.size):
            by_group[group] += padded[np.uint32(row[limit, group] + 1)]
