"""The section on where to act: the priority maps, and the opportunity-cost curves."""

from collections.abc import Iterator
from itertools import accumulate

from landlang.assess import wording
from landlang.assess.schema.measures import CostCurves, CurveStep
from landlang.assess.summary import Summary
from landlang.report.atlas import Atlas
from landlang.report.blocks import (
    Figure,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    land_class,
    share,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line
from landlang.report.legends import series_keys
from landlang.report.sections.areas import MAPPED

# A few tiny conversions can cost thousands of times the rest. The chart leaves out this share of
# the emissions at each end, so that the rest can be read.
TAILS = 0.02


def blocks(summary: Summary, atlas: Atlas) -> Iterator[ReportBlock]:
    yield from atlas.priorities()
    curves = summary.cost_curves
    if curves is None:
        return
    past = f"as mapped, {wording.period(list(summary.history))}"
    by_name = {
        name: steps for name, steps in {past: curves.mapped, **curves.scenarios}.items() if steps
    }
    if not by_name:
        yield Paragraph(f"No conversion adds to {curves.emissions}, so it has no cost curve.")
        return
    keys = series_keys(list(curves.scenarios)) | {past: MAPPED._replace(label=past)}
    unit = f"{curves.money_unit or curves.money} per {curves.emissions_unit or 'unit'}"
    x_label = f"{curves.emissions} that could be avoided, {curves.emissions_unit}"
    lines = [Line(keys[name], *_outline(steps)) for name, steps in by_name.items()]
    caption = (
        f"Each level is one conversion. Its width is what it emits, and its height is the "
        f"{curves.money} that is given up for each {curves.emissions_unit} if it is stopped. Below "
        "0, stopping it pays. Land counts once, from its first class to its last. The chart leaves "
        f"out the cheapest and the dearest {100 * TAILS:g}\u00a0%, which the tables have."
    )
    panel = plots.lines("Opportunity cost", lines, unit, x_label, from_zero=True, size=plots.LARGE)
    title = f"What it costs to avoid {curves.emissions}"
    yield Figure("cost-curve", title, [panel], [keys[name] for name in by_name], caption)
    for name, steps in by_name.items():
        yield _table(summary, curves, "mapped" if name == past else name, name, steps, unit)


def _outline(steps: list[CurveStep]) -> tuple[list[float], list[float]]:
    ends = [0.0, *accumulate(step.emissions for step in steps)]
    shown = [
        i
        for i in range(len(steps))
        if ends[i + 1] > TAILS * ends[-1] and ends[i] < (1 - TAILS) * ends[-1]
    ]
    return [ends[i + k] for i in shown for k in (0, 1)], [
        steps[i].cost for i in shown for _ in (0, 1)
    ]


def _table(
    summary: Summary, curves: CostCurves, name: str, title: str, steps: list[CurveStep], unit: str
) -> ReportTable:
    sums = list(accumulate(step.emissions for step in steps))
    rows: list[list[TableCell | str]] = [
        [
            land_class(summary, step.source),
            land_class(summary, step.target),
            *map(amount, (step.area, step.emissions, step.cost)),
            share(so_far / sums[-1]),
        ]
        for step, so_far in zip(steps, sums, strict=True)
    ]
    header = [
        "from",
        "to",
        summary.unit,
        curves.emissions_unit or curves.emissions,
        unit,
        "share so far",
    ]
    return ReportTable(f"cost-curve-{name}", f"The cost curve: {title}", header, rows, folded=True)
