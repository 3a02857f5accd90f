"""The task that draws a zone: as a picture for the report, and as polygons for a GIS."""

from itertools import accumulate, chain

import numpy as np
import shapely
from affine import Affine
from rasterio.features import shapes

from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape, ZoneTask
from landlang.outcomes.zone_parts import zone_parts
from landlang.pipeline.geotiffs import ComputedRaster
from landlang.raster.tiled import Array, TiledRaster
from landlang.report import pictures
from landlang.study.rules import Zone
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

POLYGONS = "parts.wkb"
# A longer grid is sampled, because a ragged zone on it would have millions of polygons.
LONGEST_TRACED = 4000


def zone_shape(land: Landscape, zone: Zone, start: int) -> Task:
    """The task's result has the labels of the parts. POLYGONS has a multipolygon for each."""
    work = call(_draw_zone, land.zone_task(zone, start), land.grid)
    return Task("report", f"trace {zone.name}", work)


def region_shape(land: Landscape, year: int) -> Task:
    return Task("report", "trace the region", call(_draw_region, land.map(year), land.grid))


def _draw_zone(context: Context, zone: ZoneTask, grid: Grid) -> list[str]:
    raster, labels = context.raster(zone.task), zone_parts(zone, context).labels
    pictures.save_map(context, raster)
    _trace(context, raster, len(labels), grid)
    return labels


def _draw_region(context: Context, class_map: Task, grid: Grid) -> list[str]:
    _trace(
        context,
        ComputedRaster(context.raster(class_map), np.uint8, 0, lambda _: np.ones(1)),
        1,
        grid,
    )
    return [""]


def _trace(context: Context, raster: TiledRaster, count: int, grid: Grid) -> None:
    parts = pictures.sample(raster, context, LONGEST_TRACED)
    (a, b, c, d, e, f), n = grid.transform[:6], pictures.stride(grid.shape, LONGEST_TRACED)
    transform = Affine(n * a, n * b, c, n * d, n * e, f)
    polygons: list[list[list[Array]]] = [[] for _ in range(count)]
    for shape, part in shapes(parts.astype(np.uint16), parts > 0, transform=transform):
        polygons[int(part) - 1].append([np.array(ring) for ring in shape["coordinates"]])
    # shapely builds all the shapes from one list of points far faster than one by one.
    flat = list(chain.from_iterable(polygons))
    rings = list(chain.from_iterable(flat))
    offsets = [np.array([0, *accumulate(map(len, each))]) for each in (rings, flat, polygons)]
    points = np.concatenate([np.empty((0, 2)), *rings])
    found = shapely.from_ragged_array(shapely.GeometryType.MULTIPOLYGON, points, offsets)
    context.output.write(POLYGONS, shapely.to_wkb(shapely.GeometryCollection(list(found))))
