"""The options of the learners that need no torch.

A learner estimates where each conversion is likely.
"""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from landlang.study.options.base import ClassIndex, DriverName, LearnerOptions, Options
from landlang.study.options.edge_risk import EdgeRisk

Window = Annotated[int, Field(ge=3, le=127)]
Count = Annotated[int, Field(ge=1, le=5000)]
Leaves = Annotated[int, Field(ge=2, le=256)]
PositiveProportion = Annotated[float, Field(gt=0, le=1)]


class Tabular(LearnerOptions):
    """The options of every learner that is fitted on a sample of cells."""

    implementation = "landlang.learn.tabular.learner"

    learn: Literal["change", "expansion", "presence"] = Field(
        "change",
        description="What to learn. `change` learns where each conversion happened. `expansion` "
        "learns where each class gained land from any other. `presence` learns where each "
        "class is.",
    )
    windows: tuple[Window, ...] = Field(
        (3, 7, 21, 61),
        description="The sides, in cells, of squares around a cell. Each class's share of each "
        "square is a predictor.",
    )
    distances: bool = Field(True, description="If true, the distance to each class is a predictor.")
    history: bool = Field(
        True,
        description="If true, a cell's earlier classes and recent change near it are predictors.",
    )
    texture: bool = Field(
        False,
        description="If true, the density of class edges around a cell is a predictor. So are "
        "each driver's relief and roughness there.",
    )
    momentum: float = Field(
        0.0,
        ge=0,
        le=1,
        description="How strongly a class is expected to keep gaining land where it last gained. "
        "This is assumed, not learned, so it needs only two maps.",
    )
    samples: int = Field(
        10_000,
        ge=100,
        le=1_000_000,
        description="The largest number of changed cells that are sampled for each conversion.",
    )
    screen: bool = Field(
        False, description="If true, only the drivers that pass the screening are used."
    )

    @field_validator("windows")
    @classmethod
    def _odd(cls, windows: tuple[int, ...]) -> tuple[int, ...]:
        if any(side % 2 == 0 for side in windows):
            raise ValueError("a window has a middle cell, so its side must be odd")
        return tuple(sorted(set(windows)))


class Logistic(Tabular):
    """Logistic regression."""

    name = "logistic"

    penalty: float = Field(
        10.0, gt=0, description="The ridge penalty on the weights of standardised predictors."
    )


class BoostedTrees(Tabular):
    """Gradient-boosted decision trees."""

    name = "boosted_trees"

    trees: Count = Field(50, description="The number of trees for each conversion.")
    leaves: Leaves = Field(12, description="The largest number of leaves in a tree.")
    learning_rate: PositiveProportion = Field(
        0.09, description="How much of each tree's correction is kept."
    )


class RandomForest(Tabular):
    """The mean of decision trees, each grown on a bootstrap sample."""

    name = "random_forest"

    trees: Count = Field(50, description="The number of trees in each forest.")
    leaves: Leaves = Field(64, description="The largest number of leaves in a tree.")
    features: PositiveProportion | None = Field(
        None,
        description="The share of the predictors tried at each split. By default the square "
        "root of their number is tried, or a third of them if that is more.",
    )
    mtry: Count | None = Field(
        None, description="The same as `features`, but as a number of predictors (mTry in PLUS)."
    )

    def idle(self) -> dict[str, str]:
        return {"features": "`mtry` takes its place"} if self.mtry else {}


class Leas(RandomForest):
    """The land expansion analysis of PLUS.

    It fits one random forest for each class, to learn where that class gained land.
    """

    name = "leas"

    learn: Literal["change", "expansion", "presence"] = Field(
        "expansion", description=Tabular.model_fields["learn"].description
    )
    windows: tuple[Window, ...] = Field((), description=Tabular.model_fields["windows"].description)
    distances: bool = Field(False, description=Tabular.model_fields["distances"].description)
    history: bool = Field(False, description=Tabular.model_fields["history"].description)
    samples: int = Field(
        5000, ge=100, le=1_000_000, description=Tabular.model_fields["samples"].description
    )
    trees: Count = Field(20, description="The number of trees in each forest.")


class Mlp(Tabular):
    """A perceptron with one hidden layer of sigmoid units."""

    name = "mlp"

    hidden: int | None = Field(
        None,
        ge=1,
        le=512,
        description="The number of hidden units. By default it is two thirds of the number of "
        "predictors, and at least 12.",
    )
    epochs: int = Field(20, ge=1, le=10_000, description="The number of passes over the sample.")


class Unfitted(LearnerOptions):
    """A learner that reads no history. It reads only the drivers that its options name."""

    def dates_needed(self) -> int:
        return 1


class Potential(Unfitted):
    """Reads a suitability layer that was made elsewhere.

    Values from 0 to 1 are used as chances. Any other range is scaled to run from 0 to 1.
    """

    name = "potential"
    implementation = "landlang.learn.unfitted.given"
    positional = ("layer",)

    layer: DriverName | None = Field(None, description="The suitability for the classes in `to`.")
    to: tuple[ClassIndex, ...] = Field(
        (), description="The classes that `layer` is for. By default it is for all of them."
    )
    layers: tuple[tuple[ClassIndex, DriverName], ...] = Field(
        (), description="A suitability layer for each of several classes."
    )

    @model_validator(mode="after")
    def _has_a_layer(self) -> Self:
        if self.layer is None and (self.to or not self.layers):
            raise ValueError('it needs a layer, as in potential(raster("suitability.tif"))')
        return self


class Uniform(Unfitted):
    """Learns nothing. Every cell is as likely to change as any other."""

    name = "uniform"
    implementation = "landlang.learn.unfitted.uniform"


class Nearness(Unfitted):
    """Learns nothing. The nearer a cell is to a class, the more likely it is to join it."""

    name = "nearness"
    implementation = "landlang.learn.unfitted.nearness"


ALL: tuple[type[Options], ...] = (
    Logistic, BoostedTrees, RandomForest, Leas, Mlp, Potential, Uniform, Nearness, EdgeRisk,
)  # fmt: skip
