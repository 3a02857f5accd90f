"""The tasks that examine a hindcast's first run more closely than its three-map table does."""

from landlang.assess.metrics import resolution
from landlang.assess.metrics.parts import by_part
from landlang.assess.metrics.reliability import chance_scores
from landlang.assess.metrics.toc import tocs
from landlang.layers.landscape import ZoneTask
from landlang.outcomes.patches import patch_metrics
from landlang.outcomes.zone_parts import zone_parts
from landlang.pipeline.validation.score_tasks import RunMaps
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
    context: Context, maps: RunMaps, chances: Task, ranks: bool, classes: int, cell: CellSides
) -> object:
    """Return the detailed scores, and draw the map of errors and the simulated map.

    There are TOC curves only if the model `ranks` cells by their chance of change.
    """
    start, observed, guess, simulated = maps.open(context)
    by_cell, stored = (start, observed, guess), context.raster(chances)
    pictures.save_errors(context.output.path(pictures.PICTURE), by_cell, context)
    pictures.save(context.output.path(pictures.LAST), pictures.sample(simulated, context))
    return {
        "resolutions": resolution.by_resolution(*by_cell, classes, context),
        "fuzzy": resolution.fuzzy(*by_cell, context),
        "patches": patch_metrics(simulated, observed, classes, cell, context),
        "tocs": tocs(start, observed, stored, context) if ranks else [None] * (classes + 1),
        "chances": chance_scores(start, observed, stored, context),
    }


def score_parts(context: Context, maps: RunMaps, partition: ZoneTask, classes: int) -> object:
    return by_part(*maps.open(context), zone_parts(partition, context), classes, context)
