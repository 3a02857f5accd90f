"""What the planner knows of the land: counts by stratum, and no positions."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from landlang.raster.tiled import Array
from landlang.study.demand import Markov
from landlang.study.expressions import Area, Expr
from landlang.study.node import walk
from landlang.study.rules import Rule, Scale, Zone
from landlang.study.study import SimulationSpec


@dataclass(frozen=True)
class LandCounts:
    """Areas are in nominal cells."""

    classes: int
    cell_area: float  # m2
    largest_cell: float  # the largest cell, or 0 if all are equal
    start: int
    cells: dict[int, Array]  # by year: [stratum, class]
    area: dict[int, Array]
    part: Callable[[Expr], Array]  # of a zone or a partition: [stratum], -1 outside
    scored: Array  # bool [stratum]: false where a hindcast holds the land still
    changes: dict[tuple[int, int], Array]  # by period: [stratum, source, target] in cells
    borders: Array  # [class, class]: cell sides shared on the start map
    observed: Array | None = None  # [class]: a hindcast's end totals

    def parts(self, zone: Zone | None) -> Array:
        return self.part(zone.expr) if zone else np.zeros(len(self.scored), np.int64)

    def measure(self, node: Area, scope: Array, latest: Array | None = None) -> Array:
        """m2 in each part of `scope`, or in the node's own zone. `latest` [stratum, class] stands
        for the start map when the node names no year."""
        if node.year is None and latest is not None:
            table = latest
        else:
            table = self.area[self.start if node.year is None else node.year]
        amounts = (table if node.classes is None else table[:, list(node.classes)]).sum(axis=1)
        if node.where == "scope":
            return np.bincount(scope + 1, amounts, max(scope.max(), 0) + 2)[1:] * self.cell_area
        inside = self.part(node.where) >= 0 if isinstance(node.where, Expr) else slice(None)
        return np.array([amounts[inside].sum() * self.cell_area])


def zones_of(spec: SimulationSpec) -> Iterator[tuple[Expr, bool]]:
    """Every zone that the planner must tell apart, and whether it is a partition."""
    for node in walk((spec.rules, spec.stocks, spec.class_demands)):
        if isinstance(node, Rule) and node.zone:
            yield node.zone.expr, node.zone.partition
        elif isinstance(node, Area) and isinstance(node.where, Expr):
            yield node.where, False
    if isinstance(spec.demand, Markov) and spec.demand.per:
        yield spec.demand.per.expr, True


def years_of(spec: SimulationSpec) -> set[int]:
    """The maps whose areas a course reads."""
    nodes = walk((spec.rules, spec.stocks, spec.class_demands))
    return {spec.start, *(n.year for n in nodes if isinstance(n, Area) and n.year is not None)}


def districts(spec: SimulationSpec, counts: LandCounts) -> Array:
    """[stratum]: land that has a demand of its own."""
    zones = [rule.zone for rule in spec.rules if isinstance(rule, Scale) and rule.zone]
    if isinstance(spec.demand, Markov) and spec.demand.per:
        zones.append(spec.demand.per)
    table = np.column_stack([~counts.scored, *(counts.parts(zone) for zone in zones)])
    return np.unique(table.astype(np.int64), axis=0, return_inverse=True)[1].ravel()


def governed(rule: Rule, spec: SimulationSpec, maps: bool = False) -> Array:
    """bool [step]: whether a rule governs each step's conversions, or with `maps` its result."""
    years = np.array(spec.years)
    began = years if maps else np.array([spec.start, *spec.years[:-1]]) + 1
    first = -np.inf if rule.first_year is None else rule.first_year
    return (years >= first) & (began <= (np.inf if rule.last_year is None else rule.last_year))


def conversions(classes: int, sources: tuple[int, ...], targets: tuple[int, ...]) -> Array:
    """bool [source, target]"""
    pairs = np.zeros((classes, classes), bool)
    pairs[np.ix_(sources, targets)] = True
    return pairs & ~np.eye(classes, dtype=bool)
