"""The task that lists the regions in which a model is fitted, and checks that each has change."""

from collections.abc import Sequence
from typing import NamedTuple

from landlang.diagnostics.codes.models import ModelCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.diagnostics.span import Span
from landlang.layers.landscape import Landscape
from landlang.learn.fitted_model import RegionTasks
from landlang.learn.regions import FOLDS, Region, Regions, changed_cells
from landlang.pipeline.training.training_data import TrainingTasks, training_tasks
from landlang.study.demand import Period
from landlang.study.models import Model
from landlang.tasks.context import Context
from landlang.tasks.inputs import HiddenName, call
from landlang.tasks.task import Task


class _Mention(NamedTuple):
    """Something that an error message names and points at."""

    name: HiddenName
    span: Span


def regions_task(
    land: Landscape,
    model: Model,
    known: int,
    periods: Sequence[Period],
    block: float | None,
    division: RegionTasks,
) -> Task:
    zone = model.fit_zone
    blocked = [each for each in land.study.validations if block and each.block == block]
    blocked.sort(key=lambda each: (each.hindcast.start, each.hindcast.years[-1]) not in periods)
    divide = call(
        _list_regions,
        division,
        training_tasks(land, known, periods, (), 0),
        tuple(periods),
        _Mention(HiddenName(model.name), model.span),
        _Mention(HiddenName(zone.name), zone.span) if zone else None,
        blocked[0].span if blocked else model.span,
    )
    return Task("fit", f"divide the land for {model.name}", divide)


def may_lack_change(task: Task) -> bool:
    """Return whether a task lists the regions of a fit that sees only a zone or some blocks."""
    if task.call.function is not _list_regions:
        return False
    division: RegionTasks = task.call.args[0]
    return bool(division.zone or division.block)


def _list_regions(
    context: Context,
    division: RegionTasks,
    tasks: TrainingTasks,
    periods: tuple[Period, ...],
    model: _Mention,
    zone: _Mention | None,
    blocks: Span,
) -> object:
    regions, training = division.open(context), tasks.open(context)

    def sees_change(among: Regions, fold: int | None = None) -> bool:
        return bool(changed_cells(among.visible_training(Region(None, fold), training)).any())

    if zone and regions.zone is not None and not sees_change(Regions(regions.zone)):
        years = " or ".join(f"{start} -> {end}" for start, end in periods)
        message = f"model {model.name} is fitted in {zone.name}, where no cell changes in {years}"
        fix = "fit it in a zone that has some change, or remove `fit_in`"
        related = ((zone.span, "the zone"),)
        raise StudyError(Diagnostic(ModelCode.NOTHING_TO_LEARN, message, model.span, fix, related))
    if regions.block and 0 < sum(sees_change(regions, fold) for fold in range(FOLDS)) < FOLDS:
        rows, columns = regions.block
        message = (
            f"with blocks of {rows} x {columns} cells all the change lies in one fold, so the "
            f"fit of {model.name} that may not see that fold has nothing to learn from"
        )
        fix = "give `blocks(...)` a shorter length"
        raise StudyError(Diagnostic(ModelCode.BLOCKS_TOO_LARGE, message, blocks, fix))
    return regions.to_fit(training)
