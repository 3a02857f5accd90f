"""One step's flows: as near to demand as the rules allow, and never at the cost of a later year."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from landlang.planner import unequal_cells
from landlang.planner.constraints import TOLERANCE, Constraints, Limit
from landlang.planner.feasibility import can_hold, feasible_plan
from landlang.planner.groups import (
    CLASS,
    MOVED,
    CellGroups,
    Moves,
    allowed_changes,
    distinct_rows,
    groups_after,
    merge_alike,
)
from landlang.planner.objective import StepDemand, objective_for
from landlang.planner.solver.exhaustive import Undecided
from landlang.planner.solver.path_plan import PathPlan
from landlang.planner.solver.programme import Programme
from landlang.raster.tiled import Array

# Trials that may leave the choice between places to the allocator; later ones pin every kind.
OPEN_TRIALS = 6
# Unequal cells need a few more, to find how large the chosen ones are.
MOST_TRIALS = 60
# Of those, the ones that plan a single step as if the cells under a limit were alike.
EVEN_TRIALS = 30
SMALL_STEP = 4000


@dataclass(frozen=True)
class Request:
    """Flows to be placed. `amend` asks to keep what fits of the last placement."""

    pool_of: Array  # [kind]
    allowed: Array  # [kind, class]
    quota: Array  # [pool, class]
    amend: bool = False


class Unplaceable(Exception):
    """No choice of unequal cells was found that keeps the rules."""


class Planner:
    """Rules come into force in order, and only once a trial breaks one of them or leaves it out of
    reach. So a rule that would hold anyway, added last, cannot change a single cell.

    Flows are placed region-wide, where the potentials take them. Land is split off with its own
    quota only where a trial passes a limit.
    """

    def __init__(self, constraints: Constraints) -> None:
        self.constraints = constraints
        self.in_force = 0

    def settle(
        self, land: CellGroups, wish: StepDemand, place: Callable[[Request], Moves]
    ) -> Moves:
        """The moves of the last call of `place`, which are the step's."""
        rules = self.constraints.rules
        while True:
            moves = _negotiate(self.constraints.only(rules[: self.in_force]), land, wish, place)
            needed = range(self.in_force + 1, len(rules) + 1)
            if not needed or self._acceptable(len(rules), land, moves):
                return moves
            self.in_force = next(n for n in needed if not self._acceptable(n, land, moves))

    def _acceptable(self, count: int, land: CellGroups, moves: Moves) -> bool:
        rules = self.constraints.rules
        constraints, new = self.constraints.only(rules[:count]), rules[self.in_force : count]
        if moves.cells[~allowed_changes(constraints, land.state, land.step)].any():
            return False
        unheeded = (limit for limit in constraints.limits if limit.rule in new)
        if any(_passed(limit, land, moves).any() for limit in unheeded):
            return False
        return _future_holds(constraints, land, moves)


def _negotiate(
    constraints: Constraints, land: CellGroups, wish: StepDemand, place: Callable[[Request], Moves]
) -> Moves:
    groups, member = merge_alike(constraints, land)
    free = allowed_changes(constraints, groups.state, groups.step)
    everything = np.arange(len(free))
    splits = [constraints.district[groups.strata], groups.state[:, CLASS], groups.state[:, MOVED]]
    pinned = np.zeros(len(free), bool)
    passed = [np.zeros(limit.upper_bound.shape[1], bool) for limit in constraints.limits]
    corrected, lenient, horizon, near = constraints, constraints, 1, np.zeros(free.shape, np.int64)
    even = constraints.largest_cell > 0
    for trial in range(MOST_TRIALS):
        if trial == OPEN_TRIALS:
            splits.append(everything)
        problem = unequal_cells.evened(corrected, groups) if even else (corrected, groups)
        planned = _plan(*problem, wish, horizon, near, pinned)
        if planned is None and even:
            even, planned = False, _plan(lenient, groups, wish, horizon, near, pinned)
        if planned is None or (trial > OPEN_TRIALS + 1 and not constraints.largest_cell):
            planned = _safe_moves(lenient, groups)
            splits.append(everything)
        pools, pool_of = distinct_rows(np.column_stack(splits))
        quota = np.zeros((len(pools), constraints.classes), np.int64)
        np.add.at(quota, pool_of, planned)
        allowed = free[member] & (land.cells > 0)[:, None]
        moves = place(Request(pool_of[member], allowed, quota, amend=trial > OPEN_TRIALS))
        placed = moves.merged(member, len(free))
        near = placed.cells

        sound = True
        if near.sum() < quota.sum():
            sound = False
            splits.append(distinct_rows(free.astype(np.int64))[1])
        for limit, ever in zip(constraints.limits, passed, strict=True):
            parts = _passed(limit, groups, placed)
            ever |= parts
            if limit.soft:  # Only where the plan itself kept to it, and not for ever.
                intended = unequal_cells.expected(limit, groups, planned, even)
                parts &= (intended <= limit.upper_bound[groups.step] + TOLERANCE) & (trial < 2)
            if parts.any():
                sound = False
                part = limit.part[groups.strata]
                inside = (part >= 0) & parts[part]
                splits.append(inside * (part + 1))
                pinned |= inside
        if sound and _future_holds(constraints, groups, placed):
            return moves
        if sound:
            splits += [everything] if horizon > 1 else []
            horizon = constraints.steps - groups.step
        if constraints.largest_cell:
            margin = min(0.05 * trial, 0.45)
            even &= trial < (EVEN_TRIALS if horizon == 1 else OPEN_TRIALS)
            corrected = unequal_cells.corrected(constraints, groups, placed, margin, passed, even)
            lenient = unequal_cells.corrected(constraints, groups, placed, margin)
    raise Unplaceable


def _plan(
    constraints: Constraints,
    groups: CellGroups,
    wish: StepDemand,
    horizon: int,
    near: Array,
    pinned: Array,
) -> Array | None:
    goal = objective_for(wish, constraints, groups, near, pinned)
    programme = Programme(constraints, groups, horizon, goal)
    wanted = wish.flows[constraints.district[groups.strata], groups.classes] > 0
    likely = (wanted & (groups.state[:, MOVED, None] == 0)) | (wanted.size < SMALL_STEP)
    group, target = np.nonzero(likely | (near > 0))
    programme.offer(group, np.repeat(target[:, None], horizon, axis=1))
    if horizon > 1 and (known := _witness(constraints, groups)):
        programme.offer(known.group, known.paths)
    plan = programme.whole() if programme.relax() else None
    return plan.first_moves(groups, constraints.classes) if plan else None


def _safe_moves(constraints: Constraints, groups: CellGroups) -> Array:
    """The first step of any plan that keeps the rules, whatever demand says."""
    if (plan := _witness(constraints, groups)) is None:
        raise Unplaceable
    return plan.first_moves(groups, constraints.classes)


def _witness(constraints: Constraints, groups: CellGroups) -> PathPlan | None:
    try:
        return feasible_plan(constraints, groups)
    except Undecided:
        return None


def _passed(limit: Limit, groups: CellGroups, moves: Moves) -> Array:
    return moves.measured(groups, limit) > limit.upper_bound[groups.step] + TOLERANCE


def _future_holds(constraints: Constraints, groups: CellGroups, moves: Moves) -> bool:
    try:
        return can_hold(constraints, groups_after(constraints, groups, moves))
    except Undecided:
        return False
