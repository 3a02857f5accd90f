"""One `validate` block: its tasks, its parts of the summary, and its files."""

import math
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from landlang.assess import wording
from landlang.assess.arithmetic import evaluate
from landlang.assess.metrics import scores
from landlang.assess.schema.hindcast import (
    ExpectationResult,
    HindcastSummary,
    ModelScores,
    RepeatedScores,
    RollingScores,
    SweepPoint,
    differences,
)
from landlang.layers.landscape import Landscape, ZoneTask
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.validation.detail_tasks import examine, observed_patches, score_parts
from landlang.pipeline.validation.hindcast_runs import HindcastRuns
from landlang.pipeline.validation.loss_results import LossResults
from landlang.raster.squares import district_side
from landlang.study.expressions import Expr, Score
from landlang.study.specs import Hindcast
from landlang.study.study import Expectation, Validation
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


class ValidationResults:
    def __init__(self, land: Landscape, validation: Validation, device: str) -> None:
        def runs_of(hindcast: Hindcast, written: bool = False) -> HindcastRuns:
            return HindcastRuns(land, validation, hindcast, written, device)

        self.validation = validation
        self.names = [each.name for each in land.study.classes]
        self._cell = land.grid.cell if land.grid.units_known else None
        self.main = main = runs_of(validation.hindcast, written=True)
        self._earlier = [runs_of(hindcast) for hindcast in validation.earlier]
        self._sweeps = {
            sweep.param: [(value, runs_of(hindcast)) for value, hindcast in sweep.points]
            for sweep in validation.sweeps
        }
        self.details = {name: self._details_task(runs) for name, runs in main.models.items()}
        partitions = {z.name: land.zone_task(z, main.period[0]) for z in validation.partitions}
        self._parts = {
            name: {zone: self._parts_task(runs, zone, task) for zone, task in partitions.items()}
            for name, runs in main.models.items()
        }
        self._observed = Task(
            "report",
            f"measure the patches of {main.period[1]}",
            call(observed_patches, main.start_map, main.end_map, len(self.names), self._cell),
        )
        swept = [runs for points in self._sweeps.values() for _, runs in points]
        self.tasks = [*main.tasks, *self.details.values(), self._observed]
        for name, runs in main.models.items():
            self.tasks += self._parts[name].values()
            self.tasks += filter(None, (runs.best_guess_file, runs.turned_away))
        self.tasks += [task for runs in (*self._earlier, *swept) for task in runs.tasks]
        test = validation.loss_test
        self._loss = LossResults(land, test, main, device) if test else None
        self.tasks += self._loss.tasks if self._loss else []

    def scores(self, context: Context) -> dict[str, ModelScores]:
        found, classes = {}, len(self.names)
        for name, runs in self.main.models.items():
            by_run, table = self.main.by_run(name, context), self.main.table(name, context)
            details = context.result(self.details[name])
            *gains, toc = details["tocs"]
            found[name] = ModelScores(
                **dict(by_run[0]),
                **dict(RepeatedScores.of(by_run)),
                **details["chances"],
                scored_map="best_guess" if runs.best_guesses else "run",
                protocol=self.validation.protocol,
                demand=wording.demand(self.main.hindcast.demand),
                auc=toc and toc["auc"],
                by_class=self._by_class_name(scores.by_class(table, classes)),
                error_matrix=scores.error_matrix(table, classes).tolist(),
                resolutions=details["resolutions"],
                fuzzy=details["fuzzy"],
                toc=toc,
                toc_by_class=self._by_class_name(gains),
                patches=self._by_class_name(details["patches"]),
                rules=runs.rules(context),
                placed_by_score=runs.placed_by_score(context),
                by_part={zone: context.result(task) for zone, task in self._parts[name].items()},
            )
        return found

    def summary(self, models: Mapping[str, ModelScores], context: Context) -> HindcastSummary:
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
            observed_patches=self._by_class_name(context.result(self._observed)),
            observed_pattern=self.main.observed_pattern(context),
            district_side=district_side(sum(map(sum, one.error_matrix))),
            tests=differences(models) if validation.refit and hindcast.runs > 1 else [],
            rolling=rolling,
            sweeps={
                param: [SweepPoint(value=v, models=runs.repeated(context)) for v, runs in points]
                for param, points in self._sweeps.items()
            },
            expectations=[_test_expectation(each, models) for each in validation.expectations],
            loss_test=self._loss.summary(context) if self._loss else None,
        )

    def write(self, folder: Path, context: Context) -> None:
        folder.mkdir(parents=True)
        for name, runs in self.main.models.items():
            written = context.run(runs.files).path(f"{self.main.period[1]}.tif")
            if runs.best_guess_file:
                shutil.copyfile(written, folder / f"{name}-plausible.tif")
                written = context.run(runs.best_guess_file).path("likeliest.tif")
            shutil.copyfile(written, folder / f"{name}.tif")
        if self._loss:
            self._loss.write(folder, context)

    def _by_class_name(self, values: Sequence[Any]) -> dict[str, Any]:
        return {name: value for name, value in zip(self.names, values, strict=True) if value}

    def _details_task(self, runs: Runs) -> Task:
        maps, ranks = self.main.maps(runs, 0), runs.model.follows_demand
        work = call(examine, maps, runs.chances, ranks, len(self.names), self._cell)
        return Task("report", f"examine {runs.title}", work)

    def _parts_task(self, runs: Runs, name: str, partition: ZoneTask) -> Task:
        work = call(score_parts, self.main.maps(runs, 0), partition, len(self.names))
        return Task("report", f"score {runs.title} in each {name}", work)


def _test_expectation(
    expectation: Expectation, models: Mapping[str, ModelScores]
) -> ExpectationResult:
    used: dict[str, float | None] = {}

    def leaf(node: Expr) -> float:
        assert isinstance(node, Score), f"{type(node).__name__} has no place in an expectation"
        used[f"{node.measure}({node.model})"] = score = models[node.model].expected(node.measure)
        return math.nan if score is None else score

    holds = bool(evaluate(expectation.test, leaf))
    undefined = [name for name, score in used.items() if score is None]
    return ExpectationResult(
        expect=expectation.text,
        met=holds and not undefined,
        scores={name: score for name, score in used.items() if score is not None},
        undefined=undefined,
    )
