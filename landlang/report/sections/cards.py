"""A card for each scenario, with the net change of its main classes."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.schema.scenario import ScenarioSummary
from landlang.assess.summary import Summary
from landlang.assess.wording import number, percent
from landlang.report.blocks import Card, Cards, ChangeBar, Notes, ReportBlock

CLASSES_SHOWN = 5
TWO_FIGURES = (
    "These figures are of each scenario's first run, which the maps show. A policy's effect is the "
    "middle of all the runs, so it need not equal one card minus another."
)


def blocks(summary: Summary) -> Iterator[ReportBlock]:
    if summary.scenarios:
        paired = any(each.pairs > 1 for each in summary.comparisons.values())
        yield Cards(_cards(summary), TWO_FIGURES * paired)
    if summary.remarks:
        yield Notes("Why did nothing change?", summary.remarks)


def _cards(summary: Summary) -> list[Card]:
    scenarios, unit = list(summary.scenarios.values()), summary.unit
    shown = summary.movers(*scenarios)[:CLASSES_SHOWN]
    ends = [0.0, *(end for each in scenarios for name in shown for end in _ends(each, name))]
    lowest, length = min(ends), max(ends) - min(ends) or 1

    def bar(scenario: ScenarioSummary, name: str) -> ChangeBar:
        change, low, high = _ends(scenario, name)
        zero, tip, first, last = ((end - lowest) / length for end in (0, change, low, high))
        start = scenario.areas[scenario.start][name]
        beside = percent(change / start, True) if start else ""
        beside = "no spread" if scenario.ranges else beside
        return ChangeBar(
            summary.classes[name],
            wording.rounded(change, high - low, True),
            wording.span(low, high, True) if low < high else beside,
            (min(zero, tip), max(zero, tip)),
            (first, last) if low < high else None,
            zero,
        )

    return [
        Card(
            name,
            wording.period((scenario.start, scenario.until)),
            _lead(scenario, unit),
            bool(scenario.ranges),
            [bar(scenario, each) for each in shown],
            list(_notes(scenario)),
        )
        for name, scenario in summary.scenarios.items()
    ]


def _ends(scenario: ScenarioSummary, quantity: str) -> tuple[float, float, float]:
    """Return the first run's change, and the ends of its range. With no range, all are equal."""
    change = scenario.value(quantity, scenario.until) - scenario.value(quantity, scenario.start)
    ends = scenario.change_range(quantity)
    return (change, ends.low, ends.high) if ends else (change, change, change)


def _lead(scenario: ScenarioSummary, unit: str) -> str:
    land, ends = sum(scenario.areas[scenario.start].values()) or 1, scenario.changed_range
    part = percent(scenario.changed / land)
    if not ends or ends.low == ends.high:
        return f"{part} of the land changes class ({number(scenario.changed)} {unit})"
    low, high = percent(ends.low / land), percent(ends.high / land)
    if not ends.low <= scenario.changed <= ends.high:
        return f"{part} of the land changes class in the first run, but {low} to {high} in most"
    return f"{part} of the land changes class ({low} to {high})"


def _notes(scenario: ScenarioSummary) -> Iterator[str]:
    if scenario.lifted:
        yield "Lifts " + wording.listed(f"`{rule}`" for rule in scenario.lifted)
    if scenario.displace < 1 and scenario.rules:
        yield f"Assumes {percent(scenario.displace)} displacement"
    if given := scenario.params | scenario.varied:
        yield "Assumes " + wording.listed(f"`{name} = {value}`" for name, value in given.items())
