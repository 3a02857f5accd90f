"""Reading all of a study's data, to find every error in one pass."""

import dataclasses
from collections.abc import Iterator

import numpy as np

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.layers.checks.dates import suspect_dates
from landlang.layers.derive.deriver import first_year
from landlang.layers.errors import collect_errors, data_error
from landlang.layers.extent import bounds_in, cells_on, overlap
from landlang.layers.grid import Grid
from landlang.layers.landscape import Landscape
from landlang.layers.read.grid_choice import overlap_error
from landlang.layers.read.raster_file import RasterFile
from landlang.raster.tiled import OUTSIDE, Array, Tile
from landlang.study.expressions import Binary, Distance, Expr, Part, Raster, Share, Vector
from landlang.study.models import Driver
from landlang.study.node import walk
from landlang.study.rules import Zone
from landlang.study.study import Map, SimulationSpec
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

# A map or a driver must cover the first share of the study area. A driver that covers less than
# the second share gets a warning.
ENOUGH = 0.5
NEARLY_ALL = 0.9
SAMPLES = 100_000


def check_data(land: Landscape, context: Context) -> list[Diagnostic]:
    """Return every error and warning in the maps, the drivers and the zones."""
    study, found = land.study, list[Diagnostic]()
    with collect_errors(found):
        if study.region and (clip := land.clip()) and not context.raster(clip).tiles():
            raise _empty(land, "the region", study.region)
    if found:
        return found
    areas = {}
    for entry in study.maps:
        with collect_errors(found):
            areas[entry.year] = context.result(land.map(entry.year))["area"]
    if len(areas) == len(study.maps):
        found += suspect_dates(study, list(areas.values()))
    if not areas:
        return found
    latest = max(areas)
    for entry in study.maps:
        with collect_errors(found):
            if entry.year in areas and entry.year != latest:
                found += _check_map(land, entry, latest, context)
    drivers = dict.fromkeys(node for node in walk(study) if isinstance(node, Driver))
    for source in dict.fromkeys(s for driver in drivers for s in _quantities(driver.expr)):
        with collect_errors(found):
            found += _check_driver(land, source, latest, context)
    for driver in drivers:
        with collect_errors(found):
            year = max(latest, first_year(driver.expr))
            context.run(land.layer(driver.expr, year, land.map(latest)))
    for zone, start in dict.fromkeys(_zones(land)):
        with collect_errors(found):
            drawn = land.zone_task(zone, start).task
            if start in areas and not context.raster(drawn).tiles():
                raise _empty(land, f"the zone {zone.name}", zone.expr, zone)
    for node in land.sources.nodes:
        with collect_errors(found):
            if isinstance(node, Vector) and node.where:
                next(land.sources.vector(node).batches(geometry=False))
    return list(dict.fromkeys(found))


def _zones(land: Landscape) -> Iterator[tuple[Zone, int]]:
    study = land.study
    specs = [node for node in walk(study) if isinstance(node, SimulationSpec)]
    used = [(z, spec.start) for spec in specs for z in walk(spec) if isinstance(z, Zone)]
    yield from ((zone, study.maps[-1].year) for zone in study.zones)
    yield from used


def _quantities(expr: Expr) -> Iterator[Raster | Vector]:
    """Yield the files whose values a driver takes. A file that only marks a zone may be small."""
    if isinstance(expr, Raster) or (isinstance(expr, Vector) and expr.field):
        yield expr
    elif not isinstance(expr, Distance | Share | Part) and not (
        isinstance(expr, Binary) and expr.op in ("==", "!=", "and", "or")
    ):
        for _, value in expr:
            for item in value if isinstance(value, tuple) else (value,):
                child = item[1] if isinstance(item, tuple) else item
                if isinstance(child, Expr):
                    yield from _quantities(child)


def _check_map(land: Landscape, entry: Map, latest: int, context: Context) -> list[Diagnostic]:
    """Check that a map covers enough of the land. It may have holes, such as clouds."""
    file = land.sources.file(entry.source)
    extent = file.grid if isinstance(file, RasterFile) else None
    reached, known = _coverage(land, extent, land.map(entry.year), latest, context)
    reached = reached if extent and known else known
    if reached < ENOUGH:
        raise overlap_error(file, land.grid, _amount(reached))
    if known >= ENOUGH:
        return []
    message = (
        f"{entry.source.path.name} has a class for {_amount(known)} of the land of {latest}, "
        "and change is learned and scored there alone"
    )
    fix = "check the map's nodata and `ignore`, or leave this date out"
    return [Diagnostic(DataCode.OVERLAP, message, entry.source.span, fix, severity="warning")]


def _check_driver(
    land: Landscape, node: Raster | Vector, latest: int, context: Context
) -> list[Diagnostic]:
    """Check a driver's extent. It may have many holes, as a population raster does."""
    extent = land.sources.raster(node).grid if isinstance(node, Raster) else None
    layer = land.layer(node, latest, land.map(latest))
    reached, known = _coverage(land, extent, layer, latest, context)
    if reached < ENOUGH or known == 0:
        amount = _amount(reached if known else 0)
        raise overlap_error(land.sources.file(node), land.grid, amount)
    if reached >= NEARLY_ALL:
        return []
    [short] = overlap_error(land.sources.file(node), land.grid, _amount(reached)).diagnostics
    return [dataclasses.replace(short, severity="warning")]


def _amount(share: float) -> str:
    return "none" if share == 0 else "under 1 %" if share < 0.01 else f"only {100 * share:.0f} %"


def _coverage(
    land: Landscape, extent: Grid | None, layer: Task, year: int, context: Context
) -> list[float]:
    """Return two shares of the land of `year`: inside the file's extent, and with a value."""
    count = call(_count_coverage, land.grid, extent, layer, land.map(year))
    return list(context.result(Task("read", f"coverage of {layer.label}", count)))


def _count_coverage(
    context: Context, grid: Grid, extent: Grid | None, layer: Task, class_map: Task
) -> list[float]:
    classes, values = context.raster(class_map), context.raster(layer)
    cells = sum(context.result(class_map)["cells"])

    def count(tile: Tile) -> Array:
        inside, held = classes.get(tile) != OUTSIDE, values.get(tile)
        known = inside & (~np.isnan(held) if held.dtype.kind == "f" else held != OUTSIDE)
        reached = float(np.count_nonzero(inside))
        if extent is not None and np.count_nonzero(known) < reached:
            sample = np.flatnonzero(inside)[:: 1 + cells // SAMPLES]
            rows, cols = np.divmod(sample, tile.width)
            rows, cols = cells_on(extent, grid, rows + tile.row + 0.5, cols + tile.col + 0.5)
            within = (rows > 0) & (rows < extent.shape[0]) & (cols > 0) & (cols < extent.shape[1])
            reached *= within.mean()
        return np.array([reached, np.count_nonzero(known)])

    return (np.sum(list(context.map(count, classes.tiles())), axis=0) / cells).tolist()


def _empty(land: Landscape, what: str, expr: Expr, zone: Zone | None = None) -> Exception:
    span, fix = (zone or expr).span, "check its condition against the values in its layers"
    if isinstance(expr, Vector):
        file = land.sources.vector(expr)
        if not overlap(bounds_in(file.bounds, file.crs, land.grid.crs), land.grid.bounds):
            return overlap_error(file, land.grid, "none")
        fix = "check that its features lie on mapped land; give small ones a buffer = 100 m"
    return data_error(DataCode.EMPTY_ZONE, span, f"{what} covers no cell of the map", fix)
