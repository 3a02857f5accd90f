"""The sections on the audit of the rules, and on how scenarios differ from each other."""

from collections.abc import Iterator, Sequence

from landlang.assess import wording
from landlang.assess.metrics.significance import Estimate
from landlang.assess.schema.scenario import Comparison, RuleAudit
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
    land_class,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line
from landlang.report.sections.areas import LIMIT, MAX_PANELS

UNBROKEN_DASH = "–\N{WORD JOINER}"
HOW_TO_READ = (
    "Each rule was recounted from the finished maps by code that had no part in making them. "
    "Reached is the value nearest the limit; for a ban it is the area converted in spite of it. "
    "A rule binds in the years when it holds demand back. Turned away is the change that would "
    "have broken it, whether or not that change then went elsewhere."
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
        if scenario.displace < 1:
            text = (
                f"{name} lets {wording.percent(scenario.displace)} of the change barred from a "
                "zone go elsewhere. That share is an assumption of the study, not a finding."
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
            header = ["class", "demand asks for", "reached", "gap"]
            yield ReportTable(f"shortfall-{name}", title, header, rows, folded=len(rows) > 6)
    yield from _limit_charts(summary)


def audit_table(
    name: str, title: str, audits: Sequence[RuleAudit], years: Sequence[int], unit: str
) -> ReportTable:
    """Return a table with a row for each rule. Consecutive `years` are shown as ranges."""

    def row(rule: RuleAudit) -> list[TableCell | str]:
        if rule.held is None:
            return [code(rule.rule), "a preference", *[amount(None)] * 2, "", "", amount(None)]
        place = [rule.part or "", str(rule.year)] if rule.series else []
        binds = wording.year_ranges(rule.binds, years) or "never"
        return [
            code(rule.rule),
            TableCell("held", "✓ held", "good"),
            _precise_amount(rule.limit),
            _precise_amount(rule.reached),
            ", ".join(filter(None, place)),
            TableCell(binds, binds.replace("–", UNBROKEN_DASH), "words"),
            amount(rule.turned_away),
        ]

    header = ["rule", "audit", "limit", "reached", "reached in", "binds", "turned away"]
    return ReportTable(
        f"rules-{name}", f"Rules of {title} ({unit})", header, list(map(row, audits))
    )


def comparisons(summary: Summary, atlas: Atlas) -> Iterator[ReportBlock]:
    if summary.comparisons:
        text = "Scenarios share their random numbers, so their runs are compared in pairs."
        if any(each.pairs > 1 for each in summary.comparisons.values()):
            text += " A range is the 95\u00a0% confidence interval of the mean difference."
        yield Paragraph(text)
        yield atlas.differences()
    for name, compared in summary.comparisons.items():
        yield from _compared(summary, name, compared)


def _compared(summary: Summary, name: str, compared: Comparison) -> Iterator[ReportBlock]:
    unit, other = summary.unit, compared.reference
    noise = ["95 % range", "beyond noise"] if compared.pairs > 1 else []
    gaps: list[tuple[TableCell | str, Estimate]] = [
        *((land_class(summary, c), gap) for c, gap in compared.areas.items() if gap.mean),
        *((f"{m} ({summary.measure_units[m]})", gap) for m, gap in compared.measures.items()),
    ]
    caption = f"{wording.number(compared.different)} {unit} of land ends in another class. "
    caption += (
        f"Means of {compared.pairs} pairs of runs."
        if noise
        else "One run cannot tell policy from noise: set `runs` to measure that."
    )
    title = f"{name} minus {other}, in {compared.year} ({unit})"
    if gaps:
        rows = [[label, *_estimate_cells(gap)] for label, gap in gaps]
        yield ReportTable(
            f"comparison-{name}",
            title,
            ["class or measure" if compared.measures else "class", "difference", *noise],
            rows,
            caption,
        )
    else:
        yield Paragraph(f"{name} and {other} end with the same class totals. {caption}")
    if compared.effects:
        rows = [
            [
                code(effect.rule),
                effect.counts,
                amount(effect.reference_inside),
                *_estimate_cells(effect.saved_inside, False),
                *_estimate_cells(effect.moved_outside),
            ]
            for effect in compared.effects
        ]
        header = ["rule", "counting", f"inside, under {other}", "saved inside", *noise]
        yield ReportTable(
            f"effects-{name}",
            f"What {name} saves inside its zones, and what moves outside ({unit})",
            [*header, "moved outside", *noise],
            rows,
            f"Differences from {other} come from all the rules together. Below zero, there is "
            "less of that change outside the zone too.",
        )


def _estimate_cells(value: Estimate, sign: bool = True) -> list[TableCell | str]:
    """Return a cell for the mean. With several runs, add its range and whether that excludes 0."""
    if value.low is None or value.high is None:
        return [amount(value.mean, sign)]
    span = f"{wording.number(value.low)} to {wording.number(value.high)}"
    raw = f"from {value.low:.9g} to {value.high:.9g}"
    return [amount(value.mean, sign), TableCell(raw, span), "yes" if value.beyond_noise else "no"]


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
