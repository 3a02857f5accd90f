"""A validation's loss test: its tasks, its part of the summary, and its files.

Each model is scored in the fitted period and in the later one, with one fit that has not seen the
later map. For the forecast it is then fitted again, on both periods as one.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from landlang.assess.metrics.square_errors import SquareScores
from landlang.assess.schema.loss_test import LossTestSummary, ModelLoss, YearlyLoss, ZoneLoss
from landlang.diagnostics.codes.data import DataCode
from landlang.layers.errors import data_error
from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.learn.fitted_model import FittedModel
from landlang.learn.members import drivers_of, members
from landlang.outcomes.expected_loss import squares_on
from landlang.pipeline.training.model_fit import findings, fit_model
from landlang.pipeline.validation.hindcast_runs import HindcastRuns
from landlang.pipeline.validation.loss_tasks import (
    MAP_FILE,
    SQUARES_FILE,
    LossInputs,
    map_expected_loss,
    mapped_yearly_loss,
    score_squares,
)
from landlang.raster.tiled import Shape
from landlang.simulation.scenes import scene_tasks
from landlang.study.demand import Period
from landlang.study.measures import HECTARE
from landlang.study.models import Model
from landlang.study.rules import Zone
from landlang.study.study import LossTest
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

FOLDER = "loss"
MAX_SQUARES = 1_000_000  # Their sums are held in memory.


class _LossMap(NamedTuple):
    task: Task
    file: str
    start: int
    years: int | None  # of the mapped period, if it is not the forecast
    zones: Sequence[Zone]

    def summary(self, context: Context) -> YearlyLoss:
        found = context.result(self.task)
        zones = [
            ZoneLoss(
                zone=zone.name,
                part=label if zone.partition else None,
                area=area,
                expected=expected,
                observed=lost / self.years if self.years else None,
            )
            for zone, parts in zip(self.zones, found["zones"], strict=True)
            for label, area, lost, expected in parts
        ]
        return YearlyLoss(start=self.start, file=self.file, total=found["total"], zones=zones)


class LossResults:
    def __init__(self, land: Landscape, test: LossTest, hindcast: HindcastRuns, device: str):
        self._land, self._test, self._later = land, test, hindcast.period
        self._square = _square(test, land.grid)
        (start, end), first = hindcast.period, test.fitted[0]
        self._scores = {
            name: (
                self._score(name, self._potentials(runs.model, runs.fitted, first), test.fitted),
                self._score(name, runs.potentials, hindcast.period),
            )
            for name, runs in hindcast.models.items()
            if name != "persistence"  # It expects no loss, so there is nothing to scale.
        }
        observed = self._yearly_loss(start, end)
        future = test.future_loss / HECTARE if test.future_loss else self._yearly_loss(first, end)
        self._maps: dict[str, tuple[_LossMap, _LossMap]] = {}
        self._refits: dict[str, FittedModel] = {}
        for model in test.forecast_models:
            name, fitted = model.name, fit_model(land, model, end, land.study.seed, device=device)
            self._refits[name] = fitted
            self._maps[name] = (
                self._map(name, hindcast.models[name].potentials, start, end, observed),
                self._map(name, self._potentials(model, fitted, end), end, None, future),
            )
        self.tasks = [task for pair in self._scores.values() for task in pair]
        self.tasks += [each.task for pair in self._maps.values() for each in pair]

    def summary(self, context: Context) -> LossTestSummary:
        test, models = self._test, {}
        scores = {
            name: [SquareScores.model_validate(context.result(task)) for task in pair]
            for name, pair in self._scores.items()
        }
        for name, (fitted, later) in scores.items():
            beats = all(map(SquareScores.beats, scores[name], scores[test.benchmark]))
            maps = [each.summary(context) for each in self._maps.get(name, ())]
            models[name] = ModelLoss(
                fitted=fitted,
                later=later,
                beats_benchmark=None if name == test.benchmark else beats,
                later_map=maps[0] if maps else None,
                forecast=maps[1] if maps else None,
                forecast_findings=findings(self._refits[name], context) if maps else {},
            )
        return LossTestSummary(
            land_class=self._land.study.classes[test.land_class].name,
            benchmark=test.benchmark,
            square=self._square,
            square_area=self._square[0] * self._square[1] * self._land.grid.cell_area / HECTARE,
            fitted_period=test.fitted,
            later_period=self._later,
            future_loss_given=test.future_loss is not None,
            models=models,
        )

    def write(self, folder: Path, context: Context) -> None:
        (folder / FOLDER).mkdir()
        for name, pair in self._scores.items():
            for task, (start, _) in zip(pair, (self._test.fitted, self._later), strict=True):
                target = folder / FOLDER / f"{name}-squares-from-{start}.csv"
                shutil.copyfile(context.run(task).path(SQUARES_FILE), target)
        for each in (each for maps in self._maps.values() for each in maps):
            shutil.copyfile(context.run(each.task).path(MAP_FILE), folder / each.file)

    def _inputs(self, start: int, end: int | None, potentials: Task | None) -> LossInputs:
        land = self._land
        after = None if end is None else land.map(end)
        return LossInputs(land.grid, self._test.land_class, land.map(start), after, potentials)

    def _potentials(self, model: Model, fitted: FittedModel, year: int) -> Task:
        scene = scene_tasks(self._land, year, drivers_of(members(model)))
        label = f"potentials of {model.name} in {year}"
        return fitted.potentials(scene, self._land.grid.shape, label)

    def _score(self, name: str, potentials: Task, period: Period) -> Task:
        work = call(score_squares, self._inputs(*period, potentials), self._square)
        return Task("report", f"score the loss of {name} from {period[0]}", work)

    def _yearly_loss(self, start: int, end: int) -> Task:
        work = call(mapped_yearly_loss, self._inputs(start, end, None), end - start)
        return Task("report", f"count the loss from {start} to {end}", work)

    def _map(
        self, name: str, potentials: Task, start: int, end: int | None, yearly: Task | float
    ) -> _LossMap:
        zones = self._test.forecast_zones if end is None else self._test.zones
        drawn = [self._land.zone_task(zone, start) for zone in zones]
        work = call(map_expected_loss, self._inputs(start, end, potentials), yearly, drawn)
        label, disk = f"map the loss of {name} from {start}", self._land.grid.cells
        task, years = Task("report", label, work, disk=disk), None if end is None else end - start
        return _LossMap(task, f"{FOLDER}/{name}-from-{start}.tif", start, years, zones)


def _square(test: LossTest, grid: Grid) -> Shape:
    """Return the rows and columns of cells in a square."""
    width, height = (1, 1) if test.side_in_cells else grid.cell
    square = max(1, round(test.side / height)), max(1, round(test.side / width))
    rows, columns = squares_on(grid.shape, square)
    if rows * columns > MAX_SQUARES:
        message = f"this test has {rows * columns:,} squares, and the limit is {MAX_SQUARES:,}"
        raise data_error(DataCode.TOO_LARGE, test.span, message, "give `squares` a longer side")
    return square
