"""The measures: a table that compares the scenarios, and their course over the years."""

from collections.abc import Iterator
from itertools import pairwise

from landlang.assess import wording
from landlang.assess.schema.ranges import PairedDifference, Range
from landlang.assess.schema.scenario import ScenarioSummary
from landlang.assess.summary import Summary
from landlang.report.blocks import (
    Figure,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    quantity,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line, Panel
from landlang.report.legends import LegendKey, series_keys
from landlang.report.sections.areas import BANDS, MAPPED, band

GROSS = (
    "A gross flow counts each cell's change on its own, so it includes land that changes back and "
    "the maps' errors. The net figure is the change of the stock."
)


def _overview(summary: Summary) -> ReportTable | None:
    """Return each measure's result in each scenario, and its difference from the reference."""
    if not summary.scenarios:
        return None
    scenarios, rows = list(summary.scenarios.values()), list[list[TableCell | str]]()
    compared = [summary.comparisons.get(name) for name in summary.scenarios]
    for name, unit in summary.measure_units.items():
        flow, gross = name in summary.flows, name in scenarios[0].net
        in_unit = f", {unit}" * bool(unit)
        kind = "gross total" if gross else "total" if flow else "change"
        cells = [_cell(each.change(name), each.change_range(name), not flow) for each in scenarios]
        rows.append(
            [
                TableCell(name, name, "words lead"),
                _unbroken(kind + in_unit),
                *cells,
            ]
        )
        if gross:
            nets = (each.net[name] for each in scenarios)
            rows.append(
                [
                    name,
                    _unbroken(f"net{in_unit}"),
                    *(_cell(net.central, net.range, False) for net in nets),
                ]
            )
        if any(compared):
            gaps = (each.measures[name] if each else None for each in compared)
            cells = [_cell(gap.central, gap, True) if gap else TableCell(None, "") for gap in gaps]
            rows.append([name, _unbroken(f"difference{in_unit}"), *cells])
    header = ["measure", "figure"]
    for (name, scenario), other in zip(summary.scenarios.items(), compared, strict=True):
        header.append(
            f"{name} to {scenario.until}" + (f" (against {other.reference})" if other else "")
        )
    caption = f"{GROSS} " * bool(scenarios[0].net)
    if any(each.ranges for each in scenarios):
        caption += (
            "Brackets hold the 80\u00a0% range. A difference is the median over pairs of runs, "
            "so it need not equal one scenario's figure minus the other's."
        )
    return ReportTable("measures-compared", "Each scenario's result", header, rows, caption.strip())


def _unbroken(text: str) -> TableCell:
    return TableCell(text, text.replace(" ", "\u00a0"), "words")


def _cell(value: float, ends: Range | PairedDifference | None, sign: bool) -> TableCell:
    if ends is None or ends.low is None or ends.high is None:
        return TableCell(value, wording.brief(value, value, value, sign), "number wraps")
    return TableCell(value, wording.brief(value, ends.low, ends.high, sign), "number wraps")


def blocks(summary: Summary) -> Iterator[ReportBlock]:
    if not summary.measure_units:
        return
    if table := _overview(summary):
        yield table
    keys = series_keys(list(summary.scenarios))

    def panels(name: str) -> Iterator[Panel]:
        unit, past = summary.measure_units[name], summary.measure_history.get(name, {})
        lines = [
            Line(
                keys[n], list(s.measures[name]), list(s.measures[name].values()), band=band(s, name)
            )
            for n, s in summary.scenarios.items()
        ]
        if name not in summary.flows:
            mapped = Line(MAPPED, list(past), list(past.values()), dots=True)
            yield plots.lines(name, [mapped, *lines], unit)
            return
        steps = zip(pairwise(summary.history), past.values(), strict=False)
        rates = [_as_steps(MAPPED, list(steps))]
        rates += [_as_steps(keys[n], _by_step(s, name)) for n, s in summary.scenarios.items()]
        yield plots.lines(name, rates, wording.with_unit(unit, "a year").strip(), from_zero=True)
        if lines:
            yield plots.lines(f"{name}, total since the start", lines, unit)

    shown = [panel for name in summary.measure_units for panel in panels(name)]
    ranged = any(each.ranges for each in summary.scenarios.values())
    yield Figure("measures", "Measures", shown, [MAPPED, *keys.values()], BANDS * ranged)
    yield from _tables(summary)


def _by_step(scenario: ScenarioSummary, name: str) -> list[tuple[tuple[int, int], float]]:
    totals = scenario.measures[name]
    return [((a, b), totals[b] - totals[a]) for a, b in pairwise(totals)]


def _as_steps(key: LegendKey, amounts: list[tuple[tuple[int, int], float]]) -> Line:
    """Return a line that is level within each interval, at its mean amount for a year."""
    rates = [value / (last - first) for (first, last), value in amounts for _ in range(2)]
    return Line(key, [year for years, _ in amounts for year in years], rates)


def _tables(summary: Summary) -> Iterator[ReportTable]:
    years = list(summary.history)
    rows = [
        [quantity(summary, name), *(amount(values.get(year)) for year in years)]
        for name, values in summary.measure_history.items()
    ]
    caption = "A flow has its amount since the map before." * bool(summary.flows)
    if rows:
        header = ["measure", *map(str, years)]
        yield ReportTable("mapped-measures", "Measures on the maps", header, rows, caption)
