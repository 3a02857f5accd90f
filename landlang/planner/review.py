"""Reviewing a trial's allocation: accept it, or choose the fallbacks of the next trial."""

from bisect import bisect_left
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from landlang.planner import unequal_cells
from landlang.planner.constraints import TOLERANCE, Constraints, Limit
from landlang.planner.feasibility import can_hold
from landlang.planner.groups import FIRST_MEMORY, CellGroups, Moves, banned_by, groups_after
from landlang.planner.margins import KEPT_MARGIN, leaves_room
from landlang.planner.rows import distinct_rows
from landlang.planner.solver.exhaustive import Undecided
from landlang.planner.step_plan import StepPlan
from landlang.planner.trials import (
    FREE_TRIALS,
    MEAN_AREA_TRIALS,
    MOST_TRIALS,
    Fallback,
    NoAllocation,
    StepProblem,
    Trial,
    first_trial,
)
from landlang.raster.tiled import Array

# A ramp is only a guide, so only this many trials are repeated for its sake.
RAMP_TRIALS = 2
# With unequal cells, each trial keeps this many cells further from the limits, up to a maximum.
MARGIN_PER_TRIAL, MOST_MARGIN = 0.05, 0.45
# In this many trials, they must also leave a margin for the later steps.
MARGIN_TRIALS = 20


def review(plan: StepPlan, moves: Moves) -> Trial | None:
    """Return the next trial, or None if `moves` keep every rule now and leave a plan for later.

    Raise `NoAllocation` if there have been too many trials.
    """
    trial, problem = plan.trial, plan.trial.problem
    placed = moves.merged(problem.member, len(problem.groups.cells))

    if placed.cells.sum() < plan.quota.sum():
        trial = _split_by_bans(trial)
    trial = _split_off_zones(trial, plan.planned, placed)
    nothing_to_split = len(trial.splits) == len(plan.trial.splits)
    if nothing_to_split:
        margin = KEPT_MARGIN * (trial.number < MARGIN_TRIALS)
        if _later_steps_can_hold(problem.enforced, problem.groups, placed, margin):
            return _enforce_broken_rule(trial, moves)
        trial = _look_ahead(trial)
    if problem.enforced.largest_cell:
        trial = _correct_for_areas(trial, placed)
    return _next_trial(trial, placed)


def _split_by_bans(trial: Trial) -> Trial:
    bans = distinct_rows(trial.problem.allowed.astype(np.int64))[1]
    return trial.split_by(bans).using(Fallback.SPLIT_BY_BANS)


def _split_off_zones(trial: Trial, planned: Array, placed: Moves) -> Trial:
    """Give quotas of its own to each zone, or part of a partition, whose limit was exceeded."""
    groups, exceeded = trial.problem.groups, []
    limits = trial.problem.enforced.limits
    for limit, earlier, watched in zip(limits, trial.exceeded, trial.watched, strict=True):
        parts = placed.exceed(groups, limit)
        exceeded.append(earlier | parts)
        if limit.soft:
            parts &= trial.number < RAMP_TRIALS
        # If the plan itself left the ramp, the allocator is not the cause.
        if limit.soft and watched and parts.any():
            intended = unequal_cells.expected_limit_value(limit, groups, planned, trial.mean_areas)
            parts &= intended <= limit.upper_bound[groups.step] + TOLERANCE
        if parts.any():
            trial = _split_off(trial, limit, parts)
    return trial.having_exceeded(exceeded)


def _split_off(trial: Trial, limit: Limit, parts: Array) -> Trial:
    numbers = np.append(parts * np.arange(1, len(parts) + 1), 0)
    part = numbers[limit.part].take(trial.problem.groups.strata)
    trial = replace(trial, split_off=trial.split_off | (part > 0))
    return trial.split_by(part).using(Fallback.SPLIT_OFF_ZONE)


def _look_ahead(trial: Trial) -> Trial:
    """Plan all the remaining steps together. If that was done already, split every group off."""
    if trial.horizon > 1:
        return trial.with_quotas_per_group()
    problem = trial.problem
    remaining = problem.enforced.steps - problem.groups.step
    demand = problem.demand_under(problem.enforced, remaining)
    return replace(trial.watching_all(), horizon=remaining, demand=demand).using(
        Fallback.LOOK_AHEAD
    )


def _correct_for_areas(trial: Trial, placed: Moves) -> Trial:
    """Shift each limit by how far the areas of the chosen cells differ from the planned areas."""
    enforced, groups = trial.problem.enforced, trial.problem.groups
    trial = trial.using(Fallback.CORRECT_FOR_AREAS)
    patience = MEAN_AREA_TRIALS if trial.horizon == 1 else FREE_TRIALS
    if trial.mean_areas and trial.number >= patience:
        trial = trial.with_group_areas()
    margin = min(MARGIN_PER_TRIAL * trial.number, MOST_MARGIN)
    return replace(
        trial,
        corrected=unequal_cells.with_corrected_limits(
            enforced, groups, placed, margin, list(trial.exceeded), trial.mean_areas
        ),
        lenient=unequal_cells.with_corrected_limits(enforced, groups, placed, margin),
    )


def _next_trial(trial: Trial, placed: Moves) -> Trial:
    trial = replace(trial, number=trial.number + 1, previous=placed.cells)
    if trial.number == MOST_TRIALS:
        raise NoAllocation
    if trial.number == FREE_TRIALS:
        return trial.with_quotas_per_group()
    return trial.using(Fallback.ADJUST_ALLOCATION) if trial.number > FREE_TRIALS else trial


def _enforce_broken_rule(trial: Trial, moves: Moves) -> Trial | None:
    """Plan the step again, with the rules enforced up to the first broken one, if there is one."""
    problem = trial.problem
    kept = _rules_kept(problem, moves)
    if kept == len(problem.constraints.rules):
        return None
    again = first_trial(problem.constraints, kept + 1, problem.land, problem.demand_under)
    again = replace(again, fallbacks=trial.fallbacks).using(Fallback.ENFORCE_RULE)
    return _going_on(again, trial, moves) if again.problem.crowded else again


def _going_on(first: Trial, last: Trial, moves: Moves) -> Trial:
    """Return a step's first trial under more rules, with what the `last` one found under fewer.

    Dozens of rules can break in one step, one after another. To begin afresh for each of them
    would find the same exceeded zones every time.
    """
    problem = first.problem
    placed = moves.merged(problem.member, len(problem.groups.cells))
    found = dict(zip(last.problem.enforced.limits, last.exceeded, strict=True))
    trial, exceeded = first, []
    for limit in problem.enforced.limits:
        parts = found.get(limit, False) | placed.exceed(problem.groups, limit)
        exceeded.append(parts)
        trial = _split_off(trial, limit, parts) if parts.any() else trial
    return replace(trial.having_exceeded(exceeded), number=1, previous=placed.cells)


def _rules_kept(problem: StepProblem, moves: Moves) -> int:
    """Return how many rules, counted from the first, `moves` keep and leave a plan for."""
    constraints, land, rules = problem.constraints, problem.land, problem.constraints.rules

    def leaves_no_plan(count: int) -> bool:
        return not _later_steps_can_hold(constraints.restricted_to(rules[:count]), land, moves, 0)

    kept = min(map(rules.index, _broken_rules(problem, moves)), default=len(rules))
    if kept == problem.rules_enforced or not leaves_no_plan(kept):
        return kept
    # More rules never leave more plans, so the first rule too many can be found by halving.
    counts = range(problem.rules_enforced + 1, kept)
    return problem.rules_enforced + bisect_left(counts, True, key=leaves_no_plan)


def _broken_rules(problem: StepProblem, moves: Moves) -> Iterator[int]:
    """Yield the rules that are not enforced yet, and that `moves` break in this step."""
    constraints, land = problem.constraints, problem.land
    not_enforced = set(constraints.rules[problem.rules_enforced :])
    state, moved = land.state[moves.moving], moves.cells[moves.moving]
    for column, rule in enumerate(constraints.cell_rules, FIRST_MEMORY):
        banned = banned_by(rule, state[:, column], state, land.step, constraints.classes)
        if rule.rule in not_enforced and moved[banned].any():
            yield rule.rule
    for limit in constraints.limits:
        if limit.rule in not_enforced and moves.exceed(land, limit).any():
            yield limit.rule


def _later_steps_can_hold(
    constraints: Constraints, groups: CellGroups, moves: Moves, margin: float
) -> bool:
    after = groups_after(constraints, groups, moves)
    try:
        return can_hold(constraints, after) and (
            not margin or leaves_room(constraints, after, margin)
        )
    except Undecided:
        return False
