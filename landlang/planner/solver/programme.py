"""Whole-cell plans by column generation.

A variable is the number of cells of one kind that take one path of classes through the steps. Paths
obey the rules on single cells by construction, and limits are the rows. Both are added only as they
are found to matter, so a programme stays small however many years, districts and classes there are.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import sparse
from scipy.optimize import Bounds, LinearConstraint, linprog, milp

from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import CellGroups
from landlang.planner.solver.path_graph import PathGraph
from landlang.planner.solver.path_plan import PathPlan, effects, rooms, usage
from landlang.raster.tiled import Array

# Costs for each cell: of a move, and beside a goal's costs, of passing a soft or a hard limit.
MOVE, SOFT, HARD = 1e-4, 1e5, 1e7
# Kinds that get a new path in one round, and of those, the ones that get it for every step.
NEW_PATHS, SHIFTED_PATHS = 1000, 60
MOST_IDLE_PATHS = 3000
# A limit with this few parts is watched in every step as soon as it is passed in one.
FEW_PARTS = 4
# Counted in nodes, not seconds, so that results do not depend on the machine.
SEARCH = {"node_limit": 1000, "mip_rel_gap": 1e-7}
ANY_ANSWER = {"node_limit": 1000, "mip_rel_gap": 1.0}


@dataclass(frozen=True)
class Objective:
    """What the first step should come near: `rows @ moves + slack = values`, with moves as [kind,
    class] flattened, and each slack of some width and cost."""

    cost: Array  # [kind, class]
    rows: sparse.csc_array
    values: Array
    slack: sparse.csc_array
    slack_width: Array
    slack_cost: Array

    @classmethod
    def none(cls, groups: int, classes: int) -> "Objective":
        """No wish but to keep the limits, soft ones too, with few moves."""
        rows, slack = sparse.csc_array((0, groups * classes)), sparse.csc_array((0, 0))
        return cls(np.zeros((groups, classes)), rows, np.empty(0), slack, np.empty(0), np.empty(0))


class LinearSystem(NamedTuple):
    """Columns are paths, then excesses over limits, then the goal's slacks. Inequalities are the
    supply of each kind that has a path, then the watched rows of each limit."""

    cost: Array
    at_most: sparse.csr_array
    bounds: Array
    equal: sparse.csr_array | None
    values: Array | None
    width: Array
    breaches: Array  # the columns that must be 0


class Programme:
    """With no goal, it seeks any plan. With `by_rule`, passing a limit is paid for only in its
    worst step, so that `excess` ends as the area by which the rules miss."""

    def __init__(
        self,
        constraints: Constraints,
        groups: CellGroups,
        horizon: int,
        goal: Objective | None = None,
        by_rule: bool = False,
    ) -> None:
        self.constraints, self.groups, self.goal, self.by_rule = constraints, groups, goal, by_rule
        self.routes = PathGraph(constraints, groups, horizon)
        self.rooms = rooms(constraints, groups, horizon, placing=goal is not None)
        self.found = PathPlan(np.empty(0, np.int64), np.empty((0, horizon), np.uint8), np.empty(0))
        self.excess = 0.0
        self._watched = [np.isfinite(room) & (horizon == 1) for room in self.rooms]
        shape = (len(constraints.limits), constraints.classes, constraints.classes)
        self._effects = np.array([limit.effect for limit in constraints.limits], float).reshape(
            shape
        )

    def offer(self, group: Array, paths: Array) -> bool:
        """Add the paths that are allowed; returns whether any was new."""
        old = self.found
        fine = (paths != self.groups.classes[group, None]).any(axis=1)
        fine &= self.routes.permits(group, paths)
        group = np.concatenate([old.group, group[fine]])
        paths = np.concatenate([old.paths, paths[fine].astype(np.uint8)])
        names = np.column_stack([group.astype(np.uint32)[:, None].view(np.uint8), paths])
        first = np.sort(np.unique(names.view(f"V{names.shape[1]}"), return_index=True)[1])
        cells = np.concatenate([old.cells, np.zeros(len(first) - len(old.cells))])
        self.found = PathPlan(group[first], paths[first], cells)
        return len(first) > len(old.group)

    def relax(self, roughly: bool = False) -> bool:
        """Solve in fractions of cells; if `roughly`, only until the cost stops falling. False
        proves that no plan exists."""
        self._watch(self.found.cells)
        best = np.inf
        while True:
            model = self._model()
            if not len(model.cost):
                return True
            solved = linprog(*model[:5], np.column_stack([np.zeros_like(model.width), model.width]))
            if solved.status != 0:
                raise ArithmeticError(f"the solver failed: {solved.message}")
            cells = solved.x[: len(self.found.group)]
            self.found = PathPlan(self.found.group, self.found.paths, cells)
            self.excess = float(solved.x[model.breaches].sum())
            duals, supply = (
                np.maximum(-solved.ineqlin.marginals, 0),
                np.zeros(len(self.groups.cells)),
            )
            supplies = len(moving := np.unique(self.found.group))
            supply[moving] = duals[:supplies]
            prices = self._prices(duals[supplies:])
            more_rows = self._watch(cells)
            stalled = roughly and solved.fun > best - 1
            if (self.goal is None or stalled) and self.excess < TOLERANCE:
                if not more_rows:
                    return True
                continue
            seeking = self.goal is None and not self.by_rule
            if seeking and self._least_use(prices) > duals[supplies:] @ model.bounds[supplies:]:
                return False
            # Dropping paths only after progress cannot cycle.
            if seeking and solved.fun < best - TOLERANCE and len(cells) > MOST_IDLE_PATHS:
                self.found = self._used(cells)
            best = solved.fun
            if not self._extend(prices, supply, solved.eqlin.marginals) | more_rows:
                return self.excess < TOLERANCE

    def whole(self) -> PathPlan | None:
        """A plan in whole cells near the relaxed one, from the paths found so far."""
        relaxed = self.found.cells
        nearest = np.round(relaxed).astype(np.int64)
        if np.abs(nearest - relaxed).max(initial=0) < TOLERANCE and self._keeps_limits(nearest):
            return self._used(nearest)
        for reach in (0, 2, np.inf):
            low = np.maximum(np.floor(relaxed + TOLERANCE) - reach, 0)
            high = np.ceil(relaxed - TOLERANCE) + reach
            while (cells := self._round(low, high)) is not None:
                if self._keeps_limits(cells):
                    return self._used(cells)
                if not self._watch(cells):
                    break
        return None

    def _used(self, cells: Array) -> PathPlan:
        return PathPlan(self.found.group[cells > 0], self.found.paths[cells > 0], cells[cells > 0])

    def _overruns(self, cells: Array) -> list[Array]:
        used = usage(self.constraints, self.groups, self._used(cells))
        return [use - room for use, room in zip(used, self.rooms, strict=True)]

    def _keeps_limits(self, cells: Array) -> bool:
        pairs = zip(self.constraints.limits, self._overruns(cells), strict=True)
        return all(limit.soft or (over <= TOLERANCE).all() for limit, over in pairs)

    def _watch(self, cells: Array) -> bool:
        """Add rows for limits that are passed unseen; returns whether there were any."""
        added = False
        overruns = self._overruns(cells)
        for watched, room, over in zip(self._watched, self.rooms, overruns, strict=True):
            over = np.where(watched, 0, over)
            parts = np.flatnonzero((over > TOLERANCE).any(axis=0))
            added |= len(parts) > 0
            if room.shape[1] <= FEW_PARTS:
                watched[:, parts] = np.isfinite(room[:, parts])
            else:
                passed = over[:, parts] > TOLERANCE
                for step in (passed.argmax(axis=0), len(room) - 1 - passed[::-1].argmax(axis=0)):
                    watched[step, parts] = True
                watched[over[:, parts].argmax(axis=0), parts] = True
                if (room[1:, parts] < room[:-1, parts]).sum() > len(parts):
                    watched[:, parts] |= passed  # A ramp binds in every step.
        return added

    def _model(self) -> LinearSystem:
        groups, goal, (group, paths) = self.groups, self.goal, (self.found.group, self.found.paths)
        columns = np.arange(len(group))
        moving, supply = np.unique(group, return_inverse=True)
        entries = [(np.ones(len(group)), supply, columns)]
        bounds = [groups.cells[moving].astype(float)]
        moves = (np.diff(paths, axis=1, prepend=groups.classes[group, None]) != 0).sum(axis=1)
        costs = [MOVE * moves * groups.cell_area[group]]
        height, width = len(moving), len(group)
        breaches: list[int] = []
        for limit, watched, room in zip(
            self.constraints.limits, self._watched, self.rooms, strict=True
        ):
            steps, parts = np.nonzero(watched)
            if not len(steps):
                continue
            row_of = np.full((room.shape[1] + 1, len(room)), -1)
            rows = row_of[parts, steps] = height + np.arange(len(steps))
            row_of = row_of[limit.part[groups.strata[group]]]
            raised = effects(limit, groups, group, paths)
            counted = (row_of >= 0) & (raised != 0)
            entries.append((raised[counted], row_of[counted], np.nonzero(counted)[0]))
            bounds.append(room[watched])
            height += len(steps)
            if not limit.flow:  # Standing still keeps any cap on a flow.
                excess = np.unique(parts if self.by_rule else rows, return_inverse=True)[1]
                entries.append((-np.ones(len(rows)), rows, width + excess))
                count = excess.max() + 1
                costs.append(np.full(count, 1.0 if goal is None else SOFT if limit.soft else HARD))
                breaches += [] if limit.soft else range(width, width + count)
                width += count
        widths = np.full(width, np.inf)
        equal = targets = None
        if goal is not None:
            opening = group * self.constraints.classes + paths[:, 0]
            costs[0] = costs[0] + goal.cost.ravel()[opening]
            costs.append(goal.slack_cost)
            idle = sparse.csc_array((len(goal.values), width - len(group)))
            equal = sparse.hstack([goal.rows[:, opening], idle, goal.slack], format="csr")
            widths, targets = np.concatenate([widths, goal.slack_width]), goal.values
        values, rows, cols = (np.concatenate(column) for column in zip(*entries, strict=True))
        at_most = sparse.csr_array((values, (rows, cols)), shape=(height, len(widths)))
        cost, bound = np.concatenate(costs), np.concatenate(bounds)
        return LinearSystem(
            cost, at_most, bound, equal, targets, widths, np.array(breaches, np.int64)
        )

    def _prices(self, duals: Array) -> Array:
        """[stratum, step, limit], from the duals of the watched rows."""
        prices = np.zeros((len(self.constraints.district), self.routes.horizon, len(self._watched)))
        for index, (limit, watched) in enumerate(
            zip(self.constraints.limits, self._watched, strict=True)
        ):
            by_part = np.zeros((len(watched), watched.shape[1] + 1))
            by_part[:, :-1][watched], duals = np.split(duals, [watched.sum()])
            prices[:, :, index] = by_part.T[limit.part]
        return prices

    def _least_use(self, prices: Array) -> float:
        """A bound on the priced room that any plan takes. If there is less, no plan fits."""
        opening = np.zeros((len(self.groups.cells), self.constraints.classes))
        least = self.routes.cheapest(self._effects, prices, opening, 0.0)[1] @ self.groups.cells
        return float(least - 1e-9 * abs(least) - 10 * TOLERANCE)

    def _extend(self, prices: Array, supply: Array, goal_duals: Array) -> bool:
        """Offer the paths that would most lower the cost; returns whether any was new."""
        opening = np.zeros((len(supply), self.constraints.classes))
        if self.goal is not None:
            opening += self.goal.cost - (self.goal.rows.T @ goal_duals).reshape(opening.shape)
        paths, costs = self.routes.cheapest(self._effects, prices, opening, MOVE)
        gain = np.where(costs + supply < -MOVE / 2, -(costs + supply) * self.groups.cells, 0)
        group = np.argsort(-gain, kind="stable")[: min(np.count_nonzero(gain), NEW_PATHS)]
        if not self.offer(group, paths[group]):
            return False
        # Ramps and yearly caps need the same conversion in many steps.
        group, horizon = group[:SHIFTED_PATHS], self.routes.horizon
        done = np.triu(np.ones((horizon, horizon), bool))
        shifted = np.where(
            done, paths[group, -1, None, None], self.groups.classes[group, None, None]
        )
        self.offer(np.repeat(group, horizon), shifted.reshape(-1, horizon))
        return True

    def _round(self, low: Array, high: Array) -> Array | None:
        model = self._model()
        lows, highs, integral = np.zeros_like(model.width), model.width, np.zeros(len(model.width))
        lows[: len(low)], highs[: len(low)], integral[: len(low)] = low, high, 1
        highs[model.breaches] = 0
        rows = [LinearConstraint(model.at_most, ub=model.bounds)]
        if model.equal is not None:
            rows.append(LinearConstraint(model.equal, model.values, model.values))
        options = ANY_ANSWER if self.goal is None else SEARCH
        solved = milp(
            model.cost,
            integrality=integral,
            bounds=Bounds(lows, highs),
            constraints=rows,
            options=dict(options),
        )
        return None if solved.x is None else np.round(solved.x[: len(low)]).astype(np.int64)
