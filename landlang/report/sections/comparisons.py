"""The section on how scenarios differ from each other."""

from collections.abc import Iterator

from landlang.assess.schema.ranges import PairedDifference
from landlang.assess.schema.scenario import Comparison, DisplacementBounds
from landlang.assess.summary import Summary
from landlang.report.atlas import Atlas
from landlang.report.blocks import (
    Findings,
    Paragraph,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    code,
    count,
    quantity,
    with_range,
)
from landlang.report.sections import differences

DISPLACEMENT = (
    "At 0\u00a0%, change that a rule bars does not happen, and change that it forces is not "
    "offset. At 100\u00a0%, both are made up in full on other land. The maps cannot tell which "
    "is true."
)


def comparisons(summary: Summary, atlas: Atlas) -> Iterator[ReportBlock]:
    if summary.comparisons:
        text = "Scenarios share their luck and their errors, so their runs are compared in pairs."
        if any(each.pairs > 1 for each in summary.comparisons.values()):
            text += " Low and high are the ends of the 80\u00a0% range of the pairs' differences."
        yield Paragraph(text)
        yield atlas.differences()
    for name, compared in summary.comparisons.items():
        yield Findings(
            f"{name} against {compared.reference}", summary.effects(name, with_first_run=False)
        )
        yield from differences.three_kinds(summary, name, compared)
        yield from _compared(summary, name, compared)
        yield from differences.by_part(summary, name, compared)


def _compared(summary: Summary, name: str, compared: Comparison) -> Iterator[ReportBlock]:
    unit, other, paired = summary.unit, compared.reference, compared.pairs > 1
    ends = ["low", "high"] * paired
    own, reference = summary.scenarios[name], summary.scenarios[other]

    def first_run(each: str) -> TableCell:
        return amount(own.value(each, compared.year) - reference.value(each, compared.year), True)

    rows = [
        [
            quantity(summary, each),
            *_cells(gap),
            *map(count, _counts(gap)),
            *[first_run(each)] * paired,
        ]
        for each, gap in (compared.areas | compared.measures).items()
        if gap.differs or each in compared.measures
    ]
    caption = (
        f"A difference is the median of {compared.pairs} pairs of runs. The maps show the first."
        if paired
        else "One run cannot tell policy from chance: raise `runs` to measure that."
    )
    if rows:
        header = ["class or measure" if compared.measures else "class", "difference", *ends]
        header += ["runs with more", "runs with less", "first run"] * paired
        title = f"{name} minus {other}, in {compared.year} ({unit})"
        yield ReportTable(f"comparison-{name}", title, header, rows, caption, len(rows) > 6)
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
            folded=True,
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
        yield ReportTable(f"displacement-{name}", title, header, rows, DISPLACEMENT, folded=True)


def _cells(gap: PairedDifference, sign: bool = True) -> list[TableCell]:
    """Return cells for the median and its range, or for the difference of a single pair."""
    return [amount(gap.mean, sign)] if gap.middle is None else with_range(gap.middle, gap, sign)


def _counts(gap: PairedDifference) -> list[int]:
    return [each for each in (gap.above, gap.below) if each is not None]
