"""Planning one step: quotas that are as near to demand as the enforced rules allow."""

from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from landlang.planner import unequal_cells
from landlang.planner.constraints import Constraints
from landlang.planner.feasibility import feasible_plan
from landlang.planner.groups import MOVED, CellGroups, merge_alike
from landlang.planner.objective import RELOCATED, objective_for
from landlang.planner.rows import distinct_index, sum_rows
from landlang.planner.solver.exhaustive import Undecided
from landlang.planner.solver.path_plan import PathPlan
from landlang.planner.solver.programme import Programme
from landlang.planner.solver.revision import RevisedMoves
from landlang.planner.trials import FREE_TRIALS, Fallback, NoAllocation, Trial
from landlang.raster.tiled import Array

# With fewer pairs of a group and a class than this, the solver starts from all of them.
SMALL_STEP = 4000


@dataclass(frozen=True)
class StepPlan:
    """The quotas of one trial. A *pool* is a set of groups that share their quotas."""

    trial: Trial
    planned: Array  # [merged group, class]: the cells that the plan moves
    pool_of: Array  # [group of the land]
    allowed: Array  # bool [group of the land, class]
    quota: Array  # [pool, class]: how many cells of the pool must become the class

    @property
    def adjusts_last(self) -> bool:
        """Whether the allocator should keep as much of its last allocation as fits the quotas."""
        return self.trial.number > FREE_TRIALS


def plan_step(trial: Trial) -> StepPlan:
    """Return a trial's quotas. Raise `NoAllocation` if no plan keeps the rules."""
    problem, groups = trial.problem, trial.problem.groups
    if trial.mean_areas:
        planned = _nearest_to_demand(trial, *unequal_cells.with_mean_cells(trial.corrected, groups))
        if planned is None:
            trial = trial.with_group_areas()
            planned = _nearest_to_demand(trial, trial.lenient, groups)
    else:
        planned = _nearest_to_demand(trial, trial.corrected, groups)

    # With equal cells and quotas for each group, a further trial would only repeat the last one.
    stuck = trial.number > FREE_TRIALS + 1 and not problem.enforced.largest_cell
    if planned is None or stuck:
        trial = trial.with_quotas_per_group().using(Fallback.IGNORE_DEMAND)
        planned = _any_legal_moves(trial)

    pools, pool_of = distinct_index(trial.splits, len(planned))
    quota = sum_rows(pool_of, planned, len(pools)).astype(np.int64)
    allowed = problem.allowed.take(problem.member, axis=0)
    allowed[problem.land.cells <= 0] = False
    return StepPlan(trial, planned, pool_of[problem.member], allowed, quota)


def _nearest_to_demand(trial: Trial, constraints: Constraints, groups: CellGroups) -> Array | None:
    """Return the cells to move, by [group, class], or None if the solver finds no plan."""
    solve = _solve_crowded if trial.problem.crowded else _solve
    return solve(trial, constraints, groups)


def _solve_crowded(trial: Trial, constraints: Constraints, groups: CellGroups) -> Array | None:
    """Plan with the watched limits, and with the groups that only the others tell apart merged."""
    watched = replace(constraints, limits=tuple(compress(constraints.limits, trial.watched)))
    merged, member = merge_alike(watched, groups)
    # Groups that are merged are in the same pool, so one of them can stand for them all.
    example = np.unique(member, return_index=True)[1]
    previous = sum_rows(member, trial.previous, len(example)).astype(np.int64)
    trial = replace(trial, previous=previous, split_off=trial.split_off[example])
    moves = _revise(trial, watched, merged) if trial.horizon == 1 else None
    if moves is None and (moves := _solve(trial, watched, merged)) is None:
        return None
    planned = np.zeros((len(member), constraints.classes), np.int64)
    planned[example] = moves
    return planned


def _revise(trial: Trial, constraints: Constraints, groups: CellGroups) -> Array | None:
    objective = objective_for(
        trial.demand, constraints, groups, split_off=trial.split_off, ruled=True
    )
    return RevisedMoves(constraints, groups, objective, trial.previous, RELOCATED).solve()


def _solve(trial: Trial, constraints: Constraints, groups: CellGroups) -> Array | None:
    demand, horizon, ruled = trial.demand, trial.horizon, trial.problem.rules_enforced > 0
    objective = objective_for(demand, constraints, groups, trial.previous, trial.split_off, ruled)
    programme = Programme(constraints, groups, horizon, objective)
    # Starting from the likely paths saves the solver many rounds.
    wanted = demand.flows[constraints.district[groups.strata], groups.classes] > 0
    likely = (wanted & (groups.state[:, MOVED, None] == 0)) | (wanted.size < SMALL_STEP)
    group, target = np.nonzero(likely | (trial.previous > 0))
    programme.add_paths(group, np.repeat(target[:, None], horizon, axis=1))
    if horizon > 1 and (legal := _legal_plan(constraints, groups)):
        programme.add_paths(legal.group, legal.paths)
    plan = programme.round_to_cells() if programme.solve_relaxed() else None
    return plan.first_moves(groups, constraints.classes) if plan else None


def _any_legal_moves(trial: Trial) -> Array:
    """Return the first step of any plan that keeps the rules, whatever the demand is."""
    groups, enforced = trial.problem.groups, trial.problem.enforced
    # On unequal cells, the corrections may ask for more than all the land.
    if plan := _legal_plan(trial.lenient, groups) or _legal_plan(enforced, groups):
        return plan.first_moves(groups, enforced.classes)
    raise NoAllocation


def _legal_plan(constraints: Constraints, groups: CellGroups) -> PathPlan | None:
    try:
        return feasible_plan(constraints, groups)
    except Undecided:
        return None
