"""The first screen: what changes, whether the rules held, and whether the model has skill."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from landlang.assess import wording
from landlang.assess.summary import ClassKey, Summary
from landlang.assess.wording import counted, number, percent
from landlang.study.study import BASELINES

CLASSES_SHOWN = 5
SIGNIFICANCE_LEVEL = 0.05
CAVEATS = {
    "in_sample": " It was fitted on the years that it is scored on, which flatters it.",
    "blocks": " It was fitted on the same years in other places, so this is no test of a forecast.",
}
Rating = Literal["good", "doubt", "bad"]


class Conclusion(NamedTuple):
    """A main result, shown at the top of the page."""

    rating: Rating
    headline: str
    detail: str
    link: str  # the name of the section that has the details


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
    skill = [_skill(summary, name) for name in summary.validation]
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


def _skill(summary: Summary, name: str) -> Conclusion:
    """Return whether a model beats the best baseline in the validation `name`.

    The model is the first tested one that a scenario uses, or else the one that scores best.
    """
    hindcast, link = summary.hindcasts[name], f"validation-{name}"
    fom = {model: scores.mean["fom"] for model, scores in summary.validation[name].items()}
    terms = f"{wording.period(hindcast.period)} ({hindcast.terms})"
    models = [model for model in fom if model not in BASELINES] or list(fom)
    used = [each.model for each in summary.scenarios.values() if each.model in models]
    model = used[0] if used else max(models, key=fom.__getitem__)
    baselines = [each for each in BASELINES if each in fom and each != model]
    baseline = max(baselines, key=fom.__getitem__, default=model)
    if not hindcast.observed_change:
        detail = f"No cell changed in {terms}, so there is nothing to score."
        return Conclusion("doubt", f"{name} cannot test the model", detail, link)
    hit_share = summary.validation[name][model].mean["hits"] / hindcast.observed_change
    detail = (
        f"It placed {percent(hit_share)} of the mapped change of {terms}. Its Figure of Merit is "
        f"{fom[model]:.3f}, against {fom[baseline]:.3f} for the best baseline, `{baseline}`."
        + CAVEATS.get(hindcast.protocol, "")
    )
    if hindcast.rolling:
        past = [{m: s.mean["fom"] for m, s in each.models.items()} for each in hindcast.rolling]
        wins = sum(
            each[model] > max(each.get(r, 0) for r in BASELINES) for each in past if model in each
        )
        detail += f" It leads them in {wins} of {counted(len(past), 'interval')}."
    best = max(models, key=fom.__getitem__)
    if fom[best] > fom[model]:
        detail += f" `{best}` scores {fom[best]:.3f}."
    tests = [t for t in hindcast.tests if t.measure == "fom" and set(t.models) == {model, baseline}]
    rating: Rating = "doubt" if hindcast.protocol in CAVEATS else "good"
    headline = f"`{model}` beats the baselines" + (
        " in sample" if hindcast.protocol == "in_sample" else ""
    )
    if fom[model] <= fom[baseline]:
        rating, headline = "bad", f"`{model}` does not beat the baselines"
    elif any((test.p_corrected or 0) >= SIGNIFICANCE_LEVEL for test in tests):
        rating, headline = "doubt", f"`{model}` leads the baselines, but not significantly"
    elif _within_chance(*(summary.validation[name][each].mean for each in (model, baseline))):
        rating, headline = "doubt", f"`{model}` leads the baselines, but by too few cells to tell"
    if unmet := [f"`{each.expect}`" for each in hindcast.expectations if not each.met]:
        detail = f"{headline}. {detail}"
        rating, headline = "bad", f"{name} does not meet {wording.listed(unmet)}"
    return Conclusion(rating, headline, detail, link)


def _within_chance(leader: Mapping[str, float], baseline: Mapping[str, float]) -> bool:
    """Return whether the lead in Figure of Merit is less than two standard errors.

    The standard error treats hits as rare events that are independent of each other.
    """
    variance = sum(each["fom"] ** 2 / max(each["hits"], 1) for each in (leader, baseline))
    return leader["fom"] - baseline["fom"] < 2 * math.sqrt(variance)
