"""The first screen: what changes, whether the rules held, and whether the model has skill."""

import math
from collections.abc import Mapping
from typing import Literal, NamedTuple

from landlang.assess import wording
from landlang.assess.summary import ClassKey, Summary
from landlang.assess.wording import counted, number, percent
from landlang.study.study import BASELINES

CLASSES_SHOWN = 5
SIGNIFICANT = 0.05
CAVEATS = {
    "in_sample": " It was fitted on the years that it is scored on, which flatters it.",
    "blocks": " It was fitted on the same years in other places, so this is no test of a forecast.",
}
Mood = Literal["good", "doubt", "bad"]


class Finding(NamedTuple):
    mood: Mood
    headline: str
    detail: str
    link: str


class Bar(NamedTuple):
    key: ClassKey
    change: str
    relative: str
    length: float  # from -1 to 1, on one scale for all scenarios


class Card(NamedTuple):
    name: str
    years: str
    lead: str
    bars: list[Bar]
    facts: list[str]


def findings(summary: Summary) -> list[Finding]:
    skill = [_skill(summary, name) for name in summary.validation]
    tested = {model for models in summary.validation.values() for model in models}
    untested = sorted({each.model for each in summary.scenarios.values()} - tested)
    if untested:
        headline = f"No hindcast tests {wording.listed(f'`{name}`' for name in untested)}"
        detail = (
            "Nothing here shows that change is placed better than by chance. "
            "A `validate` block would test that on the mapped past."
        )
        skill.append(Finding("doubt", headline, detail, "methods"))
    return [*([_rules(summary)] if summary.scenarios else []), *skill]


def cards(summary: Summary) -> list[Card]:
    outcomes, unit = list(summary.scenarios.values()), summary.unit
    if not outcomes:
        return []
    shown = summary.movers(*outcomes)[:CLASSES_SHOWN]
    longest = max(abs(each.change(name)) for each in outcomes for name in shown) or 1
    found = []
    for name, outcome in summary.scenarios.items():
        start = outcome.areas[outcome.start]
        bars = [
            Bar(
                summary.classes[c],
                number(outcome.change(c), True),
                percent(outcome.change(c) / start[c], True) if start[c] else "",
                outcome.change(c) / longest,
            )
            for c in shown
        ]
        facts = [
            f"{measure}: {number(totals[outcome.until] - totals[outcome.start], True)} "
            f"{summary.measure_units[measure]}"
            for measure, totals in outcome.measures.items()
        ]
        if outcome.lifted:
            facts.append("Lifts " + wording.listed(f"`{rule}`" for rule in outcome.lifted))
        compared = summary.comparisons.get(name)
        if compared and compared.effects:
            best = max(compared.effects, key=lambda effect: effect.saved_inside.mean)
            if best.saved_inside.mean > 0:
                moved = best.moved_outside.mean
                facts.append(
                    f"Against {compared.reference}, {number(best.saved_inside.mean)} {unit} less "
                    f"{best.counts} in {best.zone}; outside it, {number(abs(moved))} {unit} "
                    f"{'more' if moved >= 0 else 'less'}"
                )
        if outcome.displace < 1:
            facts.append(
                f"Assumes that {percent(outcome.displace)} of barred change moves elsewhere"
            )
        part = percent(outcome.changed / (sum(start.values()) or 1))
        lead = f"{part} of the land changes class ({number(outcome.changed)} {unit})"
        found.append(Card(name, wording.period((outcome.start, outcome.until)), lead, bars, facts))
    return found


def _rules(summary: Summary) -> Finding:
    outcomes = summary.scenarios.values()
    hard = [rule for each in outcomes for rule in each.rules if rule.held is not None]
    if not hard:
        return Finding("doubt", "No rule applies", "Demand alone drives the change.", "areas")
    texts, binding = {r.rule for r in hard}, {r.rule for r in hard if r.binds}
    maps = sum((len(each.areas) - 1) * each.runs for each in outcomes if each.rules)
    detail = (
        f"An audit recounted {counted(maps, 'simulated map')} and found no breach. "
        f"Rules that shape the outcome: {len(binding)} of {len(texts)}."
    )
    # A broken rule stops the run, so no report can say otherwise.
    return Finding("good", "Every rule held, in every year", detail, "rules")


def _skill(summary: Summary, name: str) -> Finding:
    trial, link = summary.hindcasts[name], f"validation-{name}"
    fom = {model: scores.mean["fom"] for model, scores in summary.validation[name].items()}
    terms = f"{wording.period(trial.period)} ({trial.terms})"
    models = [model for model in fom if model not in BASELINES] or list(fom)
    used = [each.model for each in summary.scenarios.values() if each.model in models]
    model = used[0] if used else max(models, key=fom.__getitem__)
    rivals = [each for each in BASELINES if each in fom and each != model]
    rival = max(rivals, key=fom.__getitem__, default=model)
    if not trial.observed_change:
        detail = f"No cell changed in {terms}, so there is nothing to score."
        return Finding("doubt", f"{name} cannot test the model", detail, link)
    found = summary.validation[name][model].mean["hits"] / trial.observed_change
    detail = (
        f"It placed {percent(found)} of the mapped change of {terms}. Its Figure of Merit is "
        f"{fom[model]:.3f}, against {fom[rival]:.3f} for the best baseline, `{rival}`."
        + CAVEATS.get(trial.protocol, "")
    )
    if trial.rolling:
        past = [{m: s.mean["fom"] for m, s in each.models.items()} for each in trial.rolling]
        wins = sum(
            each[model] > max(each.get(r, 0) for r in BASELINES) for each in past if model in each
        )
        detail += f" It leads them in {wins} of {counted(len(past), 'interval')}."
    best = max(models, key=fom.__getitem__)
    if fom[best] > fom[model]:
        detail += f" `{best}` scores {fom[best]:.3f}."
    tests = [t for t in trial.tests if t.measure == "fom" and set(t.models) == {model, rival}]
    mood: Mood = "doubt" if trial.protocol in CAVEATS else "good"
    headline = f"`{model}` beats the baselines" + (
        " in sample" if trial.protocol == "in_sample" else ""
    )
    if fom[model] <= fom[rival]:
        mood, headline = "bad", f"`{model}` does not beat the baselines"
    elif any((test.p_corrected or 0) >= SIGNIFICANT for test in tests):
        mood, headline = "doubt", f"`{model}` leads the baselines, but not significantly"
    elif _within_luck(*(summary.validation[name][each].mean for each in (model, rival))):
        mood, headline = "doubt", f"`{model}` leads the baselines, but by too few cells to tell"
    if unmet := [f"`{each.expect}`" for each in trial.expectations if not each.met]:
        detail = f"{headline}. {detail}"
        mood, headline = "bad", f"{name} does not meet {wording.listed(unmet)}"
    return Finding(mood, headline, detail, link)


def _within_luck(leader: Mapping[str, float], rival: Mapping[str, float]) -> bool:
    """Whether the lead is under two standard errors, were hits independent rare events."""
    variance = sum(each["fom"] ** 2 / max(each["hits"], 1) for each in (leader, rival))
    return leader["fom"] - rival["fom"] < 2 * math.sqrt(variance)
