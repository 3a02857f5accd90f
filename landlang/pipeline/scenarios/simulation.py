"""One run of one model on a scenario or a hindcast, as a task.

Three things need a second simulation of the same run, with some rules left out:

- Responsive demand is made in a simulation without rules, before this one.
- With `displace` under 100 %, part of the change that rules in zones turn away is dropped from the
  demand. That change is counted on a simulation without those rules, before this one.
- The report says how much each rule turned away. That is counted on a simulation without any
  rules, after this one, and only if a rule had to be enforced.

The second simulation is a task like any other. It is often the same task as the trend scenario.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from landlang.allocation import dispatch
from landlang.allocation.luck import Pattern
from landlang.demand.schedule import DemandSchedule
from landlang.layers.landscape import Landscape
from landlang.learn.fitted_model import FittedModel, calibrations
from landlang.pipeline.scenarios.planner_inputs import PlannerInputs, planner_inputs
from landlang.pipeline.scenarios.run_errors import RunErrors
from landlang.pipeline.training.calibration import pattern_task
from landlang.raster.tiled import TiledRaster
from landlang.simulation.ledger import Ledger
from landlang.simulation.loop import simulate
from landlang.simulation.potentials import PotentialProvider, potential_provider, start_potentials
from landlang.simulation.replay import TurnedAway, by_binding_year, replay
from landlang.simulation.response import Response
from landlang.simulation.scores import Luck
from landlang.simulation.setup import SimulationSetup
from landlang.study.demand import Matrix, Responsive
from landlang.study.models import Model
from landlang.study.options.allocators import Ranked, Scored
from landlang.study.rules import Prefer, Scale
from landlang.study.study import SimulationSpec
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import IfNeeded, Task


@dataclass(frozen=True)
class Simulation:
    """One run. The entry of `task` has a raster for each simulated year, and the ledger."""

    task: Task
    start: int
    years: tuple[int, ...]
    start_map: Task

    def maps(self, context: Context) -> dict[int, TiledRaster]:
        """Return the maps by year, from the start map on."""
        simulated = _simulated_maps(self.task, self.years, context)
        return {self.start: context.raster(self.start_map), **simulated}

    def end(self, context: Context) -> TiledRaster:
        return context.run(self.task).raster(str(self.years[-1]))

    def ledger(self, context: Context) -> Ledger:
        return Ledger.model_validate(context.result(self.task))


class _CalibrationTasks(NamedTuple):
    calibration: Task
    pattern: Task

    def open(self, context: Context) -> tuple[Scored, Luck]:
        """Return what ranks the lucky scores, and the luck."""
        pattern = Pattern.model_validate(context.result(self.pattern))
        rates = np.array(calibrations(self.calibration, context)[0].rates)
        return Ranked(neighbourhood=pattern.neighbourhood), Luck(pattern, rates)


class _Respond(NamedTuple):
    """Says that a simulation makes responsive demand from its own potentials."""

    level_on: Task | None  # the potentials of the start, unless they are calibrated for demand


class _Shared(NamedTuple):
    """What the runs of one fit have in common."""

    inputs: PlannerInputs
    potentials: PotentialProvider
    allocator: Scored | _CalibrationTasks
    follows_demand: bool
    respond: _Respond | None
    seed: int


class SimulationTasks:
    """Makes the tasks of each run of one model on one spec. What the runs share is built once."""

    def __init__(self, land: Landscape, spec: SimulationSpec, model: Model) -> None:
        self._land, self._spec, self._model = land, spec, model
        self.inputs = planner_inputs(land, spec)
        self._by_fit: dict[FittedModel, _Shared] = {}
        self._hard = [i for i, r in enumerate(spec.rules) if not isinstance(r, Scale | Prefer)]
        self._zoned = [index for index in self._hard if spec.rules[index].zone]
        self._undisplaced = self._unruled = None
        if self._zoned and spec.displace < 1:
            self._undisplaced = self._without(self._zoned, "its rules in zones")
        self._responsive = isinstance(spec.demand, Responsive) and model.follows_demand
        steering = [i for i, rule in enumerate(spec.rules) if not isinstance(rule, Scale)]
        if self._responsive and (steering or spec.class_demands):
            self._unruled = self._without(steering, "its rules", stocks=(), class_demands=())

    def potentials(self, fitted: FittedModel) -> PotentialProvider:
        return self._shared(fitted).potentials

    def pattern(self, fitted: FittedModel) -> Task | None:
        """Return the task that fits the settings of the `calibrated` allocator, if it is used."""
        if fitted.calibration is None:
            return None
        spec = self._spec
        steps = round(self.inputs.interval / (spec.years[0] - spec.start))
        return pattern_task(self._model, fitted.calibration, max(steps, 1), self._land.study.seed)

    def simulation(self, fitted: FittedModel, run: int, errors: Task | None = None) -> Simulation:
        """Return a run, counted from 0. It gets its own of `errors`, unless it is the first."""
        land, spec, model = self._land, self._spec, self._model
        undisplaced = None
        if self._undisplaced:
            undisplaced = self._zoned, self._undisplaced.simulation(fitted, run, errors).task
        unruled = self._unruled.simulation(fitted, run, errors) if self._unruled else None
        own_errors = errors if run else None
        task = Task(
            "allocate",
            f"simulate {spec.name} with {model.name}" + (f", run {run + 1}" if run else ""),
            call(_simulate, self._shared(fitted), undisplaced, unruled, own_errors, run),
            digests=land.sources.digests,
            disk=land.grid.cells * len(spec.years),
            memory=land.grid.cells // 4,
        )
        return Simulation(task, spec.start, spec.years, land.map(spec.start))

    def turned_away(self, fitted: FittedModel, first: Simulation) -> Task | None:
        """Return the task that counts what each rule turned away in the first run, if any can."""
        if not self._hard:
            return None
        without = IfNeeded(self._without(self._hard, "its rules").simulation(fitted, 0).task)
        return Task(
            "allocate",
            f"count what the rules of {self._spec.name} turned away with {self._model.name}",
            call(_count_turned_away, self.inputs, first, without),
            digests=self._land.sources.digests,
        )

    def _shared(self, fitted: FittedModel) -> _Shared:
        land, spec, model = self._land, self._spec, self._model
        if fitted not in self._by_fit:
            self._by_fit[fitted] = _Shared(
                self.inputs,
                potential_provider(land, spec, model, fitted),
                self._allocator(fitted),
                model.follows_demand,
                self._respond(fitted) if self._responsive and not self._unruled else None,
                land.study.seed,
            )
        return self._by_fit[fitted]

    def _respond(self, fitted: FittedModel) -> _Respond:
        spec, model = self._spec, self._model
        same_interval = not model.fit or model.fit[-1] == spec.demand.periods[-1]
        if fitted.calibration and same_interval and not model.fit_zone:
            return _Respond(None)
        # With the fitted drivers, so that an overridden one can change the amounts.
        as_fitted = spec.model_copy(update={"overrides": ()})
        return _Respond(start_potentials(self._land, as_fitted, model, fitted, spec.start))

    def _allocator(self, fitted: FittedModel) -> Scored | _CalibrationTasks:
        if fitted.calibration and (pattern := self.pattern(fitted)):
            return _CalibrationTasks(fitted.calibration, pattern)
        assert isinstance(self._model.allocator, Scored)
        return self._model.allocator

    def _without(self, rules: Sequence[int], words: str, **more: object) -> "SimulationTasks":
        spec = self._spec
        kept = tuple(rule for index, rule in enumerate(spec.rules) if index not in rules)
        changed = {"name": f"{spec.name} without {words}", "rules": kept, "displace": 1.0}
        return SimulationTasks(self._land, spec.model_copy(update=changed | more), self._model)


def read_turned_away(task: Task | None, context: Context) -> TurnedAway:
    """Return the result of the task from `SimulationTasks.turned_away`."""
    return {rule: dict(years) for rule, years in context.result(task)} if task else {}


def _simulated_maps(task: Task, years: Sequence[int], context: Context) -> dict[int, TiledRaster]:
    entry = context.run(task)
    return {year: entry.raster(str(year)) for year in years}


def _simulate(
    context: Context,
    shared: _Shared,
    undisplaced: tuple[list[int], Task] | None,
    unruled: Simulation | None,
    errors: Task | None,
    run: int,
) -> Ledger:
    inputs, potentials, chosen = shared.inputs, shared.potentials, shared.allocator
    spec, counts, land = inputs.spec, inputs.counts(context), inputs.start_land(context)
    constraints, trend_error, place_error = inputs.constraints(counts, context), None, None
    if errors:
        drawn = RunErrors.model_validate(context.result(errors))
        trend_error = None if isinstance(spec.demand, Matrix) else drawn.of_trend(run)
        place_error = drawn.of_place(run, potentials.model, context)
    trend_from = partial(inputs.trend, counts, context, trend_error)
    trend = trend_from(unruled.ledger(context).responses if unruled else None)
    if not shared.follows_demand:
        trend = trend.without_change(counts, constraints.district)
    response, dropped = None, None
    if shared.respond:
        response = Response(spec, counts, land, trend_from)
        if shared.respond.level_on:
            response.level_on(context.raster(shared.respond.level_on), context)
    if undisplaced:
        rules, without = undisplaced
        maps = _simulated_maps(without, spec.years, context).values()
        counter = replay(land, constraints, counts, rules, maps, context)
        dropped = (1 - spec.displace) * counter.flows
    allocator, luck = (
        chosen.open(context) if isinstance(chosen, _CalibrationTasks) else (chosen, None)
    )
    last_maps = [context.raster(task) for task in list(potentials.mapped.values())[-2:]]
    setup = SimulationSetup(
        spec,
        land,
        counts,
        DemandSchedule(spec, counts, trend, dropped),
        constraints,
        potentials,
        allocator,
        dispatch.calibrate(allocator, last_maps[0], last_maps[-1], counts.cell_area, context),
        luck,
        place_error,
        response,
        # A run with errors is part of a fixed design, so that a range does not turn on the seed.
        0 if errors else shared.seed,
        run,
    )
    return simulate(setup, context)


def _count_turned_away(
    context: Context, inputs: PlannerInputs, simulation: Simulation, without: IfNeeded
) -> object:
    ledger = simulation.ledger(context)
    if not ledger.enforced:
        return []
    counts, land = inputs.counts(context), inputs.start_land(context)
    constraints = inputs.constraints(counts, context)
    maps = _simulated_maps(without.task, simulation.years, context).values()
    counter = replay(land, constraints, counts, constraints.rules, maps, context)
    return [
        (rule, list(by_binding_year(rule, counter.area[rule] * counts.cell_area, ledger).items()))
        for rule in ledger.enforced
    ]
