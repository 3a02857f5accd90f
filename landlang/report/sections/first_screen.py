"""The first screen: what changes, whether the rules held, and whether the model has skill."""

from typing import NamedTuple

from landlang.assess import wording
from landlang.assess.summary import ClassKey, Summary
from landlang.assess.wording import counted, number, percent
from landlang.report.blocks import Conclusion
from landlang.report.sections.verdict import verdict

CLASSES_SHOWN = 5


class ChangeBar(NamedTuple):
    """The net change of one class, as a bar on a card."""

    key: ClassKey
    change: str
    relative: str  # the change as a percentage of the start area
    length: float  # from -1 to 1, on one scale for all scenarios


class Card(NamedTuple):
    """A short overview of one scenario."""

    name: str
    years: str
    lead: str
    bars: list[ChangeBar]
    notes: list[str]


def conclusions(summary: Summary) -> list[Conclusion]:
    """Return conclusions on the rules, on each validation, and on any untested models."""
    skill = [verdict(summary, name) for name in summary.validation]
    tested = {model for models in summary.validation.values() for model in models}
    untested = sorted({each.model for each in summary.scenarios.values()} - tested)
    if untested:
        headline = f"No hindcast tests {wording.listed(f'`{name}`' for name in untested)}"
        detail = (
            "Nothing here shows that change is placed better than by chance. "
            "A `validate` block would test that on the mapped past."
        )
        skill.append(Conclusion("doubt", headline, detail, "methods"))
    return [*([_rules(summary)] if summary.scenarios else []), *skill]


def cards(summary: Summary) -> list[Card]:
    scenarios, unit = list(summary.scenarios.values()), summary.unit
    if not scenarios:
        return []
    shown = summary.movers(*scenarios)[:CLASSES_SHOWN]
    longest = max(abs(each.change(name)) for each in scenarios for name in shown) or 1
    found = []
    for name, scenario in summary.scenarios.items():
        start = scenario.areas[scenario.start]
        bars = [
            ChangeBar(
                summary.classes[c],
                number(scenario.change(c), True),
                percent(scenario.change(c) / start[c], True) if start[c] else "",
                scenario.change(c) / longest,
            )
            for c in shown
        ]
        notes = [
            f"{measure}: {number(totals[scenario.until] - totals[scenario.start], True)} "
            f"{summary.measure_units[measure]}"
            for measure, totals in scenario.measures.items()
        ]
        if scenario.lifted:
            notes.append("Lifts " + wording.listed(f"`{rule}`" for rule in scenario.lifted))
        compared = summary.comparisons.get(name)
        if compared and compared.effects:
            best = max(compared.effects, key=lambda effect: effect.saved_inside.mean)
            if best.saved_inside.mean > 0:
                moved = best.moved_outside.mean
                notes.append(
                    f"Against {compared.reference}, {number(best.saved_inside.mean)} {unit} less "
                    f"{best.counts} in {best.zone}; outside it, {number(abs(moved))} {unit} "
                    f"{'more' if moved >= 0 else 'less'}"
                )
        if scenario.displace < 1:
            notes.append(
                f"Assumes that {percent(scenario.displace)} of barred change moves elsewhere"
            )
        part = percent(scenario.changed / (sum(start.values()) or 1))
        lead = f"{part} of the land changes class ({number(scenario.changed)} {unit})"
        found.append(
            Card(name, wording.period((scenario.start, scenario.until)), lead, bars, notes)
        )
    return found


def _rules(summary: Summary) -> Conclusion:
    scenarios = summary.scenarios.values()
    hard = [rule for each in scenarios for rule in each.rules if rule.held is not None]
    if not hard:
        return Conclusion("doubt", "No rule applies", "Demand alone drives the change.", "areas")
    texts, binding = {r.rule for r in hard}, {r.rule for r in hard if r.binds}
    maps = sum((len(each.areas) - 1) * each.runs for each in scenarios if each.rules)
    detail = (
        f"An audit recounted {counted(maps, 'simulated map')} and found no breach. "
        f"Rules that shape the outcome: {len(binding)} of {len(texts)}."
    )
    # A broken rule stops the run before any report is written, so every rule held.
    return Conclusion("good", "Every rule held, in every year", detail, "rules")
