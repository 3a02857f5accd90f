"""The task that screens a study's drivers for the report."""

from landlang.layers.landscape import Landscape
from landlang.learn.screening import screen
from landlang.pipeline.training.training_data import (
    FIT_MEMORY,
    TrainingTasks,
    known_periods,
    training_tasks,
)
from landlang.study.expressions import Dated
from landlang.study.node import walk
from landlang.tasks.blas import one_blas_thread
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


def screening_task(land: Landscape, known: int) -> Task | None:
    """Screen the drivers on the change up to `known`. Return None with no driver or no interval."""
    periods, study = known_periods(land, known), land.study
    # A dated driver can be judged only on the intervals that start after its first layer.
    firsts = [node.layers[0][0] for node in walk(study.drivers) if isinstance(node, Dated)]
    periods = [period for period in periods if all(period[0] >= first for first in firsts)]
    if not periods or not study.drivers:
        return None
    data = training_tasks(land, known, periods, study.drivers, study.seed)
    return Task("fit", "screen the drivers", call(_screen, data), memory=FIT_MEMORY)


def _screen(context: Context, data: TrainingTasks) -> object:
    training = data.open(context)
    with one_blas_thread():
        return screen(training, context)
