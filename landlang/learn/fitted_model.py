"""A model after its fit: the tasks that hold its learners, and the task that predicts with them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from landlang.learn import stored
from landlang.learn.calibration.fit import Calibration
from landlang.learn.calibration.terms import Predictors
from landlang.learn.fusion import weighted
from landlang.learn.inputs import Fitted, Predictor, Training
from landlang.learn.members import Member
from landlang.learn.regions import Region, Regions
from landlang.learn.scene_tasks import SceneTasks
from landlang.raster.tiled import Shape, Tile
from landlang.tasks.blas import one_blas_thread
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


@dataclass(frozen=True)
class RegionTasks:
    """How the land is divided into regions, each of which has a fit of its own."""

    zone: Task | None  # for `fit_in`
    parts: Task | None  # for `fit_per`
    block: tuple[int, int] | None  # rows and columns, for `protocol = blocks(...)`

    def open(self, context: Context) -> Regions:
        zone, parts = (context.raster(task) if task else None for task in (self.zone, self.parts))
        return Regions(zone, parts, self.block)


@dataclass(frozen=True)
class FittedModel:
    members: tuple[Member, ...]
    fits: tuple[Task, ...]  # by member; each entry holds one fit for each region
    division: RegionTasks
    regions: Task  # its result lists the regions
    weights: tuple[float, ...] | Task  # by member; or a task that learns them for each region
    suppress: tuple[str, ...]  # members that are fitted, but left out of predictions
    device: str
    calibration: Task | None = None  # see `calibrations`
    # Under calibration: a member that sees only the drivers, and its fit.
    drivers_alone: tuple[Member, Task] | None = None

    def potentials(self, scene: SceneTasks, shape: Shape, label: str) -> Task:
        """Return the task that gives each cell's chance of each class, one period later."""
        return Task(
            "predict",
            label,
            call(_predict, self, scene),
            device=self.device,
            disk=2 * scene.classes * shape[0] * shape[1],
            tiled=not any(member.deep for member in self.members),
        )

    def predictors(self, context: Context) -> dict[Region, Predictor]:
        """Return what gives the model's chances, for each region."""
        by_fold = calibrations(self.calibration, context) if self.calibration else []
        return {
            region: by_fold[region.fold or 0].blend.applied_to(raw) if by_fold else raw.learners
            for region, raw in self.uncalibrated(context).items()
        }

    def uncalibrated(self, context: Context) -> dict[Region, Predictors]:
        """Return the predictors that calibration blends, for each region."""
        found = {}
        for index, region in enumerate(Region(*each) for each in context.result(self.regions)):
            fits, drivers = [_load(fit, index, context) for fit in self.fits], None
            if self.drivers_alone:
                member, fit = self.drivers_alone
                drivers = member.predictor(_load(fit, index, context), context)
            found[region] = Predictors(self._fused(fits, index, context), drivers)
        return found

    def refitted(self, training: Training, region: int, context: Context) -> Predictors:
        """Return the same predictors, but fitted on `training`."""
        fits, drivers = [member.fit(training, context) for member in self.members], None
        if self.drivers_alone:
            member, _ = self.drivers_alone
            drivers = member.predictor(member.fit(training, context), context)
        return Predictors(self._fused(fits, region, context), drivers)

    def _fused(self, fits: Sequence[Fitted], region: int, context: Context) -> Predictor:
        """Return the weighted mean of the members, given a fit for each."""
        weights = self.weights
        shares = (
            context.result(weights)[region]["weights"] if isinstance(weights, Task) else weights
        )
        return weighted(
            [
                (member.predictor(fit, context), share)
                for member, fit, share in zip(self.members, fits, shares, strict=True)
                if member.name not in self.suppress
            ]
        )


def calibrations(task: Task, context: Context) -> list[Calibration]:
    """Return a model's calibration for each fold of blocks. Without blocks there is only one."""
    return [Calibration.model_validate(each) for each in context.result(task)]


def _load(fit: Task, region: int, context: Context) -> Fitted:
    return context.remembered(
        (fit.key, region),
        lambda: stored.load(context.run(fit), region),
        lambda fitted: sum(array.nbytes for array in fitted.arrays.values()),
    )


def _predict(context: Context, model: FittedModel, tasks: SceneTasks) -> None:
    scene, regions = tasks.open(context), model.division.open(context)
    predictors = model.predictors(context)
    out = context.output.create_raster(scene.current.shape, np.uint16, 0, scene.classes)

    def write(tile: Tile) -> None:
        out.put(tile, regions.potentials(predictors, scene, tile))

    with one_blas_thread():
        context.each(write, scene.current.tiles(), "Predicting")
