"""The yearly loop. Each step goes through demand, plan, allocation and new state, in that order."""

import contextlib
from collections.abc import Generator
from dataclasses import dataclass

import numpy as np

from landlang.demand.schedule import DemandSchedule, StepDemand
from landlang.demand.trend import other_trends
from landlang.planner.constraints import Constraints
from landlang.planner.groups import CellGroups
from landlang.planner.ramps import RushedDeadlines, rushed_deadlines, with_ramps
from landlang.planner.trials import first_trial
from landlang.raster.tiled import OUTSIDE, TiledRaster
from landlang.simulation.ledger import Ledger, YearEntry
from landlang.simulation.placement import Placement, plan_and_allocate
from landlang.simulation.scores import open_scorer
from landlang.simulation.setup import SimulationSetup
from landlang.simulation.state import open_land
from landlang.tasks.context import Context


@dataclass(frozen=True)
class SimulatedStep:
    entry: YearEntry
    enforced: list[int]  # the rules that have been enforced so far
    rushed: RushedDeadlines


def simulate(setup: SimulationSetup, context: Context) -> Ledger:
    """Write each year's map to `context.output`, under the name of the year. Return the ledger.

    A redline or a cap with a deadline gets a ramp only if the land would not meet it unaided. That
    shows only in the year of the deadline. So an attempt that rushes a deadline is dropped, and a
    new attempt starts from the first year, with a ramp to that deadline.
    """
    ramped: RushedDeadlines = {}
    while True:
        steps, rushed = _attempt(setup, ramped, context)
        if not rushed:
            return _ledger(setup, steps)
        ramped |= rushed


def _attempt(
    setup: SimulationSetup, ramped: RushedDeadlines, context: Context
) -> tuple[list[SimulatedStep], RushedDeadlines]:
    """Simulate to the last year, or until a step rushes a deadline that has no ramp yet."""
    done: list[SimulatedStep] = []
    with (
        context.listener.bar("Years", len(setup.spec.years)) as advance,
        contextlib.closing(simulate_steps(setup, ramped, context)) as steps,
    ):
        for step in steps:
            if new := {limit: step.rushed[limit] for limit in step.rushed.keys() - ramped.keys()}:
                return done, new
            done.append(step)
            advance()
    return done, {}


def simulate_steps(
    setup: SimulationSetup, ramped: RushedDeadlines, context: Context
) -> Generator[SimulatedStep, None, None]:
    """Simulate one step after another, and yield each one when its map is written."""
    spec, schedule, constraints = setup.spec, setup.schedule, setup.constraints
    periods = schedule.trend.periods
    carried, rules_enforced = schedule.at_start(), 0
    with (
        open_land(setup.land, constraints, setup.counts, context) as land,
        setup.potentials.by_step(spec, periods, setup.run, context) as potentials_by_step,
        open_scorer(
            setup.luck, setup.place_error, land.classes, spec.start, setup.seed, setup.run, context
        ) as score,
    ):
        for step, year in enumerate(spec.years):
            if step in periods:
                land, period = land.in_new_period(), [spec.start, *spec.years][step]
                opening = land.classes
            if (potentials := next(potentials_by_step)) is not None:
                scores = score(potentials, land.classes, period)
                schedule = _responded(setup, step, potentials, opening, context) or schedule
            before = land.groups

            # 1. Demand: how many cells should change?
            demand = schedule.demand(step, *land.by_stratum(setup.counts), carried)

            # 2. Plan: how many may change under the rules? 3. Allocate: which cells?
            constraints = with_ramps(constraints, spec, before, ramped)
            trial = first_trial(constraints, rules_enforced, before, demand)
            placement = plan_and_allocate(setup, trial, land, scores, context)

            # 4. New state: the next map, and what the next step must remember.
            out = context.output.create_raster(land.grid.shape, np.uint8, OUTSIDE, name=str(year))
            land = land.after(constraints, placement.changes, placement.moves, out, context)
            carried = schedule.carry_over(
                demand, before.strata, before.classes, placement.moves.cells
            )
            rules_enforced = placement.rules_enforced

            enforced = constraints.rules[:rules_enforced]
            yield SimulatedStep(
                _year_entry(year, constraints, demand, placement, before, land.groups),
                enforced,
                rushed_deadlines(constraints, spec, enforced, before, land.groups),
            )


def _responded(
    setup: SimulationSetup,
    step: int,
    potentials: TiledRaster,
    opening: TiledRaster,
    context: Context,
) -> DemandSchedule | None:
    """Return a new schedule if demand responds to new potentials. `opening` began the period."""
    if setup.response is None:
        return None
    periods = setup.schedule.trend.periods
    if step in periods:
        return setup.response.schedule(step, potentials, opening, context)
    # A driver changed within the period. Only that may change the amounts, and not the new map.
    with setup.potentials.on_earlier_map(setup.spec, periods, step, context) as earlier:
        return setup.response.schedule(step, earlier, opening, context)


def _year_entry(
    year: int,
    constraints: Constraints,
    demand: StepDemand,
    placement: Placement,
    before: CellGroups,
    after: CellGroups,
) -> YearEntry:
    classes, enforced = constraints.classes, constraints.rules[: placement.rules_enforced]
    flows = np.zeros((classes, classes), np.int64)
    np.add.at(flows, before.classes, placement.moves.cells)
    binding: dict[int, bool] = {}
    for limit in constraints.limits:
        spare = limit.upper_bound[before.step] - placement.moves.limit_value_after(before, limit)
        tight = limit.rule in enforced and bool((spare < max(constraints.largest_cell, 1)).any())
        binding[limit.rule] = tight or binding.get(limit.rule, False)
    return YearEntry(
        year=year,
        wanted=demand.totals.sum(axis=0).tolist(),
        planned=np.bincount(after.classes, after.cells, classes).astype(int).tolist(),
        flows=flows.tolist(),
        stocks=demand.carry_over.stocks,
        binding=binding,
        fallbacks=list(placement.fallbacks),
    )


def _ledger(setup: SimulationSetup, steps: list[SimulatedStep]) -> Ledger:
    trend, entries = setup.schedule.trend, [step.entry for step in steps]
    never_seen = trend.yearly.sum(axis=0) + trend.flows.sum(axis=(0, 1)) == 0
    unseen = np.sum([entry.flows for entry in entries], axis=0) * never_seen
    return Ledger(
        years=entries,
        enforced=steps[-1].enforced,
        root_residual=trend.residual,
        other_trends=other_trends(setup.spec, setup.counts),
        unseen_flows=[(a, b, int(unseen[a, b])) for a, b in np.argwhere(unseen).tolist()],
        responses=setup.response.matrices if setup.response else {},
    )
