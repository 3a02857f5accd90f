"""The limits of rules, worked out afresh from the maps for the audit."""

from typing import Any

import numpy as np

from landlang.assess.arithmetic import evaluate
from landlang.layers.landscape import Landscape
from landlang.outcomes.areas import AreaCounter, ZoneParts
from landlang.raster.tiled import Array
from landlang.study.expressions import Area, CellSize, Expr
from landlang.study.node import walk
from landlang.tasks.context import Context
from landlang.tasks.task import Task


def needs(land: Landscape, value: Any, start: int) -> list[Task]:
    """The maps and zones that the limits within `value` read."""
    areas = [node for node in walk(value) if isinstance(node, Area)]
    return [
        *(land.map(area.year or start) for area in areas),
        *(land.zone(area.where, start) for area in areas if isinstance(area.where, Expr)),
    ]


def limit(land: Landscape, expr: Expr, start: int, scope: ZoneParts, context: Context) -> Array:
    """A limit in each part of its rule's zone, in nominal cells."""
    ground, classes = AreaCounter(land.grid), len(land.study.classes)

    def leaf(node: Expr) -> Any:
        if isinstance(node, CellSize):
            return land.grid.cell_area ** (node.power / 2)
        assert isinstance(node, Area), f"{type(node).__name__} has no place in a limit"
        if isinstance(node.where, Expr):
            parts = ZoneParts(context.raster(land.zone(node.where, start)))
        else:
            parts = scope if node.where == "scope" else ZoneParts()
        mapped = context.raster(land.map(node.year or start))
        areas = ground.tally([mapped], classes, parts, context)[1:]
        chosen = areas if node.classes is None else areas[:, list(node.classes)]
        return chosen.sum(axis=1) * land.grid.cell_area

    return np.broadcast_to(evaluate(expr, leaf) / land.grid.cell_area, scope.count - 1)
