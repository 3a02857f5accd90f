"""A surprise is a place that changes far faster than it was ever mapped to."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

import numpy as np

from landlang.assess import wording
from landlang.assess.schema.ranges import Surprise
from landlang.assess.schema.scenario import ScenarioSummary
from landlang.assess.surprise_causes import Causes, FastChange
from landlang.assess.wording import listed, number
from landlang.raster.tiled import Array
from landlang.study.study import LandClass

# A surprise is at least this many times the fastest mapped change.
TIMES = 3
# It also covers at least this share of its place, and this many cells.
LEAST_SHARE, LEAST_CELLS = 0.02, 25
SENTENCES = 3


def find_surprises(
    causes: Causes,
    places: Sequence[tuple[str, str]],
    periods: Sequence[int],
    fastest: Array,
    cell_area: float,
) -> list[Surprise]:
    """Return each place's greatest surprise in the first run, the greatest first.

    `periods` has the first step of each period. `fastest` [loss or gain, place, class] is the most
    that was mapped in a year. It is gross change, so a class that comes and goes is no surprise.
    """
    scenario, areas = causes.own.scenario, causes.own.areas[0]
    years = np.array([scenario.start, *scenario.years])
    spans = list(pairwise([*periods, len(years) - 1]))
    change = np.stack([areas[:, b] - areas[:, a] for a, b in spans], axis=1)
    mapped = fastest[:, :, None] * np.array([years[b] - years[a] for a, b in spans])[:, None]
    usual, size = np.where(change > 0, mapped[1], mapped[0]), np.abs(change)
    least = np.maximum(LEAST_SHARE * areas[:, 0].sum(axis=1), LEAST_CELLS * cell_area)
    excess = np.where((size >= TIMES * usual) & (size >= least[:, None, None]), size - usual, 0)
    found = []
    for place in np.flatnonzero(excess.any(axis=(1, 2))).tolist():
        span, c = map(int, np.unravel_index(excess[place].argmax(), excess.shape[1:]))
        (zone, part), amount = places[place], change[place, span, c]
        fast = FastChange(place, zone, c, *spans[span], mapped[int(amount > 0), :, span, c])
        found.append(
            Surprise(
                zone=zone,
                part=part or None,
                land_class=causes.classes[c].name,
                period=years[list(spans[span])].tolist(),
                change=round(amount, 9),
                most_mapped=round(usual[place, span, c], 9),
                cause=causes.of(fast),
            )
        )
    return sorted(found, key=_smallness)


def sentences(
    summaries: Mapping[str, ScenarioSummary], classes: Sequence[LandClass], unit: str
) -> list[str]:
    """Return the greatest surprises in words. One that several scenarios share appears once."""
    alike: dict[tuple[object, ...], list[tuple[str, int, Surprise]]] = defaultdict(list)
    for name, scenario in summaries.items():
        # Two zones may be the same land.
        distinct = {(s.land_class, s.period, s.change): s for s in reversed(scenario.surprises)}
        for rank, each in enumerate(sorted(distinct.values(), key=_smallness)):
            alike[each.zone, each.part, each.land_class, each.cause].append((name, rank, each))
    # Each scenario's greatest surprise comes before any second one.
    groups = sorted(alike.values(), key=lambda group: (group[0][1] > 0, _smallness(group[0][2])))
    labels, found = {each.name: each.label for each in classes}, []
    for (name, _, each), *others in groups[:SENTENCES]:
        verb, noun = ("gains", "gain") if each.change > 0 else ("loses", "loss")
        past = f"No such {noun} was ever mapped there."
        if each.most_mapped:
            past = (
                f"That is {abs(each.change) / each.most_mapped:,.0f} times its fastest mapped "
                f"{noun}, which was {number(each.most_mapped)} {unit} in as many years."
            )
        also = f" It is much the same in {listed(name for name, _, _ in others)}." if others else ""
        found.append(
            f"In {name}, {wording.place(each.zone, each.part)} {verb} {number(abs(each.change))} "
            f"{unit} of {labels[each.land_class]} in {wording.period(each.period)}. {past} "
            f"The cause is {each.cause}.{also}"
        )
    return found


def _smallness(surprise: Surprise) -> float:
    return surprise.most_mapped - abs(surprise.change)
