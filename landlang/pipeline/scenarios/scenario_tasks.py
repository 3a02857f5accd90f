"""The tasks that measure and draw a scenario's simulated maps."""

from functools import partial

import numpy as np

from landlang.layers.grid import Grid
from landlang.layers.landscape import ZoneTask
from landlang.outcomes import ensemble
from landlang.outcomes.areas import AreaCounter
from landlang.outcomes.class_areas import class_areas
from landlang.outcomes.zone_parts import zone_parts
from landlang.pipeline.geotiffs import write_chances
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.report import pictures
from landlang.tasks.context import Context
from landlang.tasks.task import Task


def count_areas(
    context: Context, run: Simulation, zones: list[ZoneTask | None], grid: Grid, classes: int
) -> object:
    """Return "areas" by [part of a zone, year, class], and the "labels" of each zone's parts."""
    counter, parts = AreaCounter(grid), [zone_parts(zone, context) for zone in zones]
    found = class_areas(run.maps(context), classes, parts, counter, context)
    return {"areas": counter.to_unit(np.concatenate(found)), "labels": [p.labels for p in parts]}


def count_transitions(
    context: Context,
    run: Simulation,
    year: int,
    zone: ZoneTask | None,
    grid: Grid,
    classes: int,
) -> object:
    """Return areas by [outside or inside the zone][class at the start][class in `year`]."""
    counter, maps = AreaCounter(grid), run.maps(context)
    ends = [maps[run.start], maps[year]]
    return counter.to_unit(counter.crosstab(ends, classes, zone_parts(zone, context), context))


def draw_years(context: Context, run: Simulation, colors: list[str]) -> None:
    pictures.save_changes(context.output.path(), run.maps(context), colors, context)


def draw_map(context: Context, class_map: Task, colors: list[str]) -> None:
    shown = pictures.sample(context.raster(class_map), context)
    pictures.save(context.output.path("map.png"), shown, colors)


def pool_runs(context: Context, runs: list[Simulation], grid: Grid, names: list[str]) -> float:
    """Write the share of the runs that end in each class, and how far the runs agree.

    Return the share of the land on which all runs agree.
    """
    ends, folder = [run.end(context) for run in runs], context.output.path("maps")
    files = [*(f"probability/{name}.tif" for name in names), "agreement.tif"]
    (folder / "probability").mkdir(parents=True)
    with context.cache.scratch() as scratch:
        votes = ensemble.votes(ends, len(names), scratch, context)

        def write(band: int) -> None:
            shares = partial(ensemble.shares, votes[band], len(runs))
            write_chances(folder / files[band], grid, ends[0], shares)

        context.each(write, range(len(files)), "writing probabilities")
        pictures.save_agreement(context.output.path("agreement.png"), votes[-1], len(runs), context)
        return ensemble.unanimity(votes[-1], len(runs), context)
