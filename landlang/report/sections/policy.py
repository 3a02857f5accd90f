"""The sections on the audit of the rules, and on how scenarios differ from each other."""

from collections.abc import Iterator, Sequence

from landlang.assess import wording
from landlang.assess.schema.ranges import PairedDifference
from landlang.assess.schema.scenario import Comparison, DisplacementBounds, RuleAudit
from landlang.assess.summary import Summary
from landlang.report.atlas import Atlas
from landlang.report.blocks import (
    Figure,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    code,
    count,
    land_class,
    quantity,
    with_range,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line
from landlang.report.sections.areas import LIMIT, MAX_PANELS

UNBROKEN_DASH = "–\N{WORD JOINER}"
HOW_TO_READ = (
    "Each rule was recounted from the finished maps by code that had no part in making them. "
    "Every run was audited, and the figures are those of the first. "
    "Reached is the value nearest the limit; for a ban it is the area converted in spite of it. "
    "A rule binds in the years when it limits or forces change. The last two columns compare with "
    "the same run without rules. One gives the land under the rule that ends in another class. The "
    "gross figure sums the barred conversions over the years, so it can count a cell many times. "
    "Both count change that then went elsewhere."
)
DISPLACEMENT = (
    "At 0\u00a0%, change that a rule bars does not happen, and change that it forces is not "
    "offset. At 100\u00a0%, both are made up in full on other land. The maps cannot tell which "
    "is true."
)


def rules(summary: Summary) -> Iterator[ReportBlock]:
    """Yield each scenario's audit and its gaps from demand, and then charts of the limits."""
    if any(scenario.rules for scenario in summary.scenarios.values()):
        yield Paragraph(HOW_TO_READ)
    for name, scenario in summary.scenarios.items():
        if scenario.rules:
            yield audit_table(name, name, scenario.rules, list(scenario.areas), summary.unit)
        if scenario.lifted:
            lifted = wording.listed(f"`{rule}`" for rule in scenario.lifted)
            yield Paragraph(f"{name} lifts {lifted}, which it would otherwise inherit.", "note")
        if scenario.displace < 1 and scenario.rules:
            text = (
                f"In {name}, {wording.percent(scenario.displace)} of the change that rules bar or "
                "force is made up elsewhere. That share is an assumption, not a finding."
            )
            yield Paragraph(text, "note")
        rows = [
            [
                land_class(summary, c),
                amount(scenario.wanted[c]),
                amount(scenario.areas[scenario.until][c]),
                amount(-gap, True),
            ]
            for c, gap in scenario.shortfall.items()
            if gap
        ]
        if rows:
            title = f"Where {name} departs from demand, in {scenario.until} ({summary.unit})"
            header = ["class", "demand without rules", "reached", "gap"]
            yield ReportTable(f"shortfall-{name}", title, header, rows, folded=len(rows) > 6)
    yield from _limit_charts(summary)


def audit_table(
    name: str, title: str, audits: Sequence[RuleAudit], years: Sequence[int], unit: str
) -> ReportTable:
    """Return a table with a row for each rule. Consecutive `years` are shown as ranges."""

    def row(rule: RuleAudit) -> list[TableCell | str]:
        if not rule.is_hard:
            blank = [amount(None)] * 2
            return [code(rule.rule), rule.verdict, *blank, "", "", *blank]
        place = [rule.part or "", str(rule.year)] if rule.series else []
        binds = wording.year_ranges(rule.binds, years) or "never"
        return [
            code(rule.rule),
            TableCell("held", "✓ held", "good") if rule.held else rule.verdict,
            _precise_amount(rule.limit),
            _precise_amount(rule.reached),
            ", ".join(filter(None, place)),
            TableCell(binds, binds.replace("–", UNBROKEN_DASH), "words"),
            amount(rule.turned_away),
            amount(rule.turned_away_gross),
        ]

    header = ["rule", "audit", "limit", "reached", "reached in", "binds"]
    header += ["ends differently", "turned away, gross"]
    return ReportTable(
        f"rules-{name}", f"Rules of {title} ({unit})", header, list(map(row, audits))
    )


def comparisons(summary: Summary, atlas: Atlas) -> Iterator[ReportBlock]:
    if summary.comparisons:
        text = "Scenarios share their luck and their errors, so their runs are compared in pairs."
        if any(each.pairs > 1 for each in summary.comparisons.values()):
            text += " Low and high are the ends of the 80\u00a0% range of the pairs' differences."
        yield Paragraph(text)
        yield atlas.differences()
    for name, compared in summary.comparisons.items():
        yield Paragraph(" ".join([f"{name} against {compared.reference}:", *summary.effects(name)]))
        yield from _compared(summary, name, compared)


def _compared(summary: Summary, name: str, compared: Comparison) -> Iterator[ReportBlock]:
    unit, other, paired = summary.unit, compared.reference, compared.pairs > 1
    ends = ["low", "high"] * paired
    rows = [
        [quantity(summary, each), *_cells(gap), *map(count, _counts(gap))]
        for each, gap in (compared.areas | compared.measures).items()
        if gap.differs or each in compared.measures
    ]
    caption = (
        f"In the first run, {wording.number(compared.different)} {unit} ends in another class. "
    )
    caption += (
        f"A difference is the median of {compared.pairs} pairs of runs."
        if paired
        else "One run cannot tell policy from chance: raise `runs` to measure that."
    )
    if rows:
        header = ["class or measure" if compared.measures else "class", "difference", *ends]
        header += ["runs with more", "runs with less"] * paired
        title = f"{name} minus {other}, in {compared.year} ({unit})"
        yield ReportTable(f"comparison-{name}", title, header, rows, caption)
    else:
        yield Paragraph(caption)
    if bounds := compared.displacement:
        yield from _displacement(summary, name, compared, bounds)
    if compared.effects:
        rows = [
            [
                code(effect.rule),
                TableCell(effect.counts, effect.counts, "words"),
                amount(effect.reference_inside),
                *_cells(effect.saved_inside, False),
                *map(count, _counts(effect.saved_inside)[:1]),
                *_cells(effect.moved_outside),
            ]
            for effect in compared.effects
        ]
        header = ["rule", "counting", f"inside under {other}, mean", "saved inside", *ends]
        header += [*["runs helped"] * paired, "moved outside", *(f"its {end}" for end in ends)]
        yield ReportTable(
            f"effects-{name}",
            f"What {name} saves inside its zones, and what moves outside ({unit})",
            header,
            rows,
            f"Differences from {other} come from all the rules together. Below zero, there is "
            "less of that change outside the zone too.",
        )


def _displacement(
    summary: Summary, name: str, compared: Comparison, bounds: DisplacementBounds
) -> Iterator[ReportTable]:
    rows = [
        [quantity(summary, each), *_cells(none), *_cells(full)]
        for (each, none), full in zip(bounds.none.items(), bounds.full.values(), strict=True)
        if none.differs or full.differs
    ]
    header = ["class or measure" if compared.measures else "class"]
    for share in ("0 %", "100 %"):
        header += [f"at {share}", *[f"low at {share}", f"high at {share}"] * (compared.pairs > 1)]
    title = f"{name} minus {compared.reference}, by displacement ({summary.unit})"
    if rows:
        yield ReportTable(f"displacement-{name}", title, header, rows, DISPLACEMENT)


def _cells(gap: PairedDifference, sign: bool = True) -> list[TableCell]:
    """Return cells for the median and its range, or for the difference of a single pair."""
    return [amount(gap.mean, sign)] if gap.middle is None else with_range(gap.middle, gap, sign)


def _counts(gap: PairedDifference) -> list[int]:
    return [each for each in (gap.above, gap.below) if each is not None]


def _precise_amount(value: float | None) -> TableCell:
    """Format a value with enough decimals to tell it from a limit that it nearly reaches."""
    return TableCell(value, f"{value:,.2f}") if value and value >= 1 else amount(value)


def _limit_charts(summary: Summary) -> Iterator[Figure]:
    """Yield charts of the limits that the area curves cannot show, such as those in zones."""
    keys, panels, used = plots.keys(list(summary.scenarios)), [], {}
    for name, scenario in summary.scenarios.items():
        for rule in scenario.rules:
            if rule.limits and not rule.regional_class:
                used[name] = keys[name]
                series = [
                    Line(keys[name], list(rule.series), list(rule.series.values())),
                    Line(
                        LIMIT,
                        list(rule.limits),
                        list(rule.limits.values()),
                        note=rule.kind.removeprefix("flow"),
                    ),
                ]
                flow = rule.kind == "flowcap"
                unit = summary.unit + (" a year" if flow else "")
                unit += f" in {rule.part}, the part nearest its limit" if rule.part else ""
                panels.append(plots.lines(rule.name or rule.rule, series, unit, from_zero=flow))
    if panels:
        yield Figure("limits", "Limits on zones and flows", panels[:MAX_PANELS], [*used.values()])
