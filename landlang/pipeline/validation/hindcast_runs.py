"""The runs of each model in one hindcast, fitted as its protocol allows, and their scores."""

import numpy as np

from landlang.assess.metrics import scores
from landlang.assess.schema.hindcast import RepeatedScores
from landlang.layers.landscape import Landscape
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.training.model_tasks import fit_step
from landlang.raster.rng import stream
from landlang.raster.tiled import Array, TiledRaster
from landlang.study.models import Model
from landlang.study.study import BASELINES, Hindcast, Validation
from landlang.tasks.context import Context
from landlang.tasks.document import document
from landlang.tasks.task import Task


class HindcastRuns:
    def __init__(
        self, land: Landscape, validation: Validation, hindcast: Hindcast, written: bool = False
    ) -> None:
        self.land, self.validation, self.hindcast = land, validation, hindcast
        self.period = (hindcast.start, hindcast.years[-1])
        self.known = self.period[validation.protocol in ("in_sample", "blocks")]
        self.mapped = [land.map(year) for year in self.period]
        self.models = {
            model.name: Runs(
                land,
                hindcast,
                model,
                [self._fit(model, run) for run in range(hindcast.runs)],
                self.period[1:] if written else (),
            )
            for model in hindcast.models
        }
        self._tables = {
            name: [self._table(runs, run) for run in range(hindcast.runs)]
            for name, runs in self.models.items()
        }
        self.steps = [
            step
            for name, runs in self.models.items()
            for pair in zip(runs.audits, self._tables[name], strict=True)
            for step in pair
        ]

    def planes(self, context: Context) -> tuple[TiledRaster, TiledRaster]:
        """The mapped start and end."""
        return context.raster(self.mapped[0]), context.raster(self.mapped[1])

    def tables(self, model: str, context: Context) -> list[Array]:
        """The three-map table of each run, which has passed its audit."""
        for step in self.models[model].audits:
            context.run(step)
        return [np.array(context.result(s), int).reshape(-1, 4) for s in self._tables[model]]

    def repeated(self, context: Context) -> dict[str, RepeatedScores]:
        classes = len(self.land.study.classes)
        return {
            name: RepeatedScores.of(
                [scores.overall(t, classes) for t in self.tables(name, context)]
            )
            for name in self.models
        }

    def _fit(self, model: Model, run: int) -> Task:
        seed, learns = self.land.study.seed, model.name not in BASELINES
        if run and learns and self.validation.refit:
            seed = int(stream(seed, run, "refit")) % 2**31
        if self.known == self.hindcast.start:
            return fit_step(self.land, model, self.known, seed)
        block = self.validation.block if learns else None
        return fit_step(self.land, model, self.known, seed, periods=(self.period,), block=block)

    def _table(self, runs: Runs, run: int) -> Task:
        def count(context: Context) -> object:
            simulated = runs.end(run, context)
            return scores.three_maps(*self.planes(context), simulated, context).tolist()

        needs = [*self.mapped, runs.simulations[run].step]
        return document(f"score {runs.title}, run {run + 1}", "three maps", needs, count)
