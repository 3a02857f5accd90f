"""A scenario's effect against its reference, in plain words."""

from collections.abc import Collection, Iterator, Mapping, Sequence

from landlang.assess import wording
from landlang.assess.effects import NET_GAIN, NET_LOSS
from landlang.assess.schema.ranges import PairedDifference
from landlang.assess.schema.scenario import Comparison, Effect, RuleAudit, ScenarioSummary

# The class that changes most is named, and so are those that a rule names, up to this many.
CLASSES_NAMED = 3
# Two figures for one effect are both given if they differ by this share of the larger.
APART = 0.05
# More of a measure in these units is no gain, so nothing "saves" it.
FRAGMENTS = ("patches", "m per ha")


def effect_sentences(
    own: ScenarioSummary,
    other: ScenarioSummary,
    compared: Comparison,
    labels: Mapping[str, str],
    measure_units: Mapping[str, str],
    flows: Collection[str],
    unit: str,
    with_first_run: bool,
) -> Iterator[str]:
    """Yield the effects on the main classes, on each measure, and in the zone that gains most."""
    pairs, year = compared.pairs, compared.year
    added = added_rules(own, other)
    # Another demand or model alone is another guess about the future, and saves nothing.
    policy = (bool(added) or own.params != other.params) and not any(map(_adds_land, added))
    names = {**labels, **{name: name for name in measure_units}}

    def saves(name: str, gap: PairedDifference) -> bool:
        """A scenario can save only what its reference loses, and only if it surely has more."""
        lost = other.value(name, other.start) - other.value(name, year)
        held = name not in flows and measure_units.get(name) not in FRAGMENTS
        return policy and held and 0 < gap.central <= lost and (gap.low or 0) >= 0

    def effect(name: str, gap: PairedDifference) -> str:
        when = f"in total by {year}" if name in flows else f"in {year}"
        if gap.differs and saves(name, gap):
            return "saves " + _amount(
                gap, measure_units.get(name, unit), f"of {names[name]} by {year}"
            )
        return _effect(gap, measure_units.get(name, unit), names[name], when)

    changed, gaps = main_classes(compared.areas, added), compared.areas | compared.measures
    for name in changed + [name for name in compared.measures if gaps[name].differs]:
        gap = gaps[name]
        first = own.value(name, year) - other.value(name, year)
        often = _often(gap, pairs, saves(name, gap))
        yield f"It {effect(name, gap)}{often}.{_in_first_run(gap, first) * with_first_run}"
    if not changed:
        every = f", in all {pairs} runs" if pairs > 1 else ""
        yield f"It changes no class's total area in {year}{every}."
    if bounds := compared.displacement:
        main = main_classes({name: bounds.none[name] for name in labels}, added)
        if displaced := most_displaced(compared, added):
            none, full = (effect(displaced, end[displaced]) for end in (bounds.none, bounds.full))
            yield (
                f"Its effect turns on displacement. At 0\u00a0% it {none}. "
                f"At 100\u00a0% it {full}. The maps cannot tell which is true."
            )
        elif main:
            on = wording.listed(labels[name] for name in main)
            yield f"Its effect on {on} is about the same at 0\u00a0% and 100\u00a0% displacement."
    best = max(compared.effects, key=lambda each: each.saved_inside.central, default=None)
    if best and best.saved_inside.central > 0:
        yield _in_zone(best, pairs, unit)


def added_rules(own: ScenarioSummary, other: ScenarioSummary) -> list[RuleAudit]:
    shared = {rule.rule for rule in other.rules}
    return [rule for rule in own.rules if rule.rule not in shared]


def main_classes(gaps: Mapping[str, PairedDifference], added: Sequence[RuleAudit]) -> list[str]:
    """Return the differences to name: first those with a rule, then those that rules help."""
    ruled = {rule.land_class for rule in added}
    ranked = sorted(
        (name for name, gap in gaps.items() if gap.differs),
        key=lambda c: (c not in ruled, bool(added) and gaps[c].central < 0, -abs(gaps[c].central)),
    )
    main = ranked[:1] + [name for name in ranked[1:CLASSES_NAMED] if name in ruled]
    clear = [name for name in ranked if gaps[name].beyond_noise]
    if clear and not {*clear} & {*main}:  # The largest sure difference must not go unnamed.
        main.insert(0, max(clear, key=lambda name: abs(gaps[name].central)))
    return main[:CLASSES_NAMED]


def most_displaced(compared: Comparison, added: Sequence[RuleAudit]) -> str | None:
    """Return the first main class whose difference turns on displacement, if there is one."""
    if not (bounds := compared.displacement):
        return None
    main = main_classes({name: bounds.none[name] for name in compared.areas}, added)
    return next((c for c in main if _apart(bounds.none[c].central, bounds.full[c].central)), None)


def _effect(gap: PairedDifference, unit: str, name: str, when: str) -> str:
    """Return words for one difference, which can follow "It"."""
    if not gap.differs:
        return f"has the same {name} {when}"
    if not gap.central and gap.low is not None and gap.high is not None:
        span = wording.span(gap.low, gap.high, True)
        return f"has about the same {name} {when} (80\u00a0% range: {span} {unit})"
    return "has " + _signed(gap, unit, f"more {name} {when}", f"less {name} {when}")


def _signed(gap: PairedDifference, unit: str, more: str, less: str) -> str:
    return _amount(gap, unit, more) if _is_more(gap) else _amount(gap.negated(), unit, less)


def _in_first_run(gap: PairedDifference, first: float) -> str:
    """Return a sentence if the first run's areas would seem to give another effect."""
    width = (gap.high or 0) - (gap.low or 0)
    shown, central = (wording.rounded(each, width, True) for each in (first, gap.central))
    if shown == central or not _apart(first, gap.central):
        return ""
    amount = f"{wording.rounded(abs(first), width)} {'more' if first > 0 else 'less'}"
    return f" In the first run, which the maps show, it has {amount if first else 'the same'}."


def _is_more(gap: PairedDifference) -> bool:
    return (gap.central or gap.mean) >= 0


def _apart(one: float, other: float) -> bool:
    return abs(one - other) > APART * max(abs(one), abs(other))


def _adds_land(rule: RuleAudit) -> bool:
    """Return whether a rule may raise a class above its start, which is more than saving it."""
    if rule.kind == "redline" and rule.series and rule.limit:
        return rule.limit > rule.series[min(rule.series)]
    return rule.kind in ("target", "flowtarget", "optimise")


def _in_zone(effect: Effect, pairs: int, unit: str) -> str:
    saved, moved = effect.saved_inside, effect.moved_outside
    inside = "prevents " + _amount(saved, unit, f"of {effect.counts}")
    more, less = "more of that", "less of that"
    # A rule on area may do more than prevent a change: it may reverse it.
    for change, word, other in ((NET_LOSS, "more", "less"), (NET_GAIN, "less", "more")):
        if effect.counts.startswith(change):
            inside = "has " + _amount(saved, unit, f"{word} {effect.counts.removeprefix(change)}")
            more, less = other, word
    outside = _signed(moved, unit, more, less) if moved.differs else "no difference"
    return f"In {effect.zone} it {inside}{_often(saved, pairs, True)}. Outside, there is {outside}."


def _amount(gap: PairedDifference, unit: str, what: str) -> str:
    if gap.low is None or gap.middle is None or gap.high is None:
        return " ".join(filter(None, (wording.number(gap.mean), unit, what)))
    middle = wording.rounded(gap.middle, gap.high - gap.low)
    if gap.low == gap.high:
        return " ".join(filter(None, (middle, unit, what)))
    span = f"(80\u00a0% range: {wording.span(gap.low, gap.high)})"
    return " ".join(filter(None, ("about" * bool(gap.middle), middle, unit, what, span)))


def _often(gap: PairedDifference, pairs: int, saves: bool) -> str:
    if gap.above is None:
        return ""
    verb = "helps" if saves else "has more" if _is_more(gap) else "has less"
    return f", and {verb} in {gap.above if _is_more(gap) else gap.below} of {pairs} runs"
