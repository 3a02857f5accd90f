"""The tasks that calibrate a model: first its chances, and then the pattern of its change."""

from dataclasses import replace

import numpy as np

from landlang.learn.calibration.fit import fit_blend
from landlang.learn.calibration.held_out import predict_held_out
from landlang.learn.fitted_model import FittedModel, one_blas_thread
from landlang.learn.inputs import Predictor, Training
from landlang.learn.regions import Region
from landlang.pipeline.training.training_data import FIT_MEMORY, TrainingTasks
from landlang.raster.potential import encode
from landlang.study.models import Model
from landlang.study.options.learners import Tabular
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


def without_momentum(model: Model) -> Model:
    """Return the model with no momentum in its learners. Calibration adds its own."""
    learners = tuple(
        each.model_copy(update={"options": each.options.model_copy(update={"momentum": 0.0})})
        if isinstance(each.options, Tabular)
        else each
        for each in model.learners
    )
    return model.model_copy(update={"learners": learners})


def calibrated(fitted: FittedModel, training: TrainingTasks, title: str) -> FittedModel:
    """Return the model with the tasks that calibrate it on the last interval of `training`."""
    blends = Task(
        "fit",
        f"calibrate the chances of {title}",
        call(_calibrate_chances, fitted, training),
        device=fitted.device,
        memory=2 * FIT_MEMORY,
    )
    return replace(fitted, blends=blends)


def _calibrate_chances(context: Context, model: FittedModel, tasks: TrainingTasks) -> object:
    """Return a blend for each fold of blocks, and write the plots of the first."""
    whole, regions = tasks.open(context), model.division.open(context)
    classes, found = whole.intervals[0].before.classes, []
    with one_blas_thread():
        predictors = model.predictors(context)
        for index, region in enumerate(Region(*each) for each in context.result(model.regions)):
            if region.part is not None:
                continue

            def fit(training: Training, index: int = index) -> Predictor:
                fits = [member.fit(training, context) for member in model.members]
                return model.fused(fits, index, context)

            training = regions.visible_training(region, whole)
            held_out = predict_held_out(training, fit, predictors[region], context)
            blend, gathering = fit_blend(held_out, classes, len(training.intervals))
            tested = bool(held_out and held_out.tested)
            if held_out and tested and not found:
                potentials = np.zeros((classes, held_out.before.size), np.uint16)
                potentials[:, held_out.plot_cells] = encode(blend.chances(held_out.plot_evidence))
                context.output.write_array("before", held_out.before)
                context.output.write_array("after", held_out.after)
                context.output.write_array("potentials", potentials.reshape(-1, *held_out.before.shape))
            found.append(
                {"fold": region.fold, "blend": blend, "gathering": gathering, "tested": tested}
            )
    return found
