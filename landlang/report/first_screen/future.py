"""What happens: the main changes under each scenario that others are compared with."""

from collections.abc import Iterator

from landlang.assess import wording
from landlang.assess.schema.scenario import ScenarioSummary
from landlang.assess.summary import Summary
from landlang.report.blocks import Statement
from landlang.report.first_screen.amounts import Estimate
from landlang.study.demand import Linear, Markov, Responsive
from landlang.study.rules import FlowTarget, Scale, Target
from landlang.study.specs import Scenario
from landlang.study.study import Study

CLASSES_NAMED = 3


def statements(study: Study, summary: Summary) -> Iterator[Statement]:
    for scenario in study.scenarios:
        result = summary.scenarios.get(scenario.name)
        if result is None or scenario.name in summary.comparisons:
            continue
        yield Statement(
            f"Under {scenario.name},",
            f"{_premise(scenario)}. From {result.start} to {result.until}:",
            points=list(_changes(summary, result)) or ["no class gains or loses area."],
        )
        if result.changed:
            yield Statement("", _largest_conversion(summary, result))


def _premise(scenario: Scenario) -> str:
    if scenario.objective:
        return f"the land is planned to `{scenario.objective.text}`"
    if not scenario.model.follows_demand:
        return "only rules change the land"
    within = ", as far as its rules allow" * bool(scenario.hard_rules)
    if isinstance(scenario.demand, Markov | Responsive | Linear) and not scenario.class_demands:
        past = wording.listed(map(wording.period, scenario.demand.periods))
        pushed = any(isinstance(each, Scale | Target | FlowTarget) for each in scenario.rules)
        if pushed or scenario.overrides:
            return f"the trend of {past} is changed by the study's own assumptions"
        return f"the land goes on changing as it did in {past}{within}"
    return f"the land changes by amounts that the study assumes{within}"


def _changes(summary: Summary, scenario: ScenarioSummary) -> Iterator[str]:
    def change(name: str) -> Estimate:
        return Estimate.of(scenario.change(name), scenario.change_range(name))

    classes = [name for name in summary.movers(scenario) if any(change(name))][:CLASSES_NAMED]
    for name in [*classes, *summary.measure_units]:
        found, label, unit = change(name), summary.label(name), summary.unit_of(name)
        up, down = ("grow", "shrink") if name in classes else ("rise", "fall")
        start = scenario.value(name, scenario.start)
        if name in summary.flows:
            yield f"the total of {label} is {found.in_words(unit)}."
        elif found.is_unclear and found.is_probable:
            usual, other = (up, down) if found.rises else (down, up)
            yield (
                f"{label} probably {usual}s, by {found.unsigned().size(unit)}, but it may {other} "
                f"({found.either_way(unit)})."
            )
        elif found.is_unclear:
            yield f"{label} may {up} or {down} ({found.either_way(unit)})."
        elif any(found):
            share = f", or {wording.percent(abs(found.value) / start)}" if start > 0 else ""
            text = f"{label} {up if found.rises else down}s by {found.unsigned().in_words(unit)}"
            yield f"{text}{share}."


def _largest_conversion(summary: Summary, scenario: ScenarioSummary) -> str:
    flows = [(area, a, b) for a, row in scenario.transitions.items() for b, area in row.items()]
    _, source, target = max(flow for flow in flows if flow[1] != flow[2])
    return f"The largest change is from {summary.label(source)} to {summary.label(target)}."
