"""Groups of cells that the rules cannot tell apart.

The planner never looks at single cells. It counts the cells that have the same state, and such a
set of cells is a group. A state is everything that the rules know about a cell: its stratum, its
class, whether it has changed in this period, and one memory for each cell rule.

A memory is the number that a cell rule must remember about a cell, or 0 for nothing. For a ban that
covers detours, it is 1 + the class that the cell had when the ban began. For a minimum stay, it is
the first step in which the cell may change again.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from landlang.demand.counts import LandCounts
from landlang.planner.constraints import TOLERANCE, Constraints, Limit, MinimumStay, TransitionBan
from landlang.planner.rows import distinct_rows, sum_rows
from landlang.raster.tiled import Array

# The columns of a state table, which has one row for each group. MOVED is 1 if the cells have
# changed in this period. The memories follow, in the order of the cell rules.
STRATUM, CLASS, MOVED, FIRST_MEMORY = range(4)


@dataclass(frozen=True)
class CellGroups:
    """The land just before one step, as a table of groups."""

    step: int
    state: Array  # int64 [group, column]
    cells: Array  # int64 [group]: the number of cells
    area: Array  # [group], in nominal cells
    # By rule: the value [part] that its cumulative limit has reached in the earlier steps.
    sums: dict[int, Array] = field(default_factory=dict)

    @cached_property
    def strata(self) -> Array:
        return self.state[:, STRATUM].copy()

    @cached_property
    def classes(self) -> Array:
        return self.state[:, CLASS].copy()

    @cached_property
    def cell_area(self) -> Array:
        """The mean area of a cell in each group."""
        return self.area / np.maximum(self.cells, 1)

    def by_district(self, constraints: Constraints, amounts: Array) -> Array:
        """Return `amounts` [group, ...] summed by [district, class, ...]."""
        district, classes = constraints.district, constraints.classes
        row = district[self.strata] * classes + self.classes
        sums = sum_rows(row, amounts, (district.max() + 1) * classes)
        return sums.reshape(-1, classes, *amounts.shape[1:])

    def limit_value(self, limit: Limit) -> Array:
        """Return the limit's value in each part if no cell changes."""
        if limit.cumulative:
            return self.sums.get(limit.rule, np.zeros(limit.upper_bound.shape[1]))
        if limit not in self._values:
            staying = limit.at(self.step).diagonal()
            if (key := staying.tobytes()) not in self._counted:
                amounts = self.area * staying[self.classes]
                self._counted[key] = self.strata[amounts != 0], amounts[amounts != 0]
            self._values[limit] = limit.sum_by_part(*self._counted[key])
        return self._values[limit]

    @cached_property
    def _values(self) -> dict[Limit, Array]:
        """The values that were asked for before. Every trial of a step needs them again."""
        return {}

    @cached_property
    def _counted(self) -> dict[bytes, tuple[Array, Array]]:
        """The strata and amounts that a limit sums. All the redlines on one class share them."""
        return {}


@dataclass(frozen=True)
class Moves:
    """How many cells of each group change to each class in one step, and their area."""

    cells: Array  # int64 [group, class]
    area: Array  # [group, class]

    @cached_property
    def moving(self) -> Array:
        """The groups in which any cell moves. Among many strata, they are a small share."""
        return np.unique(np.flatnonzero(self.cells != 0) // self.cells.shape[1])

    def merged(self, merged_into: Array, groups: int) -> "Moves":
        """Return the moves of `groups` merged groups. `merged_into` comes from `merge_alike`."""
        cells, area = (
            sum_rows(merged_into[self.moving], amounts[self.moving], groups)
            for amounts in (self.cells, self.area)
        )
        return Moves(cells.astype(np.int64), area)

    def limit_value_after(self, groups: CellGroups, limit: Limit) -> Array:
        """Return the limit's value in each part if `groups` make these moves."""
        coefficients, moving = limit.at(groups.step), self.moving
        if (key := coefficients.tobytes()) not in self._increases:
            per_area = coefficients - coefficients.diagonal()[:, None]
            increase = (self.area[moving] * per_area[groups.classes[moving]]).sum(axis=1)
            self._increases[key] = groups.strata[moving], increase
        return groups.limit_value(limit) + limit.sum_by_part(*self._increases[key])

    @cached_property
    def _increases(self) -> dict[bytes, tuple[Array, Array]]:
        """The strata and amounts that the moves add to a limit, by its coefficients."""
        return {}

    def exceed(self, groups: CellGroups, limit: Limit) -> Array:
        """Return whether these moves exceed a limit, for each of its parts."""
        return self.limit_value_after(groups, limit) > limit.upper_bound[groups.step] + TOLERANCE


def groups_at_start(constraints: Constraints, counts: LandCounts) -> CellGroups:
    """Return the groups of the start map: one for each stratum and class that has cells.

    Group 0 comes before them and is empty. It stands for the land outside the study area.
    """
    cells, area = counts.cells[counts.start], counts.area[counts.start]
    strata, classes = np.nonzero(cells)
    state = np.zeros((1 + len(strata), FIRST_MEMORY + len(constraints.cell_rules)), np.int64)
    state[1:, STRATUM], state[1:, CLASS] = strata, classes
    sizes, areas = (np.append(0, table[strata, classes]) for table in (cells, area))
    return CellGroups(0, state_at_step(constraints, state, 0), sizes, areas)


def state_at_step(constraints: Constraints, state: Array, step: int) -> Array:
    """Return the state table with its memories brought up to date for the start of `step`.

    A ban on detours that begins now records each group's class. Expired memories become 0.
    """
    state = state.copy()
    for column, rule in enumerate(constraints.cell_rules, FIRST_MEMORY):
        if step >= constraints.steps or not rule.steps[step]:
            state[:, column] = 0
        elif isinstance(rule, MinimumStay):
            state[state[:, column] <= step, column] = 0
        elif rule.bans_detours and (step == 0 or not rule.steps[step - 1]):
            # Classes with the same bans are all recorded as the first of them, to save groups.
            first_alike = (rule.banned[:, None] == rule.banned[None]).all(axis=2).argmax(axis=1)
            memory_of = np.where(rule.banned.any(axis=1), first_alike + 1, 0)
            state[:, column] = memory_of[state[:, CLASS]] * rule.inside[state[:, STRATUM]]
    return state


def banned_by(
    rule: TransitionBan | MinimumStay, memory: Array, state: Array, step: int, classes: int
) -> Array:
    """Return bool [group, class]: the conversions that one cell rule bans in a step.

    `memory` is that rule's column of the state table.
    """
    if not rule.steps[step]:
        return np.zeros((len(state), classes), bool)
    if isinstance(rule, MinimumStay):
        banned = np.repeat(memory[:, None] > step, classes, axis=1)
    else:
        banned = rule.banned[state[:, CLASS]] & rule.inside[state[:, STRATUM], None]
        banned |= rule.banned[memory - 1] & (memory[:, None] > 0)
    return banned & (state[:, CLASS, None] != np.arange(classes))


def allowed_changes(constraints: Constraints, state: Array, step: int) -> Array:
    """Return bool [group, class]: the conversions that no cell rule bans in a step."""
    allowed = state[:, CLASS, None] != np.arange(constraints.classes)
    for column, rule in enumerate(constraints.cell_rules, FIRST_MEMORY):
        if rule.steps[step]:
            allowed &= ~banned_by(rule, state[:, column], state, step, constraints.classes)
    return allowed


def state_on_arrival(constraints: Constraints, state: Array, targets: Array, step: int) -> Array:
    """Return the state that each row of `state` has if it ends `step` in its class in `targets`."""
    sources, state = state[:, CLASS], state.copy()
    moved = sources != targets
    state[:, CLASS] = targets
    state[:, MOVED] |= moved
    for column, rule in enumerate(constraints.cell_rules, FIRST_MEMORY):
        if isinstance(rule, MinimumStay) and rule.steps[step]:
            must_stay = rule.classes[targets] & rule.inside[state[:, STRATUM]]
            if rule.sources is not None:
                must_stay &= rule.sources[sources]
            state[moved, column] = must_stay[moved] * rule.release_step[step]
    return state


def groups_after(constraints: Constraints, groups: CellGroups, moves: Moves) -> CellGroups:
    """Return the groups just before the next step.

    The old groups keep their numbers. One new group follows for each non-zero entry of `moves`.
    """
    moving = moves.moving
    rows, targets = np.nonzero(moves.cells[moving])
    sources = moving[rows]
    arrivals = state_on_arrival(constraints, groups.state[sources], targets, groups.step)
    cells = np.concatenate([groups.cells, moves.cells[sources, targets]])
    area = np.concatenate([groups.area, moves.area[sources, targets]])
    cells[moving] -= moves.cells[moving].sum(axis=1)
    area[moving] -= moves.area[moving].sum(axis=1)
    state = state_at_step(constraints, np.concatenate([groups.state, arrivals]), groups.step + 1)
    cumulative = (limit for limit in constraints.limits if limit.cumulative)
    sums = {limit.rule: moves.limit_value_after(groups, limit) for limit in cumulative}
    return CellGroups(groups.step + 1, state, cells, np.where(cells > 0, area, 0.0), sums)


def merge_alike(constraints: Constraints, groups: CellGroups) -> tuple[CellGroups, Array]:
    """Merge the groups that these constraints cannot tell apart, and drop the empty ones.

    Return the merged groups, and the new number of each old group. An empty group gets the number
    0. A rule that is switched off has no effect on the order of the merged groups.
    """
    profile, example = constraints.profiles()
    has_cells = groups.cells > 0
    state = groups.state.compress(has_cells, axis=0)
    state[:, STRATUM] = profile[state[:, STRATUM]]
    state[:, FIRST_MEMORY:] *= np.array([rule.steps.any() for rule in constraints.cell_rules], bool)
    state, index = distinct_rows(state)
    state[:, STRATUM] = example[state[:, STRATUM]]
    merged_into = np.zeros(len(has_cells), np.int64)
    merged_into[has_cells] = index
    cells = np.bincount(index, groups.cells[has_cells], len(state)).astype(np.int64)
    area = np.bincount(index, groups.area[has_cells], len(state))
    return CellGroups(groups.step, state, cells, area, groups.sums), merged_into
