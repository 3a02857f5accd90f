"""Checking that each map and each driver covers the study area."""

import dataclasses
from collections.abc import Iterator

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.layers.checks.census import census
from landlang.layers.landscape import Landscape
from landlang.layers.read.grid_choice import overlap_error
from landlang.layers.read.raster_file import RasterFile
from landlang.study.expressions import Binary, Distance, Expr, Part, Raster, Share, Vector, operands
from landlang.study.study import Map
from landlang.tasks.context import Context

# A map or a driver must cover the first share of the study area. A driver that covers less than
# the second share gets a warning.
ENOUGH = 0.5
NEARLY_ALL = 0.9


def quantities(expr: Expr) -> Iterator[Raster | Vector]:
    """Yield the files whose values a driver takes. A file that only marks a zone may be small."""
    if isinstance(expr, Raster) or (isinstance(expr, Vector) and expr.field):
        yield expr
    elif not isinstance(expr, Distance | Share | Part) and not (
        isinstance(expr, Binary) and expr.op in ("==", "!=", "and", "or")
    ):
        for child in operands(expr):
            yield from quantities(child)


def check_map(land: Landscape, entry: Map, latest: int, context: Context) -> list[Diagnostic]:
    """Check that a map covers enough of the land. It may have holes, such as clouds."""
    file = land.sources.file(entry.files[0])
    extent = file.grid if isinstance(file, RasterFile) else None
    found = census(land.grid, land.map(entry.year), extent, land.map(latest), context)
    known = found.known / found.cells
    reached = 1 - found.beyond / found.cells if extent and known else known
    if reached < ENOUGH:
        raise overlap_error(file, land.grid, amount(reached))
    if known >= ENOUGH:
        return []
    message = (
        f"{file.node.name} has a class for {amount(known)} of the land of {latest}, "
        "and change is learned and scored there alone"
    )
    fix = "check the map's nodata and `ignore`, or leave this date out"
    return [Diagnostic(DataCode.OVERLAP, message, entry.source.span, fix, severity="warning")]


def check_map_inputs(land: Landscape, entry: Map, context: Context) -> list[Diagnostic]:
    """Warn if one raster of a computed map leaves most of another's cells without a class."""
    rasters = dict.fromkeys(node for node in entry.files if isinstance(node, Raster))
    if len(rasters) < 2:
        return []
    known = {
        node: census(land.grid, land.files.raster(node).task, None, land.clip(), context).known
        for node in rasters
    }
    least, most = (pick(known, key=known.__getitem__) for pick in (min, max))
    if known[least] < ENOUGH * known[most]:
        message = (
            f"{least.name} has a value for {amount(known[least] / known[most])} as many cells as "
            f"{most.name}, and the map of {entry.year} has no class elsewhere"
        )
        fix = 'if its empty cells mean "none", add fill = 0 to raster(...)'
        return [Diagnostic(DataCode.OVERLAP, message, least.span, fix, severity="warning")]
    return []


def check_driver(
    land: Landscape, node: Raster | Vector, latest: int, context: Context
) -> list[Diagnostic]:
    """Check a driver's extent. It may have many holes, as a population raster does."""
    extent = land.sources.raster(node).grid if isinstance(node, Raster) else None
    layer = land.layer(node, latest, land.map(latest))
    found = census(land.grid, layer, extent, land.map(latest), context)
    reached = 1 - found.beyond / found.cells if found.known else 0
    if reached >= NEARLY_ALL:
        return []
    error = overlap_error(land.sources.file(node), land.grid, amount(reached))
    if reached < ENOUGH:
        raise error
    return [dataclasses.replace(error.diagnostics[0], severity="warning")]


def amount(share: float) -> str:
    return "none" if share == 0 else "under 1 %" if share < 0.01 else f"only {100 * share:.0f} %"
