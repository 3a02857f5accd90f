"""An exact search over all paths, for when fractions of cells fit but the paths tried do not."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse
from scipy.optimize import LinearConstraint, milp

from landlang.planner.solver.path_plan import PathPlan
from landlang.planner.solver.programme import Programme
from landlang.raster.tiled import Array

MOST_ARCS = 300_000
NODE_LIMIT = 20_000
INFEASIBLE = 2


class Undecided(Exception):
    """Fractions of cells can keep the rules, and the search for whole ones gave up."""


def search(programme: Programme) -> PathPlan | None:
    """An integer flow of each kind through its graph of routes, or None if there is none."""
    routes, groups = programme.routes, programme.groups
    group, node = np.arange(len(groups.cells)), routes.first
    layers, entries, rows, arcs = [], [], 0, 0
    for step in range(routes.horizon):
        tail, target = np.nonzero(routes.follow[node] >= 0)
        columns = arcs + np.arange(len(tail))
        if (arcs := arcs + len(tail)) > MOST_ARCS:
            raise Undecided
        heads = np.column_stack([group[tail], routes.follow[node[tail], target]])
        heads, head = np.unique(heads, axis=0, return_inverse=True)
        layers.append((group[tail], routes.classes[node[tail]], target, tail, head.ravel()))
        entries.append((np.ones(len(tail)), rows + tail, columns))
        rows += len(node)
        if step + 1 < routes.horizon:
            entries.append((-np.ones(len(tail)), rows + head.ravel(), columns))
        group, node = heads.T
    values, at, columns = (np.concatenate(column) for column in zip(*entries, strict=True))
    supply = np.concatenate([groups.cells, np.zeros(rows - len(groups.cells))])
    constraints = [LinearConstraint(sparse.csr_array((values, (at, columns))), supply, supply)]
    group, source, target = (np.concatenate([layer[i] for layer in layers]) for i in range(3))
    steps = np.repeat(np.arange(len(layers)), [len(layer[0]) for layer in layers])
    for limit, room in zip(programme.constraints.limits, programme.rooms, strict=True):
        origin, part = groups.classes[group], limit.part[groups.strata[group]]
        raised = limit.effect[source, target] - limit.effect[origin, origin]
        raised = raised * groups.cell_area[group] * (part >= 0)
        at = steps * room.shape[1] + np.maximum(part, 0)
        matrix = sparse.csr_array((raised, (at, np.arange(arcs))), shape=(room.size, arcs))
        constraints.append(LinearConstraint(matrix, ub=room.ravel()))
    solved = milp(
        np.zeros(arcs),
        integrality=np.ones(arcs),
        constraints=constraints,
        options={"node_limit": NODE_LIMIT},
    )
    if solved.status == INFEASIBLE:
        return None
    if solved.x is None:
        raise Undecided
    flows = [np.round(solved.x[steps == step]).astype(np.int64) for step in range(len(layers))]
    return _as_paths(groups.cells, layers, flows)


def _as_paths(cells: Array, layers: Sequence[tuple[Array, ...]], flows: list[Array]) -> PathPlan:
    walks: list[tuple[int, int, int, list[int]]] = [
        (group, group, count, []) for group, count in enumerate(cells.tolist())
    ]
    for (_, _, target, tail, head), flow in zip(layers, flows, strict=True):
        onward = []
        for group, node, count, path in walks:
            for arc in np.flatnonzero((tail == node) & (flow > 0)):
                if taken := min(count, int(flow[arc])):
                    onward.append((group, head[arc], taken, [*path, target[arc]]))
                    flow[arc] -= taken
                    count -= taken
        walks = onward
    groups, _, counts, paths = zip(*walks, strict=True)
    return PathPlan(np.array(groups), np.array(paths, np.uint8), np.array(counts))
