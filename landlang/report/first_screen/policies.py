"""What each policy changes: its main effects, each search's winner, and whether the rules held."""

import itertools
from collections.abc import Iterator

from landlang.assess import decision_sentences, wording
from landlang.assess.effect_sentences import added_rules, main_classes, most_displaced
from landlang.assess.schema.ranges import PairedDifference
from landlang.assess.schema.scenario import Comparison
from landlang.assess.schema.search import SearchSummary
from landlang.assess.summary import Summary
from landlang.report.blocks import Statement
from landlang.report.first_screen.amounts import Estimate
from landlang.report.sections.policy import audit

# A winner is in doubt if it meets the requirements in fewer of its fresh runs than this.
DEPENDABLE = 0.8


def statements(summary: Summary) -> Iterator[Statement]:
    for name, compared in summary.comparisons.items():
        text = f"compared with {compared.reference}, has by {compared.year}:"
        yield Statement(f"{name},", text, points=list(_effects(summary, name, compared)))
    yield from itertools.starmap(_search, summary.searches.items())
    if any(rule.is_hard for each in summary.scenarios.values() for rule in each.rules):
        found = audit(summary)
        yield Statement(f"{found.headline}.", " ".join(summary.not_judged()), found.rating)


def _effects(summary: Summary, name: str, compared: Comparison) -> Iterator[str]:
    own = summary.scenarios[name]
    added = added_rules(own, summary.scenarios[compared.reference])
    classes, displaced = main_classes(compared.areas, added), most_displaced(compared, added)
    if not classes:
        places = ", though not in the same places" * bool(compared.different)
        yield f"the same area of every class{places}."
    if len(classes) == 1:  # Say which class makes up for it.
        sign = compared.areas[classes[0]].central
        others = [each for each, gap in compared.areas.items() if gap.central * sign < 0]
        classes += sorted(others, key=lambda each: compared.areas[each].central * sign)[:1]
    for each in classes:
        yield f"{_effect(summary, each, compared.areas[each])}."
    if displaced and (bounds := compared.displacement):
        other, premise = bounds.none, "does not move to other land"
        if own.displace < 0.5:
            other, premise = bounds.full, "all moves to other land"
        effect = _effect(summary, displaced, other[displaced])
        yield f"if the change that it stops {premise}: {effect}."
    # Every measure is named, so that a policy's gain never shows without its cost.
    for each in (each for each, gap in compared.measures.items() if gap.differs):
        yield f"{_effect(summary, each, compared.measures[each])}."
    best = max(compared.effects, key=lambda each: each.saved_inside.central, default=None)
    if best and best.saved_inside.central > 0 and not classes:
        saved = Estimate.of(best.saved_inside.central, best.saved_inside)
        yield f"in {best.zone}, {saved.in_words(summary.unit, f'less {best.counts}')}."


def _effect(summary: Summary, name: str, gap: PairedDifference) -> str:
    found, label, unit = Estimate.of(gap.central, gap), summary.label(name), summary.unit_of(name)
    label += " in total" * (name in summary.flows)
    way = "more" if found.rises else "less"
    if found.is_unclear and found.is_probable:
        size = found.unsigned().size(unit)
        return f"probably {size} {way} {label}, but not surely ({found.either_way(unit)})"
    if found.is_unclear:
        return f"no clear difference in {label} ({found.either_way(unit)})"
    if not any(found):
        return f"the same {label}" + " in most runs" * gap.differs
    return found.unsigned().in_words(unit, f"{way} {label}")


def _search(name: str, found: SearchSummary) -> Statement:
    opening, fresh = next(decision_sentences.search(found)), found.fresh
    if found.winner is None:
        return Statement(f"The search {name} found no policy.", opening, "bad")
    if fresh is None:
        return Statement(f"The winner of {name} fails in every new run.", opening, "bad")
    text = (
        f"{opening} It met its aims in {fresh.met_all} of {wording.counted(fresh.runs, 'new run')}."
    )
    if fresh.met_all < DEPENDABLE * fresh.runs:
        lead = f"The search {name} found a policy that often misses."
        return Statement(lead, f"{text} To be safer, ask for a margin.", "doubt")
    return Statement(
        f"The search {name} found a policy.", text if found.requirements else opening, "good"
    )
