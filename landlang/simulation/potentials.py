"""The potentials that a simulation works from.

They are predicted again at the start of each period, from the simulated map. They are also
predicted again after a driver changes, for example when a road opens.
"""

import contextlib
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace

from landlang.layers.landscape import Landscape
from landlang.layers.layer import map_task
from landlang.learn.fitted_model import FittedModel
from landlang.learn.members import drivers_of, members
from landlang.learn.scene_tasks import DriverTask, SceneTasks
from landlang.raster.tiled import TiledRaster
from landlang.simulation.scenes import scene_tasks
from landlang.study.expressions import Dated
from landlang.study.models import Driver, Model
from landlang.study.node import walk
from landlang.study.options.allocators import Calibrated
from landlang.study.specs import Hindcast, SimulationSpec
from landlang.tasks.context import Context
from landlang.tasks.task import FUTURE_MAP, Task, Template

# Potentials are cached up to this many bytes each, in a first run and in the later ones. Until a
# rule binds, scenarios and their edited versions have the same maps, and so can share them.
LARGEST_CACHED, LARGEST_CACHED_LATER = 200_000_000, 4_000_000


@dataclass(frozen=True)
class PotentialProvider:
    model: FittedModel
    at_start: Task  # the potentials on the start map
    mapped: dict[int, Task]  # the maps up to the start, by year
    # By the year from which they apply: each driver's name, whether it is categorical, and how to
    # compute it from a simulated map.
    drivers: dict[int, list[tuple[str, bool, Template]]]
    replaced: dict[int, tuple[DriverTask, ...]]  # by the same years; see `Scene`
    classes: int

    def by_step(
        self, spec: SimulationSpec, periods: Sequence[int], run: int, context: Context
    ) -> contextlib.AbstractContextManager[Iterator[TiledRaster | None]]:
        """Give an iterator of each step's new potentials, or None where the last ones still hold.

        It reads the simulated maps from `context.output`.
        """
        return contextlib.closing(self._by_step(spec, periods, run, context))

    def _by_step(
        self, spec: SimulationSpec, periods: Sequence[int], run: int, context: Context
    ) -> Generator[TiledRaster | None, None, None]:
        refreshes = refresh_schedule(spec, periods, list(self.drivers))
        with contextlib.ExitStack() as held:
            for step in range(len(spec.years)):
                if step in refreshes:
                    held.close()
                    task = self._task(refreshes[step], [spec.start, *spec.years][step], context)
                    worker = context
                    if step and task.disk > (LARGEST_CACHED_LATER if run else LARGEST_CACHED):
                        worker = held.enter_context(context.temporary())
                    yield worker.raster(task)
                else:
                    yield None

    @contextlib.contextmanager
    def on_earlier_map(
        self, spec: SimulationSpec, periods: Sequence[int], step: int, context: Context
    ) -> Iterator[TiledRaster]:
        """Give the potentials with a step's drivers, on the map with which its period began."""
        years = refresh_schedule(spec, periods, ())[max(p for p in periods if p <= step)]
        task = self._task(years, spec.years[step - 1], context)
        with context.temporary() if years else contextlib.nullcontext(context) as worker:
            yield worker.raster(task)

    def _task(self, years: list[int], now: int, context: Context) -> Task:
        """Return the task that predicts from the mapped years and then the simulated `years`.

        The drivers are those of the year `now`.
        """
        if now == max(self.mapped):
            return self.at_start
        simulated = {year: context.output.raster(str(year)) for year in years}
        maps = self.mapped | {year: map_task(year, raster) for year, raster in simulated.items()}
        latest = max(maps)
        since = max(year for year in self.drivers if year <= now)
        templates = self.drivers[since]
        drivers = [DriverTask(name, coded, t.fill(maps[latest])) for name, coded, t in templates]
        scene = SceneTasks(maps, tuple(drivers), self.classes, self.replaced[since])
        return self.model.potentials(
            scene, context.raster(self.at_start).shape, f"potentials in {now}"
        )


def potential_provider(
    land: Landscape, spec: SimulationSpec, model: Model, fitted: FittedModel
) -> PotentialProvider:
    drivers = _drivers(spec, drivers_of(members(model)))
    templates = {
        year: [
            (d.name, d.categorical, Template(land.layer(d.expr, year, FUTURE_MAP))) for d in drivers
        ]
        for year in (spec.start, *driver_changes(spec, model))
    }
    at_start = start_potentials(land, spec, model, fitted, spec.start)
    replaced = {year: _replaced(land, spec, model, year) for year in templates}
    mapped, classes = land.maps_until(spec.start), len(land.study.classes)
    return PotentialProvider(fitted, at_start, mapped, templates, replaced, classes)


def start_potentials(
    land: Landscape, spec: SimulationSpec, model: Model, fitted: FittedModel, driver_year: int
) -> Task:
    """Return the potentials on the start map, with the drivers as they are in `driver_year`."""
    drivers = _drivers(spec, drivers_of(members(model)))
    scene = scene_tasks(land, spec.start, drivers, driver_year)
    scene = replace(scene, replaced=_replaced(land, spec, model, driver_year))
    return fitted.potentials(scene, land.grid.shape, f"potentials of {model.name} in {driver_year}")


def driver_changes(spec: SimulationSpec, model: Model) -> list[int]:
    """Return the simulated years in which a driver changes. A hindcast may know of none."""
    if isinstance(spec, Hindcast):
        return []
    drivers = _drivers(spec, [each for learner in model.learners for each in learner.drivers])
    years = {year for node in walk(drivers) if isinstance(node, Dated) for year, _ in node.layers}
    return sorted(year for year in years if spec.start < year < spec.years[-1])


def refresh_schedule(
    spec: SimulationSpec, periods: Sequence[int], driver_years: Sequence[int]
) -> dict[int, list[int]]:
    """Return the steps that need new potentials, each with the simulated maps to predict from.

    The learners were fitted on maps one period apart. So they get the map at the start of each
    earlier period as history, and then the latest map.
    """
    before = [spec.start, *spec.years]  # the year before each step
    schedule: dict[int, list[int]] = {0: []}
    for step in range(1, len(spec.years)):
        if step in periods or any(before[step - 1] < y <= before[step] for y in driver_years):
            period = max(first for first in periods if first <= step)
            history = [before[first] for first in periods if 0 < first < period]
            schedule[step] = [*history, before[step]]
    return schedule


def _replaced(
    land: Landscape, spec: SimulationSpec, model: Model, year: int
) -> tuple[DriverTask, ...]:
    """Return the drivers that an override or a date has changed by a year, as they were before.

    Only calibration reads them, and only those that the model learns from.
    """
    calibrates = isinstance(model.allocator, Calibrated)
    declared = drivers_of([each for each in members(model) if calibrates and each.learns])
    before, after = (
        scene_tasks(land, spec.start, drivers, date).drivers
        for drivers, date in ((declared, spec.start), (_drivers(spec, declared), year))
    )
    return tuple(
        old for old, new in zip(before, after, strict=True) if old.task.key != new.task.key
    )


def _drivers(spec: SimulationSpec, fitted_on: Sequence[Driver]) -> list[Driver]:
    """Return the drivers that a model was fitted on, with the spec's overrides in their place."""
    overrides = {driver.name: driver for driver in spec.overrides}
    return [overrides.get(driver.name, driver) for driver in fitted_on]
