"""The options of the learners that are neural networks in torch."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from landlang.study.options.base import DriverName, LearnerName, LearnerOptions, Options

MAX_DATES = 5
BALANCE = 0.5

Width = Annotated[int, Field(ge=4, le=512)]


class DeepOptions(LearnerOptions):
    """The options that say how a network is trained.

    Networks that are trained together use the largest `epochs`, `patience` and `batches` among
    them. Each keeps its own learning rate and weight decay.
    """

    implementation = "landlang.learn.deep.single"

    context: bool = Field(
        True,
        description="If true, the network also reads the distance to each class, and each "
        "class's share of wide neighbourhoods.",
    )
    epochs: int = Field(20, ge=1, le=10_000, description="The largest number of epochs.")
    batches: int = Field(
        50, ge=1, le=100_000, description="The largest number of mini-batches in an epoch."
    )
    patience: int = Field(
        5,
        ge=1,
        description="Training stops after this many epochs with no gain on the held-out blocks.",
    )
    learning_rate: float = Field(
        0.001, gt=0, le=1, description="The learning rate of the Adam optimiser."
    )
    weight_decay: float = Field(
        0.0005, ge=0, le=1, description="The weight decay, which is decoupled as in AdamW."
    )

    def libraries(self) -> tuple[str, ...]:
        """Return the modules of the `deep` extra that this learner imports."""
        return ("torch",)


class AttentionOptions(DeepOptions):
    heads: int = Field(
        4, ge=1, le=32, description="The number of attention heads. It must divide `width`."
    )
    width: Width = Field(64, description="The number of features in each layer.")
    layers: int = Field(2, ge=1, le=4, description="The number of attention layers.")

    @model_validator(mode="after")
    def _heads_share_width(self) -> Self:
        _require_equal_heads(self.width, self.heads)
        return self


class HistoryOptions(DeepOptions):
    dates: int | None = Field(
        None,
        ge=1,
        le=32,
        description=f"The number of dates of history to read. By default all are read, up to "
        f"{MAX_DATES}.",
    )

    def dates_needed(self) -> int:
        """Return the number of maps in the history, plus one that shows what followed it."""
        return (self.dates or 1) + 1


class Gat(AttentionOptions):
    """A graph attention network over each cell's neighbours."""

    name = "gat"

    order: int = Field(
        2, ge=1, le=3, description="How many cells away a neighbour may be. 2 gives a 5 x 5 square."
    )
    stencil: bool = Field(
        True,
        description="If true, a fast method for grids is used. If false, torch-geometric's "
        "GATConv computes the same values from a list of edges.",
    )

    def libraries(self) -> tuple[str, ...]:
        return ("torch",) if self.stencil else ("torch", "torch_geometric")


class Transformer(AttentionOptions, HistoryOptions):
    """A network with self-attention over the dates of each cell's history."""

    name = "transformer"
    positional = ("over",)

    over: LearnerName | None = Field(
        None,
        description="A gat learner that is trained with this one. Its output at each date is read "
        "in place of the cell's own features.",
    )


class Lstm(HistoryOptions):
    """A recurrent network over each cell's history."""

    name = "lstm"

    width: Width = Field(64, description="The number of features in each layer.")
    layers: int = Field(1, ge=1, le=4, description="The number of recurrent layers.")


class Agents(DeepOptions):
    """Two agents, for traffic and for residents, that judge each cell by its drivers.

    They learn weights for the value of a driver, and for its nearness, which is exp(-distance).
    """

    name = "agents"

    traffic: tuple[DriverName, ...] = Field(
        (), description="The distances to transport. Each is read as exp(-standardised distance)."
    )
    resident: tuple[DriverName, ...] = Field(
        (),
        description="The drivers that residents consider. Each is read as a value and as a "
        "nearness. If neither list is given, residents consider every driver.",
    )
    learning_rate: float = Field(
        0.01, gt=0, le=1, description="The learning rate of the Adam optimiser."
    )


class CnnTransformer(DeepOptions):
    """A network of convolutions, followed by self-attention across a window of cells.

    It also reads k-means zones of the drivers.
    """

    name = "cnn_transformer"

    channels: tuple[Width, ...] = Field(
        (64, 128),
        min_length=1,
        max_length=4,
        description="The number of filters in each 3 x 3 convolution.",
    )
    heads: int = Field(
        8,
        ge=1,
        le=32,
        description="The number of attention heads. It must divide the last of `channels`.",
    )
    window: int = Field(
        32,
        ge=8,
        le=64,
        multiple_of=8,
        description="The side, in cells, of the square that a cell attends to.",
    )
    dropout: float = Field(
        0.1, ge=0, lt=1, description="The share of the features that are dropped in training."
    )
    balance: float = Field(
        BALANCE,
        ge=0,
        le=1,
        description="Each class's weight in the loss is its frequency to the power of -`balance`.",
    )
    zones: int | None = Field(
        None,
        ge=1,
        le=32,
        description="The number of k-means zones of the continuous drivers. With 1 there are no "
        "zones. By default the number is chosen from the data.",
    )
    folds: int = Field(
        1,
        ge=1,
        le=10,
        description="The number of networks to average. Each uses its own fold of blocks to "
        "decide when to stop.",
    )
    learning_rate: float = Field(
        0.002, gt=0, le=1, description="The learning rate of the Adam optimiser."
    )

    @model_validator(mode="after")
    def _heads_share_width(self) -> Self:
        _require_equal_heads(self.channels[-1], self.heads)
        return self


def _require_equal_heads(width: int, heads: int) -> None:
    if width % heads:
        raise ValueError(f"a width of {width} cannot be shared equally among {heads} heads")


ALL: tuple[type[Options], ...] = (Gat, Transformer, Agents, Lstm, CnnTransformer)
