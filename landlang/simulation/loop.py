"""The yearly loop. Each step goes through demand, plan, allocation and new state, in that order."""

import contextlib
from collections.abc import Generator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from landlang.demand.departure import years_to_return
from landlang.demand.schedule import DemandSchedule, StepDemand
from landlang.demand.trend import other_trends
from landlang.planner import additions
from landlang.planner.constraints import Constraints
from landlang.planner.groups import CellGroups
from landlang.planner.ramps import Paces, Ramps
from landlang.planner.ruled_demand import RuledDemand
from landlang.planner.trials import DemandUnder, Fallback, first_trial
from landlang.raster.tiled import OUTSIDE, Array, TiledRaster
from landlang.simulation.added_land import with_only_additions_held
from landlang.simulation.ledger import Ledger, YearEntry
from landlang.simulation.placement import Placement, plan_and_allocate
from landlang.simulation.scores import open_scorer
from landlang.simulation.setup import SimulationSetup
from landlang.simulation.state import open_land
from landlang.study.rules import FlowTarget
from landlang.tasks.context import Context


@dataclass(frozen=True)
class SimulatedStep:
    entry: YearEntry
    enforced: list[int]  # the rules that have been enforced so far
    rushed: Paces  # a better pace for each deadline that this step shows to have been rushed


def simulate(setup: SimulationSetup, context: Context) -> Ledger:
    """Write each year's map to `context.output`, under the name of the year. Return the ledger.

    An attempt that rushes a deadline is dropped. A new attempt starts from the first year, with a
    better ramp to that deadline.
    """
    paces: Paces = {}
    while True:
        steps, rushed = _attempt(setup, paces, context)
        if not rushed:
            return _ledger(setup, steps)
        paces |= rushed


def _attempt(
    setup: SimulationSetup, paces: Paces, context: Context
) -> tuple[list[SimulatedStep], Paces]:
    """Simulate to the last year, or until a step shows that a deadline was rushed."""
    done: list[SimulatedStep] = []
    with (
        context.listener.bar("Years", len(setup.spec.years)) as advance,
        contextlib.closing(simulate_steps(setup, paces, context)) as steps,
    ):
        for step in steps:
            if step.rushed:
                return done, step.rushed
            done.append(step)
            advance()
    return done, {}


def simulate_steps(
    setup: SimulationSetup, paces: Paces, context: Context
) -> Generator[SimulatedStep, None, None]:
    """Simulate one step after another, and yield each one when its map is written."""
    spec, schedule, hard = setup.spec, setup.schedule, setup.constraints
    periods, ramps = schedule.trend.periods, Ramps(hard, paces, schedule.trend.flows.sum(axis=1))
    # A best plan was made under all the rules, so its demand needs no change for any of them.
    carried, rules_enforced = schedule.at_start(), len(hard.rules) if spec.objective else 0
    with (
        open_land(setup.land, hard, setup.counts, context) as land,
        setup.potentials.by_step(spec, periods, setup.run, context) as potentials_by_step,
        open_scorer(
            setup.luck, setup.place_error, land.classes, spec.start, setup.seed, setup.run, context
        ) as score,
        setup.preferences.by_cell(context) as preferred,
    ):
        for step, year in enumerate(spec.years):
            if step in periods:
                land, period = land.in_new_period(), [spec.start, *spec.years][step]
                opening = land.classes
                carried = schedule.in_new_period(carried, additions.set_aside(hard, land.groups))
            if (potentials := next(potentials_by_step)) is not None:
                unweighted = score(potentials, land.classes, period)
                schedule = _responded(setup, step, potentials, opening, context) or schedule
            before, scores = land.groups, preferred(unweighted, land.classes, [step])

            # 1. Demand: how many cells should change? A rule that adds to it is always enforced.
            for floor in additions.floors(hard, step):
                rules_enforced = max(rules_enforced, hard.rules.index(floor.rule) + 1)
            added = additions.added_cells(hard.restricted_to(hard.rules[:rules_enforced]), before)
            unruled = schedule.demand(step, *land.by_stratum(setup.counts), carried)
            demand: DemandUnder = RuledDemand(
                schedule, unruled, before, added, spec.displace, setup.twin
            )
            if spec.objective:
                demand, added = partial(_unchanged, unruled), 0 * added

            # 2. Plan: how many may change under the rules? 3. Allocate: which cells?
            soft = ramps.limits(before)
            if added.any():
                soft += additions.on_top_of_twin(hard, before, added, setup.twin(step))
            constraints = replace(hard, limits=(*hard.limits, *soft))
            trial = first_trial(constraints, rules_enforced, before, demand)
            placement = plan_and_allocate(setup, trial, land, scores, context)

            # 4. New state: the next map, and what the next step must remember.
            out = context.output.create_raster(land.grid.shape, np.uint8, OUTSIDE, name=str(year))
            land = land.after(hard, placement.changes, placement.moves, out, context)
            land = with_only_additions_held(land, before, placement.changes, hard, scores, context)
            rules_enforced = placement.rules_enforced
            enforced = hard.rules[:rules_enforced]
            flows = before.by_district(hard, placement.moves.cells)
            ended = years_to_return(spec, enforced, step)
            carried = schedule.carry_over(placement.demand, flows, bool(enforced), ended)

            entry = _year_entry(year, constraints, placement, flows, before, land.groups)
            looked_ahead = Fallback.LOOK_AHEAD in placement.fallbacks
            rushed = ramps.record(land.groups, enforced, looked_ahead)
            yield SimulatedStep(entry, enforced, rushed)


def _unchanged(demand: StepDemand, enforced: Constraints, horizon: int) -> StepDemand:
    return demand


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
    placement: Placement,
    flows: Array,
    before: CellGroups,
    after: CellGroups,
) -> YearEntry:
    classes, enforced = constraints.classes, constraints.rules[: placement.rules_enforced]
    binding: dict[int, bool] = {}
    for limit in constraints.limits:
        spare = limit.upper_bound[before.step] - placement.moves.limit_value_after(before, limit)
        tight = limit.rule in enforced and bool((spare < max(constraints.largest_cell, 1)).any())
        binding[limit.rule] = tight or binding.get(limit.rule, False)
    return YearEntry(
        year=year,
        wanted=placement.demand.without_rules.tolist(),
        planned=np.bincount(after.classes, after.cells, classes).astype(int).tolist(),
        flows=flows.sum(axis=0).astype(int).tolist(),
        stocks=placement.demand.carried.stocks,
        binding=binding,
        fallbacks=list(placement.fallbacks),
        by_score=sum(int(np.count_nonzero(rows.by_score)) for _, rows in placement.changes),
    )


def _ledger(setup: SimulationSetup, steps: list[SimulatedStep]) -> Ledger:
    trend, entries = setup.schedule.trend, [step.entry for step in steps]
    never_seen = trend.yearly.sum(axis=0) + trend.flows.sum(axis=(0, 1)) == 0
    for rule in setup.spec.rules:
        if isinstance(rule, FlowTarget):  # These were asked for, so they are no surprise.
            never_seen[np.ix_(rule.sources, rule.targets)] = False
    unseen = np.sum([entry.flows for entry in entries], axis=0) * never_seen
    return Ledger(
        years=entries,
        enforced=steps[-1].enforced,
        root_residual=trend.residual,
        other_trends=other_trends(setup.spec, setup.counts),
        unseen_flows=[(a, b, int(unseen[a, b])) for a, b in np.argwhere(unseen).tolist()],
        responses=setup.response.matrices if setup.response else {},
    )
