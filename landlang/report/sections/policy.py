"""The sections on the rules' audit and on what a policy changed."""

from collections.abc import Iterator, Sequence

from landlang.assess import wording
from landlang.assess.metrics.significance import Estimate
from landlang.assess.schema.scenario import Comparison, RuleAudit
from landlang.assess.summary import Summary
from landlang.report.atlas import Atlas
from landlang.report.blocks import Block, Figure, Table, Text, Value, amount, code, land_class
from landlang.report.charts import plots
from landlang.report.charts.plots import Line
from landlang.report.sections.areas import LIMIT, MOST_PANELS

UNBROKEN_DASH = "–\N{WORD JOINER}"
HOW_TO_READ = (
    "Each rule was recounted from the finished maps by code that had no part in making them. "
    "Reached is the value nearest the limit; for a ban it is the area converted in spite of it. "
    "A rule binds in the years when it holds demand back. Turned away is the change that would "
    "have broken it, whether or not that change then went elsewhere."
)


def rules(summary: Summary) -> Iterator[Block]:
    if any(outcome.rules for outcome in summary.scenarios.values()):
        yield Text(HOW_TO_READ)
    for name, outcome in summary.scenarios.items():
        if outcome.rules:
            yield audit_table(name, name, outcome.rules, list(outcome.areas), summary.unit)
        if outcome.lifted:
            lifted = wording.listed(f"`{rule}`" for rule in outcome.lifted)
            yield Text(f"{name} lifts {lifted}, which it would otherwise inherit.", "note")
        if outcome.displace < 1:
            words = (
                f"{name} lets {wording.percent(outcome.displace)} of the change barred from a zone "
                "go elsewhere. That share is an assumption of the study, not a finding."
            )
            yield Text(words, "note")
        rows = [
            [
                land_class(summary, c),
                amount(outcome.wanted[c]),
                amount(outcome.areas[outcome.until][c]),
                amount(-gap, True),
            ]
            for c, gap in outcome.shortfall.items()
            if gap
        ]
        if rows:
            title = f"Where {name} departs from demand, in {outcome.until} ({summary.unit})"
            header = ["class", "demand asks for", "reached", "gap"]
            yield Table(f"shortfall-{name}", title, header, rows, folded=len(rows) > 6)
    yield from _bounds(summary)


def audit_table(
    name: str, title: str, audits: Sequence[RuleAudit], years: Sequence[int], unit: str
) -> Table:
    def row(rule: RuleAudit) -> list[Value | str]:
        if rule.held is None:
            return [code(rule.rule), "a preference", *[amount(None)] * 2, "", "", amount(None)]
        place = [rule.part or "", str(rule.year)] if rule.series else []
        binds = wording.stretches(rule.binds, years) or "never"
        return [
            code(rule.rule),
            Value("held", "✓ held", "good"),
            _exact(rule.limit),
            _exact(rule.reached),
            ", ".join(filter(None, place)),
            Value(binds, binds.replace("–", UNBROKEN_DASH), "words"),
            amount(rule.turned_away),
        ]

    header = ["rule", "audit", "limit", "reached", "reached in", "binds", "turned away"]
    return Table(f"rules-{name}", f"Rules of {title} ({unit})", header, list(map(row, audits)))


def comparisons(summary: Summary, atlas: Atlas) -> Iterator[Block]:
    if summary.comparisons:
        words = "Scenarios share their random numbers, so their runs are compared in pairs."
        if any(each.pairs > 1 for each in summary.comparisons.values()):
            words += " A range is the 95\u00a0% confidence interval of the mean difference."
        yield Text(words)
        yield atlas.differences()
    for name, compared in summary.comparisons.items():
        yield from _compared(summary, name, compared)


def _compared(summary: Summary, name: str, compared: Comparison) -> Iterator[Block]:
    unit, other = summary.unit, compared.reference
    noise = ["95 % range", "beyond noise"] if compared.pairs > 1 else []
    gaps: list[tuple[Value | str, Estimate]] = [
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
        rows = [[label, *_estimated(gap)] for label, gap in gaps]
        yield Table(
            f"comparison-{name}",
            title,
            ["class or measure" if compared.measures else "class", "difference", *noise],
            rows,
            caption,
        )
    else:
        yield Text(f"{name} and {other} end with the same class totals. {caption}")
    if compared.effects:
        rows = [
            [
                code(effect.rule),
                effect.counts,
                amount(effect.reference_inside),
                *_estimated(effect.saved_inside, False),
                *_estimated(effect.moved_outside),
            ]
            for effect in compared.effects
        ]
        header = ["rule", "counting", f"inside, under {other}", "saved inside", *noise]
        yield Table(
            f"effects-{name}",
            f"What {name} saves inside its zones, and what moves outside ({unit})",
            [*header, "moved outside", *noise],
            rows,
            f"Differences from {other} come from all the rules together. Below zero, there is "
            "less of that change outside the zone too.",
        )


def _estimated(value: Estimate, sign: bool = True) -> list[Value | str]:
    if value.low is None or value.high is None:
        return [amount(value.mean, sign)]
    span = f"{wording.number(value.low)} to {wording.number(value.high)}"
    raw = f"from {value.low:.9g} to {value.high:.9g}"
    return [amount(value.mean, sign), Value(raw, span), "yes" if value.beyond_noise else "no"]


def _exact(value: float | None) -> Value:
    """Enough figures to tell a value from the limit that it nearly meets."""
    return Value(value, f"{value:,.2f}") if value and value >= 1 else amount(value)


def _bounds(summary: Summary) -> Iterator[Figure]:
    """The limits that the area curves cannot show."""
    keys, panels, used = plots.keys(list(summary.scenarios)), [], {}
    for name, outcome in summary.scenarios.items():
        for rule in outcome.rules:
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
        yield Figure("limits", "Limits on zones and flows", panels[:MOST_PANELS], [*used.values()])
