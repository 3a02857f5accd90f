"""The section on how wrong the figures may be, and on what that is judged from."""

import math
from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.schema.ranges import RangeBasis
from landlang.assess.schema.scenario import ScenarioSummary
from landlang.assess.summary import Summary
from landlang.assess.wording import counted, listed
from landlang.report.blocks import (
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    count,
    part,
    quantity,
    with_range,
)

HOW_TO_READ = (
    "An 80\u00a0% range should hold the true figure 8 times in 10. It comes from runs that differ "
    "in the trend, in the places that change, and in luck. The central figure is that of the first "
    "run, which follows the trend and gives the maps. No range covers errors in the maps "
    "themselves, or an event unlike any in the past."
)
RANGE_HEADER = ("low", "high")


def blocks(summary: Summary) -> Iterator[ReportBlock]:
    ranged = {name: each for name, each in summary.scenarios.items() if each.ranges}
    if ranged:
        yield Paragraph(HOW_TO_READ)
    for name, scenario in ranged.items():
        table = _of_region(summary, name, scenario)
        table.folded = name != next(iter(ranged))
        yield table
        if scenario.zones[1:]:
            yield _of_zones(summary, name, scenario)
    yield from _surprises(summary)
    users: dict[str, list[str]] = {}
    for name, scenario in ranged.items():
        if scenario.range_basis:
            users.setdefault(scenario.range_basis.model_dump_json(), []).append(name)
    for names in users.values():
        basis = ranged[names[0]].range_basis
        assert basis
        yield from _basis(names, basis)


def _of_region(summary: Summary, name: str, scenario: ScenarioSummary) -> ReportTable:
    rows = []
    for each, ends in scenario.ranges[scenario.until].items():
        change, end = scenario.zones[0].changes[each], scenario.value(each, scenario.until)
        start = scenario.value(each, scenario.start)
        cells = [*with_range(end, ends), *with_range(end - start, change, sign=True)]
        rows.append([quantity(summary, each), amount(start), *cells])
    header = ["class", str(scenario.start), f"{scenario.until}, central", *RANGE_HEADER]
    header += ["change, central", *(f"change, {end}" for end in RANGE_HEADER)]
    title = f"80 % ranges of {name}, from {scenario.runs} runs ({summary.unit})"
    caption = "Figures are rounded to what their range supports. "
    caption += f"`scenarios/{name}/ranges.csv` has every year."
    return ReportTable(f"ranges-{name}", title, header, rows, caption)


def _of_zones(summary: Summary, name: str, scenario: ScenarioSummary) -> ReportTable:
    rows: list[list[TableCell | str]] = [
        [
            zone.zone,
            part(zone.part),
            quantity(summary, each),
            *with_range(change.middle, change, sign=True),
        ]
        for zone in scenario.zones[1:]
        for each, change in zone.changes.items()
        if change.low or change.high
    ]
    years = wording.period((scenario.start, scenario.until))
    title = f"80 % ranges of the change in each zone under {name}, {years} ({summary.unit})"
    header = ["zone", "part", "class", "middle", *RANGE_HEADER]
    return ReportTable(f"zone-ranges-{name}", title, header, rows, folded=True)


def _surprises(summary: Summary) -> Iterator[ReportTable]:
    rows: list[list[TableCell | str]] = [
        [
            name,
            wording.place(each.zone, each.part),
            quantity(summary, each.land_class),
            wording.period(each.period),
            amount(each.change, True),
            amount(each.most_mapped),
            each.cause.replace("`", ""),
        ]
        for name, scenario in summary.scenarios.items()
        for each in scenario.surprises
    ]
    if rows:
        header = ["scenario", "zone", "class", "years", "change", "fastest mapped", "cause"]
        title = f"Change that is far faster than any that was mapped ({summary.unit})"
        caption = (
            "Each zone's greatest surprise in the first run, beside its fastest mapped change."
        )
        yield ReportTable("surprises", title, header, rows, caption, folded=len(rows) > 6)


def _basis(names: list[str], basis: RangeBasis) -> Iterator[ReportBlock]:
    trend, measured = basis.trend, basis.measured_place_spread
    text = f"In {listed(names)}, the demand is taken as given."
    if trend and trend.hindcasts:
        text = (
            f"In {listed(names)}, the trend's error is {trend.factor:.2f} times that of the "
            f"reference regions, after {counted(len(trend.hindcasts), 'hindcast')} of this "
            "study's own totals."
        )
    elif trend:
        text = (
            f"In {listed(names)}, the trend's error is a prior from seven reference regions. "
            "A third map would let this study's own past correct it."
        )
    source = "That comes from the reference regions: this model's chances were not tested."
    if measured is not None:
        source = "That comes equally from the reference regions and from this model's own test."
    yield Paragraph(
        f"{text} In a district, a class's odds are taken to err by a factor of about "
        f"{math.exp(basis.place_spread):.1f}. {source}"
    )
    if trend and trend.hindcasts:
        rows: list[list[TableCell | str]] = [
            [str(each.start), count(each.totals), count(each.held), amount(each.miss)]
            for each in trend.hindcasts
        ]
        header = ["from the map of", "later class totals", "in their range", "miss"]
        caption = (
            "Markov demand was projected from each earlier map to all later ones, knowing only the "
            "maps until then. A miss of 1 is as large as in the reference regions."
        )
        title = "The ranges, tested on this study's own past"
        yield ReportTable(f"range-tests-{names[0]}", title, header, rows, caption)
