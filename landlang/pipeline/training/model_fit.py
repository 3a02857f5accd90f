"""Fitting a whole model, and the findings that the report shows about it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from landlang.layers.landscape import Landscape
from landlang.learn import stored
from landlang.learn.fitted_model import FittedModel
from landlang.learn.members import drivers_of, members
from landlang.pipeline.training.calibration import (
    backdated,
    calibrated,
    drivers_alone,
    without_momentum,
)
from landlang.pipeline.training.learner_fits import Trainer
from landlang.pipeline.training.training_data import known_periods, training_tasks
from landlang.study.demand import Period
from landlang.study.models import Learned, Model
from landlang.study.options.allocators import Calibrated
from landlang.tasks.context import Context
from landlang.tasks.task import Task


def fit_model(
    land: Landscape,
    model: Model,
    known: int,
    seed: int,
    *,
    periods: Sequence[Period] | None = None,
    block: float | None = None,
    device: str = "auto",
) -> FittedModel:
    """Return the tasks that fit a model on the maps up to `known`, or on `periods` if given.

    Each member is a task of its own, so new weights refit none of them. With `block`, in metres,
    each cell is predicted by a fit that saw no change in the cell's own fold of blocks.
    """
    calibrates = isinstance(model.allocator, Calibrated)
    model = without_momentum(model) if calibrates else model
    team, fusion = members(model), model.fusion
    learns = any(member.learns for member in team)
    if not learns and not calibrates:
        periods, block, model = (), None, model.model_copy(update={"fit_zone": None})
    elif periods is None:
        periods = model.fit or known_periods(land, known)
    trainer = Trainer(land, model, known, seed, periods, block, device)
    fits = tuple(trainer.fit(member) for member in team)
    weights: tuple[float, ...] | Task
    if isinstance(fusion, Learned):
        weights = trainer.weights(team) if len(team) > 1 else (1.0,)
    else:
        weights = tuple(weight for _, weight in fusion.weights)
    fitted = FittedModel(
        members=tuple(member.for_tasks() for member in team),
        fits=fits,
        division=trainer.division,
        regions=trainer.regions,
        weights=weights,
        suppress=fusion.suppress if isinstance(fusion, Learned) else (),
        device=trainer.device(team),
    )
    if not calibrates:
        return fitted
    if alone := drivers_alone(team):
        fitted = replace(fitted, drivers_alone=(alone.for_tasks(), trainer.fit(alone)))
    training = training_tasks(land, known, periods, backdated(drivers_of(team)), seed)
    return calibrated(fitted, training, f"{model.name} as of {known}")


def findings(fitted: FittedModel, context: Context) -> dict[str, Any]:
    """Return what each learner found and how they are fused, in the fit on the whole region."""
    found = [stored.load_findings(context.run(task), 0) for task in fitted.fits]
    learners: dict[str, Any] = {}
    for member, own in zip(fitted.members, found, strict=True):
        learners |= member.by_learner(own)
    names, weights = [member.name for member in fitted.members], fitted.weights
    if names == [None]:
        return {"learners": learners, "fusion": found[0]["fusion"]}
    fusion = context.result(weights)[0] if isinstance(weights, Task) else {"weights": list(weights)}
    by_name = {
        key: dict(zip(names, value, strict=True)) if isinstance(value, list) else value
        for key, value in fusion.items()
    }
    return {"learners": learners, "fusion": by_name}
