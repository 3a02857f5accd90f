"""The parts of a model.

A learner estimates where each conversion is likely. The fusion combines the estimates of several
learners. The allocator chooses the cells that change.
"""

from landlang.study.demand import Period
from landlang.study.expressions import Expr
from landlang.study.node import Located, Node
from landlang.study.options.base import AllocatorOptions, LearnerOptions
from landlang.study.rules import Zone


class Driver(Located):
    """A layer that learners use as a predictor."""

    name: str
    expr: Expr
    categorical: bool = False


class Learner(Located):
    name: str
    options: LearnerOptions
    drivers: tuple[Driver, ...] = ()  # sorted by name


class Weighted(Node):
    """A fusion with weights that the study gives."""

    weights: tuple[tuple[str, float], ...]  # learner name and weight; the weights sum to 1


class Learned(Node):
    """A fusion with weights that are fitted."""

    learners: tuple[str, ...]
    per_cell: bool = False
    suppress: tuple[str, ...] = ()  # trained with the rest, then left out of predictions


class Model(Located):
    name: str
    learners: tuple[Learner, ...]
    fusion: Weighted | Learned
    allocator: AllocatorOptions
    fit: tuple[Period, ...] | None = None  # None uses every known interval
    # The model is fitted in this zone and applied everywhere. Each part of a partition is fitted
    # separately.
    fit_zone: Zone | None = None
    follows_demand: bool = True  # if false, only the changes that the rules force are made
    cite: str | None = None
