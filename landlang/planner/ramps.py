"""A ramp is a straight line from today's area to the area that a deadline asks for.

If forest must grow from 100 to 150 cells in five years, its ramp is 110, 120, 130 and 140. A ramp
is a soft limit: the planner follows it as far as the rules allow.
"""

from dataclasses import replace

import numpy as np

from landlang.demand.counts import governed
from landlang.planner.constraints import TOLERANCE, Constraints, Limit
from landlang.planner.groups import CellGroups
from landlang.raster.tiled import Array
from landlang.study.rules import AreaBound, Target
from landlang.study.study import SimulationSpec

# By the index of a limit, bool [part]: where its deadline was met in one jump, at the last moment.
RushedDeadlines = dict[int, Array]


def with_ramps(
    constraints: Constraints, spec: SimulationSpec, land: CellGroups, rushed: RushedDeadlines
) -> Constraints:
    """Return the constraints, with a ramp added for each deadline whose approach starts now.

    A target that begins late always gets a ramp. A redline or a cap gets one only in the parts
    where an earlier attempt `rushed` it.
    """
    ramps = []
    for index, limit in enumerate(constraints.limits):
        rule = spec.rules[limit.rule]
        if limit.soft or not (isinstance(rule, Target) or index in rushed):
            continue
        first, due = int(governed(rule, spec, maps=True).argmax()), _due_step(limit)
        if first == land.step and first < due:
            by, end = limit.deadline or (spec.years[due], limit.upper_bound[due])
            years = np.array([spec.start, *spec.years])[first : due + 1]
            progress, start = (years[1:] - years[0]) / (by - years[0]), land.limit_value(limit)
            ramped = np.isfinite(end) & rushed.get(index, True)
            line = start + progress[:, None] * (np.where(ramped, end, 0) - start)
            if isinstance(rule, AreaBound):
                line = np.maximum(line, end)
            upper_bound = np.full(limit.upper_bound.shape, np.inf)
            upper_bound[first:due] = np.where(ramped, np.ceil(line - TOLERANCE), np.inf)
            ramps.append(replace(limit, upper_bound=upper_bound, soft=True))
    return replace(constraints, limits=(*constraints.limits, *ramps))


def rushed_deadlines(
    constraints: Constraints,
    spec: SimulationSpec,
    rules: list[int],
    before: CellGroups,
    after: CellGroups,
) -> RushedDeadlines:
    """Return the deadlines of `rules` that forced the land to change in this step.

    Without a ramp, demand runs on until the year of the deadline, and is then undone at once.
    """
    found = {}
    for index, limit in enumerate(constraints.limits):
        rule = spec.rules[limit.rule]
        if limit.soft or limit.rule not in rules or not isinstance(rule, AreaBound):
            continue
        if governed(rule, spec, maps=True).argmax() < _due_step(limit) == before.step:
            bound = limit.upper_bound[before.step]
            parts = (before.limit_value(limit) > bound) & (after.limit_value(limit) > bound - 2)
            if parts.any():
                found[index] = parts
    return found


def _due_step(limit: Limit) -> int:
    """Return the first step in which a limit applies, or the number of steps if there is none."""
    return int(np.append(np.isfinite(limit.upper_bound).any(axis=1), True).argmax())
