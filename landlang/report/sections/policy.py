"""The section on the audit of the rules."""

from collections.abc import Iterator, Sequence

from landlang.assess import wording
from landlang.assess.schema.scenario import RuleAudit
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
    land_class,
)
from landlang.report.charts import plots
from landlang.report.charts.plots import Line
from landlang.report.legends import series_keys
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


def rules(summary: Summary) -> Iterator[ReportBlock]:
    """Yield each scenario's audit and its gaps from demand, and then charts of the limits."""
    if any(rule.is_hard for each in summary.scenarios.values() for rule in each.rules):
        yield audit(summary)
    if any(scenario.rules for scenario in summary.scenarios.values()):
        yield Paragraph(HOW_TO_READ)
    for name, scenario in summary.scenarios.items():
        if scenario.rules:
            table = audit_table(name, name, scenario.rules, list(scenario.areas), summary.unit)
            if scenario.best_plan:  # It has no run without rules to compare with.
                table.header, table.rows = table.header[:-2], [row[:-2] for row in table.rows]
            yield table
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
            if gap and not scenario.best_plan
        ]
        if rows:
            title = f"Where {name} departs from demand, in {scenario.until} ({summary.unit})"
            header = ["class", "demand without rules", "reached", "gap"]
            yield ReportTable(f"shortfall-{name}", title, header, rows, folded=len(rows) > 6)
    yield from _limit_charts(summary)


def audit(summary: Summary) -> Conclusion:
    """Return what the audit found, in a study that has a hard rule."""
    scenarios = summary.scenarios.values()
    hard = [rule for each in scenarios for rule in each.rules if rule.is_hard]
    texts, binding = {r.rule for r in hard}, {r.rule for r in hard if r.binds}
    maps = sum((len(each.areas) - 1) * each.runs for each in scenarios if each.rules)
    detail = (
        f"An audit recounted {wording.counted(maps, 'simulated map')} and found no breach. "
        f"Rules that shape the outcome: {len(binding)} of {len(texts)}."
    )
    if unjudged := {rule.rule for rule in hard if rule.due}:
        headline = f"{wording.counted(len(unjudged), 'rule')} of {len(texts)} not judged"
        return Conclusion("doubt", headline, " ".join([*summary.not_judged(), detail]))
    # A broken rule stops the run before any report is written, so every rule held.
    return Conclusion("good", "Every rule held, in every year", detail)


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
    caption = "A rule on a measure has its limit in the measure's unit."
    caption *= any(rule.unit is not None for rule in audits)
    title = f"Rules of {title} ({unit})"
    return ReportTable(f"rules-{name}", title, header, list(map(row, audits)), caption)


def _precise_amount(value: float | None) -> TableCell:
    """Format a value with enough decimals to tell it from a limit that it nearly reaches."""
    return TableCell(value, f"{value:,.2f}") if value and value >= 1 else amount(value)


def _limit_charts(summary: Summary) -> Iterator[Figure]:
    """Yield charts of the limits that the area curves cannot show, such as those in zones."""
    keys, panels, used = series_keys(list(summary.scenarios)), [], {}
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
                unit = rule.unit_or(summary.unit) + (" a year" if flow else "")
                unit += f" in {rule.part}, the part nearest its limit" if rule.part else ""
                panels.append(plots.lines(rule.name or rule.rule, series, unit, from_zero=flow))
    if panels:
        yield Figure(
            "limits", "Limits on zones, flows and measures", panels[:MAX_PANELS], [*used.values()]
        )
