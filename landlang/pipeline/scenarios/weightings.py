"""The task that reads the layer of a `prefer` rule, and checks that it can multiply a score."""

import numpy as np

from landlang.diagnostics.codes.policy import PolicyCode
from landlang.diagnostics.diagnostic import Diagnostic, StudyError
from landlang.layers.landscape import Landscape
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.study.rules import Weighting, Zone
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task


def weighting_task(land: Landscape, layer: Weighting, zone: Zone | None, start: int) -> Task:
    """Return the task whose result is the layer's highest value in the zone.

    Its raster has each value as a share of that. It is 0 where the layer is unknown, and NaN
    outside the zone.
    """
    start_map, inside = land.map(start), land.zone_task(zone, start).task if zone else None
    work = call(_as_shares, layer, land.layer(layer.expr, start, start_map), start_map, inside)
    digests, disk = land.sources.digests, 4 * land.grid.cells
    return Task("read", f"weigh by {layer.name}", work, digests=digests, disk=disk)


def _as_shares(
    context: Context, layer: Weighting, task: Task, start_map: Task, zone: Task | None
) -> float:
    classes, values = context.raster(start_map), context.raster(task)
    parts = context.raster(zone) if zone else None

    def inside(tile: Tile) -> Array:
        return parts.get(tile) > 0 if parts else classes.get(tile) != OUTSIDE

    def ends(tile: Tile) -> tuple[float, float]:
        found = values.get(tile)[inside(tile)]
        known = found[found < np.inf]
        return known.min(initial=0), known.max(initial=0)

    def write(tile: Tile) -> None:
        shares = np.nan_to_num(np.minimum(values.get(tile) / highest, 1))
        out.put(tile, np.where(inside(tile), shares, np.nan).astype(np.float32))

    found = np.array(list(context.map(ends, classes.tiles())))
    lowest, highest = float(found.min()), float(found.max())
    if lowest < 0 or highest == 0:
        fault = f"goes down to {lowest:g}" if lowest < 0 else "has no value above 0"
        message = f"`{layer.name}` {fault} where this rule applies, so it cannot multiply a score"
        fix = "check the layer's nodata, or write it so that the best land has the highest value"
        raise StudyError(Diagnostic(PolicyCode.BAD_WEIGHTING, message, layer.span, fix))
    out = context.output.create_raster(classes.shape, np.float32, np.nan)
    context.each(write, classes.tiles())
    return highest
