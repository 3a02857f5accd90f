"""The section on how much of each class there is, and what turns into what."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.report.blocks import Block, Figure, Table, Value, amount, land_class, share
from landlang.report.charts import plots
from landlang.report.charts.plots import LIMIT_DASH, Key, Line
from landlang.report.charts.sankey import sankey
from landlang.report.charts.svg import INK, MUTED, Panel

MOST_PANELS = 24
MAPPED = Key("mapped", INK, True)
LIMIT = Key("a rule's limit", MUTED, True, LIMIT_DASH)


def blocks(summary: Summary) -> Iterator[Block]:
    yield _curves(summary)
    if summary.scenarios:
        yield _ends(summary)
        yield from _totals(summary)
        yield from _transitions(summary)
        yield from _zones(summary)
        yield from _other_trends(summary)
    years = list(summary.history)
    rows = [
        [land_class(summary, name), *(amount(summary.history[year][name]) for year in years)]
        for name in summary.classes
    ]
    title, header = f"Mapped areas ({summary.unit})", ["class", *map(str, years)]
    yield Table("mapped-areas", title, header, rows, folded=True)


def _curves(summary: Summary) -> Figure:
    outcomes = list(summary.scenarios.values())
    keys = plots.keys(list(summary.scenarios))
    # Earlier scenarios are drawn wider, so that none hides another where they coincide.
    widths = {name: min(4.5, 1.7 + 1.1 * i) for i, name in enumerate(reversed(keys))}
    shown = (summary.movers(*outcomes) if outcomes else list(summary.classes))[:MOST_PANELS]

    def panel(name: str) -> Panel:
        past = summary.history
        series = [Line(MAPPED, list(past), [each[name] for each in past.values()], dots=True)]
        for scenario, outcome in summary.scenarios.items():
            spreads = [each[name] for each in outcome.intervals.values()]
            band = ([s.low for s in spreads], [s.high for s in spreads]) if spreads else None
            values = [each[name] for each in outcome.areas.values()]
            series.append(
                Line(keys[scenario], list(outcome.areas), values, band=band, width=widths[scenario])
            )
            dashed = keys[scenario]._replace(dash=LIMIT_DASH)
            series += [
                Line(dashed, list(rule.limits), list(rule.limits.values()), note=rule.kind)
                for rule in outcome.rules
                if rule.regional_class == name and rule.limits
            ]
        return plots.lines(summary.classes[name].label, series, summary.unit)

    limited = any(rule.regional_class for each in outcomes for rule in each.rules)
    caption = "Each panel has its own scale."
    if any(each.intervals for each in outcomes):
        caption += " A band spans the lowest and the highest run, where they differ."
    if len(shown) < len(summary.classes):
        caption += f" Only {len(shown)} classes are drawn; the tables have them all."
    legend = [MAPPED, *keys.values(), *([LIMIT] if limited else [])]
    return Figure("areas", "Area of each class", list(map(panel, shown)), legend, caption)


def _ends(summary: Summary) -> Table:
    header, starts = ["class"], sorted({each.start for each in summary.scenarios.values()})
    header += map(str, starts)
    for name, outcome in summary.scenarios.items():
        header += [f"{name} {outcome.until}", "change"]
    rows = []
    for name in summary.classes:
        row = [land_class(summary, name), *(amount(summary.history[y][name]) for y in starts)]
        for outcome in summary.scenarios.values():
            had = outcome.areas[outcome.start][name]
            row.append(amount(outcome.areas[outcome.until][name]))
            row.append(share(outcome.change(name) / had if had else None, True))
        rows.append(row)
    return Table("areas", f"Areas at the start and the end ({summary.unit})", header, rows)


def _totals(summary: Summary) -> Iterator[Figure]:
    keys = plots.keys(list(summary.scenarios))
    for field, title in (("measures", "Measures"), ("stocks", "Stocks")):
        found: dict[str, list[Line]] = {}
        for scenario, outcome in summary.scenarios.items():
            for name, values in getattr(outcome, field).items():
                line = Line(keys[scenario], list(values), list(values.values()))
                found.setdefault(name, []).append(line)
        panels = [
            plots.lines(name, series, summary.measure_units.get(name, ""))
            for name, series in found.items()
        ]
        if panels:
            legend = dict.fromkeys(line.key for series in found.values() for line in series)
            yield Figure(field, title, panels, list(legend))


def _transitions(summary: Summary) -> Iterator[Block]:
    most = max(each.changed for each in summary.scenarios.values())
    panels = [
        sankey(name, (o.start, o.until), o.transitions, summary.classes, summary.unit, most)
        for name, o in summary.scenarios.items()
        if o.changed
    ]
    if panels:
        caption = "Land that ends in another class than it began in, all on one scale."
        yield Figure("transitions", "What turns into what", panels, caption=caption)
    header = ["from (rows) to (columns)", *(each.label for each in summary.classes.values())]
    for name, outcome in summary.scenarios.items():
        rows = [
            [land_class(summary, source), *map(amount, targets.values())]
            for source, targets in outcome.transitions.items()
        ]
        years = wording.period((outcome.start, outcome.until))
        title = f"Transition matrix of {name}, {years} ({summary.unit})"
        yield Table(f"transitions-{name}", title, header, rows, folded=True)


def _zones(summary: Summary) -> Iterator[Table]:
    for name, outcome in summary.scenarios.items():
        if len(outcome.zones) == 1:
            continue
        rows: list[list[Value | str]] = [
            [
                f"{zone.zone}: {zone.part}" if zone.part else zone.zone,
                amount(sum(zone.start.values())),
                *(amount(round(zone.end[c] - zone.start[c], 9), True) for c in summary.classes),
                *(amount(gain.mean, True) for gain in zone.measures.values()),
            ]
            for zone in outcome.zones
        ]
        header = ["zone", "its area", *(each.label for each in summary.classes.values())]
        header += [f"{measure} ({unit})" for measure, unit in summary.measure_units.items()]
        title = f"Change by zone under {name} ({summary.unit})"
        caption = "Areas are of the first run; measures are means over the runs."
        caption = caption if summary.measure_units and outcome.runs > 1 else ""
        yield Table(f"zones-{name}", title, header, rows, caption, folded=True)


def _other_trends(summary: Summary) -> Iterator[Table]:
    seen = []
    for name, outcome in summary.scenarios.items():
        if not outcome.other_trends or outcome.other_trends in seen:
            continue
        seen.append(outcome.other_trends)
        columns = [outcome.wanted, *outcome.other_trends.values()]
        rows = [
            [land_class(summary, c), *(amount(totals[c]) for totals in columns)]
            for c in summary.classes
        ]
        header = ["class", f"as used: {outcome.demand}", *outcome.other_trends]
        title = f"Demand of {name} in {outcome.until}, had another period set it ({summary.unit})"
        caption = "Columns far apart mean that the choice of period drives the result."
        yield Table(f"trends-{name}", title, header, rows, caption, folded=True)
