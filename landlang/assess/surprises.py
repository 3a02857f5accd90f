"""Finding places that change far faster than they were ever mapped to, and what makes them."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from landlang.assess import wording
from landlang.assess.schema.ranges import Surprise
from landlang.assess.schema.scenario import RuleAudit, ScenarioSummary
from landlang.assess.wording import listed, number, percent
from landlang.raster.tiled import Array
from landlang.study.demand import Markov, Matrix, Responsive
from landlang.study.node import describe
from landlang.study.rules import AreaBound, Prefer, Rule, Scale, Target
from landlang.study.study import LandClass, Scenario

# A surprise is at least this many times the fastest mapped change.
TIMES = 3
# It also covers at least this share of its place, and this many cells.
LEAST_SHARE, LEAST_CELLS = 0.02, 25
# A place has become the last refuge of a class if its share of that class grew by this factor.
CROWDING = 1.25
SENTENCES = 4


class Outcome(NamedTuple):
    scenario: Scenario
    areas: Array  # [run, place, year, class]; the first place is the region


class _Change(NamedTuple):
    place: int
    land_class: int
    first: int  # the indices of its years
    last: int

    def by_run(self, areas: Array) -> Array:
        return np.subtract(*areas[:, self.place, [self.last, self.first], self.land_class].T)


@dataclass(frozen=True)
class SurpriseFinder:
    own: Outcome
    reference: Outcome | None  # counted in the same places
    rules: Sequence[RuleAudit]
    places: Sequence[tuple[str, str]]
    fastest: Array  # [loss or gain, place, class]: the most that was mapped in a year
    classes: Sequence[LandClass]
    cell_area: float

    def find(self, periods: Sequence[int]) -> list[Surprise]:
        """Return the greatest surprise of each place, the greatest first.

        `periods` has the first step of each period.
        """
        scenario, areas = self.own.scenario, self.own.areas[0]
        years = np.array([scenario.start, *scenario.years])
        spans = list(pairwise([*periods, len(years) - 1]))
        change = np.stack([areas[:, b] - areas[:, a] for a, b in spans], axis=1)
        lengths = np.array([years[b] - years[a] for a, b in spans])[:, None]
        usual = np.where(change > 0, self.fastest[1, :, None], self.fastest[0, :, None]) * lengths
        least = np.maximum(LEAST_SHARE * areas[:, 0].sum(axis=1), LEAST_CELLS * self.cell_area)
        surprising = (np.abs(change) >= TIMES * usual) & (np.abs(change) >= least[:, None, None])
        excess = np.where(surprising, np.abs(change) - usual, 0)
        found = []
        for place in np.flatnonzero(surprising.any(axis=(1, 2))).tolist():
            span, c = map(int, np.unravel_index(excess[place].argmax(), excess.shape[1:]))
            zone, part = self.places[place]
            found.append(
                Surprise(
                    zone=zone,
                    part=part or None,
                    land_class=self.classes[c].name,
                    period=years[list(spans[span])].tolist(),
                    change=round(change[place, span, c], 9),
                    most_mapped=round(usual[place, span, c], 9),
                    cause=self._cause(_Change(place, c, *spans[span]), usual[place, span, c]),
                )
            )
        return sorted(found, key=lambda each: each.most_mapped - abs(each.change))

    def _cause(self, change: _Change, usual: float) -> str:
        by_run = change.by_run(self.own.areas)
        own, other = self.own.scenario, self.reference
        if np.median(by_run * np.sign(by_run[0])) <= usual:
            return "the luck of this run: in most runs it is no faster than was mapped"
        if other and own.years[: change.last] == other.scenario.years[: change.last]:
            shared = change.by_run(other.areas)[0] / by_run[0] > 0.5
            if not shared and (differences := list(self._differences(other.scenario))):
                return f"how it differs from {other.scenario.name}: {listed(differences)}"
        forcing = [
            rule
            for rule, audit in zip(own.rules, self.rules, strict=True)
            if _forces(rule, audit, change.land_class, by_run[0] > 0)
        ]
        if forcing:
            return listed(f"`{rule.text}`" for rule in forcing)
        return self._cause_in_demand(change, by_run[0])

    def _differences(self, other: Scenario) -> Iterator[str]:
        """Yield each assumption that the scenario has, and its reference does not."""
        own, shared = self.own.scenario, [describe(rule) for rule in other.rules]
        for rule, audit in zip(own.rules, self.rules, strict=True):
            if describe(rule) not in shared and (audit.binds or isinstance(rule, Scale | Prefer)):
                moves = rule.zone and audit.turned_away and own.displace
                displace = f" (with `displace = {percent(own.displace)}`)" if moves else ""
                yield f"`{rule.text}`{displace}"
        yield from (f"lifting `{rule.text}`" for rule in own.lifted if rule not in other.lifted)
        overridden = [describe(each) for each in other.overrides]
        for driver in own.overrides:
            if describe(driver) not in overridden:
                yield f"its driver `{driver.name}`"
        if describe((own.demand, own.stocks, own.class_demands)) != describe(
            (other.demand, other.stocks, other.class_demands)
        ):
            yield "its demand"
        if describe(own.model) != describe(other.model):
            yield f"its model `{own.model.name}`"

    def _cause_in_demand(self, change: _Change, amount: float) -> str:
        own, c = self.own.scenario, change.land_class
        areas, label, demand = self.own.areas[0], self.classes[c].label, wording.demand(own.demand)
        years = [own.start, *own.years]
        if any(each.land_class == c for each in own.class_demands):
            return f"the line `demand {self.classes[c].name} = ...`"
        regional = (areas[0, change.last, c] - areas[0, change.first, c]) * np.sign(amount)
        usual = self.fastest[int(amount > 0), 0, c] * (years[change.last] - years[change.first])
        if not change.place or regional > TIMES / 2 * usual:
            return f"the demand ({demand}), which is faster than any mapped change in the region"
        was, now = (
            areas[change.place, y, c] / max(areas[0, y, c], 1e-30) for y in (0, change.first)
        )
        if amount < 0 and now >= CROWDING * was:
            left = f"by {years[change.first]}, {percent(now)} of that is here"
            left += f", against {percent(was)} in {own.start}"
            if isinstance(own.demand, Markov | Matrix):
                return (
                    f"the demand ({demand}). It converts a fixed share of all {label}, however "
                    f"unsuitable, and {left}. With `demand = responsive()`, change slows as "
                    "suitable land runs out"
                )
            if not isinstance(own.demand, Responsive):
                return f"the demand ({demand}). It takes {label} wherever any is left, and {left}"
        if (
            any(r.zone and a.turned_away for r, a in zip(own.rules, self.rules, strict=True))
            and own.displace
        ):
            moved = f", and `displace = {percent(own.displace)}` moves barred change to such places"
        else:
            moved = ""
        return (
            f"the model `{own.model.name}`: it assumes that change spreads to land like this{moved}"
        )


def _forces(rule: Rule, audit: RuleAudit, land_class: int, gain: bool) -> bool:
    """Return whether a rule may have made a class gain or lose land."""
    if isinstance(rule, Target):
        return True
    if isinstance(rule, AreaBound) and audit.binds:
        return (land_class in rule.classes) == (gain == (rule.kind == "redline")) and bool(rule.by)
    return (
        isinstance(rule, Scale) and rule.factor > 1 and land_class in (*rule.sources, *rule.targets)
    )


def sentences(
    summaries: Mapping[str, ScenarioSummary], classes: Sequence[LandClass], unit: str
) -> list[str]:
    """Return the greatest surprises in words. One that several scenarios share appears once."""
    labels = {each.name: each.label for each in classes}
    alike: dict[tuple[object, ...], list[tuple[str, Surprise]]] = defaultdict(list)
    for name, scenario in summaries.items():
        for each in scenario.surprises:
            alike[each.zone, each.part, each.land_class, each.cause].append((name, each))
    groups = sorted(
        alike.values(), key=lambda group: group[0][1].most_mapped - abs(group[0][1].change)
    )
    # Each scenario's greatest surprise comes before any second one.
    groups.sort(key=lambda group: summaries[group[0][0]].surprises[0] is not group[0][1])
    found = []
    for (name, each), *others in groups[:SENTENCES]:
        verb, noun = ("gains", "gain") if each.change > 0 else ("loses", "loss")
        past = f"No such {noun} was ever mapped there."
        if each.most_mapped:
            past = (
                f"That is {abs(each.change) / each.most_mapped:,.0f} times its fastest mapped "
                f"{noun}, which was {number(each.most_mapped)} {unit} in as many years."
            )
        also = f" The same happens in {listed(other for other, _ in others)}." if others else ""
        found.append(
            f"In {name}, {wording.place(each.zone, each.part)} {verb} {number(abs(each.change))} "
            f"{unit} of {labels[each.land_class]} in {wording.period(each.period)}. {past} "
            f"The cause is {each.cause}.{also}"
        )
    return found
