"""The learners that need no torch: where each conversion is likely."""

from typing import Annotated, Literal, Self

from pydantic import Field, field_validator, model_validator

from landlang.study.options.base import ClassIndex, DriverName, LearnerOptions, Options

Window = Annotated[int, Field(ge=3, le=127)]
Count = Annotated[int, Field(ge=1, le=5000)]
Leaves = Annotated[int, Field(ge=2, le=256)]
Share = Annotated[float, Field(gt=0, le=1)]


class Tabular(LearnerOptions):
    """Settings of every learner that is fitted on a sample of cells."""

    implementation = "landlang.learn.tabular.learner"

    learn: Literal["change", "expansion", "presence"] = Field(
        "change",
        description="change: where each conversion happened. expansion: where each class gained, "
        "from any other. presence: where each class is.",
    )
    windows: tuple[Window, ...] = Field(
        (3, 7, 21, 61),
        description="Sides, in cells, of the squares in which each class's share is a predictor.",
    )
    distances: bool = Field(True, description="The distance to each class is a predictor.")
    history: bool = Field(
        True, description="A cell's earlier classes and recent change near it are predictors."
    )
    texture: bool = Field(
        False,
        description="The density of class edges, and each driver's relief and roughness around "
        "the cell, are predictors.",
    )
    momentum: float = Field(
        0.0,
        ge=0,
        le=1,
        description="How far a class is expected to keep gaining where it last gained. It is "
        "assumed, not learned, so it needs only two maps.",
    )
    samples: int = Field(
        10_000,
        ge=100,
        le=1_000_000,
        description="The most changed cells sampled for each conversion.",
    )
    screen: bool = Field(False, description="Use only the drivers that pass the screening.")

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

    trees: Count = Field(50, description="Trees for each conversion.")
    leaves: Leaves = Field(12, description="The most leaves in a tree.")
    learning_rate: Share = Field(0.09, description="How much of each tree's correction is kept.")


class RandomForest(Tabular):
    """The mean of decision trees, each grown on a bootstrap sample."""

    name = "random_forest"

    trees: Count = Field(50, description="Trees in each forest.")
    leaves: Leaves = Field(64, description="The most leaves in a tree.")
    features: Share | None = Field(
        None,
        description="The share of the predictors tried at each split. If left out, the square "
        "root of their number, and at least a third.",
    )


class Leas(RandomForest):
    """The land expansion analysis of PLUS: a forest for each class, on where it gained."""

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
    trees: Count = Field(20, description="Trees in each forest.")


class Mlp(Tabular):
    """A perceptron with one hidden layer of sigmoid units."""

    name = "mlp"

    hidden: int | None = Field(
        None,
        ge=1,
        le=512,
        description="Hidden units. If left out, two thirds of the predictors, and at least 12.",
    )
    epochs: int = Field(20, ge=1, le=10_000, description="Passes over the sample.")


class Unfitted(LearnerOptions):
    """A learner that reads no history, and no driver but those its settings name."""

    def dates_needed(self) -> int:
        return 1


class Potential(Unfitted):
    """Suitability made elsewhere. Values from 0 to 1 are taken as chances; any other range is
    scaled into that one."""

    name = "potential"
    implementation = "landlang.learn.unfitted.given"
    positional = ("layer",)

    layer: DriverName | None = Field(None, description="The suitability for the classes in `to`.")
    to: tuple[ClassIndex, ...] = Field(
        (), description="The classes that `layer` is for; all of them if left out."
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
    """No learning: every cell is as likely as any other."""

    name = "uniform"
    implementation = "landlang.learn.unfitted.uniform"


class Nearness(Unfitted):
    """No learning: the nearer a cell is to a class, the likelier it is to join it."""

    name = "nearness"
    implementation = "landlang.learn.unfitted.nearness"


ALL: tuple[type[Options], ...] = (
    Logistic, BoostedTrees, RandomForest, Leas, Mlp, Potential, Uniform, Nearness,
)  # fmt: skip
