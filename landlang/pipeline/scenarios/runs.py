"""The runs of one model on one course, each audited."""

import contextlib
from collections.abc import Sequence
from functools import partial
from typing import Any

import rasterio

from landlang.assess.audit.judgement import RuleCheck
from landlang.assess.audit.rules import audit, audit_needs
from landlang.assess.audit.written_map import WrittenMap
from landlang.assess.schema.scenario import RuleAudit, rule_audits
from landlang.layers.landscape import Landscape
from landlang.outcomes.areas import AreaCounter, TileSource
from landlang.pipeline.outputs.geotiffs import class_maps
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.raster.tiled import TiledRaster
from landlang.study.models import Model
from landlang.study.study import SimulationSpec
from landlang.tasks.context import Context
from landlang.tasks.document import document
from landlang.tasks.task import Task

# Every block is read once, so GDAL's cache would only take memory.
GDAL_CACHE = 32 << 20


class Runs:
    """The first run's maps of the `written` years become GeoTIFFs, and are audited from those."""

    def __init__(
        self,
        land: Landscape,
        spec: SimulationSpec,
        model: Model,
        fits: Sequence[Task],
        written: Sequence[int] = (),
    ) -> None:
        self.land, self.spec, self.model, self.fit = land, spec, model, fits[0]
        self.title = f"{spec.name} with {model.name}"
        self.simulations = [Simulation(land, spec, model, fit, run) for run, fit in enumerate(fits)]
        self.first = self.simulations[0]
        self._written = written
        self.files = class_maps(land, self.first, written, self.title)
        self.audits = [self._audit(run) for run in range(len(fits))]

    def end(self, run: int, context: Context) -> TiledRaster:
        return self.simulations[run].maps(context)[self.spec.years[-1]]

    def rules(self, context: Context) -> list[RuleAudit]:
        """Of the first run, once every run has passed."""
        first, *_ = [context.result(step) for step in self.audits]
        findings = [each and RuleCheck.model_validate(each) for each in first]
        names = [each.name for each in self.land.study.classes]
        ledger = self.first.ledger(context)
        return rule_audits(self.spec, findings, ledger, names, AreaCounter(self.land.grid))

    def _audit(self, run: int) -> Task:
        simulation, years = self.simulations[run], () if run else self._written
        needs = [simulation.step, *audit_needs(self.land, self.spec)]
        return document(
            f"audit {self.title}, run {run + 1}",
            ["audit", self.land.recipe(self.spec.rules)],
            [*needs, self.files] if years else needs,
            partial(self._inspect, simulation, years),
        )

    def _inspect(self, simulation: Simulation, years: Sequence[int], context: Context) -> Any:
        maps: dict[int, TileSource] = dict(simulation.maps(context))
        with rasterio.Env(GDAL_CACHEMAX=GDAL_CACHE), contextlib.ExitStack() as opened:
            for year in years:
                path = context.run(self.files) / f"{year}.tif"
                maps[year] = opened.enter_context(WrittenMap(path, self.land.study.classes))
            return audit(self.land, self.spec, maps, context)
