"""The tasks that fit each member of a model, and that learn the members' weights."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from landlang.diagnostics.codes.models import ModelCode
from landlang.diagnostics.diagnostic import Diagnostic, raise_errors
from landlang.layers.landscape import Landscape
from landlang.learn import stored
from landlang.learn.fitted_model import RegionTasks
from landlang.learn.fusion import hold_out, learn_weights
from landlang.learn.inputs import Training
from landlang.learn.members import Member, drivers_of
from landlang.learn.regions import Region
from landlang.pipeline.training.fit_regions import regions_task
from landlang.pipeline.training.requirements import require_device, require_libraries
from landlang.pipeline.training.training_data import (
    FIT_MEMORY,
    TrainingTasks,
    region_tasks,
    training_tasks,
)
from landlang.study.demand import Period
from landlang.study.models import Model
from landlang.study.options.deep import DeepOptions, Gat, Transformer
from landlang.tasks.blas import one_blas_thread
from landlang.tasks.context import Context
from landlang.tasks.inputs import FunctionCall, call
from landlang.tasks.task import Task


@dataclass(frozen=True)
class RegionalTraining:
    """The training data, and the regions that each see a part of it."""

    whole: TrainingTasks
    division: RegionTasks
    regions: Task

    def open(self, context: Context) -> list[Training]:
        regions, whole = self.division.open(context), self.whole.open(context)
        return [
            regions.visible_training(Region(*region), whole)
            for region in context.result(self.regions)
        ]


class Trainer:
    """Makes the tasks for one fit of a model. They all use the same list of regions."""

    def __init__(
        self,
        land: Landscape,
        model: Model,
        known: int,
        seed: int,
        periods: Sequence[Period],
        block: float | None,
        device: str,
    ) -> None:
        self._land, self._model, self._known = land, model, known
        self._seed, self._periods, self._device = seed, periods, device
        # A zone that mentions a class must not be drawn from the map that will be scored.
        year = periods[-1][0] if periods else known
        self.division = region_tasks(land, model.fit_zone, year, block)
        self.regions = regions_task(land, model, known, periods, block, self.division)

    def fit(self, member: Member) -> Task:
        raise_errors(_not_trainable(self._model, member))
        require_libraries(self._model, member)
        require_device(member, self._device)
        fit = call(_fit, member.for_fit(), self._training([member]))
        return self._task(f"fit {member.name or 'networks'}", fit, [member])

    def weights(self, team: Sequence[Member]) -> Task:
        members = [member.for_fit() for member in team]
        return self._task("weigh the learners", call(_weigh, members, self._training(team)), team)

    def device(self, team: Sequence[Member]) -> str:
        """Return where these members run. Only neural networks can use a GPU."""
        return self._device if any(member.deep for member in team) else "cpu"

    def _training(self, team: Sequence[Member]) -> RegionalTraining:
        periods = self._periods if any(member.learns for member in team) else ()
        whole = training_tasks(self._land, self._known, periods, drivers_of(team), self._seed)
        return RegionalTraining(whole, self.division, self.regions)

    def _task(self, label: str, work: FunctionCall, team: Sequence[Member]) -> Task:
        label = f"{label} of {self._model.name} as of {self._known}"
        memory = 2 * FIT_MEMORY if any(member.deep for member in team) else FIT_MEMORY
        return Task("fit", label, work, device=self.device(team), memory=memory)


def _fit(context: Context, member: Member, data: RegionalTraining) -> None:
    trainings = data.open(context)
    with one_blas_thread():
        for region, training in enumerate(trainings):
            stored.save(member.fit(training, context), context.output, region)


def _weigh(context: Context, team: list[Member], data: RegionalTraining) -> object:
    """For each region, fit the members on a part of the data, and weigh them on the rest."""
    dates = max(learner.options.dates_needed() for member in team for learner in member.learners)
    found, trainings = [], data.open(context)
    with one_blas_thread():
        for training in trainings:
            seen, unseen, held_out = hold_out(training, dates)
            predictors = [member.predictor(member.fit(seen, context), context) for member in team]
            weights = learn_weights(predictors, unseen, training.seed, context)
            found.append({**weights, "held_out": held_out})
    return found


def _not_trainable(model: Model, member: Member) -> Iterator[Diagnostic]:
    kinds = {learner.name: learner.options for learner in member.learners}
    for learner in member.learners:
        options = learner.options
        if member.name is None and not isinstance(options, DeepOptions):
            yield Diagnostic(
                ModelCode.NOT_TRAINABLE,
                f"`per_cell` trains networks as one, which it cannot do with `{options.name}`",
                learner.span,
                "remove `per_cell`, so that each learner gets one weight for the whole map",
                ((model.span, "the model"),),
            )
        over = options.over if isinstance(options, Transformer) else None
        if over is not None and not isinstance(kinds[over], Gat):
            yield Diagnostic(
                ModelCode.NOT_TRAINABLE,
                f"a transformer reads the output of a `gat`, but {over} is a `{kinds[over].name}`",
                learner.span,
                "name a `gat` learner, or remove `over`",
            )
