"""The tasks that examine a hindcast's first run more closely than its three-map table does."""

from landlang.assess.metrics import resolution
from landlang.assess.metrics.toc import tocs
from landlang.outcomes.patches import patch_metrics
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.report import pictures
from landlang.tasks.context import Context
from landlang.tasks.task import Task

# The width and height of a cell in metres, or None if the maps' units are unknown.
CellSides = tuple[float, float] | None


def observed_patches(
    context: Context, start_map: Task, end_map: Task, classes: int, cell: CellSides
) -> object:
    """Measure the patches of the end map, on the cells that the start map has too."""
    return patch_metrics(context.raster(end_map), context.raster(start_map), classes, cell, context)


def examine(
    context: Context,
    run: Simulation,
    end_map: Task,
    potentials: Task | None,
    classes: int,
    cell: CellSides,
) -> object:
    """Return the detailed scores, and draw the map of errors. A TOC curve needs `potentials`."""
    start, observed = context.raster(run.start_map), context.raster(end_map)
    simulated = run.end(context)
    maps = (start, observed, simulated)
    pictures.save_errors(context.output.path("errors.png"), maps, context)
    no_curves = [None] * (classes + 1)
    return {
        "resolutions": resolution.by_resolution(*maps, classes, context),
        "fuzzy": resolution.fuzzy(*maps, context),
        "patches": patch_metrics(simulated, observed, classes, cell, context),
        "tocs": tocs(start, observed, context.raster(potentials), context)
        if potentials
        else no_curves,
    }
