"""The tasks that give each cell's chances at the end of a run, and the best guess from them."""

import contextlib
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from landlang.demand.trend import periods_of
from landlang.layers.landscape import Landscape
from landlang.learn.calibration.fit import NO_CARRY
from landlang.learn.fitted_model import FittedModel, calibrations
from landlang.pipeline.scenarios.planner_inputs import PlannerInputs
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.simulation.best_guess import write_best_guess
from landlang.simulation.chances import Stretch, write_chances
from landlang.simulation.potentials import driver_changes, refresh_schedule, start_potentials
from landlang.simulation.state import LandState, open_land
from landlang.study.models import Model
from landlang.study.specs import SimulationSpec
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


@dataclass(frozen=True)
class _StretchTask:
    start: int
    end: int
    period: int
    potentials: Task


def chances_task(
    land: Landscape,
    spec: SimulationSpec,
    model: Model,
    fitted: FittedModel,
    inputs: PlannerInputs,
    runs: list[Simulation],
) -> Task:
    """Return the task whose raster has each cell's chance of each class in the last year.

    The chances add up to the mean amounts of change in `runs`.
    """
    periods, changes = periods_of(spec, inputs.interval), driver_changes(spec, model)
    years, stretches = [spec.start, *spec.years], []
    # Only calibration measures how chances change with the period.
    steps = refresh_schedule(spec, periods if fitted.calibration else periods[:1], changes)
    for first, last in pairwise([*steps, len(spec.years)]):
        driver_year = max([spec.start, *(year for year in changes if year <= years[first])])
        potentials = start_potentials(land, spec, model, fitted, driver_year)
        period = sum(step <= first for step in periods) - 1
        stretches.append(_StretchTask(years[first], years[last], period, potentials))
    return Task(
        "allocate",
        f"carry the chances of {spec.name} with {model.name} to {spec.years[-1]}",
        call(_carry_chances, inputs, runs, stretches, fitted.calibration),
        digests=land.sources.digests,
        disk=6 * inputs.classes * land.grid.cells,
        tiled=runs[0].task.tiled,
    )


def best_guess_task(
    land: Landscape, title: str, inputs: PlannerInputs, run: Simulation, chances: Task
) -> Task:
    """Return the task whose raster is the best guess for the run's last year."""
    work = call(_guess, inputs, run, chances, land.study.seed)
    label = f"make the best guess for {title}"
    return Task(
        "allocate",
        label,
        work,
        digests=land.sources.digests,
        disk=land.grid.cells,
        tiled=run.task.tiled,
    )


@contextlib.contextmanager
def _start_land(inputs: PlannerInputs, context: Context) -> Iterator[LandState]:
    counts = inputs.counts(context)
    constraints = inputs.constraints(counts, context)
    with open_land(inputs.start_land(context), constraints, counts, context) as land:
        yield land


def _flows(land: LandState, later: TiledRaster, classes: int, context: Context) -> Array:
    """Return the cells that differ on a later map, by [group, new class]."""
    start, group_map, size = land.classes, land.group_map, len(land.groups.cells) * classes

    def count(tile: Tile) -> Array:
        new = later.get(tile)
        at = np.flatnonzero(new != start.get(tile))
        return np.bincount(
            group_map.get(tile).take(at).astype(int) * classes + new.take(at), minlength=size
        )

    return sum(context.map(count, later.tiles()), np.zeros(size, int)).reshape(-1, classes)


def _carry_chances(
    context: Context,
    inputs: PlannerInputs,
    runs: list[Simulation],
    tasks: list[_StretchTask],
    calibration: Task | None,
) -> None:
    carry = calibrations(calibration, context)[0].carry if calibration else NO_CARRY
    maps, classes = [run.maps(context) for run in runs], inputs.classes
    out = context.output.create_raster(inputs.grid.shape, np.uint16, 0, classes)
    preferences, years = inputs.preferences(inputs.counts(context), context), inputs.spec.years
    with _start_land(inputs, context) as land, contextlib.ExitStack() as held:

        def potentials(each: _StretchTask) -> TiledRaster:
            steps = [step for step, year in enumerate(years) if each.start < year <= each.end]
            preferred = held.enter_context(preferences.by_cell(context))
            return preferred(context.raster(each.potentials), land.classes, steps)

        stretches = [
            Stretch(
                each.end - each.start,
                each.period,
                potentials(each),
                np.mean([_flows(land, own[each.end], classes, context) for own in maps], axis=0),
            )
            for each in tasks
        ]
        write_chances(land, stretches, carry, out, context)


def _guess(
    context: Context, inputs: PlannerInputs, run: Simulation, chances: Task, seed: int
) -> None:
    out = context.output.create_raster(inputs.grid.shape, np.uint8, OUTSIDE)
    with _start_land(inputs, context) as land:
        flows = _flows(land, run.end(context), inputs.classes, context)
        write_best_guess(land, flows, context.raster(chances), seed, out, context)
