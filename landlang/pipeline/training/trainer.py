"""The steps that fit each learner of a model, and learn their weights."""

import json
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any

from threadpoolctl import threadpool_limits

from landlang.diagnostics.codes.models import Models
from landlang.diagnostics.diagnostic import Diagnostic, StudyError, raise_errors
from landlang.layers.landscape import Landscape
from landlang.learn import stored
from landlang.learn.fusion import hold_out, learn_weights
from landlang.learn.inputs import Training
from landlang.learn.members import Member, drivers_of
from landlang.learn.regions import FOLDS, Region, Regions, changed_cells
from landlang.pipeline.training.training_data import Division, Evidence, known_periods
from landlang.study.demand import Period
from landlang.study.models import Model
from landlang.study.options.deep import DeepOptions, Gat, Transformer
from landlang.tasks.context import RESULT, Context
from landlang.tasks.document import document
from landlang.tasks.task import Task

FIT_MEMORY = 400_000_000


class Trainer:
    """The steps behind one fit of a model. Each works through the same list of regions."""

    def __init__(
        self,
        land: Landscape,
        model: Model,
        known: int,
        seed: int,
        periods: Sequence[Period] | None,
        block: float | None,
    ) -> None:
        self.land, self.model, self.known, self.seed = land, model, known, seed
        self.periods = (model.fit or known_periods(land, known)) if periods is None else periods
        # A zone that mentions a class must not be drawn from the map that is to be scored.
        self.division = Division(land, model.fit_zone, periods[-1][0] if periods else known, block)
        self.regions = self._regions()

    def member(self, member: Member) -> Task:
        raise_errors(_not_trainable(self.model, member))
        evidence = self._evidence([member])

        def build(folder: Path, context: Context) -> None:
            trainings = self._trainings(evidence, context)
            with one_thread():
                for index, training in enumerate(trainings):
                    stored.save(member.fit(training, context), folder / str(index))

        return self._step(f"fit {member.name or 'networks'}", "member", [member], evidence, build)

    def weighing(self, team: list[Member]) -> Task:
        evidence = self._evidence(team)
        dates = max(learner.options.dates_needed() for m in team for learner in m.learners)

        def weigh(training: Training, context: Context) -> dict[str, Any]:
            seen, judge, held = hold_out(training, dates)
            predictors = [member.predictor(member.fit(seen, context), context) for member in team]
            return {**learn_weights(predictors, judge, self.seed, context), "held_out": held}

        def build(folder: Path, context: Context) -> None:
            trainings = self._trainings(evidence, context)
            with one_thread():
                (folder / RESULT).write_text(json.dumps([weigh(t, context) for t in trainings]))

        return self._step("weigh the learners", "weights", team, evidence, build)

    def _regions(self) -> Task:
        evidence, division = Evidence(self.land, self.known, self.periods, ()), self.division

        def divide(context: Context) -> object:
            regions, training = division.regions(context), evidence.training(0, context)

            def sees_change(among: Regions, fold: int | None = None) -> bool:
                return bool(changed_cells(among.seen(Region(None, fold), training)).any())

            if regions.zone is not None and not sees_change(Regions(regions.zone)):
                raise StudyError(_nothing_to_learn(self.model, self.periods))
            if regions.block and 0 < sum(sees_change(regions, f) for f in range(FOLDS)) < FOLDS:
                raise StudyError(_blocks_too_large(self.model, regions.block, self.land))
            return regions.needed(training)

        recipe, needs = [evidence.recipe, division.recipe], [*evidence.needs, *division.needs]
        label = f"divide the land for {self.model.name}"
        return document(label, ["regions", recipe], needs, divide, "fit")

    def _evidence(self, team: list[Member]) -> Evidence:
        periods = self.periods if any(member.learns for member in team) else ()
        return Evidence(self.land, self.known, periods, drivers_of(team))

    def _trainings(self, evidence: Evidence, context: Context) -> list[Training]:
        regions, whole = self.division.regions(context), evidence.training(self.seed, context)
        return [regions.seen(Region(*region), whole) for region in context.result(self.regions)]

    def _step(
        self,
        label: str,
        kind: str,
        team: list[Member],
        evidence: Evidence,
        build: Callable[[Path, Context], None],
    ) -> Task:
        device = self.land.device if any(m.deep for m in team) else None
        recipes = [member.recipe(self.land.recipe) for member in team]
        return Task(
            "fit",
            f"{label} of {self.model.name} as of {self.known}",
            [kind, recipes, evidence.recipe, self.seed, device],
            [self.regions, *self.division.needs, *evidence.needs],
            build,
            memory=FIT_MEMORY if device is None else 2 * FIT_MEMORY,
        )


def one_thread() -> threadpool_limits:
    """Tiles already fill the cores, and a sum split among BLAS threads depends on their number."""
    return threadpool_limits(1, user_api="blas")


def _not_trainable(model: Model, member: Member) -> Iterator[Diagnostic]:
    kinds = {learner.name: learner.options for learner in member.learners}
    for learner in member.learners:
        options = learner.options
        if member.name is None and not isinstance(options, DeepOptions):
            yield Diagnostic(
                Models.NOT_TRAINABLE,
                f"`per_cell` trains networks as one, which it cannot do with `{options.name}`",
                learner.span,
                "remove `per_cell`, so that each learner gets one weight for the whole map",
                ((model.span, "the model"),),
            )
        over = options.over if isinstance(options, Transformer) else None
        if over is not None and not isinstance(kinds[over], Gat):
            yield Diagnostic(
                Models.NOT_TRAINABLE,
                f"a transformer reads the output of a `gat`, but {over} is a `{kinds[over].name}`",
                learner.span,
                "name a `gat` learner, or remove `over`",
            )


def _blocks_too_large(model: Model, block: tuple[int, int], land: Landscape) -> Diagnostic:
    blocked = [each for each in land.study.validations if each.block]
    return Diagnostic(
        Models.BLOCKS_TOO_LARGE,
        f"with blocks of {block[0]} x {block[1]} cells all the change lies in one fold, so the "
        f"fit of {model.name} that may not see that fold has nothing to learn from",
        max(blocked, key=lambda each: each.block or 0).span if blocked else model.span,
        "give `blocks(...)` a shorter length",
    )


def _nothing_to_learn(model: Model, periods: Sequence[Period]) -> Diagnostic:
    assert model.fit_zone is not None
    years = " or ".join(f"{start} -> {end}" for start, end in periods)
    return Diagnostic(
        Models.NOTHING_TO_LEARN,
        f"model {model.name} is fitted in {model.fit_zone.name}, where no cell changes in {years}",
        model.span,
        "fit it in a zone that has some change, or remove `fit_in`",
        ((model.fit_zone.span, "the zone"),),
    )
