"""One run of one model on a scenario or a hindcast, as a task.

A run's *twin* is the same run without rules, apart from `scale` and `prefer`. It is a task like any
other, and is often the same task as a run of the trend scenario.

- `displace`, `hold` and `target A -> B` need to know where the trend puts its change. Their twin is
  simulated first.
- The report says how much each rule turned away. For that, the twin is simulated afterwards, and
  only if a rule had to be enforced.

Responsive demand is made in a simulation that also has no `prefer` and no stocks.
"""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cache, partial
from typing import NamedTuple

import numpy as np

from landlang.allocation import dispatch
from landlang.allocation.luck import Pattern
from landlang.demand.schedule import DemandSchedule
from landlang.demand.towards_best import TowardsBest
from landlang.layers.landscape import Landscape
from landlang.learn.fitted_model import FittedModel, calibrations
from landlang.pipeline.scenarios.best_plan import best_plan_task
from landlang.pipeline.scenarios.planner_inputs import PlannerInputs, planner_inputs
from landlang.pipeline.scenarios.run_errors import RunErrors
from landlang.pipeline.training.calibration import pattern_task
from landlang.planner.in_place import TwinStep
from landlang.planner.optimum import BestPlan, with_objective
from landlang.raster.tiled import TiledRaster
from landlang.simulation.ledger import Ledger
from landlang.simulation.loop import simulate
from landlang.simulation.potentials import PotentialProvider, potential_provider, start_potentials
from landlang.simulation.replay import replay
from landlang.simulation.response import Response
from landlang.simulation.scores import Luck
from landlang.simulation.setup import SimulationSetup
from landlang.study.demand import Matrix, Responsive
from landlang.study.models import Model
from landlang.study.options.allocators import Ranked, Scored
from landlang.study.rules import FlowTarget, Hold, Prefer, Scale
from landlang.study.specs import SimulationSpec
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import RunSize, Task

# Below so many cells, a run goes whole to one process or worker. Above, its tiles are shared.
SMALL_GRID = 16_000_000
# Roughly what one step takes, and what each cell of the grid adds to that.
STEP_SECONDS, CELL_SECONDS = 5e-3, 6e-8


@dataclass(frozen=True)
class Simulation:
    """One run. The entry of `task` has a raster for each simulated year, and the ledger."""

    task: Task
    start: int
    years: tuple[int, ...]
    start_map: Task

    def maps(self, context: Context) -> dict[int, TiledRaster]:
        """Return the maps by year, from the start map on."""
        entry = context.run(self.task)
        simulated = {year: entry.raster(str(year)) for year in self.years}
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
    best_plan: Task | None
    seed: int


class SimulationTasks:
    """Makes the tasks of each run of one model on one spec. What the runs share is built once."""

    def __init__(self, land: Landscape, spec: SimulationSpec, model: Model) -> None:
        self._land, self._spec, self._model = land, spec, model
        self.inputs = planner_inputs(land, spec)
        self._by_fit: dict[FittedModel, _Shared] = {}
        self.best_plan = best_plan_task(land, spec, self.inputs) if spec.objective else None
        ruled = spec.hard_rules and not spec.objective
        self._twin = self._without(_not_in_twin(spec), "its rules") if ruled else None
        self._needs_twin = spec.displace < 1 or any(
            isinstance(rule, Hold | FlowTarget) for rule in spec.rules
        )
        self._unruled = None
        self._responsive = isinstance(spec.demand, Responsive) and model.follows_demand
        self._responsive &= not spec.objective
        steering = [i for i, rule in enumerate(spec.rules) if not isinstance(rule, Scale)]
        if self._responsive and (steering or spec.class_demands):
            self._unruled = self._without(
                steering, "anything that steers it", stocks=(), class_demands=()
            )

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
        twin = self.twin(fitted, run, errors) if self._needs_twin else None
        unruled = self._unruled.simulation(fitted, run, errors) if self._unruled else None
        own_errors = errors if run else None
        cells, deep = land.grid.cells, any(member.deep for member in fitted.members)
        seconds = len(spec.years) * (STEP_SECONDS + cells * CELL_SECONDS)
        task = Task(
            "allocate",
            f"simulate {spec.name} with {model.name}" + (f", run {run + 1}" if run else ""),
            call(_simulate, self._shared(fitted), twin, unruled, own_errors, run),
            digests=land.sources.digests,
            disk=cells * len(spec.years),
            memory=cells // 4,
            tiled=cells >= SMALL_GRID,
            run=RunSize(seconds, small=cells < SMALL_GRID and not deep),
        )
        return Simulation(task, spec.start, spec.years, land.map(spec.start))

    def twin(self, fitted: FittedModel, run: int, errors: Task | None = None) -> Simulation | None:
        """Return a run's twin, or None if it has no rule to leave out."""
        return self._twin.simulation(fitted, run, errors) if self._twin else None

    def _shared(self, fitted: FittedModel) -> _Shared:
        land, spec, model = self._land, self._spec, self._model
        if fitted not in self._by_fit:
            self._by_fit[fitted] = _Shared(
                self.inputs,
                potential_provider(land, spec, model, fitted),
                self._allocator(fitted),
                model.follows_demand,
                self._respond(fitted) if self._responsive and not self._unruled else None,
                self.best_plan,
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

    def _without(self, rules: Collection[int], words: str, **more: object) -> "SimulationTasks":
        spec = self._spec
        kept = tuple(rule for index, rule in enumerate(spec.rules) if index not in rules)
        changed = {"name": f"{spec.name} without {words}", "rules": kept, "displace": 1.0}
        return SimulationTasks(self._land, spec.model_copy(update=changed | more), self._model)


def _not_in_twin(spec: SimulationSpec) -> list[int]:
    """Return the hard rules, and the layers that are only there to place what a target adds."""
    added = {rule.targets[0] for rule in spec.rules if isinstance(rule, FlowTarget)}
    placing = [
        index
        for index, rule in enumerate(spec.rules)
        if isinstance(rule, Prefer) and rule.layer and added.issuperset(rule.classes)
    ]
    return [*spec.hard_rules, *placing]


def _simulate(
    context: Context,
    shared: _Shared,
    twin: Simulation | None,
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
    schedule, response = DemandSchedule(spec, counts, trend), None
    if shared.best_plan:
        plan = BestPlan.model_validate(context.result(shared.best_plan))
        schedule = TowardsBest(spec, counts, trend, np.array(plan.flows))
        constraints = with_objective(constraints, plan, inputs.read_spec(context), counts)
    if shared.respond:
        response = Response(spec, counts, land, trend_from)
        if shared.respond.level_on:
            response.level_on(context.raster(shared.respond.level_on), context)

    @cache
    def twin_steps() -> list[TwinStep]:
        assert twin
        _, *maps = twin.maps(context).values()
        return replay(land, constraints, counts, trend.periods, maps, context)

    allocator, luck = (
        chosen.open(context) if isinstance(chosen, _CalibrationTasks) else (chosen, None)
    )
    last_maps = [context.raster(task) for task in list(potentials.mapped.values())[-2:]]
    setup = SimulationSetup(
        spec,
        land,
        counts,
        schedule,
        constraints,
        potentials,
        allocator,
        dispatch.calibrate(allocator, last_maps[0], last_maps[-1], counts.cell_area, context),
        luck,
        place_error,
        response,
        inputs.preferences(counts, context),
        lambda step: twin_steps()[step],
        # A run with errors is part of a fixed design, so that a range does not turn on the seed.
        0 if errors else shared.seed,
        run,
    )
    return simulate(setup, context)
