"""One `validate` block: its steps, its entries in the summary, and its files."""

import shutil
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from pydantic_core import to_json

from landlang.assess import wording
from landlang.assess.arithmetic import evaluate
from landlang.assess.metrics import resolution, scores
from landlang.assess.metrics.toc import tocs
from landlang.assess.schema.hindcast import (
    ExpectationResult,
    HindcastSummary,
    ModelScores,
    RepeatedScores,
    RollingScores,
    SweepPoint,
    differences,
)
from landlang.layers.landscape import Landscape
from landlang.outcomes.patches import patch_metrics
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.validation.hindcast_runs import HindcastRuns
from landlang.raster.tiled import TiledRaster
from landlang.report import pictures
from landlang.study.expressions import Expr, Score
from landlang.study.study import Expectation, Validation
from landlang.tasks.context import RESULT, Context
from landlang.tasks.document import document
from landlang.tasks.task import Task


class ValidationResults:
    def __init__(self, land: Landscape, validation: Validation) -> None:
        self.land, self.validation = land, validation
        self.names = [each.name for each in land.study.classes]
        self.main = HindcastRuns(land, validation, validation.hindcast, written=True)
        self._earlier = [HindcastRuns(land, validation, each) for each in validation.earlier]
        self._sweeps = {
            sweep.param: [(value, HindcastRuns(land, validation, at)) for value, at in sweep.points]
            for sweep in validation.sweeps
        }
        self.details = {name: self._details(runs) for name, runs in self.main.models.items()}
        self._observed = document(
            f"measure the patches of {self.main.period[1]}",
            "observed patches",
            self.main.mapped,
            lambda context: self._patches(self.main.planes(context)[1], 0, context),
        )
        swept = [runs for points in self._sweeps.values() for _, runs in points]
        self.steps = [*self.main.steps, *self.details.values(), self._observed]
        self.steps += [step for runs in (*self._earlier, *swept) for step in runs.steps]

    def scores(self, context: Context) -> dict[str, ModelScores]:
        found, classes = {}, len(self.names)
        for name, repeated in self.main.repeated(context).items():
            table = self.main.tables(name, context)[0]
            details = context.result(self.details[name])
            *gains, toc = details["tocs"]
            found[name] = ModelScores(
                **dict(scores.overall(table, classes)),
                **dict(repeated),
                protocol=self.validation.protocol,
                demand=wording.demand(self.main.hindcast.demand),
                auc=toc and toc["auc"],
                by_class=self._named(scores.by_class(table, classes)),
                error_matrix=scores.error_matrix(table, classes).tolist(),
                resolutions=details["resolutions"],
                fuzzy=details["fuzzy"],
                toc=toc,
                toc_by_class=self._named(gains),
                patches=self._named(details["patches"]),
                rules=self.main.models[name].rules(context),
            )
        return found

    def trial(self, models: Mapping[str, ModelScores], context: Context) -> HindcastSummary:
        validation, hindcast = self.validation, self.main.hindcast
        one = next(iter(models.values()))
        rolling = [
            RollingScores(
                period=runs.period,
                demand=wording.demand(runs.hindcast.demand),
                models=runs.repeated(context),
            )
            for runs in ([*self._earlier, self.main] if validation.protocol == "rolling" else [])
        ]
        return HindcastSummary(
            period=self.main.period,
            protocol=validation.protocol,
            block=validation.block,
            demand=wording.demand(hindcast.demand),
            runs=hindcast.runs,
            refit=validation.refit,
            observed_change=int(one.hits + one.misses + one.wrong_hits),
            observed_patches=self._named(context.result(self._observed)),
            tests=differences(models) if validation.refit and hindcast.runs > 1 else [],
            rolling=rolling,
            sweeps={
                param: [SweepPoint(value=v, models=runs.repeated(context)) for v, runs in points]
                for param, points in self._sweeps.items()
            },
            expectations=[_tried(each, models) for each in validation.expectations],
        )

    def write(self, folder: Path, context: Context) -> None:
        folder.mkdir(parents=True)
        for name, runs in self.main.models.items():
            written = context.run(runs.files) / f"{self.main.period[1]}.tif"
            shutil.copyfile(written, folder / f"{name}.tif")

    def _named(self, values: Sequence[Any]) -> dict[str, Any]:
        return {name: value for name, value in zip(self.names, values, strict=True) if value}

    def _patches(self, classed: TiledRaster, mask: int, context: Context) -> object:
        """On the cells that the mapped start (0) or end (1) has too."""
        grid = self.land.grid
        cell = grid.cell if grid.units_known else None
        other = self.main.planes(context)[mask]
        return patch_metrics(classed, other, len(self.names), cell, context)

    def _details(self, runs: Runs) -> Task:
        needs = [*self.main.mapped, runs.first.step]
        needs += [runs.first.potentials] if runs.model.follows_demand else []
        label = f"examine {runs.title}"
        return Task("report", label, "details", needs, partial(self._examine, runs))

    def _examine(self, runs: Runs, folder: Path, context: Context) -> None:
        (start, observed), simulated = self.main.planes(context), runs.end(0, context)
        maps, classes = (start, observed, simulated), len(self.names)
        details: dict[str, object] = {
            "resolutions": resolution.by_resolution(*maps, classes, context),
            "fuzzy": resolution.fuzzy(*maps, context),
            "patches": self._patches(simulated, 1, context),
            "tocs": [None] * (classes + 1),
        }
        if runs.model.follows_demand:
            details["tocs"] = tocs(start, observed, context.raster(runs.first.potentials), context)
        (folder / RESULT).write_bytes(to_json(details))
        pictures.save_errors(folder / "errors.png", maps, context)


def _tried(expectation: Expectation, models: Mapping[str, RepeatedScores]) -> ExpectationResult:
    used = {}

    def leaf(node: Expr) -> float:
        assert isinstance(node, Score), f"{type(node).__name__} has no place in an expectation"
        used[f"{node.measure}({node.model})"] = score = models[node.model].mean[node.measure]
        return score

    met = bool(evaluate(expectation.test, leaf))
    return ExpectationResult(expect=expectation.text, met=met, scores=used)
