"""The options of the allocators. An allocator chooses the cells for the planned flows."""

from typing import Annotated, ClassVar, Literal

from pydantic import Field, field_validator

from landlang.study.options.base import AllocatorOptions, ClassIndex, Options, SquareMetres

Proportion = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]


class Scored(AllocatorOptions):
    """The options that every allocator but `calibrated` has. They set each cell's scores."""

    classes_compete: ClassVar[bool] = True  # whether a cell that two classes want goes by score

    window: int = Field(
        3, ge=3, le=63, description="The side of the square neighbourhood, in cells. It is odd."
    )
    neighbourhood: Proportion = Field(
        1.0,
        description="How much the score depends on the new class's share of the neighbourhood. "
        "At 0 the share has no effect. At 1 the score is proportional to it.",
    )
    weights: tuple[tuple[ClassIndex, Weight], ...] = Field(
        (),
        description="A factor for each class. It scales the score when classes compete.",
    )
    inertia: tuple[tuple[ClassIndex, Proportion], ...] = Field(
        (),
        description="For each class, how much a cell's potential to keep that class lowers its "
        "score for a change.",
    )
    inertia_form: Literal["multiply", "add"] = Field(
        "multiply",
        description="How inertia acts, with p as the cell's potential to keep its class. "
        "`multiply` gives score x (1 - inertia x p). `add` gives score / (p + inertia).",
    )
    cost: tuple[tuple[ClassIndex, tuple[tuple[ClassIndex, Proportion], ...]], ...] = Field(
        (), description="The cost of each conversion. Its score is multiplied by 1 - cost."
    )
    noise: float = Field(
        0.0,
        ge=0,
        le=10,
        description="The exponent a of the random term (-ln u)^a, where u is a random number "
        "between 0 and 1. With 0 there is no noise.",
    )
    noise_form: Literal["multiply", "offset", "add"] = Field(
        "multiply",
        description="How the random term r changes the score. `multiply` gives score x r, "
        "`offset` gives score x (1 + r), and `add` gives score + 1 + r.",
    )

    @field_validator("window")
    @classmethod
    def _odd(cls, side: int) -> int:
        if side % 2 == 0:
            raise ValueError("a window has a middle cell, so its side must be odd")
        return side

    def idle(self) -> dict[str, str]:
        found = {}
        if not self.neighbourhood:
            found["window"] = "`neighbourhood` is 0"
        if not self.noise:
            found["noise_form"] = "`noise` is 0"
        if not self.classes_compete and not (self.noise and self.noise_form == "add"):
            reason = f"under `{self.name}`, classes do not compete for cells by score"
            found |= dict.fromkeys(("weights", "cost"), reason)
        return found


class Ranked(Scored):
    """Takes the pairs of cell and class with the best scores first, until every flow is placed."""

    name = "ranked"
    implementation = "landlang.allocation.allocators.ranked"

    neighbourhood: Proportion = Field(
        0.0, description=Scored.model_fields["neighbourhood"].description
    )


class Threshold(Scored):
    """The allocator of logistic cellular automata.

    Each class takes the cells that score above a threshold, which is set so that the class meets
    its demand.
    """

    name = "threshold"
    implementation = "landlang.allocation.allocators.threshold"

    rounds: int = Field(
        4,
        ge=1,
        le=100,
        description="The number of rounds in each step. Each round places an equal share of the "
        "change, and then the neighbourhoods are updated.",
    )


class Priority(Scored):
    """Classes take their best cells one after another, in a declared order."""

    name = "priority"
    implementation = "landlang.allocation.allocators.priority"
    positional = ("order",)
    classes_compete = False

    order: tuple[ClassIndex, ...] = Field(
        (),
        description="The classes in the order in which they choose. Other classes follow, "
        "starting with the one that has the least demand.",
    )
    neighbourhood: Proportion = Field(
        0.0, description=Scored.model_fields["neighbourhood"].description
    )


class Roulette(Scored):
    """The allocator of FLUS.

    Classes compete for each cell in random draws that are weighted by their scores (a roulette).
    The weight of the cell's present class adapts to its unmet demand.
    """

    name = "roulette"
    implementation = "landlang.allocation.allocators.roulette"

    rounds: int = Field(4, ge=1, le=100, description=Threshold.model_fields["rounds"].description)


class Cars(Roulette):
    """The allocator of PLUS.

    It is a roulette in which random cells may start new patches, and in which a potential must pass
    a falling threshold.
    """

    name = "cars"
    implementation = "landlang.allocation.allocators.cars"

    seeds: Proportion = Field(0.0001, description="The share of cells that may start a new patch.")
    expansion: Proportion = Field(
        0.1, description="The strength of a cell that starts a patch (mu in PLUS)."
    )
    decay: float = Field(
        0.5, gt=0, lt=1, description="The factor by which the threshold falls (delta in PLUS)."
    )
    development: Proportion = Field(
        0.5,
        description="The strength of a cell that starts a patch in a zone where a `prefer` rule "
        "favours the class. Every cell there may start one.",
    )

    def idle(self) -> dict[str, str]:
        pairs = (("seeds", "expansion"), ("expansion", "seeds"))
        return super().idle() | {
            a: f"`{b}` is 0" for a, b in pairs if getattr(self, a) and not getattr(self, b)
        }


class Patches(Scored):
    """Grows compact patches from single cells. Their sizes are drawn from past patches."""

    name = "patches"
    implementation = "landlang.allocation.allocators.patches"

    neighbourhood: Proportion = Field(
        0.0, description=Scored.model_fields["neighbourhood"].description
    )
    size: SquareMetres | None = Field(
        None,
        gt=0,
        description="The mean area of a new patch. It replaces the sizes seen in the maps.",
    )


class Sampled(Scored):
    """Draws cells at random, with chances in proportion to their scores.

    Over many runs, how often a cell changes follows its score.
    """

    name = "sampled"
    implementation = "landlang.allocation.allocators.sampled"
    classes_compete = False

    neighbourhood: Proportion = Field(
        0.0, description=Scored.model_fields["neighbourhood"].description
    )


class Calibrated(AllocatorOptions):
    """Changes cells in about the proportion of their chances, in patches like the mapped ones.

    It calibrates the model's chances on the last mapped interval, and fits there each setting that
    you leave out.
    """

    name = "calibrated"
    implementation = Ranked.implementation  # It ranks the scores from allocation/luck.py.

    grain: float | None = Field(
        None,
        ge=0,
        le=20,
        description="The distance, in cells, over which luck is smooth. A larger grain gives "
        "larger patches. By default it is fitted for each class.",
    )
    randomness: float | None = Field(
        None,
        ge=0,
        le=2,
        description="How much luck counts. At 1 cells change in proportion to their chances. At "
        "0 only the likeliest cells change.",
    )
    neighbourhood: Proportion | None = Field(
        None,
        description="How much the score depends on the new class's share of the eight "
        "neighbours. At 0 the share has no effect. At 1 the score is proportional to it.",
    )
    cohesion: float | None = Field(
        None,
        ge=0,
        le=2,
        description="How strongly each class is drawn to the places where it is common, once the "
        "land is more mixed than at the start. It acts from the second period on.",
    )


ALL: tuple[type[Options], ...] = (
    Calibrated, Ranked, Threshold, Priority, Roulette, Cars, Patches, Sampled,
)  # fmt: skip
