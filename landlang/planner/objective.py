"""The objective of one step: come near to demand's class totals first, and then to its flows."""

from typing import NamedTuple

import numpy as np

from landlang.demand.schedule import StepDemand
from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import MOVED, CellGroups, allowed_changes
from landlang.planner.solver.matrices import matrix_of
from landlang.planner.solver.path_plan import headroom
from landlang.planner.solver.programme import Objective
from landlang.raster.tiled import Array

# These are costs for each cell. Each is large enough to outweigh any chain of the smaller ones.
MISSED_TOTAL = 2e3
# With unequal cells it is lower. Otherwise a plan would swap many large cells for small ones, only
# to come a little nearer to the totals.
MISSED_TOTAL_IF_UNEQUAL = 5.0
UNSEEN = 100.0  # a conversion that the maps never showed
# The same, or many times more of a conversion than was mapped, where no trend excuses it.
ABSURD = 3 * MISSED_TOTAL
# More of a conversion that is not the trend's, if it would buy room under overlapping limits. One
# cell of forest that regrew under many redlines would let many cells be cleared.
OFFSET = 100 * MISSED_TOTAL
# A class is all but permanent if it loses land at under this share of the region's rate.
PERMANENT = 0.1
# If some total must be missed, a growing class that has lost a source takes other land instead.
DISPLACED = 5.0
AGAIN = 30.0  # a second change in one period
RELOCATED = 1e-2  # a change that the last trial placed in another group
# A flow is cut or raised in slices, and each slice costs more than the one before. So a shortfall
# or a surplus is shared among the flows in proportion. Cutting is cheaper than raising.
CUTS = np.linspace(0, 1, 9)
CUT_COSTS = np.linspace(1.0, 1.35, len(CUTS) - 1)
RISES = np.array([0, 0.125, 0.25, 0.5, 1, 2, 4, 8, 16, np.inf])
RISE_COSTS = np.linspace(3.0, 3.4, len(RISES) - 1)


class _ExtraCosts(NamedTuple):
    """Costs for each cell, by [district, source, target]."""

    unmapped: Array  # of a conversion that was never mapped, or of its last slice
    cut: Array
    beyond: Array  # of any more than is asked for


def objective_for(
    demand: StepDemand,
    constraints: Constraints,
    groups: CellGroups,
    previous: Array | None = None,
    split_off: Array | None = None,
    ruled: bool = False,
) -> Objective:
    """Return the objective, with one row for each total, each flow and each earlier move.

    `previous` [group, class] is what the last trial moved. The plan stays close to it, because the
    planner sees no potentials and should not decide where change goes. Groups that are `split_off`
    are the last to be given more change. `ruled` says whether any rule is enforced.
    """
    classes, district = constraints.classes, constraints.district[groups.strata]
    group, target = np.nonzero(groups.classes[:, None] != np.arange(classes))
    arc, home, flows = group * classes + target, district[group] * classes, demand.flows
    rows = _Rows(len(groups.cells), classes)

    gains = demand.totals - demand.present
    totals = rows.add(gains.ravel())
    rows.entries += [(1, home + target, arc), (-1, home + groups.classes[group], arc)]
    total = MISSED_TOTAL_IF_UNEQUAL if np.ptp(groups.cell_area) else MISSED_TOTAL
    displaced = DISPLACED * ((gains > 0) & _lost_a_source(constraints, groups, flows))
    rows.slacks += [(1, totals, np.inf, total + displaced.ravel()), (-1, totals, np.inf, total)]

    usual = np.maximum(demand.usual, flows)
    absurd = _absurd(demand, usual, gains) * ruled
    # A displaced class must gain elsewhere, and not hold back the classes that take its own land.
    backwards = (usual <= usual.swapaxes(1, 2)) & np.outer(~demand.stated, ~demand.stated)
    offsets = backwards & (ruled and _makes_room_twice(constraints, groups))
    extra = _ExtraCosts(*np.broadcast_arrays(absurd, displaced[..., None], OFFSET * offsets))
    rows.add_flows(groups, district, flows, usual, demand.implausibility, extra, whole=True)
    if split_off is not None:
        rows.cost[arc] += RELOCATED / 2 * split_off[group]
    if previous is not None:
        placed = np.flatnonzero(previous)
        trial = rows.add(previous.ravel()[placed])
        rows.entries.append((1, trial, placed))
        rows.slacks += [(1, trial, np.inf, RELOCATED), (-1, trial, np.inf, 0.0)]
    return rows.objective()


def flows_objective(
    groups: CellGroups, place: Array, flows: Array, usual: Array, implausibility: Array
) -> Objective:
    """Return an objective that asks for `flows` [place, source, target], and for no totals.

    `place` [group] says where each group lies. The flows need not be whole cells.
    """
    rows = _Rows(len(groups.cells), flows.shape[-1])
    extra = _ExtraCosts(0 * flows, 0 * flows, 0 * flows)
    rows.add_flows(groups, place, flows, usual, implausibility, extra, whole=False)
    return rows.objective()


def _lost_a_source(constraints: Constraints, groups: CellGroups, flows: Array) -> Array:
    """Return bool [district, class]: whether rules ban or cap one of its `flows` everywhere."""
    free = allowed_changes(constraints, groups.state, groups.step)
    for limit in constraints.limits:
        if limit.caps_flow and np.isfinite(limit.upper_bound[groups.step]).any():
            inside = limit.part[groups.strata, None] >= 0
            free &= ~(inside & (limit.at(groups.step)[groups.classes] > 0))
    return ((flows > 0) & (groups.by_district(constraints, free) == 0)).any(axis=1)


def _absurd(demand: StepDemand, usual: Array, gains: Array) -> Array:
    """Return the extra cost [district, source, target] of conversions that the maps do not show.

    To keep a trend's totals under rules, one may only give a growing class land that is not
    permanent. So no lake is drained because a rule adds a reservoir, and no town becomes farmland.
    """
    losses, land = usual.sum(axis=(0, 2)), demand.present.sum(axis=0)
    permanent = losses * land.sum() < PERMANENT * losses.sum() * land
    trend = np.outer(~demand.stated, ~demand.stated)
    return ABSURD * (trend & (permanent[:, None] | (gains <= 0)[:, None, :]))


def _makes_room_twice(constraints: Constraints, groups: CellGroups) -> Array:
    """Return bool [source, target]: whether converting some cell would make room in several zones.

    None counts while a limit is still to be reached, because that may need such conversions.
    """
    twice, inside, makes_room = np.zeros((constraints.classes,) * 2, bool), [], []
    rooms = headroom(constraints, groups, 1, allocating=True)
    for limit, (room,) in zip(constraints.limits, rooms, strict=True):
        if (room < -constraints.largest_cell - TOLERANCE).any():
            return twice
        if not limit.soft and np.ptp(limit.part):
            inside.append(np.append(np.isfinite(room), False)[limit.part])
            makes_room.append(limit.at(groups.step) < limit.at(groups.step).diagonal()[:, None])
    zones, tables = np.array(inside), np.reshape(makes_room, (-1, *twice.shape))
    for source, target in np.argwhere(tables.sum(axis=0) > 1):
        twice[source, target] = zones[tables[:, source, target]].sum(axis=0).max() > 1
    return twice


class _Rows:
    """An objective while it is built. An *arc* is a group and a class, as one flat index."""

    def __init__(self, groups: int, classes: int) -> None:
        self.classes, self.cost, self.values = classes, np.zeros(groups * classes), np.empty(0)
        self.entries: list[tuple] = []  # (sign, row, arc)
        self.slacks: list[tuple] = []  # (sign, row, upper bound, cost)

    def add(self, values: Array) -> Array:
        """Add a row for each value that is asked for, and return the numbers of those rows."""
        self.values = np.append(self.values, values)
        return np.arange(len(self.values) - len(values), len(self.values))

    def add_flows(
        self,
        groups: CellGroups,
        place: Array,
        flows: Array,
        usual: Array,
        implausibility: Array,
        extra: _ExtraCosts,
        whole: bool,
    ) -> None:
        """Add a row for each flow that has a `usual` size. Any other conversion has a cost."""
        classes, source, seen = self.classes, groups.classes, np.flatnonzero(usual)
        group, target = np.nonzero(source[:, None] != np.arange(classes))
        arc = group * classes + target
        flow = (place[group] * classes + source[group]) * classes + target
        familiar = usual.ravel()[flow] > 0
        self.cost[arc] = ~familiar * UNSEEN * (1 + implausibility[source[group], target] / 4)
        self.cost[arc] += ~familiar * (extra.unmapped + extra.beyond).ravel()[flow]
        self.cost[arc] += AGAIN * groups.state[group, MOVED]

        asked, rounded = flows.ravel()[seen], np.round if whole else np.asarray
        rows = self.add(asked)
        self.entries.append((1, rows[np.searchsorted(seen, flow[familiar])], arc[familiar]))
        cuts = np.diff(rounded(asked[:, None] * CUTS))
        rises = np.diff(rounded(usual.ravel()[seen, None] * RISES))
        self.slacks.append((1, rows[:, None], cuts, CUT_COSTS + extra.cut.ravel()[seen, None]))
        costs = RISE_COSTS + extra.unmapped.ravel()[seen, None] * np.isinf(RISES[1:])
        costs += extra.beyond.ravel()[seen, None]
        self.slacks.append((-1, rows[:, None], rises, costs))

    def objective(self) -> Objective:
        sign, row, width, price = _columns(self.slacks)
        sign, row, width, price = (column[width > 0] for column in (sign, row, width, price))
        signs, rows, arcs = _columns(self.entries)
        height, slacks = len(self.values), np.arange(len(row))
        return Objective(
            self.cost.reshape(-1, self.classes),
            matrix_of(signs, rows, arcs, (height, self.cost.size)),
            self.values,
            matrix_of(sign, row, slacks, (height, len(row))),
            width,
            price,
        )


def _columns(blocks: list[tuple]) -> list[Array]:
    """Broadcast the fields of each block, and return one flat array for each field."""
    flat = [[field.ravel() for field in np.broadcast_arrays(*block)] for block in blocks]
    return [np.concatenate(column) for column in zip(*flat, strict=True)]
