"""Cells gathered by everything that the rules can know about them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from landlang.demand.counts import LandCounts
from landlang.planner.constraints import Constraints, Limit, MinimumStay, TransitionBan
from landlang.raster.tiled import Array

# Columns of a table of facts. After them comes one for each of the book's memories: for a bar that
# stops detours, 1 + the cell's class when it began; for a hold, the step of release. 0 is none.
STRATUM, CLASS, MOVED, MEMORY = range(4)


@dataclass(frozen=True)
class CellGroups:
    """The land just before one step."""

    step: int
    state: Array  # int64 [kind, column]
    cells: Array  # int64 [kind]
    area: Array  # [kind]

    @property
    def strata(self) -> Array:
        return self.state[:, STRATUM]

    @property
    def classes(self) -> Array:
        return self.state[:, CLASS]

    @cached_property
    def cell_area(self) -> Array:
        return self.area / np.maximum(self.cells, 1)

    def standing(self, limit: Limit) -> Array:
        """[part]: what a limit measures if nothing changes."""
        return limit.tally(self.strata, self.area * limit.effect[self.classes, self.classes])


@dataclass(frozen=True)
class Moves:
    """[kind, class]: the cells that change in one step, and their area."""

    cells: Array
    area: Array

    def merged(self, member: Array, groups: int) -> "Moves":
        cells = np.zeros((groups, self.cells.shape[1]), np.int64)
        area = np.zeros(cells.shape)
        np.add.at(cells, member, self.cells)
        np.add.at(area, member, self.area)
        return Moves(cells, area)

    def measured(self, groups: CellGroups, limit: Limit) -> Array:
        """[part]: what a limit measures after these moves."""
        change = limit.effect - np.diag(limit.effect)[:, None]
        moved = (self.area * change[groups.classes]).sum(axis=1)
        return groups.standing(limit) + limit.tally(groups.strata, moved)


def groups_at_start(constraints: Constraints, counts: LandCounts) -> CellGroups:
    """Kind 0 is empty: it stands for land outside the region."""
    cells, area = counts.cells[counts.start], counts.area[counts.start]
    strata, classes = np.nonzero(cells)
    state = np.zeros((1 + len(strata), MEMORY + len(constraints.cell_rules)), np.int64)
    state[1:, STRATUM], state[1:, CLASS] = strata, classes
    sizes, areas = (np.append(0, table[strata, classes]) for table in (cells, area))
    return CellGroups(0, state_at_step(constraints, state, 0), sizes, areas)


def state_at_step(constraints: Constraints, state: Array, step: int) -> Array:
    """The facts as `step` opens: bars that begin take note of classes, and spent memories go."""
    state = state.copy()
    for column, item in enumerate(constraints.cell_rules, MEMORY):
        if step >= constraints.steps or not item.steps[step]:
            state[:, column] = 0
        elif isinstance(item, MinimumStay):
            state[state[:, column] <= step, column] = 0
        elif item.detours and (step == 0 or not item.steps[step - 1]):
            # Sources with the same bars need no telling apart.
            same = (item.barred[:, None] == item.barred[None]).all(axis=2).argmax(axis=1)
            marks = np.where(item.barred.any(axis=1), same + 1, 0)
            state[:, column] = marks[state[:, CLASS]] * item.inside[state[:, STRATUM]]
    return state


def banned_by(
    item: TransitionBan | MinimumStay, memory: Array, state: Array, step: int, classes: int
) -> Array:
    """bool [kind, class]: the changes that one rule bars in a step."""
    if not item.steps[step]:
        return np.zeros((len(state), classes), bool)
    if isinstance(item, MinimumStay):
        barred = np.repeat(memory[:, None] > step, classes, axis=1)
    else:
        barred = item.barred[state[:, CLASS]] & item.inside[state[:, STRATUM], None]
        barred |= item.barred[memory - 1] & (memory[:, None] > 0)
    return barred & (state[:, CLASS, None] != np.arange(classes))


def allowed_changes(constraints: Constraints, state: Array, step: int) -> Array:
    """bool [kind, class]: the changes that may happen in a step."""
    free = state[:, CLASS, None] != np.arange(constraints.classes)
    for column, item in enumerate(constraints.cell_rules, MEMORY):
        if item.steps[step]:
            free &= ~banned_by(item, state[:, column], state, step, constraints.classes)
    return free


def state_on_arrival(constraints: Constraints, state: Array, targets: Array, step: int) -> Array:
    """The facts of cells that end `step` in the classes `targets`."""
    moved = state[:, CLASS] != targets
    state = state.copy()
    state[:, CLASS] = targets
    state[:, MOVED] |= moved
    for column, item in enumerate(constraints.cell_rules, MEMORY):
        if isinstance(item, MinimumStay) and item.steps[step]:
            held = item.classes[targets] & item.inside[state[:, STRATUM]]
            state[moved, column] = held[moved] * item.release[step]
    return state


def groups_after(constraints: Constraints, groups: CellGroups, moves: Moves) -> CellGroups:
    """The land before the next step: the same kinds, then one for each move."""
    sources, targets = np.nonzero(moves.cells)
    arrivals = state_on_arrival(constraints, groups.state[sources], targets, groups.step)
    cells = np.concatenate([groups.cells - moves.cells.sum(axis=1), moves.cells[sources, targets]])
    area = np.concatenate([groups.area - moves.area.sum(axis=1), moves.area[sources, targets]])
    state = state_at_step(constraints, np.concatenate([groups.state, arrivals]), groups.step + 1)
    return CellGroups(groups.step + 1, state, cells, np.where(cells > 0, area, 0.0))


def merge_alike(constraints: Constraints, groups: CellGroups) -> tuple[CellGroups, Array]:
    """Merge the kinds that a book treats alike and drop the empty ones, in an order that no rule
    struck out can affect. Also returns where each went; the empty ones point at kind 0."""
    rank, example = constraints.likeness()
    live = groups.cells > 0
    state = groups.state[live]
    state[:, STRATUM] = rank[state[:, STRATUM]]
    state[:, MEMORY:] *= np.array([item.steps.any() for item in constraints.cell_rules], bool)
    state, index = distinct_rows(state)
    state[:, STRATUM] = example[state[:, STRATUM]]
    member = np.zeros(len(live), np.int64)
    member[live] = index
    cells = np.bincount(index, groups.cells[live], len(state)).astype(np.int64)
    return CellGroups(
        groups.step, state, cells, np.bincount(index, groups.area[live], len(state))
    ), member


def distinct_rows(table: Array) -> tuple[Array, Array]:
    """The sorted distinct rows of a table of counts, and each row's place among them.

    `np.unique(axis=0)` gives the same, many times more slowly.
    """
    code = np.zeros(len(table), np.int64)
    for column in table.T:
        size = int(column.max(initial=0)) + 1
        if int(code.max(initial=0)) >= 2**62 // size:
            code = np.unique(code, return_inverse=True)[1]
        code = code * size + column
    _, first, index = np.unique(code, return_index=True, return_inverse=True)
    return table[first], index
