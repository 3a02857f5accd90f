"""Smooth ways to a deadline, which the planner follows wherever the hard rules let it."""

from dataclasses import replace

import numpy as np

from landlang.demand.counts import governed
from landlang.planner.constraints import TOLERANCE, Constraints, Limit
from landlang.planner.groups import CellGroups
from landlang.raster.tiled import Array
from landlang.study.rules import AreaBound, Target
from landlang.study.study import SimulationSpec


def with_ramps(
    constraints: Constraints, spec: SimulationSpec, land: CellGroups, abrupt: dict[int, Array]
) -> Constraints:
    """The book, plus the glides that set out in this step.

    They are the ramps of targets that begin late, and the parts, by limit, that are `abrupt`.
    """
    glides = []
    for index, limit in enumerate(constraints.limits):
        rule = spec.rules[limit.rule]
        if limit.soft or not (isinstance(rule, Target) or index in abrupt):
            continue
        first, due = int(governed(rule, spec, maps=True).argmax()), _due(limit)
        if first == land.step and first < due:
            by, end = limit.aim or (spec.years[due], limit.upper_bound[due])
            years = np.array([spec.start, *spec.years])[first : due + 1]
            gone, start = (years[1:] - years[0]) / (by - years[0]), land.standing(limit)
            ruled = np.isfinite(end) & abrupt.get(index, True)
            line = start + gone[:, None] * (np.where(ruled, end, 0) - start)
            upper_bound = np.full(limit.upper_bound.shape, np.inf)
            if isinstance(rule, AreaBound):
                line = np.maximum(line, end)
            upper_bound[first:due] = np.where(ruled, np.ceil(line - TOLERANCE), np.inf)
            glides.append(replace(limit, upper_bound=upper_bound, soft=True))
    return replace(constraints, limits=(*constraints.limits, *glides))


def rushed_deadlines(
    constraints: Constraints,
    spec: SimulationSpec,
    rules: list[int],
    before: CellGroups,
    after: CellGroups,
) -> dict[int, Array]:
    """By limit, the parts in which one of `rules` has just forced the land to meet its deadline.

    Left alone, demand would run on until the last year and then be undone at once.
    """
    found = {}
    for index, limit in enumerate(constraints.limits):
        rule = spec.rules[limit.rule]
        if limit.soft or limit.rule not in rules or not isinstance(rule, AreaBound):
            continue
        if governed(rule, spec, maps=True).argmax() < _due(limit) == before.step:
            upper_bound = limit.upper_bound[before.step]
            parts = (before.standing(limit) > upper_bound) & (
                after.standing(limit) > upper_bound - 2
            )
            if parts.any():
                found[index] = parts
    return found


def _due(limit: Limit) -> int:
    """The first step in which it is hard; past the last if there is none."""
    return int(np.append(np.isfinite(limit.upper_bound).any(axis=1), True).argmax())
