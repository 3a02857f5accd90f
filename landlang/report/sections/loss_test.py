"""The test of a validation against a benchmark: the loss in squares, and the loss in each zone."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.metrics.square_errors import MAX_POINTS, SquareScores
from landlang.assess.schema.loss_test import LossTestSummary, ModelLoss, YearlyLoss
from landlang.assess.summary import Summary
from landlang.report.blocks import (
    Conclusion,
    Figure,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    code,
    count,
    part,
    score,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line, Panel
from landlang.report.legends import LIMIT_DASH, SERIES_COLORS, LegendKey
from landlang.study.study import BASELINES

SQUARE = LegendKey("a square", SERIES_COLORS[0])
NO_ERROR = LegendKey("no error", "#9aa5b1", True, LIMIT_DASH)


def blocks(summary: Summary, name: str) -> Iterator[ReportBlock]:
    test = summary.hindcasts[name].loss_test
    if test is None:
        return
    label = summary.label(test.land_class)
    own = {model: each for model, each in test.models.items() if model not in BASELINES}
    yield from (_conclusion(test, model) for model in own if model != test.benchmark)
    yield Paragraph(
        "This is the test of Verra's VT0007, as its public programs make it. It is not certified. "
        f"Each model's chances were scaled to the mapped loss of {label}, and added up in squares "
        f"of {wording.number(test.square_area)} ha. A model beats `{test.benchmark}` if its median "
        f"absolute error (MedAE) is lower in both periods. No fit saw the {test.later_period[1]} "
        f"map. The maps of expected loss are in `validation/{name}/loss/`."
    )
    yield _scores(name, test, label)
    panels = [
        _scatter(f"{model}, {period}", scores)
        for model, each in own.items()
        for period, scores in _periods(test, each)
    ]
    caption = "A square above the dashed line was expected to lose more than it did."
    if any(scores.squares > MAX_POINTS for _, scores in _periods(test, own[test.benchmark])):
        caption += f" Only {MAX_POINTS:,} squares are drawn. The scores count all of them."
    title = f"Expected and mapped loss of {label} in each square"
    yield Figure(f"{name}-loss-squares", title, panels, [SQUARE, NO_ERROR], caption)
    yield from _zones(name, test, label)


def _periods(test: LossTestSummary, model: ModelLoss) -> list[tuple[str, SquareScores]]:
    return [
        (f"{wording.period(test.fitted_period)} (fitted)", model.fitted),
        (f"{wording.period(test.later_period)} (later)", model.later),
    ]


def _conclusion(test: LossTestSummary, model: str) -> Conclusion:
    own, benchmark = test.models[model], test.models[test.benchmark]
    errors = (
        f"{amount(scores.medae).text} ha against {amount(other.medae).text} ha in {period}"
        for (period, scores), (_, other) in zip(
            _periods(test, own), _periods(test, benchmark), strict=True
        )
    )
    verb = "beats" if own.beats_benchmark else "does not beat"
    return Conclusion(
        "good" if own.beats_benchmark else "bad",
        f"`{model}` {verb} the benchmark `{test.benchmark}`.",
        f"Its median error in a square is {wording.listed(errors)}.",
    )


def _scores(name: str, test: LossTestSummary, label: str) -> ReportTable:
    rows: list[list[TableCell | str]] = [
        [
            code(model),
            period,
            count(scores.squares),
            amount(scores.medae),
            amount(scores.rmse),
            score(scores.r2),
            each.outcome,
        ]
        for model, each in test.models.items()
        for period, scores in _periods(test, each)
    ]
    header = ["model", "period", "squares", "MedAE (ha)", "RMSE (ha)", "R²", "beats it in both"]
    caption = f"A square counts if it has some {label} at the start of the period."
    return ReportTable(f"{name}-loss-test", "The test against the benchmark", header, rows, caption)


def _scatter(title: str, scores: SquareScores) -> Panel:
    observed, expected = ([point[axis] for point in scores.points] for axis in (0, 1))
    ends = [0, max([*observed, *expected], default=0)]
    series = [
        Line(SQUARE, observed, expected, dots=True, width=0, dot_size=2.5),
        Line(NO_ERROR, ends, ends, width=1.3),
    ]
    return plots.lines(title, series, "expected loss, ha", "mapped loss, ha", from_zero=True)


def _zones(name: str, test: LossTestSummary, label: str) -> Iterator[ReportTable]:
    first, (start, end) = test.fitted_period[0], test.later_period
    later = {model: each.later_map for model, each in test.models.items() if each.later_map}
    future = {model: each.forecast for model, each in test.models.items() if each.forecast}
    if not future[test.benchmark].zones:
        return
    total = wording.number(future[test.benchmark].total)
    source = "as given" if test.future_loss_given else f"as in {wording.period((first, end))}"
    title = f"Loss of {label} in each zone in {wording.period((start, end))}, in ha a year"
    yield _zone_table(f"{name}-loss-zones", title, later, "These are the tested fits.", True)
    title = f"Expected loss of {label} after {end}, in ha a year"
    caption = (
        f"Each model was fitted again on {wording.period((first, end))}. The whole region loses "
        f"{total} ha a year, {source}."
    )
    yield _zone_table(f"{name}-loss-forecast", title, future, caption, False)


def _zone_table(
    name: str, title: str, maps: dict[str, YearlyLoss], caption: str, mapped: bool
) -> ReportTable:
    rows: list[list[TableCell | str]] = [
        [
            code(zones[0].zone),
            part(zones[0].part),
            amount(zones[0].area),
            *[amount(zones[0].observed)] * mapped,
            *(amount(each.expected) for each in zones),
        ]
        for zones in zip(*(each.zones for each in maps.values()), strict=True)
    ]
    header = ["zone", "part", "at the start (ha)", *["mapped"] * mapped, *maps]
    return ReportTable(name, title, header, rows, caption, folded=len(rows) > 20)
