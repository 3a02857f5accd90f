"""The potentials that a simulation works from, refreshed as the land and its drivers change."""

import contextlib
import shutil
from collections.abc import Iterator, Mapping
from pathlib import Path

from landlang.layers.landscape import Landscape
from landlang.pipeline.training.model_tasks import potentials_step
from landlang.raster.tiled import TiledRaster
from landlang.study.expressions import Dated
from landlang.study.models import Model
from landlang.study.node import walk
from landlang.study.study import Hindcast, SimulationSpec
from landlang.tasks.cache import checksums
from landlang.tasks.context import RASTER, Context
from landlang.tasks.task import Task

LARGEST_KEPT = 200_000_000


class PotentialProvider:
    def __init__(self, land: Landscape, spec: SimulationSpec, model: Model, fit: Task) -> None:
        self.land, self.spec, self.model, self.fit = land, spec, model, fit
        known = [each.year for each in land.study.maps if each.year <= spec.start]
        self.mapped = {year: land.map(year) for year in known}
        drivers = {each.name: each for learner in model.learners for each in learner.drivers}
        drivers |= {each.name: each for each in spec.overrides if each.name in drivers}
        dated = (node for node in walk(list(drivers.values())) if isinstance(node, Dated))
        years = () if isinstance(spec, Hindcast) else (y for n in dated for y, _ in n.layers)
        self.switches = sorted({year for year in years if spec.start < year < spec.years[-1]})
        self.opening = self._step(self.mapped, spec.start)
        later = [self._step(self.mapped, year) for year in self.switches]
        self.keys = [step.key for step in later]
        self.needs = [self.opening, *(need for step in later for need in step.needs)]

    @contextlib.contextmanager
    def potentials(
        self, simulated: Mapping[int, Path], run: int, context: Context
    ) -> Iterator[TiledRaster]:
        """From the latest of the simulated maps, which follow the mapped ones as history.

        A first run's are cached, unless they are large: a policy edit often leaves the early years
        as they were.
        """
        if not simulated:
            yield context.raster(self.opening)
            return
        maps = self.mapped | {year: _as_step(folder, year) for year, folder in simulated.items()}
        year = self.spec.start if isinstance(self.spec, Hindcast) else max(simulated)
        step = self._step(maps, year)
        if run == 0 and step.disk <= LARGEST_KEPT:
            yield context.raster(step)
        else:
            with context.passing() as passing:
                yield passing.raster(step)

    def _step(self, maps: Mapping[int, Task], year: int) -> Task:
        return potentials_step(self.land, self.model, self.fit, maps, year, self.spec.overrides)


def _as_step(source: Path, year: int) -> Task:
    def build(folder: Path, context: Context) -> None:
        shutil.copytree(source, folder / RASTER)

    return Task("predict", f"simulated map of {year}", checksums(source), [], build)
