"""The section on `vary` and `sweep`: which assumption each result turns on."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.schema.ranges import Influence, SweepResult
from landlang.assess.schema.scenario import ScenarioSummary
from landlang.assess.summary import Summary
from landlang.report.blocks import (
    Figure,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    code,
    quantity,
    with_range,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line, Panel
from landlang.report.legends import series_keys

CLASSES_CHARTED = 4
ERRORS = "the trend and luck"


def turns_on(summary: Summary, scenario: ScenarioSummary) -> str | None:
    """Return a sentence that names the strongest assumption behind each main result."""
    by_assumption: dict[str, list[str]] = {}
    for name in _charted(summary, scenario):
        strongest, *others = scenario.sensitivity[name]
        if others:
            words = f"`{strongest.param}`" if strongest.param else ERRORS
            by_assumption.setdefault(words, []).append(summary.label(name))
    clauses = (
        f"{wording.listed(labels)} turn{'s' * (len(labels) == 1)} most on {words}"
        for words, labels in by_assumption.items()
    )
    return "; ".join(clauses) or None


def blocks(summary: Summary) -> Iterator[ReportBlock]:
    for name, scenario in summary.scenarios.items():
        if sentence := turns_on(summary, scenario):
            yield Paragraph(f"In {name}, {sentence}.")
        if _charted(summary, scenario):
            yield from _sensitivity(summary, name, scenario)
        for param, points in scenario.sweeps.items():
            yield from _sweep(summary, name, param, points)


def _charted(summary: Summary, scenario: ScenarioSummary) -> list[str]:
    """Return the measures and the main classes that any assumption moves."""
    moved = [
        n for n, (strongest, *_) in scenario.sensitivity.items() if strongest.low < strongest.high
    ]

    def by_params(name: str) -> float:
        return -max(each.high - each.low for each in scenario.sensitivity[name] if each.param)

    classes = sorted((name for name in moved if name in summary.classes), key=by_params)
    return classes[:CLASSES_CHARTED] + [name for name in moved if name not in summary.classes]


def _sensitivity(summary: Summary, name: str, scenario: ScenarioSummary) -> Iterator[ReportBlock]:
    def panel(each: str) -> Panel:
        rows = [(_label(one), one.low, one.high) for one in scenario.sensitivity[each]]
        unit = f"{summary.unit_of(each)} more or less than the central figure"
        return plots.SpanChart(summary.label(each), unit, rows)

    caption = (
        "A param's bar is from the first run, repeated with only that param changed. It spans the "
        "80\u00a0% range of a `vary`, or all the values of a `sweep`."
    )
    panels = list(map(panel, _charted(summary, scenario)))
    title = f"What the results of {name} in {scenario.until} turn on"
    yield Figure(f"sensitivity-{name}", title, panels, caption=caption)
    rows: list[list[TableCell | str]] = [
        [
            quantity(summary, each),
            _label(one),
            code(one.values),
            amount(one.low, True),
            amount(one.high, True),
        ]
        for each, found in scenario.sensitivity.items()
        for one in found
    ]
    header = ["result", "assumption", "values", "low", "high"]
    title = f"How far each assumption moves the results of {name} ({summary.unit})"
    yield ReportTable(f"sensitivity-{name}", title, header, rows, folded=True)


def _label(influence: Influence) -> str:
    return influence.param or ERRORS


def _sweep(
    summary: Summary, name: str, param: str, points: list[SweepResult]
) -> Iterator[ReportBlock]:
    key, shown = series_keys([name])[name], _charted(summary, summary.scenarios[name])

    def panel(each: str) -> Panel:
        ranges = [point.ranges[each] for point in points if point.ranges]
        band = (
            ([r.low for r in ranges], [r.high for r in ranges])
            if len(ranges) == len(points)
            else None
        )
        line = Line(key, range(len(points)), [p.central[each] for p in points], True, band)
        values = [point.value for point in points]
        return plots.lines(
            summary.label(each), [line], summary.unit_of(each), param, x_names=values
        )

    if shown:
        caption = (
            "Each point is the central figure of the last year, and a band is its 80\u00a0% range."
        )
        yield Figure(
            f"sweep-{name}-{param}",
            f"{name} for each {param}",
            list(map(panel, shown)),
            caption=caption,
        )
    compared = summary.comparisons.get(name) if all(p.differences for p in points) else None
    rows = []
    for each in shown or points[0].central:
        for point in points:
            row = [
                quantity(summary, each),
                code(point.value),
                *with_range(point.central[each], point.ranges.get(each)),
            ]
            if compared:
                gap = point.differences[each]
                row += with_range(gap.mean if gap.middle is None else gap.middle, gap, sign=True)
            rows.append(row)
    header = ["result", param, "central", "low", "high"]
    if compared:
        header += [f"minus {compared.reference}", "its low", "its high"]
    title = f"{name} in its last year, for each {param} ({summary.unit})"
    yield ReportTable(f"sweep-{name}-{param}", title, header, rows)
