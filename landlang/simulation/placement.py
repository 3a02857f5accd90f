"""Placing one step's change: plan quotas, allocate them, and review the result."""

from dataclasses import dataclass

import numpy as np

from landlang.allocation import dispatch
from landlang.allocation.inputs import NO_CHANGES, AllocationInput, Changes, Quotas
from landlang.demand.schedule import StepDemand
from landlang.diagnostics.codes.policy import PolicyCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.planner.groups import Moves
from landlang.planner.review import review
from landlang.planner.step_plan import StepPlan, plan_step
from landlang.planner.trials import Fallback, NoAllocation, Trial
from landlang.raster.tiled import TiledRaster
from landlang.simulation.setup import SimulationSetup
from landlang.simulation.state import LandState
from landlang.tasks.context import Context


@dataclass(frozen=True)
class Placement:
    """The allocation that was accepted for a step."""

    changes: Changes  # cell by cell
    moves: Moves  # the same, counted by group
    demand: StepDemand  # as the enforced rules changed it
    rules_enforced: int
    fallbacks: tuple[Fallback, ...]


def plan_and_allocate(
    setup: SimulationSetup,
    trial: Trial,
    land: LandState,
    potentials: TiledRaster,
    context: Context,
) -> Placement:
    """Make trials until one keeps every rule. A trial leaves the land as it is."""
    changes = NO_CHANGES
    try:
        while True:
            plan = plan_step(trial)
            changes = _allocate(setup, plan, land, potentials, changes, context)
            moves = land.count_moves(changes, setup.counts.classes)
            next_trial = review(plan, moves)
            if next_trial is None:
                enforced = trial.problem.rules_enforced
                return Placement(changes, moves, trial.demand, enforced, plan.trial.fallbacks)
            trial = next_trial
    except NoAllocation:
        spec, year = setup.spec, setup.spec.years[land.groups.step]
        message = f"found no whole cells that keep the rules of {spec.name} in {year}"
        fix = "loosen a redline, a cap or a target by a few cells"
        raise StudyError(Diagnostic(PolicyCode.UNDECIDED, message, spec.span, fix)) from None


def _allocate(
    setup: SimulationSetup,
    plan: StepPlan,
    land: LandState,
    potentials: TiledRaster,
    last_changes: Changes,
    context: Context,
) -> Changes:
    """Return the cells that the model's allocator picks to fill a plan's quotas."""
    if not plan.quota.any():
        return NO_CHANGES
    spec, groups = setup.spec, land.groups
    period = max(first for first in setup.schedule.trend.periods if first <= groups.step)
    quotas = Quotas(
        groups.classes.astype(np.uint8),
        plan.pool_of.astype(np.int32),
        plan.allowed,
        setup.preferences.by_group(groups),
        plan.quota,
        setup.preferences.favoured(groups),
    )
    given = AllocationInput(
        land.classes,
        land.group_map,
        potentials,
        quotas,
        setup.seed,
        setup.run,
        year=spec.years[groups.step],
        period=[spec.start, *spec.years][period],
        calibration=setup.calibration,
    )
    if plan.adjusts_last:
        return dispatch.adjust(setup.allocator, given, last_changes, context)
    return dispatch.allocate(setup.allocator, given, context)
