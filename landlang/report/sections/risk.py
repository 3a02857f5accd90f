"""The section on where change is likely: a map of chances, and the parts that may lose most."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.risk import WORST
from landlang.assess.schema.scenario import ScenarioSummary
from landlang.assess.summary import Summary
from landlang.report.atlas import Atlas
from landlang.report.blocks import (
    Folded,
    ReportBlock,
    ReportTable,
    TableCell,
    amount,
    count,
    share,
    with_range,
)

CLASSES_RANKED = 2


def blocks(summary: Summary, atlas: Atlas) -> Iterator[ReportBlock]:
    yield from atlas.risks()
    for index, (name, scenario) in enumerate(summary.scenarios.items()):
        ranked = dict.fromkeys(each.land_class for each in scenario.risks)
        # The classes that shrink most are those that people worry about.
        shrinking = sorted(ranked, key=scenario.change)[:CLASSES_RANKED]
        shown = shrinking[:1] + [each for each in shrinking[1:] if scenario.change(each) < 0]
        for zone in dict.fromkeys(each.zone for each in scenario.risks):
            for each in shown:
                table = _ranking(summary, name, scenario, zone, each)
                table.folded = bool(index) or each != shown[0]
                yield table
    if any(scenario.runs > 1 for scenario in summary.scenarios.values()):
        yield Folded("Where the runs disagree", [atlas.agreement()])


def _ranking(
    summary: Summary, name: str, scenario: ScenarioSummary, zone: str, land_class: str
) -> ReportTable:
    many = sum(each.zone == zone for each in scenario.zones) > WORST
    rows: list[list[TableCell | str]] = [
        [
            each.part,
            count(each.rank),
            amount(each.start),
            *with_range(each.loss.mean, each.loss),
            share(each.loss.mean / each.start),
            *[share(each.among_worst)] * many,
        ]
        for each in scenario.risks
        if (each.zone, each.land_class) == (zone, land_class) and each.loss.mean
    ]
    header = [
        zone,
        "rank",
        f"area in {scenario.start}",
        "expected loss",
        "low",
        "high",
        "share lost",
    ]
    header += ["runs in the worst ten"] * many
    years = wording.period((scenario.start, scenario.until))
    title = f"Where {name} loses most {summary.label(land_class)}, {years} ({summary.unit})"
    caption = (
        "A loss is land that ends in another class, whatever the class gains elsewhere. It is the "
        f"mean of the runs, with its 80\u00a0% range. `scenarios/{name}/risk.csv` ranks every part."
    )
    return ReportTable(f"risk-{name}-{zone}-{land_class}", title, header, rows, caption)
