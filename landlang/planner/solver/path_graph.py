"""A graph of all the paths that the cell rules allow, and a search for the cheapest path.

A node is a state that a cell can have just before a step. An arc is a class that the cell may have
after that step, and leads to a node of the next step. A banned conversion has no arc, so every walk
through the graph keeps the cell rules. The graph stays small although the paths are very many,
because paths that reach the same state share a node.
"""

import numpy as np

from landlang.planner.constraints import Constraints
from landlang.planner.groups import (
    CLASS,
    MOVED,
    STRATUM,
    CellGroups,
    allowed_changes,
    state_at_step,
    state_on_arrival,
)
from landlang.planner.rows import distinct_rows
from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


class PathGraph:
    """The allowed paths of `groups` over the next `horizon` steps.

    `start_node[group]` is where a group's paths begin, and `class_of[node]` is a node's class.
    `next_node[node, class]` is where an arc leads, or -1 if the conversion is banned. Strata share
    their nodes if they have the same profile, that is, if the same cell rules apply in them.
    """

    def __init__(self, constraints: Constraints, groups: CellGroups, horizon: int) -> None:
        self.horizon, self.groups = horizon, groups
        self._profile, example = constraints.profiles(with_limits=False)
        state, nodes = self._distinct_nodes(groups.state.copy())
        self.start_node = nodes
        next_node, class_of, offsets, count = [], [], [], 0
        for step in range(groups.step, groups.step + horizon):
            # Nodes are sorted by step and then by profile. Record where each profile begins.
            offsets.append(count + np.searchsorted(state[:, STRATUM], np.arange(len(example) + 1)))
            count += len(state)
            state[:, STRATUM] = example[state[:, STRATUM]]
            allowed = allowed_changes(constraints, state, step)
            allowed[np.arange(len(state)), state[:, CLASS]] = True  # A cell may always stay.
            sources, targets = np.nonzero(allowed)
            class_of.append(state[:, CLASS])
            arrivals = state_on_arrival(constraints, state[sources], targets, step)
            state, nodes = self._distinct_nodes(state_at_step(constraints, arrivals, step + 1))
            next_node.append(np.full(allowed.shape, -1, np.int64))
            next_node[-1][sources, targets] = count + nodes
        self.next_node, self.class_of = np.concatenate(next_node), np.concatenate(class_of)
        self._offsets, self._node_count = np.array(offsets), count + len(state)

    def allows(self, group: Array, paths: Array) -> Array:
        """Return bool [path]: whether the cell rules let each group take its path."""
        node, allowed = self.start_node[group], np.ones(len(group), bool)
        for classes in paths.T:
            node = self.next_node[node, classes]
            allowed &= node >= 0
            node = np.maximum(node, 0)
        return allowed

    def cheapest(
        self, coefficients: Array, prices: Array, first_step_cost: Array, move_cost: Array
    ) -> tuple[Array, Array]:
        """Return each group's cheapest path, and what it costs for one cell compared with staying.

        A step from class a to class b costs `coefficients[limit, step, a, b]` x `prices[stratum,
        step, limit]` for each limit, plus `move_cost[a, b]`. The sum over the steps is multiplied
        by the cell's area. Then `first_step_cost[group, b]` is added for the first step.
        """
        groups = self.groups
        order = np.argsort(groups.strata, kind="stable")
        graph = (
            self.next_node,
            self.class_of,
            self._offsets,
            self._node_count,
            self._profile,
            self.start_node,
        )
        land = (order, groups.strata, groups.cell_area)
        return _cheapest(*graph, *land, coefficients, prices, first_step_cost, move_cost)

    def _distinct_nodes(self, state: Array) -> tuple[Array, Array]:
        """Return the distinct nodes of a state table, and each row's node. It changes `state`."""
        state[:, STRATUM], state[:, MOVED] = self._profile[state[:, STRATUM]], 0
        return distinct_rows(state)


@kernel
def _cheapest(
    next_node: Array,
    class_of: Array,
    offsets: Array,
    node_count: int,
    profile_of: Array,
    start_node: Array,
    order: Array,
    strata: Array,
    area: Array,
    coefficients: Array,
    prices: Array,
    first_step_cost: Array,
    move_cost: Array,
) -> tuple[Array, Array]:
    """Find the cheapest paths by dynamic programming, from the last step back to the first.

    `to_end[node]` is the lowest cost from a node to the end, and `choice[node]` is the next class
    on that path. Both depend only on the stratum, so `order` lists the groups by stratum.
    """
    horizon, classes = offsets.shape[0], next_node.shape[1]
    paths, costs = np.empty((order.size, horizon), np.uint8), np.empty(order.size)
    to_end, choice = np.zeros(node_count), np.zeros(node_count, np.int64)
    cost, stay_cost = np.zeros((classes, classes)), np.zeros(classes)
    solved_stratum = -1
    for group in order:
        stratum = strata[group]
        if stratum != solved_stratum:
            solved_stratum, profile = stratum, profile_of[stratum]
            stay_cost[:] = 0
            for step in range(horizon - 1, -1, -1):
                for a in range(classes):
                    for b in range(classes):
                        cost[a, b] = move_cost[a, b]
                for limit in range(coefficients.shape[0]):
                    price = prices[stratum, step, limit]
                    if price != 0:
                        for a in range(classes):
                            for b in range(classes):
                                cost[a, b] += price * coefficients[limit, step, a, b]
                for a in range(classes):
                    stay_cost[a] += cost[a, a]
                for node in range(offsets[step, profile], offsets[step, profile + 1]):
                    a = class_of[node]
                    best, chosen = cost[a, a] + to_end[next_node[node, a]], a
                    for b in range(classes):
                        if (
                            next_node[node, b] >= 0
                            and cost[a, b] + to_end[next_node[node, b]] < best
                        ):
                            best, chosen = cost[a, b] + to_end[next_node[node, b]], b
                    to_end[node], choice[node] = best, chosen
        # Choose the first step again, with this group's own costs. `cost` is now that of step 0.
        node = start_node[group]
        a = class_of[node]
        best, chosen = np.inf, a
        for b in range(classes):
            if next_node[node, b] >= 0:
                total = (cost[a, b] + to_end[next_node[node, b]] - stay_cost[a]) * area[group]
                if total + first_step_cost[group, b] < best:
                    best, chosen = total + first_step_cost[group, b], b
        costs[group] = best
        for step in range(horizon):
            paths[group, step] = chosen
            node = next_node[node, chosen]
            chosen = choice[node]
    return paths, costs
