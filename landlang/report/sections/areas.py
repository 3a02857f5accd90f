"""The section on the area of each class, and on the conversions between classes."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.schema.scenario import ScenarioSummary
from landlang.assess.summary import Summary
from landlang.report.blocks import (
    Figure,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    land_class,
    part,
    share,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line, Panel
from landlang.report.legends import INK, LIMIT_DASH, MUTED, LegendKey, series_keys

MAX_PANELS = 24
MAPPED = LegendKey("mapped", INK, True)
BANDS = "A line is the central run, and its band is the 80\u00a0% range."
LIMIT = LegendKey("a rule's limit", MUTED, True, LIMIT_DASH)


def blocks(summary: Summary) -> Iterator[ReportBlock]:
    yield _area_curves(summary)
    if summary.scenarios:
        yield _start_and_end(summary)
        yield from _stocks(summary)
        yield from _transitions(summary)
        yield from _zones(summary)
        yield from _other_trends(summary)
    years = list(summary.history)
    rows = [
        [land_class(summary, name), *(amount(summary.history[year][name]) for year in years)]
        for name in summary.classes
    ]
    title, header = f"Mapped areas ({summary.unit})", ["class", *map(str, years)]
    yield ReportTable("mapped-areas", title, header, rows, folded=True)


def _area_curves(summary: Summary) -> Figure:
    """Return a chart of each class's area over time, with the limits that rules set on it."""
    scenarios = list(summary.scenarios.values())
    keys = series_keys(list(summary.scenarios))
    # Earlier scenarios get wider lines, so that they still show where lines overlap.
    widths = {name: min(4.5, 1.7 + 1.1 * i) for i, name in enumerate(reversed(keys))}
    shown = (summary.movers(*scenarios) if scenarios else list(summary.classes))[:MAX_PANELS]

    def panel(name: str) -> Panel:
        past = summary.history
        series = [Line(MAPPED, list(past), [each[name] for each in past.values()], dots=True)]
        for scenario_name, scenario in summary.scenarios.items():
            values = [each[name] for each in scenario.areas.values()]
            series.append(
                Line(
                    keys[scenario_name],
                    list(scenario.areas),
                    values,
                    band=band(scenario, name),
                    width=widths[scenario_name],
                )
            )
            dashed = keys[scenario_name]._replace(dash=LIMIT_DASH)
            series += [
                Line(dashed, list(rule.limits), list(rule.limits.values()), note=rule.kind)
                for rule in scenario.rules
                if rule.regional_class == name and rule.limits
            ]
        return plots.lines(summary.classes[name].label, series, summary.unit)

    limited = any(rule.regional_class for each in scenarios for rule in each.rules)
    caption = "Each panel has its own scale."
    if any(each.ranges for each in scenarios):
        caption += f" {BANDS}"
    if len(shown) < len(summary.classes):
        caption += f" Only {len(shown)} classes are drawn; the tables have them all."
    legend = [MAPPED, *keys.values(), *([LIMIT] if limited else [])]
    return Figure("areas", "Area of each class", list(map(panel, shown)), legend, caption)


def band(scenario: ScenarioSummary, quantity: str) -> tuple[list[float], list[float]] | None:
    ranges = [each[quantity] for each in scenario.ranges.values() if quantity in each]
    return ([each.low for each in ranges], [each.high for each in ranges]) if ranges else None


def _start_and_end(summary: Summary) -> ReportTable:
    """Return a table of each class's area at the start and at the end of each scenario."""
    header, starts = ["class"], sorted({each.start for each in summary.scenarios.values()})
    header += map(str, starts)
    for name, scenario in summary.scenarios.items():
        header += [f"{name} {scenario.until}", f"{name}, change"]
    rows = []
    for name in summary.classes:
        row = [land_class(summary, name), *(amount(summary.history[y][name]) for y in starts)]
        for scenario in summary.scenarios.values():
            start_area = scenario.areas[scenario.start][name]
            row.append(amount(scenario.areas[scenario.until][name]))
            row.append(share(scenario.change(name) / start_area if start_area else None, True))
        rows.append(row)
    caption = "These are the areas on the first run's maps. The cards above have their ranges."
    caption *= any(each.ranges for each in summary.scenarios.values())
    title = f"Areas at the start and the end ({summary.unit})"
    return ReportTable("areas", title, header, rows, caption)


def _stocks(summary: Summary) -> Iterator[Figure]:
    keys, found = series_keys(list(summary.scenarios)), dict[str, list[Line]]()
    for scenario_name, scenario in summary.scenarios.items():
        for name, values in scenario.stocks.items():
            line = Line(keys[scenario_name], list(values), list(values.values()))
            found.setdefault(name, []).append(line)
    if found:
        panels = [plots.lines(name, series, "") for name, series in found.items()]
        legend = dict.fromkeys(line.key for series in found.values() for line in series)
        yield Figure("stocks", "Stocks", panels, list(legend))


def _transitions(summary: Summary) -> Iterator[ReportBlock]:
    """Yield the Sankey diagrams, and then the transition matrix of each scenario."""
    max_area = max(each.changed for each in summary.scenarios.values())
    keys = [LegendKey(each.label, each.color) for each in summary.classes.values()]
    panels = [
        plots.SankeyChart(name, summary.unit, (s.start, s.until), _flows(s), keys, max_area)
        for name, s in summary.scenarios.items()
        if s.changed
    ]
    if panels:
        caption = "Land that ends in another class than it began in, all on one scale."
        yield Figure("transitions", "What turns into what", panels, caption=caption)
    header = ["from (rows) to (columns)", *(each.label for each in summary.classes.values())]
    for name, scenario in summary.scenarios.items():
        rows = [
            [land_class(summary, source), *map(amount, targets.values())]
            for source, targets in scenario.transitions.items()
        ]
        years = wording.period((scenario.start, scenario.until))
        title = f"Transition matrix of {name}, {years} ({summary.unit})"
        yield ReportTable(f"transitions-{name}", title, header, rows, folded=True)


def _flows(scenario: ScenarioSummary) -> list[tuple[int, int, float]]:
    return [
        (source, target, area)
        for source, row in enumerate(scenario.transitions.values())
        for target, area in enumerate(row.values())
        if source != target and area > 0
    ]


def _zones(summary: Summary) -> Iterator[ReportTable]:
    """Yield a table of the net change in each zone, for each scenario that has zones."""
    for name, scenario in summary.scenarios.items():
        if len(scenario.zones) == 1:
            continue
        rows: list[list[TableCell | str]] = [
            [
                zone.zone,
                part(zone.part),
                amount(sum(zone.start.values())),
                *(amount(round(zone.end[c] - zone.start[c], 9), True) for c in summary.classes),
                *(amount(gain.mean, True) for gain in zone.measures.values()),
            ]
            for zone in scenario.zones
        ]
        header = ["zone", "part", "its area", *(each.label for each in summary.classes.values())]
        header += [f"{measure} ({unit})" for measure, unit in summary.measure_units.items()]
        title = f"Change by zone under {name} ({summary.unit})"
        caption = "Areas are of the first run; measures are means over the runs."
        caption = caption if summary.measure_units and scenario.runs > 1 else ""
        yield ReportTable(f"zones-{name}", title, header, rows, caption, folded=True)


def _other_trends(summary: Summary) -> Iterator[ReportTable]:
    """Yield tables of the demand that other mapped intervals would have given."""
    seen = []
    for name, scenario in summary.scenarios.items():
        if not scenario.other_trends or scenario.other_trends in seen:
            continue
        seen.append(scenario.other_trends)
        columns = [scenario.wanted, *scenario.other_trends.values()]
        rows = [
            [land_class(summary, c), *(amount(totals[c]) for totals in columns)]
            for c in summary.classes
        ]
        header = ["class", f"as used: {scenario.demand}", *scenario.other_trends]
        title = f"Demand of {name} in {scenario.until}, had another period set it ({summary.unit})"
        caption = "Columns far apart mean that the choice of period drives the result."
        yield ReportTable(f"trends-{name}", title, header, rows, caption, folded=True)
