"""A scenario's effect against its reference, in plain words."""

from collections.abc import Iterator, Mapping

from landlang.assess import wording
from landlang.assess.schema.ranges import PairedDifference
from landlang.assess.schema.scenario import Comparison, Effect, ScenarioSummary

# The class that changes most is named, and so are those that a rule names, up to this many.
CLASSES_NAMED = 3


def effect_sentences(
    own: ScenarioSummary,
    other: ScenarioSummary,
    compared: Comparison,
    labels: Mapping[str, str],
    measure_units: Mapping[str, str],
    unit: str,
) -> Iterator[str]:
    """Yield the effects on the main classes, on each measure, and in the zone that gains most."""
    pairs, year = compared.pairs, compared.year
    shared = {rule.rule for rule in other.rules}
    ruled = {rule.regional_class for rule in own.rules if rule.rule not in shared}
    changed = [name for name, gap in compared.areas.items() if gap.mean or gap.above]
    changed.sort(key=lambda name: (name not in ruled, -abs(compared.areas[name].mean)))
    # Another demand or model alone is another guess about the future, and saves nothing.
    policy = bool(ruled) or own.params != other.params
    for name in changed[:1] + [each for each in changed[1:CLASSES_NAMED] if each in ruled]:
        falls = policy and other.areas[year][name] < other.areas[other.start][name]
        yield _sentence(compared.areas[name], pairs, unit, labels[name], falls, year)
    if not changed:
        every = f", in all {pairs} runs" if pairs > 1 else ""
        yield f"It changes no class's total area in {year}{every}."
    for name, gap in compared.measures.items():
        if gap.mean:
            falls = policy and other.measures[name][year] < other.measures[name][other.start]
            yield _sentence(gap, pairs, measure_units[name], name, falls, year)
    best = max(compared.effects, key=lambda effect: effect.saved_inside.mean, default=None)
    if best and best.saved_inside.mean > 0:
        yield _in_zone(best, pairs, unit)


def _sentence(
    gap: PairedDifference, pairs: int, unit: str, name: str, falls: bool, year: int
) -> str:
    """Return one effect. A scenario *saves* what its reference loses and it keeps."""
    more = (gap.middle or gap.mean) > 0
    gap = gap if more else gap.negated()
    if more and falls:
        amount = _amount(gap, unit, f"of {name} by {year}")
        return f"It saves {amount}{_often(gap, pairs, 'helps')}."
    word = "more" if more else "less"
    amount = _amount(gap, unit, f"{word} {name} in {year}")
    return f"It has {amount}{_often(gap, pairs, f'has {word}')}."


def _in_zone(effect: Effect, pairs: int, unit: str) -> str:
    saved, moved = effect.saved_inside, effect.moved_outside
    inside = _amount(saved, unit, f"of {effect.counts}") + _often(saved, pairs, "helps")
    outside = (
        _amount(moved, unit, "more") if moved.mean >= 0 else _amount(moved.negated(), unit, "less")
    )
    return f"In {effect.zone} it prevents {inside}. Outside, there is {outside}."


def _amount(gap: PairedDifference, unit: str, what: str) -> str:
    if gap.low is None or gap.middle is None or gap.high is None:
        return " ".join(filter(None, (wording.number(gap.mean), unit, what)))
    middle = wording.rounded(gap.middle, gap.high - gap.low)
    if gap.low == gap.high:
        return " ".join(filter(None, (middle, unit, what)))
    span = f"(80\u00a0% range: {wording.span(gap.low, gap.high)})"
    return " ".join(filter(None, ("about" * bool(gap.middle), middle, unit, what, span)))


def _often(gap: PairedDifference, pairs: int, verb: str) -> str:
    return "" if gap.above is None else f", and {verb} in {gap.above} of {pairs} runs"
