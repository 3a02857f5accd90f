"""Every sequence of classes that the rules let a cell go through, and the cheapest of them."""

import numpy as np

from landlang.planner.constraints import Constraints
from landlang.planner.groups import (
    CLASS,
    MOVED,
    STRATUM,
    CellGroups,
    allowed_changes,
    distinct_rows,
    state_at_step,
    state_on_arrival,
)
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


class PathGraph:
    """A layered graph. A node is a cell's class and memories before a step, and strata under the
    same bars share their nodes. `follow[node, class]` is the next node, or -1 if barred."""

    def __init__(self, constraints: Constraints, groups: CellGroups, horizon: int) -> None:
        self.horizon, self.groups = horizon, groups
        self._profile, example = constraints.likeness(with_limits=False)
        state, nodes = self._nodes(groups.state.copy())
        self.first = nodes
        follow, classes, edges, count = [], [], [], 0
        for step in range(groups.step, groups.step + horizon):
            edges.append(count + np.searchsorted(state[:, STRATUM], np.arange(len(example) + 1)))
            count += len(state)
            state[:, STRATUM] = example[state[:, STRATUM]]
            free = allowed_changes(constraints, state, step)
            free[np.arange(len(state)), state[:, CLASS]] = True
            sources, targets = np.nonzero(free)
            classes.append(state[:, CLASS])
            arrivals = state_on_arrival(constraints, state[sources], targets, step)
            state, nodes = self._nodes(state_at_step(constraints, arrivals, step + 1))
            follow.append(np.full(free.shape, -1, np.int64))
            follow[-1][sources, targets] = count + nodes
        self.follow, self.classes = np.concatenate(follow), np.concatenate(classes)
        self._edges, self._count = np.array(edges), count + len(state)

    def permits(self, group: Array, paths: Array) -> Array:
        node, fine = self.first[group], np.ones(len(group), bool)
        for classes in paths.T:
            node = self.follow[node, classes]
            fine &= node >= 0
            node = np.maximum(node, 0)
        return fine

    def cheapest(
        self, effects: Array, prices: Array, opening: Array, per_move: float
    ) -> tuple[Array, Array]:
        """For one cell of each kind, the cheapest path and its cost over that of staying.

        A conversion costs area x `effects[limit, a, b]` x `prices[stratum, step, limit]`, plus
        `per_move`, plus in the first step `opening[kind, b]`.
        """
        groups = self.groups
        order = np.argsort(groups.strata, kind="stable")
        graph = (self.follow, self.classes, self._edges, self._count, self._profile, self.first)
        land = (order, np.ascontiguousarray(groups.strata), groups.cell_area)
        return _cheapest(*graph, *land, effects, prices, opening, per_move)

    def _nodes(self, state: Array) -> tuple[Array, Array]:
        state[:, STRATUM], state[:, MOVED] = self._profile[state[:, STRATUM]], 0
        return distinct_rows(state)


@kernel
def _cheapest(
    follow: Array,
    class_of: Array,
    edges: Array,
    nodes: int,
    profile: Array,
    first: Array,
    order: Array,
    strata: Array,
    area: Array,
    effects: Array,
    prices: Array,
    opening: Array,
    per_move: float,
) -> tuple[Array, Array]:
    horizon, classes = edges.shape[0], follow.shape[1]
    paths, costs = np.empty((order.size, horizon), np.uint8), np.empty(order.size)
    value, choice = np.zeros(nodes), np.zeros(nodes, np.int64)
    cost, staying = np.zeros((classes, classes)), np.zeros(classes)
    solved = -1
    for group in order:
        stratum = strata[group]
        if stratum != solved:
            solved, shared = stratum, profile[stratum]
            staying[:] = 0
            for step in range(horizon - 1, -1, -1):
                for a in range(classes):
                    for b in range(classes):
                        cost[a, b] = 0.0 if a == b else per_move
                for limit in range(effects.shape[0]):
                    price = prices[stratum, step, limit]
                    if price != 0:
                        for a in range(classes):
                            for b in range(classes):
                                cost[a, b] += price * effects[limit, a, b]
                for a in range(classes):
                    staying[a] += cost[a, a]
                for node in range(edges[step, shared], edges[step, shared + 1]):
                    a = class_of[node]
                    best, chosen = cost[a, a] + value[follow[node, a]], a
                    for b in range(classes):
                        if follow[node, b] >= 0 and cost[a, b] + value[follow[node, b]] < best:
                            best, chosen = cost[a, b] + value[follow[node, b]], b
                    value[node], choice[node] = best, chosen
        node = first[group]
        a = class_of[node]
        best, chosen = np.inf, a
        for b in range(classes):
            if follow[node, b] >= 0:
                total = (cost[a, b] + value[follow[node, b]] - staying[a]) * area[group]
                if total + opening[group, b] < best:
                    best, chosen = total + opening[group, b], b
        costs[group] = best
        for step in range(horizon):
            paths[group, step] = chosen
            node = follow[node, chosen]
            chosen = choice[node]
    return paths, costs
