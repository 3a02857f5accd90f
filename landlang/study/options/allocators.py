"""The allocators: how the planned flows are placed on the map."""

from typing import Annotated, Literal

from pydantic import Field

from landlang.study.options.base import AllocatorOptions, ClassIndex, Options, SquareMetres

Share = Annotated[float, Field(ge=0, le=1)]
Weight = Annotated[float, Field(ge=0)]


class Scored(AllocatorOptions):
    """Settings of the score that every allocator starts from."""

    window: Literal[3, 5, 7, 9, 11, 13, 15] = Field(
        3, description="Side of the neighbourhood, in cells."
    )
    neighbourhood: Share = Field(
        1.0,
        description="How far the score follows the new class's share of the neighbourhood: "
        "at 0 not at all, at 1 in proportion.",
    )
    weights: tuple[tuple[ClassIndex, Weight], ...] = Field(
        (), description="A factor on each class's score when classes compete for a cell."
    )
    inertia: tuple[tuple[ClassIndex, Share], ...] = Field(
        (),
        description="For each class, how far a cell's potential to stay as it is holds it back.",
    )
    cost: tuple[tuple[ClassIndex, tuple[tuple[ClassIndex, Share], ...]], ...] = Field(
        (), description="The cost of each conversion; its score is multiplied by 1 - cost."
    )
    noise: float = Field(
        0.0, ge=0, le=10, description="The exponent a of the random term (-ln u)^a; 0 is none."
    )
    noise_form: Literal["multiply", "offset", "add"] = Field(
        "multiply",
        description="With r the random term: score x r, score x (1 + r), or score + 1 + r.",
    )


class Ranked(Scored):
    """The best-scoring cell and class first, until every flow is placed."""

    name = "ranked"
    implementation = "landlang.allocation.allocators.ranked"

    neighbourhood: Share = Field(0.0, description=Scored.model_fields["neighbourhood"].description)


class Threshold(Scored):
    """Logistic CA: each class takes the cells above the threshold that meets its demand."""

    name = "threshold"
    implementation = "landlang.allocation.allocators.threshold"

    rounds: int = Field(
        4, ge=1, le=100, description="Neighbourhood updates in each step, each placing its share."
    )


class Priority(Scored):
    """Classes take their best cells one after another, in a declared order."""

    name = "priority"
    implementation = "landlang.allocation.allocators.priority"
    positional = ("order",)

    order: tuple[ClassIndex, ...] = Field(
        (), description="First to choose first. The rest follow, the least demanded first."
    )
    neighbourhood: Share = Field(0.0, description=Scored.model_fields["neighbourhood"].description)


class Roulette(Scored):
    """FLUS: classes compete for each cell by roulette, with self-adaptive inertia."""

    name = "roulette"
    implementation = "landlang.allocation.allocators.roulette"

    rounds: int = Field(8, ge=1, le=100, description="The most roulette rounds in each step.")


class Cars(Roulette):
    """PLUS: roulette with random patch seeds and a descending threshold."""

    name = "cars"
    implementation = "landlang.allocation.allocators.cars"

    seeds: Share = Field(0.0001, description="The share of cells that may seed a new patch.")
    expansion: Share = Field(0.1, description="mu: the strength of a seed.")
    decay: float = Field(0.5, gt=0, lt=1, description="delta: how the threshold descends.")


class Patches(Scored):
    """Grows compact patches from seeds, with sizes drawn from the mapped history."""

    name = "patches"
    implementation = "landlang.allocation.allocators.patches"

    neighbourhood: Share = Field(0.0, description=Scored.model_fields["neighbourhood"].description)
    size: SquareMetres | None = Field(
        None, gt=0, description="The mean area of a new patch, in place of the mapped sizes."
    )


class Sampled(Scored):
    """Draws cells with chances in proportion to their scores, so that many runs recover them."""

    name = "sampled"
    implementation = "landlang.allocation.allocators.sampled"

    neighbourhood: Share = Field(0.0, description=Scored.model_fields["neighbourhood"].description)


ALL: tuple[type[Options], ...] = (Ranked, Threshold, Priority, Roulette, Cars, Patches, Sampled)
