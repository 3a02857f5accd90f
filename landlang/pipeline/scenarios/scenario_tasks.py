"""The tasks that measure and draw a scenario's simulated maps."""

from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from landlang.layers.grid import Grid
from landlang.layers.landscape import ZoneTask
from landlang.outcomes import ensemble
from landlang.outcomes.areas import AreaCounter
from landlang.outcomes.class_areas import class_areas, losses_and_gains
from landlang.outcomes.zone_parts import zone_parts
from landlang.pipeline.geotiffs import ComputedRaster, write_chances
from landlang.pipeline.scenarios.simulation import Simulation
from landlang.raster.potential import decode
from landlang.raster.tiled import OUTSIDE, Array, Tile, TiledRaster
from landlang.report import pictures
from landlang.report.legends import RISK_STEPS
from landlang.tasks.context import Context
from landlang.tasks.task import Task

AREAS, LOSSES, AGREEMENT = "areas", "losses", "agreement"


def count_areas(
    context: Context, run: Simulation, zones: list[ZoneTask | None], grid: Grid, classes: int
) -> list[list[str]]:
    """Write AREAS by [place, year, class], and LOSSES by [place, class]. Return the labels."""
    counter, parts = AreaCounter(grid), [zone_parts(zone, context) for zone in zones]
    maps = run.maps(context)
    areas = np.concatenate(class_areas(maps, classes, parts, counter, context))
    losses, _ = losses_and_gains(
        maps[run.start], run.end(context), classes, parts, counter, context
    )
    context.output.write_array(AREAS, np.array(counter.to_unit(areas)))
    context.output.write_array(LOSSES, np.array(counter.to_unit(losses)))
    return [each.labels for each in parts]


def fastest_change(
    context: Context, maps: dict[int, Task], zones: list[ZoneTask | None], grid: Grid, classes: int
) -> None:
    """Write AREAS by [loss or gain, place, class]: the most in a year of any mapped interval."""
    counter, parts = AreaCounter(grid), [zone_parts(zone, context) for zone in zones]
    fastest = np.zeros((2, sum(len(each.labels) for each in parts), classes))
    for start, end in pairwise(maps):
        before, after = context.raster(maps[start]), context.raster(maps[end])
        moved = losses_and_gains(before, after, classes, parts, counter, context)
        fastest = np.maximum(fastest, moved / (end - start))
    context.output.write_array(AREAS, np.array(counter.to_unit(fastest)))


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


def draw_years(context: Context, run: Simulation) -> None:
    pictures.save_changes(context.output.path(), run.maps(context), context)


def draw_map(context: Context, class_map: Task) -> None:
    pictures.save_map(context, context.raster(class_map))


def draw_risk(context: Context, chances: Task, start_map: Task) -> None:
    codes = context.raster(chances)
    _save_risk(context.raster(start_map), lambda tile: decode(codes.get(tile)), context)


def pool_runs(
    context: Context, runs: list[Simulation], grid: Grid, names: list[str], as_chances: bool
) -> float:
    """Write how far the runs agree, and return the share of the land on which they all do.

    With `as_chances`, also write the share of the runs that end in each class.
    """
    ends, folder = [run.end(context) for run in runs], context.output.path("maps")
    files = [*(f"probability/{name}.tif" for name in names), "agreement.tif"]
    (folder / "probability").mkdir(parents=True)
    with context.cache.scratch() as scratch:
        votes = ensemble.votes(ends, len(names), scratch, context)

        def write(band: int) -> None:
            shares = partial(ensemble.shares, votes[band], len(runs))
            write_chances(folder / files[band], grid, ends[0], shares)

        def chances(tile: Tile) -> Array:
            return np.array([ensemble.shares(each, len(runs), tile) for each in votes[:-1]])

        context.each(write, range(0 if as_chances else len(names), len(files)), "writing chances")
        if as_chances:
            _save_risk(context.raster(runs[0].start_map), chances, context)
        pictures.save_agreement(context.output.path(AGREEMENT), votes[-1], len(runs), context)
        return ensemble.unanimity(votes[-1], len(runs), context)


def _save_risk(start: TiledRaster, chances: Callable[[Tile], Array], context: Context) -> None:
    """Draw each cell's chance of ending in another class. `chances` gives [class, row, column]."""

    def read(tile: Tile) -> Array:
        by_class = chances(tile)
        stays = np.take_along_axis(
            by_class, np.minimum(start.get(tile), len(by_class) - 1)[None], 0
        )
        return np.digitize(1 - stays[0], RISK_STEPS)

    pictures.save_map(context, ComputedRaster(start, np.uint8, OUTSIDE, read))
