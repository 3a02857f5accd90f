"""The task that evaluates a formula in each cell, such as `slope > 15 deg and not forest`."""

from typing import Any

import numpy as np

from landlang.layers.derive.formula import Formula, evaluate, truth
from landlang.layers.derive.partition import part_code
from landlang.layers.grid import Grid
from landlang.layers.layer import QUANTITY, ZONE, Layer, layer_task, new_layer, put_on, tiles_of
from landlang.raster.tiled import Array, Tile
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


def cellwise(
    grid: Grid, formula: Formula, inputs: list[Layer], dtype: np.dtype, within: Task | None
) -> Layer:
    """Return the layer that a formula gives. Cells with no class on `within` stay empty."""
    tasks = [layer.task for layer in inputs]
    names = " and ".join(dict.fromkeys(task.label for task in tasks[:2])) or "a constant"
    label = f"{'zone' if dtype == ZONE else 'layer'} from {names}"
    task = layer_task(label, call(_evaluate, grid, formula, tasks, dtype, within), grid, dtype)
    return Layer(task, dtype, land_of(inputs))


def land_of(inputs: list[Layer]) -> Task | None:
    """Return the first class map that any of these layers was derived from."""
    return next((layer.land for layer in inputs if layer.land), None)


def _evaluate(
    context: Context,
    grid: Grid,
    formula: Formula,
    inputs: list[Task],
    dtype: np.dtype,
    within: Task | None,
) -> dict[str, Any]:
    out, rasters = new_layer(context, grid, dtype), [context.raster(task) for task in inputs]
    land = context.raster(within) if within else None
    coded = with_part_codes(formula, inputs, context)

    def values(arrays: list[Array]) -> Array:
        result = np.asarray(evaluate(coded, arrays))
        if dtype == ZONE:
            return truth(result).view(np.uint8)
        with np.errstate(over="ignore"):
            result = result.astype(QUANTITY)
        return np.where(np.isinf(result), np.float32(np.nan), result)

    def write(tile: Tile) -> None:
        result = values([raster.get(tile) for raster in rasters])
        put_on(land, out, tile, np.broadcast_to(result, (tile.height, tile.width)))

    wanted = tiles_of(land, grid)
    # If empty inputs give an empty result, tiles where every input is empty can be skipped.
    on_empty = values([raster.window(-1, -1, 1, 1) for raster in rasters]).ravel()
    if np.array_equal(on_empty, [out.fill], equal_nan=True):
        wanted = [tile for tile in wanted if any(raster.has(tile) for raster in rasters)]
    context.each(write, wanted)
    return context.result(inputs[0]) if formula[0] == "input" else {}


def with_part_codes(formula: Formula, inputs: list[Task], context: Context) -> Formula:
    """Return the formula, with each test for a named part turned into a test for its code."""
    if formula[0] == "part":
        return ["among", formula[1], [part_code(formula[2], context.result(inputs[formula[1]]))]]
    if formula[0] in ("number", "input", "among"):
        return formula
    return [formula[0], *(with_part_codes(operand, inputs, context) for operand in formula[1:])]
