"""What each policy changes: its main effects, each search's winner, and whether the rules held."""

import itertools
import math
from collections.abc import Iterator, Sequence

from landlang.assess import decision_sentences, wording
from landlang.assess.effect_sentences import added_rules, main_classes, most_displaced
from landlang.assess.schema.ranges import PairedDifference
from landlang.assess.schema.scenario import Comparison, RuleAudit
from landlang.assess.schema.search import SearchSummary
from landlang.assess.summary import Summary
from landlang.report.blocks import Statement
from landlang.report.first_screen.amounts import PROBABLE, Estimate
from landlang.report.sections.policy import audit

CLASSES_NAMED = 5
SIDE_EFFECT = 0.08  # the smallest that is named, as a share of the main effect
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
    own, other = summary.scenarios[name], summary.scenarios[compared.reference]
    added = added_rules(own, other)
    classes, displaced = _classes(summary, compared, added), most_displaced(compared, added)
    if not classes:
        places = ", though not in the same places" * bool(compared.different)
        yield f"the same area of every class{places}."
    for each in classes:
        yield f"{_effect(summary, each, compared.areas[each], compared.pairs)}."
    if displaced and (bounds := compared.displacement):
        gaps, premise = bounds.none, "does not move to other land"
        if own.displace < 0.5:
            gaps, premise = bounds.full, "all moves to other land"
        effect = _effect(summary, displaced, gaps[displaced], compared.pairs)
        yield f"if the change that rules stop {premise}: {effect}."
    # Every measure is named, so that a policy's gain never shows without its cost.
    for each, gap in compared.measures.items():
        if gap.differs:
            yield f"{_effect(summary, each, gap, compared.pairs)}."
    best = max(compared.effects, key=lambda each: each.saved_inside.central, default=None)
    if best and best.saved_inside.central > 0 and not classes:
        saved = Estimate.of(best.saved_inside.central, best.saved_inside)
        yield f"in {best.zone}, {saved.in_words(summary.unit, f'less {best.counts}')}."
    if own.until > other.until:
        yield f"no comparison for its years up to {own.until}, as {compared.reference} ends before."


def _classes(summary: Summary, compared: Comparison, added: Sequence[RuleAudit]) -> list[str]:
    """Return the classes to name: the main ones, and then the largest sure side effects."""
    # Cells of unequal area leave differences of less than a cell, which are no effect.
    cell = math.prod(summary.grid.cell or (1000, 1000)) / 1e6
    gaps = {
        name: gap
        for name, gap in compared.areas.items()
        if max(map(abs, Estimate.of(gap.central, gap))) > cell / 2
    }
    main = main_classes(gaps, added)
    least = SIDE_EFFECT * max((abs(gaps[name].central) for name in main), default=0)
    sure = [n for n, gap in gaps.items() if gap.beyond_noise is not False and n not in main]
    sure.sort(key=lambda name: -abs(gaps[name].central))
    return [*main, *(name for name in sure if abs(gaps[name].central) >= least)][:CLASSES_NAMED]


def _effect(summary: Summary, name: str, gap: PairedDifference, pairs: int) -> str:
    found, label, unit = Estimate.of(gap.central, gap), summary.label(name), summary.unit_of(name)
    label += " in total" * (name in summary.flows)
    way, agreeing = ("more", gap.above) if found.rises else ("less", gap.below)
    if found.is_unclear and (agreeing or 0) >= PROBABLE * pairs:
        size = found.unsigned().size(unit)
        return f"probably {size} {way} {label}, but not surely ({found.either_way(unit)})"
    if found.is_unclear:
        return f"no clear difference in {label} ({found.either_way(unit)})"
    if not found.value:
        return f"the same {label}" + f" in most runs, but {way} in {agreeing} of {pairs}" * bool(
            agreeing
        )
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
