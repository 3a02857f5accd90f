"""A member of a model is one learner, or several networks that are trained together."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from typing import Any, get_args

from landlang.learn.inputs import Fitted, Predictor, Scene, Training
from landlang.learn.listed import ListPredictor, chances_by_batch
from landlang.study.expressions import Expr
from landlang.study.models import Driver, Learned, Learner, Model
from landlang.study.node import Node, rewrite
from landlang.study.options.base import LearnerOptions
from landlang.study.options.deep import DeepOptions
from landlang.study.options.learners import Unfitted
from landlang.tasks.context import Context
from landlang.tasks.versions import plugin_digest

JOINT = "landlang.learn.deep.joint"


@dataclass(frozen=True)
class Member:
    """`name` is None if the member is the whole model, as with `learned(..., per_cell = true)`."""

    name: str | None
    learners: tuple[Learner, ...]
    voters: tuple[str, ...] | None = None  # the learners that a whole model fuses
    suppress: tuple[str, ...] = ()
    code: tuple[str | None, ...] = ()  # see `for_tasks`

    @property
    def joint(self) -> bool:
        return self.name is None or len(self.learners) > 1

    @property
    def deep(self) -> bool:
        return any(isinstance(learner.options, DeepOptions) for learner in self.learners)

    @property
    def learns(self) -> bool:
        return not all(isinstance(learner.options, Unfitted) for learner in self.learners)

    @property
    def drivers(self) -> tuple[Driver, ...]:
        found = {
            driver.name: driver
            for learner in self.learners
            for driver in learner.drivers
            if self.learns or driver.name in _named(learner.options, "driver")
        }
        return tuple(found[name] for name in sorted(found))

    def for_tasks(self) -> "Member":
        """Return the member as a task sees it.

        The drivers lose their expressions, because a task gets the layers themselves. The code of
        a learner from another package is hashed, so that an edit to it gives a new key.
        """

        def without_expression(node: Node) -> Node:
            return node.model_copy(update={"expr": Expr()}) if isinstance(node, Driver) else node

        code = tuple(plugin_digest(each.options.implementation) for each in self.learners)
        return replace(self, learners=rewrite(self.learners, without_expression), code=code)

    def for_fit(self) -> "Member":
        """Return the member as its fit sees it, so that models can share the fit.

        A fit does not depend on what is suppressed afterwards, or on a single learner's name.
        """
        member = replace(self.for_tasks(), suppress=())
        if self.joint:
            return member
        learner = member.learners[0].model_copy(update={"name": ""})
        return replace(member, name="", learners=(learner,))

    def scene(self, scene: Scene) -> Scene:
        """Return the scene with only this member's drivers."""
        names = {driver.name for driver in self.drivers}
        return replace(scene, drivers=tuple(d for d in scene.drivers if d.name in names))

    def fit(self, training: Training, context: Context) -> Fitted:
        intervals = (replace(each, before=self.scene(each.before)) for each in training.intervals)
        training = replace(training, intervals=tuple(intervals))
        if self.joint:
            return import_module(JOINT).fit(
                self.learners, training, context, head=self.name, voters=self.voters
            )
        options = self.learners[0].options
        return import_module(options.implementation).fit(options, training, context)

    def predictor(self, fitted: Fitted, context: Context) -> Predictor:
        if self.joint:
            predict = import_module(JOINT).predictor(
                self.learners, self.suppress, fitted, context, head=self.name, voters=self.voters
            )
        else:
            options = self.learners[0].options
            predict = import_module(options.implementation).predictor(options, fitted, context)
        return ListPredictor(lambda scene, tile: chances_by_batch(predict, self.scene(scene), tile))

    def by_learner(self, findings: dict[str, Any]) -> dict[str, Any]:
        """Return the findings of this member's fit, by the name of each learner."""
        return findings["learners"] if self.joint else {self.learners[0].name: findings}


def members(model: Model) -> list[Member]:
    """Return the members that the model fuses, in the order of its `fuse`."""
    by_name = {learner.name: learner for learner in model.learners}

    def with_named(names: list[str]) -> tuple[Learner, ...]:
        for name in names:
            names += [n for n in _named(by_name[name].options, "learner") if n not in names]
        return tuple(by_name[name] for name in names)

    fusion = model.fusion
    if isinstance(fusion, Learned) and fusion.per_cell:
        return [Member(None, with_named([*fusion.learners]), fusion.learners, fusion.suppress)]
    names = fusion.learners if isinstance(fusion, Learned) else dict(fusion.weights)
    return [Member(name, with_named([name])) for name in names]


def _named(options: LearnerOptions, kind: str) -> list[str]:
    """Return the drivers or the learners that a learner's options name."""

    def marked(annotation: Any) -> bool:
        return annotation == kind or any(map(marked, get_args(annotation)))

    def names(value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield value
        elif isinstance(value, tuple):
            yield from (name for item in value for name in names(item))

    return [
        name
        for label, field in type(options).model_fields.items()
        if kind in field.metadata or marked(field.annotation)
        for name in names(getattr(options, label))
    ]


def drivers_of(team: Sequence[Member]) -> list[Driver]:
    found = {driver.name: driver for member in team for driver in member.drivers}
    return [found[name] for name in sorted(found)]
