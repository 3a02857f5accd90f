"""Find a plan in whole cells by linear programming with column generation.

A linear programme chooses the values of some variables so that a cost is as low as possible, while
some weighted sums of the variables stay within bounds. In its matrix, each variable is a column and
each bounded sum is a row. Here a variable is the number of cells of one group that take one path.
The rows say that a group cannot give more cells than it has, and that each limit must hold. Cell
rules need no rows, because only the paths that keep them are used.

There are far too many paths to list: 6 classes over 30 steps give 6^30. Column generation starts
with a few paths, or with none, and repeats these stages:

1. Solve the programme with the paths found so far, and allow fractions of cells. This is called the
   relaxed programme. It always has a solution, because a limit may be exceeded at a high cost.
2. Read the dual of each row from the solver. A dual is a price: it says how much the cost would
   fall if the row's bound were 1 higher. A limit with headroom to spare has a price of 0.
3. Find each group's cheapest path at those prices (see `path_graph`). Add the path if it saves more
   than the price of one of the group's cells.

When no path is worth adding, the solution is as good as if all paths had been listed. Rows are
added in a similar way: a limit gets a row for a step and a part only when a solution has exceeded
it. So the programme stays small, however many steps, districts and classes there are.

Last, the solution is rounded to whole cells. To round each number alone could break a limit, so an
integer programme chooses which numbers go up and which go down.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, milp

from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import CellGroups, allowed_changes
from landlang.planner.solver.highs import minimise
from landlang.planner.solver.matrices import Matrix, matrix_of, side_by_side, stacked
from landlang.planner.solver.path_graph import PathGraph
from landlang.planner.solver.path_plan import PathPlan, headroom, headroom_used, use_per_cell
from landlang.raster.tiled import Array

# Each conversion of a cell has this small cost, so that a plan makes no needless change.
MOVE_COST = 1e-4
# The cost of exceeding a soft or a hard limit by one cell. Without an objective, both costs are 1.
SOFT_EXCESS_COST, HARD_EXCESS_COST = 1e5, 1e7
# At most this many groups get a new path in one iteration.
MAX_NEW_PATHS = 1000
# The best of these groups also get one path for each step in which their change could happen.
MAX_SHIFTED_PATHS = 60
# With more paths than this, a search for any plan drops the paths that no cell takes.
PRUNE_ABOVE_PATHS = 3000
# A limit with at most this many parts gets rows for all steps as soon as it is exceeded in one.
FEW_PARTS = 4
# Options of the integer solver. Its effort is limited in search nodes, and not in seconds, so that
# results do not depend on the machine.
BEST_SOLUTION = {"node_limit": 1000, "mip_rel_gap": 1e-7}
ANY_SOLUTION = {"node_limit": 1000, "mip_rel_gap": 1.0}


@dataclass(frozen=True)
class Objective:
    """What the first step of a plan should come near to, such as the demand for each class.

    Let `moves` be the first step's cells [group, class], flattened. The programme requires
    `rows @ moves + slack @ s = values`. The slack variables `s` take up the difference between what
    is asked and what is planned. Each has an upper bound and a cost, so a smaller difference is
    cheaper.
    """

    cost: Array  # [group, class]: the cost of moving one cell
    rows: Matrix
    values: Array
    slack: Matrix
    slack_upper_bound: Array
    slack_cost: Array
    # [source, target]: a cost of each conversion in any step, for an area of one nominal cell
    conversion_cost: Array | None = None

    @classmethod
    def empty(cls, groups: int, classes: int) -> "Objective":
        """Return an objective that asks only to keep the hard and soft limits with few moves."""
        rows, slack = np.zeros((0, groups * classes)), np.zeros((0, 0))
        return cls(np.zeros((groups, classes)), rows, np.empty(0), slack, np.empty(0), np.empty(0))


class LinearSystem(NamedTuple):
    """The programme as matrices. The first five fields are the arguments of `minimise`.

    The columns are the paths, then the excesses over limits, then the objective's slack variables.
    The rows are one supply row for each group that has a path, then the active rows of each limit,
    then the objective's rows, which are equalities.
    """

    cost: Array
    upper_bounds: Array  # [column]; every lower bound is 0
    matrix: Matrix
    low: Array  # [row]
    high: Array  # [row]
    inequalities: int  # the number of rows before the objective's
    hard_excesses: Array  # the columns that must be 0 in a plan that keeps the rules


class Programme:
    """The search for a plan over the next `horizon` steps. Solve it relaxed, and then round it.

    With an `objective`, it looks for the plan whose first step comes nearest to that objective.
    Without one, it looks for any plan that keeps the limits.

    With `measure_excess`, it measures how far impossible rules are from holding. Each part of a
    limit on an area then pays only for its worst step, and `excess` ends as the smallest sum. If
    one rule is `yielding`, the others are kept first.
    """

    def __init__(
        self,
        constraints: Constraints,
        groups: CellGroups,
        horizon: int,
        objective: Objective | None = None,
        measure_excess: bool = False,
        yielding: int | None = None,
    ) -> None:
        self.constraints, self.groups, self.horizon = constraints, groups, horizon
        self.objective, self.measure_excess, self._yielding = objective, measure_excess, yielding
        self.headroom = headroom(constraints, groups, horizon, allocating=objective is not None)
        # The paths found so far, with their cells in the latest relaxed solution.
        self.plan = PathPlan(np.empty(0, np.int64), np.empty((0, horizon), np.uint8), np.empty(0))
        self.excess = 0.0  # the area by which that solution exceeds the hard limits
        # For each limit, bool [step, part]: which rows are active, that is, in the programme. A
        # single step has few rows, so they are all active from the start.
        self._active = [np.isfinite(room) & (horizon == 1) for room in self.headroom]
        # For each limit, the duals [step, part] of its rows in that solution.
        self.duals = [np.zeros(room.shape) for room in self.headroom]
        shape = (len(constraints.limits), horizon, constraints.classes, constraints.classes)
        coefficients = [limit.over(groups.step, horizon) for limit in constraints.limits]
        self._coefficients = np.array(coefficients, float).reshape(shape)
        self._move_cost = MOVE_COST * (1 - np.eye(constraints.classes))
        if objective is not None and objective.conversion_cost is not None:
            self._move_cost += objective.conversion_cost

    @cached_property
    def graph(self) -> PathGraph:
        return PathGraph(self.constraints, self.groups, self.horizon)

    @cached_property
    def _allowed_now(self) -> Array:
        """Bool [group, class]. A plan of one step can often do with this, and without the graph."""
        return allowed_changes(self.constraints, self.groups.state, self.groups.step)

    def add_paths(self, group: Array, paths: Array) -> bool:
        """Add paths as columns, and return whether any was new.

        A path is ignored if it breaks a cell rule, or if it never changes the class.
        """
        old = self.plan
        if self.horizon == 1:
            usable = self._allowed_now[group, paths[:, 0]]
        else:
            usable = (paths != self.groups.classes[group, None]).any(axis=1)
            usable &= self.graph.allows(group, paths)
        group = np.concatenate([old.group, group[usable]])
        paths = np.concatenate([old.paths, paths[usable].astype(np.uint8)])
        # To find duplicates, treat each group and its path as one string of bytes.
        keys = np.column_stack([group.astype(np.uint32)[:, None].view(np.uint8), paths])
        first = np.sort(np.unique(keys.view(f"V{keys.shape[1]}"), return_index=True)[1])
        cells = np.concatenate([old.cells, np.zeros(len(first) - len(old.cells))])
        self.plan = PathPlan(group[first], paths[first], cells)
        return len(first) > len(old.group)

    def add_cheapest_paths(self) -> None:
        """Add the path that each group would take if no limit had a price."""
        prices = np.zeros((len(self.constraints.district), self.horizon, len(self._active)))
        no_cost = np.zeros((len(self.groups.cells), self.constraints.classes))
        paths, _ = self.graph.cheapest(self._coefficients, prices, no_cost, self._move_cost)
        self.add_paths(np.arange(len(paths)), paths)

    def solve_relaxed(self, stop_early: bool = False) -> bool:
        """Solve in fractions of cells, and return whether the solution keeps the hard limits.

        False proves that no plan exists. With `stop_early`, a solution that keeps the limits is
        accepted as soon as an iteration lowers the cost by less than 1.
        """
        self._activate_rows(self.plan.cells)
        last_cost = np.inf
        while True:
            # Solve with the present columns and rows.
            system = self._linear_system()
            if not len(system.cost):
                return True
            solution = minimise(*system[:5])
            cells = solution.values[: len(self.plan.group)]
            self.plan = PathPlan(self.plan.group, self.plan.paths, cells)
            self.excess = float(solution.values[system.hard_excesses].sum())

            # Read the prices: first those of the groups' cells, then those of the limits.
            duals = np.maximum(-solution.duals[: system.inequalities], 0)
            cell_prices = np.zeros(len(self.groups.cells))
            supply_rows = len(with_paths := np.unique(self.plan.group))
            cell_prices[with_paths] = duals[:supply_rows]
            prices = self._limit_prices(duals[supply_rows:])

            # Stop if the solution is good enough, or if the prices prove that there is no plan.
            new_rows = self._activate_rows(cells)
            stalled = stop_early and solution.cost > last_cost - 1
            if (self.objective is None or stalled) and self.excess < TOLERANCE:
                if not new_rows:
                    return True
                continue
            any_plan = self.objective is None and not self.measure_excess
            if any_plan and (
                self._least_priced_use(prices) > duals[supply_rows:] @ system.high[supply_rows:]
            ):
                return False

            # Paths are dropped only after the cost has fallen, so the loop cannot go in a circle.
            if (
                any_plan
                and solution.cost < last_cost - TOLERANCE
                and len(cells) > PRUNE_ABOVE_PATHS
            ):
                self.plan = self._plan_with(cells)
            last_cost = solution.cost
            objective_duals = solution.duals[system.inequalities :]
            if not self._generate_paths(prices, cell_prices, objective_duals) | new_rows:
                return self.excess < TOLERANCE

    def round_to_cells(self) -> PathPlan | None:
        """Round the relaxed solution to a plan in whole cells, or return None if that fails.

        At first each number may only go to the whole number just below or above it. If that finds
        no plan, it may go 2 cells further, and then any distance. Only the paths found so far are
        used, so None does not prove that there is no plan.
        """
        relaxed = self.plan.cells
        nearest = np.round(relaxed).astype(np.int64)
        if np.abs(nearest - relaxed).max(initial=0) < TOLERANCE and self._keeps_limits(nearest):
            return self._plan_with(nearest)
        for distance in (0, 2, np.inf):
            low = np.maximum(np.floor(relaxed + TOLERANCE) - distance, 0)
            high = np.ceil(relaxed - TOLERANCE) + distance
            while (cells := self._round_between(low, high)) is not None:
                if self._keeps_limits(cells):
                    return self._plan_with(cells)
                if not self._activate_rows(cells):
                    break
        return None

    def excess_by_part(self) -> list[Array]:
        """Return how far [part] the relaxed solution exceeds each limit, in its worst step."""
        return [excess.max(axis=0).clip(0) for excess in self._excesses(self.plan.cells)]

    def _plan_with(self, cells: Array) -> PathPlan:
        """Return the plan that has `cells` on each path, without the paths that have none."""
        return PathPlan(self.plan.group[cells > 0], self.plan.paths[cells > 0], cells[cells > 0])

    def _excesses(self, cells: Array) -> list[Array]:
        """Return how far [step, part] each limit is exceeded, with `cells` on each path."""
        used = headroom_used(self.constraints, self.groups, self._plan_with(cells))
        return [use - room for use, room in zip(used, self.headroom, strict=True)]

    def _keeps_limits(self, cells: Array) -> bool:
        pairs = zip(self.constraints.limits, self._excesses(cells), strict=True)
        return all(limit.soft or (excess <= TOLERANCE).all() for limit, excess in pairs)

    def _activate_rows(self, cells: Array) -> bool:
        """Add rows where `cells` exceed a limit that has no row. Return whether any was added."""
        if self.horizon == 1:
            return False
        added = False
        excesses = self._excesses(cells)
        for active, room, excess in zip(self._active, self.headroom, excesses, strict=True):
            excess = np.where(active, 0, excess)
            parts = np.flatnonzero((excess > TOLERANCE).any(axis=0))
            added |= len(parts) > 0
            if room.shape[1] <= FEW_PARTS:
                active[:, parts] = np.isfinite(room[:, parts])
            else:
                # With many parts, add only the first, the last and the worst step of each.
                over = excess[:, parts] > TOLERANCE
                for step in (over.argmax(axis=0), len(room) - 1 - over[::-1].argmax(axis=0)):
                    active[step, parts] = True
                active[excess[:, parts].argmax(axis=0), parts] = True
                # A bound that keeps falling, as a ramp does, needs every step that is exceeded.
                if (room[1:, parts] < room[:-1, parts]).sum() > len(parts):
                    active[:, parts] |= over
        return added

    def _linear_system(self) -> LinearSystem:
        """Build the matrices from the paths found so far and the active rows."""
        groups, objective = self.groups, self.objective
        group, paths = self.plan.group, self.plan.paths

        # The supply rows: the paths of a group cannot take more cells than the group has.
        columns = np.arange(len(group))
        with_paths, supply_row = np.unique(group, return_inverse=True)
        entries = [(np.ones(len(group)), supply_row, columns)]  # (values, rows, columns)
        bounds = [groups.cells[with_paths].astype(float)]
        before = np.column_stack([groups.classes[group], paths[:, :-1]])
        costs = [self._move_cost[before, paths].sum(axis=1) * groups.cell_area[group]]
        height, width = len(with_paths), len(group)

        # The limit rows: the headroom used, minus the excess, cannot be more than the headroom.
        hard_excesses: list[int] = []
        for limit, active, room in zip(
            self.constraints.limits, self._active, self.headroom, strict=True
        ):
            steps, parts = np.nonzero(active)
            if not len(steps):
                continue
            row_of = np.full((room.shape[1] + 1, len(room)), -1)  # [part, step]
            rows = row_of[parts, steps] = height + np.arange(len(steps))
            row_of = row_of[limit.part[groups.strata[group]]]  # [path, step]
            use = use_per_cell(limit, groups, group, paths)
            counted = (row_of >= 0) & (use != 0)
            entries.append((use[counted], row_of[counted], np.nonzero(counted)[0]))
            bounds.append(room[active])
            height += len(steps)
            if (
                not limit.caps_flow
            ):  # A cap on a flow needs no excess, because it holds with no moves.
                worst_only = self.measure_excess and not limit.on_flow
                excess = np.unique(parts if worst_only else rows, return_inverse=True)[1]
                entries.append((-np.ones(len(rows)), rows, width + excess))
                count = excess.max() + 1
                excess_cost = SOFT_EXCESS_COST if limit.soft else HARD_EXCESS_COST
                if objective is None:
                    excess_cost = 1.0 if self._yielding in (None, limit.rule) else SOFT_EXCESS_COST
                costs.append(np.full(count, excess_cost))
                hard_excesses += [] if limit.soft else range(width, width + count)
                width += count

        values, rows, cols = (np.concatenate(column) for column in zip(*entries, strict=True))
        slacks = 0 if objective is None else len(objective.slack_cost)
        matrix = matrix_of(values, rows, cols, (height, width + slacks))
        upper_bounds, low = np.full(width, np.inf), np.full(height, -np.inf)

        # The objective's rows, which see only the first move of each path.
        if objective is not None:
            first_move = group * self.constraints.classes + paths[:, 0]
            costs[0] = costs[0] + objective.cost.ravel()[first_move]
            costs.append(objective.slack_cost)
            excesses = width - len(group)
            equalities = side_by_side(objective.rows[:, first_move], excesses, objective.slack)
            upper_bounds = np.concatenate([upper_bounds, objective.slack_upper_bound])
            matrix, low = stacked(matrix, equalities), np.concatenate([low, objective.values])
            bounds.append(objective.values)

        cost, high, hard = np.concatenate(costs), np.concatenate(bounds), np.array(hard_excesses)
        return LinearSystem(cost, upper_bounds, matrix, low, high, height, hard.astype(np.int64))

    def _limit_prices(self, duals: Array) -> Array:
        """Return the duals of the limit rows as prices [stratum, step, limit], or 0 for no row."""
        prices = np.zeros((len(self.constraints.district), self.horizon, len(self._active)))
        for index, (limit, active) in enumerate(
            zip(self.constraints.limits, self._active, strict=True)
        ):
            by_part = np.zeros((len(active), active.shape[1] + 1))
            by_part[:, :-1][active], duals = np.split(duals, [active.sum()])
            self.duals[index] = by_part[:, :-1]
            if limit.cumulative:  # A step counts in its own row and in every later one.
                by_part = by_part[::-1].cumsum(axis=0)[::-1]
            prices[:, :, index] = by_part.T[limit.part]
        return prices

    def _least_priced_use(self, prices: Array) -> float:
        """Return a lower bound on the price of the headroom that any plan uses.

        No plan pays less than the one in which every cell takes its cheapest path. If even that is
        more than the price of all the headroom there is, then every plan exceeds some limit. The
        bound is lowered a little, to allow for rounding errors.
        """
        no_cost = np.zeros((len(self.groups.cells), self.constraints.classes))
        _, costs = self.graph.cheapest(self._coefficients, prices, no_cost, 0 * self._move_cost)
        least = costs @ self.groups.cells
        return float(least - 1e-9 * abs(least) - 10 * TOLERANCE)

    def _generate_paths(self, prices: Array, cell_prices: Array, objective_duals: Array) -> bool:
        """Add the paths that promise to lower the cost most. Return whether any was new."""
        if self.horizon == 1 and len(self.plan.group) == self._allowed_now.sum():
            return False
        first_step_cost = np.zeros((len(cell_prices), self.constraints.classes))
        if self.objective is not None:
            # A dense product would round its sums in an order that depends on the machine.
            reward = sparse.csc_array(self.objective.rows).T @ objective_duals
            first_step_cost += self.objective.cost - reward.reshape(first_step_cost.shape)
        paths, costs = self.graph.cheapest(
            self._coefficients, prices, first_step_cost, self._move_cost
        )
        # The reduced cost is how much the total cost changes for each cell that takes the path.
        reduced_cost = costs + cell_prices
        saving = np.where(reduced_cost < -MOVE_COST / 2, -reduced_cost * self.groups.cells, 0)
        group = np.argsort(-saving, kind="stable")[: min(np.count_nonzero(saving), MAX_NEW_PATHS)]
        if not self.add_paths(group, paths[group]):
            return False
        # Ramps and yearly caps need the same conversion in many steps. To save iterations, add the
        # paths that go straight to the same final class in the first step, the second, and so on.
        group, horizon = group[:MAX_SHIFTED_PATHS], self.horizon
        changed = np.triu(np.ones((horizon, horizon), bool))
        shifted = np.where(
            changed, paths[group, -1, None, None], self.groups.classes[group, None, None]
        )
        self.add_paths(np.repeat(group, horizon), shifted.reshape(-1, horizon))
        return True

    def _round_between(self, low: Array, high: Array) -> Array | None:
        """Return whole cells for each path, from `low` to `high`, that keep the active hard rows.

        Return None if the integer solver finds none.
        """
        system = self._linear_system()
        lower, upper = np.zeros_like(system.upper_bounds), system.upper_bounds
        integral = np.zeros(len(system.upper_bounds))
        lower[: len(low)], upper[: len(low)], integral[: len(low)] = low, high, 1
        upper[system.hard_excesses] = 0
        options = ANY_SOLUTION if self.objective is None else BEST_SOLUTION
        solution = milp(
            system.cost,
            integrality=integral,
            bounds=Bounds(lower, upper),
            constraints=LinearConstraint(system.matrix, system.low, system.high),
            options=dict(options),
        )
        return None if solution.x is None else np.round(solution.x[: len(low)]).astype(np.int64)
