"""Random studies, whose results must be sensible as well as legal. A cell is one km2."""

import numpy as np

from tests.planner.random_checks import assert_sound, feasible_part, seeds
from tests.planner.random_rules import START, RandomStudy, Rule, StudyWithAdditions
from tests.studies import NAMES, OUTSIDE, audits, faults, simulate, totals

SHAPE, INTERVAL = (20, 25), 5
# Rounding to whole cells may move this many cells from one step to another.
ROUNDING = 3


def blank(seed, folder, steps=10):
    return RandomStudy(seed, folder, SHAPE, steps, classes=3 + seed % 2, rules=0)


def some_settings(study, displace=None, demands=("markov", "markov", "linear", "responsive")):
    share = study.rng.choice([0, 40, 100]) if displace is None else displace
    return [f"demand = {study.rng.choice(demands)}()", f"displace = {share} %"]


def some_zone(study):
    """Return a clause for a rule, and the cells that it covers."""
    name = study.rng.choice(["", "east", "high"])
    inside = study.layers[name].ravel() == 1 if name else True
    return f" in {name}" * bool(name), inside & (study.start != OUTSIDE)


def with_and_without(study, settings, rules):
    """Return the maps [year, cell] under the rules, and those of the same study without them."""
    texts = "\n".join(rules)
    child = f"scenario ruled extends policy {{\n{texts}\n}}"
    path = study.write([Rule(each, None) for each in settings], child)
    assert faults(path) == []
    return [simulate(path, name)[0].reshape(len(study.years), -1) for name in ("ruled", "policy")]


def flows_of(before, after, classes):
    pairs = (before.astype(int) * classes + after)[(before != after) & (after != OUTSIDE)]
    return np.bincount(pairs, minlength=classes**2).reshape(classes, classes)


@seeds(12)
def test_no_year_jumps_where_a_ramp_was_possible(seed, tmp_path):
    study = blank(10_000 + seed, tmp_path)
    rng, years, (zone, inside) = study.rng, study.years, some_zone(study)
    chosen, due = rng.integers(study.classes), rng.integers(6, 11)
    start = (study.start[inside] == chosen).sum()
    gain = rng.random() < 0.5
    aim = int(start + 0.6 * (inside.sum() - start) if gain else 0.3 * start)
    when = rng.choice(
        [f"by {years[due]}", f"from {years[due]}", f"from {years[2]} by {years[due]}"]
    )
    late = when.startswith(f"from {years[2]}")
    kinds = [f"redline {NAMES[chosen]} >=" if gain else f"cap {NAMES[chosen]} <="]
    kind = rng.choice(kinds + [f"target {NAMES[chosen]} ="] * late)
    # Another rule closes the zone, or slows its change, in some of the years before the deadline.
    first = rng.integers(1, due + 1)
    closed = np.arange(first, min(first + rng.integers(1, due - 2), due + 1))
    way = f"any -> {NAMES[chosen]}" if gain else f"{NAMES[chosen]} -> any"
    ban = rng.choice(["protect any", f"forbid {way}", f"cap {way} <= 1 km2 per year"])
    rules = [
        f"{kind} {aim} km2{zone} {when}",
        f"{ban}{zone} from {years[closed[0]]} until {years[closed[-1]]}",
    ]
    ruled, free = with_and_without(study, some_settings(study), rules)

    def progress(maps):
        return np.diff((maps[: due + 1, inside] == chosen).sum(axis=1)) * (1 if gain else -1)

    open_steps = len(set(range(1 + late, due + 1)) - set(closed))
    even = progress(ruled).clip(0).sum() / open_steps
    assert progress(ruled).max() <= max(1.5 * even, 2 * progress(free).max()) + ROUNDING, rules


@seeds(10, 38, 53)
def test_a_rule_that_has_ended_forces_nothing(seed, tmp_path):
    study = StudyWithAdditions(20_000 + seed, tmp_path, SHAPE, 5, classes=3 + seed % 2, rules=3)
    feasible_part(study)
    ended = study.years[-1]
    study.years = START + (study.years[1] - START) * np.arange(16)
    rules = [r.text + f" until {ended}" * (" until " not in r.text) for r in study.rules]
    ruled, _ = with_and_without(study, some_settings(study, demands=["markov"]), rules)
    mapped = flows_of(study.maps[START - INTERVAL].ravel(), study.start, study.classes)
    had = np.bincount(study.maps[START - INTERVAL].ravel()[study.start != OUTSIDE], minlength=5)
    rates = mapped / np.maximum(had[: study.classes, None], 1) / INTERVAL * (study.years[1] - START)
    # A period of six years also has the conversions that take two mapped intervals.
    rates += rates @ rates
    areas = totals(ruled[:, None], study.classes)
    for step in range(5, 15):
        most = 1.2 * rates * areas[max(step - INTERVAL, 0) : step + 1].max(axis=0)[:, None]
        assert (flows_of(*ruled[step : step + 2], study.classes) <= most + ROUNDING).all(), rules


@seeds(12)
def test_with_no_displacement_a_ban_never_leaves_less_of_what_it_protects(seed, tmp_path):
    study = blank(30_000 + seed, tmp_path, steps=12)
    rng, years, (zone, _) = study.rng, study.years, some_zone(study)
    kept, other = rng.permutation(study.classes)[:2]
    name = NAMES[kept]
    ban = rng.choice(
        [
            f"protect {name}",
            f"forbid {name} -> any",
            f"forbid {name} -> {NAMES[other]}",
            f"cap {name} -> any <= 1 km2 per year",
        ]
    )
    when = rng.choice(["", f" until {years[4]}", f" from {years[3]}"])
    ruled, free = with_and_without(study, some_settings(study, 0), [ban + zone + when])
    gap = (ruled == kept).sum(axis=1) - (free == kept).sum(axis=1)
    assert gap.min() >= -1, (ban + zone + when, gap)


@seeds(12)
def test_restoration_adds_what_it_says(seed, tmp_path):
    study = blank(40_000 + seed, tmp_path)
    rng, years, (zone, inside) = study.rng, study.years, some_zone(study)
    source = np.bincount(study.start[inside]).argmax()
    target = (source + rng.integers(1, study.classes)) % study.classes
    area, due = (
        int(rng.uniform(0.05, 0.25) * (study.start[inside] == source).sum()),
        rng.integers(3, 9),
    )
    when = rng.choice(["", f" from {years[2]}"])
    rule = f"target {NAMES[source]} -> {NAMES[target]} = {area} km2{zone}{when} by {years[due]}"
    ruled, free = with_and_without(study, some_settings(study), [rule])
    added = (ruled == target).sum(axis=1) - (free == target).sum(axis=1)
    # The trend cannot convert land that the target has taken, if too little of its class is left.
    spare = (free[:, inside] == source).sum(axis=1).min() > 1.5 * area
    assert np.abs(added[due:] - area).max() <= (ROUNDING if spare else area), (rule, added)
    stayed = (ruled[due:] == target).all(axis=0) & (ruled[:due] == source).any(axis=0) & inside
    assert stayed.sum() >= area


@seeds(6)
def test_holding_new_cells_does_not_uproot_the_old_ones(seed, tmp_path):
    study = RandomStudy(50_000 + seed, tmp_path, (40, 50), 15, classes=3 + seed % 2, rules=0)
    held = sorted(study.rng.permutation(study.classes)[: study.rng.integers(1, 4)])
    rule = f"hold [{', '.join(NAMES[each] for each in held)}] for 30 years"
    maps = with_and_without(study, some_settings(study), [rule])
    old = np.isin(study.start, held)
    ruled, free = (((each == study.start).all(axis=0) & old).sum() for each in maps)
    assert ruled >= free - 0.02 * old.sum() - ROUNDING, rule


@seeds(16)
def test_the_audit_claims_no_more_than_it_saw(seed, tmp_path):
    study = StudyWithAdditions(60_000 + seed, tmp_path, (12, 15), 8, classes=3 + seed % 3, rules=5)
    feasible_part(study)
    settings = [Rule(each, None) for each in some_settings(study)]
    path = study.write([*settings, *study.rules])
    assert_sound(study, simulate(path)[0])
    # Stopping early leaves some deadlines after the last year.
    study.years = study.years[: study.rng.integers(4, 10)]
    begun = [r for r in study.rules if year_after("from", r.text) <= study.years[-1]]
    path = study.write([*settings, *begun])
    for audit in audits(path):
        assert audit.verdict == (
            "not judged" if year_after("by", audit.rule) > study.years[-1] else "held"
        )
        zone = next((name for name in ("east", "high") if f" in {name}" in audit.rule), None)
        land = study.areas @ (study.layers[zone].ravel() == 1) if zone else study.areas.sum()
        areas = [audit.reached, audit.turned_away, audit.leap, sum(d.area for d in audit.detours)]
        assert 0 <= min(areas) <= max(areas) <= land, audit
        assert audit.turned_away <= (audit.turned_away_gross or land)


def year_after(word, text):
    return int(text.partition(f" {word} ")[2][:4] or 0)
