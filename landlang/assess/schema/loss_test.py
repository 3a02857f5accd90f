"""The results of a validation's loss test, as summary.json holds them. Areas are in hectares."""

from typing import Any

from pydantic import BaseModel

from landlang.assess.metrics.square_errors import SquareScores


class ZoneLoss(BaseModel):
    """The loss in one zone, or in one part of a partition."""

    zone: str
    part: str | None
    area: float  # of the class, at the start
    expected: float  # in a year
    observed: float | None  # in a year; None in the forecast


class ExpectedLoss(BaseModel):
    """One map of expected loss, and its sums."""

    start: int
    file: str  # in the validation's folder
    total: float  # in a year
    zones: list[ZoneLoss]


class ModelLoss(BaseModel):
    """How one model did. A baseline has no maps."""

    fitted: SquareScores
    later: SquareScores
    beats_benchmark: bool | None  # None for the benchmark itself
    later_map: ExpectedLoss | None = None
    forecast: ExpectedLoss | None = None
    forecast_findings: dict[str, Any] = {}  # what the forecast's fit learned


class LossTestSummary(BaseModel):
    land_class: str
    benchmark: str
    square: tuple[int, int]  # rows and columns of cells
    square_area: float
    fitted_period: tuple[int, int]
    later_period: tuple[int, int]
    future_loss_given: bool  # if false, the forecast continues the loss of both periods
    models: dict[str, ModelLoss]
