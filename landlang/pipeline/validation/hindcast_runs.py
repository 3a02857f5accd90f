"""The runs of each model in one hindcast, and their scores. The protocol says what a fit sees."""

import numpy as np

from landlang.assess.metrics import scores
from landlang.assess.schema.hindcast import RepeatedScores
from landlang.layers.landscape import Landscape
from landlang.learn.fitted_model import FittedModel
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.pipeline.training.model_fit import fit_model
from landlang.raster.rng import stream
from landlang.raster.tiled import Array
from landlang.study.models import Model
from landlang.study.study import BASELINES, Hindcast, Validation
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


class HindcastRuns:
    """With `written`, each model's end map is written as a GeoTIFF."""

    def __init__(
        self,
        land: Landscape,
        validation: Validation,
        hindcast: Hindcast,
        written: bool = False,
        device: str = "auto",
    ) -> None:
        self._land, self._validation, self.hindcast = land, validation, hindcast
        self.period = (hindcast.start, hindcast.years[-1])
        # The year of the latest map that a fit may see.
        self.known = self.period[validation.protocol in ("in_sample", "blocks")]
        self.start_map, self.end_map = (land.map(year) for year in self.period)
        self.models = {
            model.name: Runs(
                land,
                hindcast,
                model,
                [self._fit(model, run, device) for run in range(hindcast.runs)],
                self.period[1:] if written else (),
            )
            for model in hindcast.models
        }
        self._tables = {
            name: [self._table(runs, run) for run in range(hindcast.runs)]
            for name, runs in self.models.items()
        }
        self.tasks = [
            task
            for name, runs in self.models.items()
            for pair in zip(runs.audits, self._tables[name], strict=True)
            for task in pair
        ]

    def tables(self, model: str, context: Context) -> list[Array]:
        """Return the three-map table of each run, once every run has passed its audit."""
        for task in self.models[model].audits:
            context.run(task)
        return [np.array(context.result(t), int).reshape(-1, 4) for t in self._tables[model]]

    def repeated(self, context: Context) -> dict[str, RepeatedScores]:
        """Return each model's scores over its runs."""
        classes = len(self._land.study.classes)
        tables = {name: self.tables(name, context) for name in self.models}
        return {
            name: RepeatedScores.of([scores.overall(table, classes) for table in tables[name]])
            for name in self.models
        }

    def _fit(self, model: Model, run: int, device: str) -> FittedModel:
        seed, learns = self._land.study.seed, model.name not in BASELINES
        if run and learns and self._validation.refit:
            seed = int(stream(seed, run, "refit")) % 2**31
        periods, block = None, None
        if self.known != self.hindcast.start:
            periods, block = (self.period,), self._validation.block if learns else None
        return fit_model(
            self._land, model, self.known, seed, periods=periods, block=block, device=device
        )

    def _table(self, runs: Runs, run: int) -> Task:
        count = call(_three_maps, runs.simulations[run], self.end_map)
        return Task("report", f"score {runs.title}, run {run + 1}", count)


def _three_maps(context: Context, run: Simulation, end_map: Task) -> object:
    start, observed = context.raster(run.start_map), context.raster(end_map)
    return scores.three_maps(start, observed, run.end(context), context).tolist()
