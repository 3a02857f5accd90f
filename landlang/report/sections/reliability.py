"""The reliability diagram of a validation, which shows whether chances mean what they say."""

from collections.abc import Iterator, Mapping

from landlang.assess.metrics.reliability import ReliabilityBin
from landlang.assess.summary import Summary
from landlang.report.blocks import Figure, ReportBlock, ReportTable, TableCell, code, count, share
from landlang.report.charts import plots
from landlang.report.charts.plots import Line, Panel
from landlang.report.legends import LIMIT_DASH, LegendKey, series_keys

MIN_CASES = 30  # A share of fewer cases is mostly luck, so it is not drawn.
RARE = 0.07  # The second panel enlarges the bins up to this chance.
PERFECT = LegendKey("chances that are right", "#9aa5b1", True, LIMIT_DASH)


def blocks(summary: Summary, name: str) -> Iterator[ReportBlock]:
    hindcast, models = summary.hindcasts[name], summary.validation[name]
    keys = series_keys(list(models))
    bins = {keys[model]: each.reliability for model, each in models.items()}
    panels = [_panel("All chances", bins, 1.0), _panel("Small chances, enlarged", bins, RARE)]
    caption = (
        "Of the cells that were given a 20 % chance of changing to a class, about 20 % should have "
        "done so. A point below the dashed line promised more change than happened, and a point "
        f"above it promised less. Points for fewer than {MIN_CASES} cases are left out."
    )
    title = f"Do the chances mean what they say? ({hindcast.terms})"
    yield Figure(f"{name}-reliability", title, panels, [*keys.values(), PERFECT], caption)
    rows: list[list[TableCell | str]] = [
        [
            code(model),
            f"{100 * each.low:g} to {100 * each.high:g} %",
            count(each.cases),
            share(each.chance),
            share(each.observed),
        ]
        for model, scores in models.items()
        for each in scores.reliability
    ]
    yield ReportTable(
        f"{name}-reliability",
        "Chances and what happened",
        ["model", "chance of the change", "cases", "mean chance", "share that changed"],
        rows,
        "A case is one cell and one class that it could change to.",
        folded=True,
    )


def _panel(title: str, bins: Mapping[LegendKey, list[ReliabilityBin]], highest: float) -> Panel:
    series = [Line(PERFECT, [0, 100 * highest], [0, 100 * highest], width=1.3)]
    for key, own in bins.items():
        shown = [each for each in own if each.high <= highest and each.cases >= MIN_CASES]
        xs, ys = [100 * each.chance for each in shown], [100 * each.observed for each in shown]
        series.append(Line(key, xs, ys, dots=True))
    return plots.lines(title, series, "share that changed, %", "chance that was given, %")
