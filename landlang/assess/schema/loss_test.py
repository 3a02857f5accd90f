"""The results of a validation's loss test, as summary.json holds them. Areas are in hectares."""

from typing import Any

from pydantic import BaseModel

from landlang.assess import wording
from landlang.assess.metrics.square_errors import SquareScores


class ZoneLoss(BaseModel):
    """The loss in one zone, or in one part of a partition."""

    zone: str
    part: str | None
    area: float  # of the class, at the start
    expected: float  # in a year
    observed: float | None  # in a year; None in the forecast


class YearlyLoss(BaseModel):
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
    later_map: YearlyLoss | None = None
    forecast: YearlyLoss | None = None
    forecast_findings: dict[str, Any] = {}  # what the forecast's fit learned

    @property
    def outcome(self) -> str:
        """Whether it beats the benchmark, in words."""
        return {None: "is the benchmark", True: "yes", False: "no"}[self.beats_benchmark]


class LossTestSummary(BaseModel):
    land_class: str
    benchmark: str
    square: tuple[int, int]  # rows and columns of cells
    square_area: float
    fitted_period: tuple[int, int]
    later_period: tuple[int, int]
    future_loss_given: bool  # if false, the forecast continues the loss of both periods
    models: dict[str, ModelLoss]

    def headline(self, validation: str) -> tuple[str, list[str], list[list[str]]]:
        """Return the title, the header and the rows of the table that is printed after a run."""
        title = f"{validation}, MedAE of the loss of {self.land_class} in squares (ha)"
        periods = map(wording.period, (self.fitted_period, self.later_period))
        rows = [
            [
                name,
                *("–" if s.medae is None else wording.number(s.medae) for s in (m.fitted, m.later)),
                m.outcome,
            ]
            for name, m in self.models.items()
        ]
        return title, ["model", *periods, f"beats {self.benchmark}"], rows
