"""The land that differs between two scenarios: its three kinds, and the net effect in each part."""

from collections.abc import Iterator

from landlang.assess.effect_sentences import added_rules, main_classes
from landlang.assess.schema.scenario import Comparison, DifferentLand, ZoneDifference
from landlang.assess.summary import Summary
from landlang.report.blocks import (
    Figure,
    ReportBlock,
    ReportTable,
    TableCell,
    addend,
    amount,
    land_class,
    part,
    quantity,
    words,
)
from landlang.report.charts.plots import SpanChart
from landlang.report.legends import difference_keys

MOST_PARTS, MOST_PANELS = 16, 6


def three_kinds(summary: Summary, name: str, compared: Comparison) -> Iterator[ReportTable]:
    """Yield the areas of the difference map, by the class that the land starts in."""
    if not compared.different:
        return

    def cells(found: DifferentLand) -> list[TableCell]:
        areas = (*found.areas, round(sum(found.areas), 9))
        return [addend(area, compared.different) for area in areas]

    rows = [
        [land_class(summary, each), *cells(found)]
        for each, found in compared.by_class.items()
        if any(found.areas)
    ]
    header = [f"class in {summary.scenarios[name].start}", *_kinds(name), "all that differs"]
    title = f"The land that differs from {compared.reference} in {compared.year} ({summary.unit})"
    total = [words("all land"), *cells(compared.by_zone[0])]
    caption = "These are the areas of the first run, as on the map. Some of them cancel out."
    yield ReportTable(f"difference-{name}", title, header, rows, caption, total=total)


def by_part(summary: Summary, name: str, compared: Comparison) -> Iterator[ReportBlock]:
    zones = compared.by_zone
    if not zones[1:] or not compared.different:
        return
    added = added_rules(summary.scenarios[name], summary.scenarios[compared.reference])
    shown = main_classes(compared.areas, added)
    shown = shown or [max(compared.by_class, key=lambda c: sum(compared.by_class[c].areas))]
    shown += [each for each, gap in compared.measures.items() if gap.differs][:1]
    # The parts of a partition cover the region, so other zones are drawn only if there is none.
    groups: dict[str, list[ZoneDifference]] = {}
    for zone in zones[1:]:
        groups.setdefault(f"by {zone.zone}" if zone.part else "by zone", []).append(zone)
    titles = [title for title, group in groups.items() if group[0].part] or list(groups)
    panels = [_panel(summary, each, title, groups[title]) for title in titles for each in shown]
    paired = f" of {compared.pairs} pairs of runs" * (compared.pairs > 1)
    caption = f"A dot is the median{paired}, and its bar is the 80\u00a0% range." * bool(paired)
    if any(len(group) > MOST_PARTS for group in groups.values()):
        caption += f" Only the {MOST_PARTS} largest effects are drawn."
    title = f"The net effect of {name} in each part, in {compared.year}"
    yield Figure(f"net-effect-{name}", title, panels[:MOST_PANELS], caption=caption)
    rows: list[list[TableCell | str]] = [
        [
            zone.zone,
            part(zone.part),
            *map(amount, zone.areas),
            *(amount(effect.middle, True) for effect in zone.effects.values()),
        ]
        for zone in zones
    ]
    nets = (f"net {quantity(summary, each).text}" for each in zones[0].effects)
    caption = "The three kinds are of the first run, which the map shows."
    caption += f" A net effect is the median{paired}, so the parts need not add up." * bool(paired)
    yield ReportTable(
        f"net-effect-{name}",
        f"{title} ({summary.unit})",
        ["zone", "part", *_kinds(name), *nets],
        rows,
        caption,
        folded=True,
    )


def _kinds(name: str) -> list[str]:
    return [key.label for key in difference_keys(name)[1:]]


def _panel(summary: Summary, name: str, title: str, zones: list[ZoneDifference]) -> SpanChart:
    effects = [(each.part or each.zone, each.effects[name]) for each in zones]
    largest = sorted(effects, key=lambda pair: -abs(pair[1].middle))[:MOST_PARTS]
    largest.sort(key=lambda pair: -pair[1].middle)
    return SpanChart(
        f"{summary.label(name)}, {title}",
        f"{summary.unit_of(name)} less or more",
        [(label, effect.low, effect.high) for label, effect in largest],
        [effect.middle for _, effect in largest],
    )
