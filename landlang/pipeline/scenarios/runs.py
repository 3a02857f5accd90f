"""The runs of one model on a scenario or a hindcast. Every run is audited."""

import contextlib
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import rasterio

from landlang.allocation.luck import Pattern
from landlang.assess.audit.inputs import AuditInputs, audit_inputs
from landlang.assess.audit.judgement import RuleCheck
from landlang.assess.audit.rules import audit
from landlang.assess.audit.written_map import WrittenMap
from landlang.assess.schema.scenario import RuleAudit, rule_audits
from landlang.assess.summary import CalibrationSummary
from landlang.assess.turned_away import TurnedAway, turned_away
from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.layers.write import write_classes
from landlang.learn.calibration.terms import Term
from landlang.learn.fitted_model import FittedModel, calibrations
from landlang.outcomes.areas import TileSource
from landlang.pipeline.geotiffs import write_class_map
from landlang.pipeline.scenarios.planner_inputs import one_run_of
from landlang.pipeline.scenarios.prospects import best_guess_task, chances_task
from landlang.pipeline.scenarios.simulation import Simulation, SimulationTasks
from landlang.raster.tiled import TiledRaster
from landlang.study.models import Model
from landlang.study.options.allocators import Roulette
from landlang.study.specs import Hindcast, Scenario, SimulationSpec
from landlang.study.study import LandClass
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import IfNeeded, Task

# The audit reads every block once, so a larger GDAL cache would only take memory.
GDAL_CACHE = 32 << 20


class Runs:
    """There is one run for each of `fits`.

    The first run's maps of the `written` years become GeoTIFFs, and the audit reads those files.
    The later runs follow `variants`, if there are any, and get their own of `errors`.
    """

    def __init__(
        self,
        land: Landscape,
        spec: SimulationSpec,
        model: Model,
        fits: Sequence[FittedModel],
        written: tuple[int, ...] = (),
        *,
        variants: Sequence[Scenario] = (),
        errors: Task | None = None,
    ) -> None:
        self._land, self.spec, self.model, self.fitted = land, spec, model, fits[0]
        self.title = f"{spec.name} with {model.name}"
        self.errors, self._varies = errors, bool(variants)
        self._tasks = tasks = SimulationTasks(land, spec, model)
        makers = [SimulationTasks(land, each, each.model) for each in variants]
        makers = [tasks, *(makers or [tasks] * (len(fits) - 1))]
        self.simulations = [
            maker.simulation(fit, run, errors)
            for run, (maker, fit) in enumerate(zip(makers, fits, strict=True))
        ]
        self.first, self.inputs, self.best_plan = self.simulations[0], tasks.inputs, tasks.best_plan
        self.potentials = tasks.potentials(self.fitted).at_start
        self.pattern = tasks.pattern(self.fitted)
        classes = land.study.classes

        def chances(run: int) -> Task:
            return chances_task(land, spec, model, fits[run], tasks.inputs, [self.simulations[run]])

        # Each cell's chance of each class on the first run's last map.
        self.chances = chances(0)
        self.best_guesses: list[Task] | None = None
        self.best_guess_file: Task | None = None
        if self.pattern:
            # A hindcast scores every run. A scenario needs only one best guess.
            later = range(1, len(fits)) if isinstance(spec, Hindcast) else ()
            self.best_guesses = [
                best_guess_task(land, self.title, tasks.inputs, self.simulations[run], own)
                for run, own in enumerate([self.chances, *map(chances, later)])
            ]
            write = call(write_class_map, self.best_guesses[0], "likeliest.tif", land.grid, classes)
            self.best_guess_file = Task("report", f"write the best guess for {self.title}", write)
        self.files = Task(
            "report",
            f"write {self.title}",
            call(_write_maps, self.first, written, land.grid, classes),
            disk=len(written) * land.grid.cells // 8,
        )
        inputs = [audit_inputs(land, one_run_of(each)) for each in (spec, *variants)]
        files = _WrittenFiles(self.files, written, classes) if written else None
        self.audits = [
            Task(
                "report",
                f"audit {self.title}, run {run + 1}",
                call(_audit, inputs[run if variants else 0], simulation, None if run else files),
                digests=land.sources.digests,
            )
            for run, simulation in enumerate(self.simulations)
        ]
        self.turned_away: Task | None = None
        if twin := tasks.twin(self.fitted, 0):
            count = call(_count_turned_away, inputs[0], self.first, IfNeeded(twin.task))
            label = f"count what the rules of {spec.name} turned away with {model.name}"
            self.turned_away = Task(
                "allocate", label, count, digests=land.sources.digests, tiled=twin.task.tiled
            )

    def end(self, run: int, context: Context) -> TiledRaster:
        """Return the last map of a run."""
        return self.simulations[run].end(context)

    def pooled_chances(self) -> Task | None:
        """Return the task that carries the calibrated chances to the mean amounts of all runs.

        There is none without calibration, or if the runs have different params.
        """
        if not self.pattern or self._varies:
            return None
        inputs = self._tasks.inputs
        return chances_task(
            self._land, self.spec, self.model, self.fitted, inputs, self.simulations
        )

    def calibration(self, context: Context) -> CalibrationSummary | None:
        """Return what the `calibrated` allocator fitted for the first run, if the model has it."""
        if not self.pattern or not self.fitted.calibration:
            return None
        found = calibrations(self.fitted.calibration, context)[0]
        pattern = Pattern.model_validate(context.result(self.pattern))
        names = [each.name for each in self._land.study.classes]
        return CalibrationSummary(
            tested=found.tested,
            weights={term.name.lower(): found.blend.weights[term] for term in Term},
            randomness=pattern.randomness,
            neighbourhood=pattern.neighbourhood,
            cohesion=pattern.cohesion,
            grains=dict(zip(names, pattern.grains, strict=True)),
            first_grain=pattern.first_grain,
        )

    def placed_by_score(self, context: Context) -> float | None:
        """Return the share of the first run's change that a roulette left to its fallback."""
        if not isinstance(self.model.allocator, Roulette):
            return None
        years = self.first.ledger(context).years
        return sum(each.by_score for each in years) / max(
            1, sum(sum(map(sum, y.flows)) for y in years)
        )

    def rules(self, context: Context) -> list[RuleAudit]:
        """Return how each rule fared in the first run, once every run has passed its audit."""
        first, *_ = [context.result(task) for task in self.audits]
        counted = context.result(self.turned_away) if self.turned_away else []
        return rule_audits(
            self.spec,
            [each and RuleCheck.model_validate(each) for each in first],
            {rule: TurnedAway.model_validate(each) for rule, each in counted},
            [each.name for each in self._land.study.classes],
        )


class _WrittenFiles(NamedTuple):
    task: Task
    years: tuple[int, ...]
    classes: tuple[LandClass, ...]


def _write_maps(
    context: Context,
    simulation: Simulation,
    years: tuple[int, ...],
    grid: Grid,
    classes: tuple[LandClass, ...],
) -> None:
    maps = simulation.maps(context)

    def write(year: int) -> None:
        write_classes(context.output.path(f"{year}.tif"), maps[year], grid, classes)

    context.each(write, years, "writing maps")


def _audit(
    context: Context, inputs: AuditInputs, simulation: Simulation, files: _WrittenFiles | None
) -> object:
    maps: dict[int, TileSource] = dict(simulation.maps(context))
    with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE), contextlib.ExitStack() as opened:
        if files:
            for year in files.years:
                path = context.run(files.task).path(f"{year}.tif")
                maps[year] = opened.enter_context(WrittenMap(path, files.classes))
        return audit(inputs, maps, context)


def _count_turned_away(
    context: Context, inputs: AuditInputs, simulation: Simulation, twin: IfNeeded
) -> object:
    ledger = simulation.ledger(context)
    if not ledger.enforced:
        return []
    tight = {
        rule: [entry.year for entry in ledger.years if entry.binding.get(rule)]
        for rule in ledger.enforced
    }
    own, other = simulation.maps(context), replace(simulation, task=twin.task).maps(context)
    found = turned_away(inputs, own, other, tight, context)
    return [(rule, each.model_dump()) for rule, each in found.items()]
