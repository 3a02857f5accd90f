"""The change that rules leave if none of it moves elsewhere, as under `displace = 0 %`.

The planner cannot know where the trend would put its change. That is taken from the *twin*: the
same run without rules. Each group is asked for what the twin's like cells did in the same step. The
rules then cut or raise those flows where they are, and nothing makes up for it.

The run with the rules could not tell this by itself. A protected cell with a high potential would
be refused there in every year, and so be counted many times.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from landlang.demand.departure import on_other_land
from landlang.demand.schedule import StepDemand
from landlang.planner.constraints import Constraints
from landlang.planner.groups import MOVED, CellGroups, Moves, allowed_changes, merge_alike
from landlang.planner.objective import flows_objective
from landlang.planner.rows import distinct_rows
from landlang.planner.solver.programme import Programme
from landlang.raster.tiled import Array


class TwinStep(NamedTuple):
    """One step of the twin. Its groups have the memories that the rules would give them."""

    groups: CellGroups
    moves: Moves


def asked_of_groups(
    constraints: Constraints, groups: CellGroups, twin: TwinStep, rates: Array, kept: Array
) -> Array:
    """Return the cells [group, class] that would convert if each group did as in the twin.

    `groups` come from `merge_alike` with these constraints. `rates` [district, source, target] and
    `kept` are as for `on_other_land`.
    """
    theirs, member = merge_alike(constraints, twin.groups)
    moves = twin.moves.merged(member, len(theirs.cells)).cells
    states, row = distinct_rows(np.concatenate([groups.state, theirs.state]))
    own, other = np.split(row, [len(groups.cells)])
    land, flows = np.zeros(len(states)), np.zeros((len(states), constraints.classes))
    land[other], flows[other] = theirs.cells, moves
    rates = rates[constraints.district[groups.strata], groups.classes]
    rates = rates * (groups.state[:, MOVED, None] == 0)
    asked = on_other_land(flows[own], land[own], groups.cells - land[own], rates, kept)
    return asked * np.minimum(groups.cells / np.maximum(asked.sum(axis=1), 1e-30), 1)[:, None]


def left_in_place(
    constraints: Constraints, groups: CellGroups, asked: Array, demand: StepDemand, horizon: int
) -> Array:
    """Return the flows [district, source, target] that keep the rules, and are nearest to `asked`.

    `asked` is by [group, class]. The flows leave a plan for `horizon` steps.
    """
    asked = asked * allowed_changes(constraints, groups.state, groups.step)
    moves = Moves(asked, asked * groups.cell_area[:, None])
    if horizon == 1 and not any(moves.exceed(groups, limit).any() for limit in constraints.limits):
        return groups.by_district(constraints, asked)

    profile, example = constraints.profiles()
    by_profile = replace(constraints, district=profile)
    flows, cells = (groups.by_district(by_profile, each) for each in (asked, groups.cells))
    rates = demand.usual / np.maximum(demand.present, 1)[..., None]
    usual = np.maximum(flows, rates[constraints.district[example]] * cells[..., None])
    objective = flows_objective(groups, profile[groups.strata], flows, usual, demand.implausibility)
    programme = Programme(constraints, groups, horizon, objective)
    group, target = np.nonzero(asked)
    programme.add_paths(group, np.repeat(target[:, None], horizon, axis=1))
    programme.solve_relaxed()
    return groups.by_district(constraints, programme.plan.first_moves(groups, constraints.classes))
