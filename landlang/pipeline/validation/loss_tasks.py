"""The tasks of a loss test: scoring a model in squares, and mapping the loss that it expects."""

from dataclasses import dataclass

import numpy as np

from landlang.assess.metrics.square_errors import SquareScores, square_scores
from landlang.layers.grid import Grid
from landlang.layers.landscape import ZoneTask
from landlang.outcomes.expected_loss import HELD, LOST, RISK, LossAmounts, scaling
from landlang.outcomes.zone_parts import zone_parts
from landlang.pipeline.geotiffs import write_chances
from landlang.raster.tiled import Shape
from landlang.report.spreadsheet import write_csv
from landlang.tasks.context import Context
from landlang.tasks.task import Task

SQUARES_FILE, MAP_FILE = "squares.csv", "expected.tif"


@dataclass(frozen=True)
class LossInputs:
    """The tasks behind `LossAmounts`."""

    grid: Grid
    land_class: int
    before: Task
    after: Task | None
    potentials: Task | None

    def open(self, context: Context) -> LossAmounts:
        after, potentials = (
            context.raster(task) if task else None for task in (self.after, self.potentials)
        )
        before = context.raster(self.before)
        return LossAmounts(self.grid, self.land_class, before, after, potentials)


def score_squares(context: Context, inputs: LossInputs, square: Shape) -> SquareScores:
    """Score the squares that hold some of the class, and write a row for each."""
    amounts = inputs.open(context).by_square(square, context)
    rows, columns = np.nonzero(amounts[HELD])
    held, lost, risk = amounts[:, rows, columns]
    expected = risk * scaling(lost.sum(), risk.sum())
    table = [rows, columns, *(each.round(6) for each in (held, lost, expected))]
    write_csv(
        context.output.path(SQUARES_FILE),
        ["row", "column", "area_ha", "observed_ha", "expected_ha"],
        zip(*(each.tolist() for each in table), strict=True),
    )
    return square_scores(lost, expected)


def mapped_yearly_loss(context: Context, inputs: LossInputs, years: int) -> float:
    return float(inputs.open(context).total(context)[LOST]) / years


def map_expected_loss(
    context: Context, inputs: LossInputs, yearly: Task | float, zones: list[ZoneTask]
) -> object:
    """Write the hectares that each cell loses in a year, if all of them together lose `yearly`.

    Return their total. For each part of each zone, also return its label, its area of the class,
    its mapped loss over the period, and its expected loss in a year.
    """
    amounts = inputs.open(context)
    risk = float(amounts.total(context)[RISK])
    factor = scaling(context.result(yearly) if isinstance(yearly, Task) else yearly, risk)
    path = context.output.path(MAP_FILE)
    write_chances(path, inputs.grid, amounts.before, lambda tile: factor * amounts.risks(tile))
    by_zone = []
    for zone in zones:
        parts = zone_parts(zone, context)
        sums = amounts.by_part(parts, context)
        sums[RISK] *= factor
        by_zone.append(list(zip(parts.labels, *sums.tolist(), strict=True)))
    return {"total": factor * risk, "zones": by_zone}
