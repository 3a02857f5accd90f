"""A map whose codes are computed from files, such as `raster("loss_year.tif") > 10`."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from landlang.layers.derive.cellwise import with_part_codes
from landlang.layers.derive.formula import Formula, evaluate
from landlang.layers.grid import Grid
from landlang.layers.layer import Layer, layer_task
from landlang.layers.read.align import TileValues
from landlang.layers.read.class_maps import ClassCodes, MapOrigin, import_map
from landlang.layers.read.file_tasks import CodesByClass
from landlang.raster.tiled import OUTSIDE, Tile, tiles
from landlang.study.study import Map, Study
from landlang.tasks.context import Context
from landlang.tasks.inputs import HiddenName, call
from landlang.tasks.task import Task


def computed_map(
    study: Study, grid: Grid, entry: Map, formula: Formula, inputs: list[Layer], clip: Task | None
) -> Task:
    """Return the task that makes a map. True is code 1, and false is code 0."""
    origin = MapOrigin(HiddenName(f"the map of {entry.year}"), entry.source.span)
    codes, tasks = [each.codes for each in study.classes], [layer.task for layer in inputs]
    compute = call(_compute, origin, formula, tasks, grid, codes, study.ignore, clip)
    return layer_task(f"map {entry.year}", compute, grid, np.uint8)


def _compute(
    context: Context,
    origin: MapOrigin,
    formula: Formula,
    inputs: list[Task],
    grid: Grid,
    codes: CodesByClass,
    ignore: tuple[int, ...],
    clip: Task | None,
) -> dict[str, Any]:
    rasters = [context.raster(task) for task in inputs]
    coded = with_part_codes(formula, inputs, context)
    inside = None if clip is None else context.raster(clip)

    def read(batch: list[Tile]) -> Iterator[TileValues]:
        for tile in batch:
            arrays = [raster.get(tile) for raster in rasters]
            values = np.asarray(evaluate(coded, arrays))
            # In a zone, a comparison with an unknown value is false. A map must not invent a class.
            known = np.all([np.isfinite(each) for each in (values, *arrays)], axis=0)
            if known.any():
                yield tile, values.view(np.uint8) if values.dtype == bool else values, known

    batches = [[tile] for tile in (tiles(grid.shape) if inside is None else inside.tiles())]
    out = context.output.create_raster(grid.shape, np.uint8, OUTSIDE)
    return import_map(origin, ClassCodes(codes, ignore), grid, read, batches, inside, out, context)
