"""The tasks that map where a scenario may be expected to lose most of each measure."""

import contextlib
from collections.abc import Sequence

import numpy as np

from landlang.assess.schema.measures import ExpectedLoss
from landlang.layers.landscape import Landscape
from landlang.layers.measure_inputs import MeasureInputs, measure_inputs
from landlang.layers.measure_tables import with_tables
from landlang.outcomes.measures.priority import can_be_at_stake, expected_loss
from landlang.outcomes.measures.series import measured_maps
from landlang.pipeline.geotiffs import write_chances
from landlang.pipeline.scenarios.runs import Runs
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.raster.potential import decode
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.report import pictures
from landlang.study.measures import HECTARE
from landlang.study.specs import Scenario
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

PRIORITY_MAP = "priority.tif"


def priority_tasks(land: Landscape, scenario: Scenario, runs: Runs) -> dict[str, Task]:
    """Return a task for each measure that a cell can lose. It has the risk map's chances."""
    chances = runs.pooled_chances() or (runs.simulations if runs.simulations[1:] else runs.chances)
    start = scenario.start
    return {
        each.name: Task(
            "report",
            f"map where {scenario.name} may lose {each.name}",
            call(
                _map,
                measure_inputs(land, each.indicator, [start], start),
                start,
                land.map(start),
                chances,
            ),
            digests=land.sources.digests,
        )
        for each in scenario.measures
        if can_be_at_stake(each.indicator)
    }


def _map(
    context: Context,
    inputs: MeasureInputs,
    year: int,
    start_map: Task,
    source: Task | Sequence[Simulation],
) -> ExpectedLoss:
    indicator, land = (
        with_tables(inputs.indicator, inputs.tables, context),
        context.raster(start_map),
    )
    rasters = (
        [context.raster(source)]
        if isinstance(source, Task)
        else [run.end(context) for run in source]
    )

    def chances(tile: Tile) -> Array:
        if isinstance(source, Task):
            return decode(rasters[0].get(tile))
        ends = np.array([each.get(tile) for each in rasters])
        return np.array([(ends == c).mean(axis=0, dtype=np.float32) for c in range(inputs.classes)])

    def write(tile: Tile) -> float:
        cells = start.cells(tile)
        loss = expected_loss(indicator, cells, chances(tile))
        out.put(tile, loss := np.where(cells.classes == OUTSIDE, np.nan, loss))
        return np.nansum(loss * inputs.grid.areas(tile)) / HECTARE

    with (
        context.cache.scratch() as scratch,
        contextlib.closing(measured_maps(inputs, {year: land}, context)) as series,
    ):
        start, out = next(series), scratch.create_raster(land.shape, np.float32, np.nan)
        total = sum(context.map(write, land.tiles()))
        write_chances(context.output.path(PRIORITY_MAP), inputs.grid, land, out.get)
        half, steps = pictures.save_priority(context.output.path(pictures.PICTURE), out, context)
    return ExpectedLoss(total=total, land_with_half=half, steps=steps)
