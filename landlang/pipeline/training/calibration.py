"""The tasks that calibrate a model: first its chances, and then the pattern of its change."""

from dataclasses import replace
from functools import partial

import numpy as np

from landlang.learn.calibration.fit import calibrate
from landlang.learn.calibration.held_out import predict_held_out
from landlang.learn.fitted_model import FittedModel, calibrations
from landlang.learn.members import Member, drivers_of
from landlang.learn.regions import Region
from landlang.pipeline.training.training_data import FIT_MEMORY, TrainingTasks
from landlang.raster.potential import encode
from landlang.raster.squares import district_side
from landlang.simulation.pattern_fit import fit_pattern
from landlang.simulation.plot_trials import Plots
from landlang.study.expressions import Dated
from landlang.study.models import Driver, Learner, Model
from landlang.study.node import Node, rewrite
from landlang.study.options.allocators import Calibrated
from landlang.study.options.learners import BoostedTrees, Tabular
from landlang.tasks.blas import one_blas_thread
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

PLOT_ARRAYS = ("before", "after", "potentials")
# Small trees add up the effects of the drivers, and cannot learn a place by heart.
DRIVERS_ALONE = BoostedTrees(
    windows=(), distances=False, history=False, trees=60, leaves=3, learning_rate=0.2, samples=5000
)


def without_momentum(model: Model) -> Model:
    """Return the model with no momentum in its learners. Calibration adds its own."""
    learners = tuple(
        each.model_copy(update={"options": each.options.model_copy(update={"momentum": 0.0})})
        if isinstance(each.options, Tabular)
        else each
        for each in model.learners
    )
    return model.model_copy(update={"learners": learners})


def drivers_alone(team: list[Member]) -> Member | None:
    """Return a member that sees the drivers of those that learn, and nothing else."""
    drivers = tuple(drivers_of([member for member in team if member.learns]))
    learner = Learner(name="the drivers alone", options=DRIVERS_ALONE, drivers=drivers)
    return Member(learner.name, (learner,)) if drivers else None


def backdated(drivers: list[Driver]) -> tuple[Driver, ...]:
    """Return the drivers with the first layer of each dated one standing for earlier years too.

    A learner that learns nothing may read a layer that is younger than the last interval.
    """

    def from_the_first(node: Node) -> Node:
        if not isinstance(node, Dated):
            return node
        (_, first), *later = node.layers
        return node.model_copy(update={"layers": ((0, first), *later)})

    return rewrite(tuple(drivers), from_the_first)


def calibrated(fitted: FittedModel, training: TrainingTasks, title: str) -> FittedModel:
    """Return the model with its chances calibrated on the last interval of `training`."""
    task = Task(
        "fit",
        f"calibrate the chances of {title}",
        call(_calibrate_chances, fitted, training),
        device=fitted.device,
        memory=2 * FIT_MEMORY,
    )
    return replace(fitted, calibration=task)


def pattern_task(model: Model, calibration: Task, steps: int, seed: int) -> Task:
    """Return the task that fits the allocator's `Pattern`, for periods of so many steps."""
    assert isinstance(model.allocator, Calibrated)
    work = call(_fit_pattern, model.allocator, calibration, steps, seed)
    return Task("fit", f"fit the pattern of {model.name}", work, memory=FIT_MEMORY)


def _calibrate_chances(context: Context, model: FittedModel, tasks: TrainingTasks) -> object:
    """Return a calibration for each fold of blocks, or only one. Write the plots of the first."""
    whole, regions = tasks.open(context), model.division.open(context)
    classes, found = whole.intervals[0].before.classes, []
    with one_blas_thread():
        predictors = model.uncalibrated(context)
        for index, region in enumerate(Region(*each) for each in context.result(model.regions)):
            if region.part is not None:
                continue
            fit = partial(model.refitted, region=index, context=context)
            training = regions.visible_training(region, whole)
            held_out = predict_held_out(training, fit, predictors[region], context)
            found.append(calibrate(held_out, classes, len(training.intervals)))
            if held_out and not region.fold:
                codes = np.zeros((classes, held_out.before.size), np.uint16)
                codes[:, held_out.plot_cells] = encode(
                    found[0].blend.chances(held_out.plot_evidence)
                )
                plots = held_out.before, held_out.after, codes.reshape(-1, *held_out.before.shape)
                for name, array in zip(PLOT_ARRAYS, plots, strict=True):
                    context.output.write_array(name, array)
    return found


def _fit_pattern(
    context: Context, options: Calibrated, task: Task, steps: int, seed: int
) -> object:
    calibration, plots = calibrations(task, context)[0], None
    if calibration.tested:
        before, after, potentials = map(context.run(task).read_array, PLOT_ARRAYS)
        rates, district = np.array(calibration.rates), district_side(calibration.land)
        plots = Plots(before, after, potentials, rates, district)
    return fit_pattern(options, plots, len(calibration.rates), steps, seed, context)
