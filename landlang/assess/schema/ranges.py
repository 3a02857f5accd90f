"""Figures over a scenario's runs, as summary.json holds them."""

import numpy as np
from numpy.typing import ArrayLike
from pydantic import BaseModel

from landlang.raster.tiled import Array
from landlang.study.study import HIGH, LOW


def percentiles(values: ArrayLike) -> Array:
    """Return the low end, the middle and the high end of the range. Runs are the first axis.

    The k-th lowest of n runs stands at k / (n + 1), which is the chance that one more run would
    lie below it. The usual rule of numpy and Excel would make the range too narrow.
    """
    return (
        np.quantile(np.asarray(values), [LOW, 0.5, HIGH], axis=0, method="weibull").round(9) + 0.0
    )


class Range(BaseModel):
    """The 10th, 50th and 90th percentile of a figure over the runs, and its mean."""

    mean: float
    low: float
    middle: float
    high: float

    @classmethod
    def of(cls, values: Array) -> "Range":
        return cls.of_each(values[:, None])[0]

    @classmethod
    def of_each(cls, values: Array) -> list["Range"]:
        """Return the range of each figure in `values` [run, figure]."""
        figures = np.array([values.mean(axis=0).round(9) + 0.0, *percentiles(values)]).T.tolist()
        return [cls(mean=a, low=b, middle=c, high=d) for a, b, c, d in figures]


class PairedDifference(BaseModel):
    """A figure of one scenario minus that of another, over pairs of runs.

    With only one pair, there is nothing but `mean`.
    """

    mean: float
    low: float | None = None
    middle: float | None = None
    high: float | None = None
    beyond_noise: bool | None = None  # whether the range excludes 0
    above: int | None = None  # the pairs in which it is above 0
    below: int | None = None

    @classmethod
    def of(cls, values: Array) -> "PairedDifference":
        values = values.round(7)  # Sums of rounded areas differ in their last digits.
        found = Range.of(values)
        if len(values) == 1:
            return cls(mean=found.mean)
        above, below = int((values > 0).sum()), int((values < 0).sum())
        return cls(
            **dict(found), beyond_noise=found.low > 0 or found.high < 0, above=above, below=below
        )

    @property
    def central(self) -> float:
        """The figure that reports give: the median, or the difference of a single pair."""
        return self.mean if self.middle is None else self.middle

    @property
    def differs(self) -> bool:
        """Whether any pair differs."""
        return bool(self.mean or self.above)

    def negated(self) -> "PairedDifference":
        if self.low is None or self.middle is None or self.high is None:
            return PairedDifference(mean=-self.mean)
        flipped = {"mean": -self.mean, "low": -self.high, "middle": -self.middle, "high": -self.low}
        return self.model_copy(update=flipped | {"above": self.below, "below": self.above})


class RangeTest(BaseModel):
    """How the range fared that an earlier map would have given, over all the later maps."""

    start: int
    totals: int  # the class totals that changed
    held: int  # those that lay in their range
    miss: float  # the trend's mean miss, as a multiple of what the prior expects


class TrendBasis(BaseModel):
    spread: float
    factor: float  # what the study's own hindcasts multiplied the prior by
    hindcasts: list[RangeTest]


class RangeBasis(BaseModel):
    """What the width of a scenario's ranges comes from."""

    trend: TrendBasis | None  # None if the demand is given, so that its totals have no error
    place_spread: float
    measured_place_spread: float | None  # None if the model's chances were not tested


class PartRisk(BaseModel):
    """How much of a class one part of a partition loses, between the start and the end."""

    zone: str
    part: str
    land_class: str
    rank: int  # by the mean loss, from 1
    start: float  # the area of the class there
    loss: Range  # the land that ends in another class, whatever the class gains
    among_worst: float  # the share of the runs in which it is one of the ten that lose most


class Surprise(BaseModel):
    """A change in the first run that is several times as fast as any that was mapped there."""

    zone: str
    part: str | None
    land_class: str
    period: tuple[int, int]
    change: float
    most_mapped: float  # the fastest mapped change in that direction, over as many years
    cause: str


class Influence(BaseModel):
    """How far one assumption moves a result, from its value in the first run."""

    param: str | None  # None stands for the errors of the trend and of place
    values: str
    low: float
    high: float


class SweepResult(BaseModel):
    """The region in the last year, with one value of a swept param."""

    value: str
    until: int
    central: dict[str, float]  # the first run's area of each class, and its total of each measure
    ranges: dict[str, Range]
    differences: dict[str, PairedDifference]  # from the scenario's reference, if it has one
