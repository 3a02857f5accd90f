"""Finding the zones that are computed from a raster with no value for part of the land.

A comparison is false where its raster has no value. That is right for a mask that was cropped to
its reserve. It is wrong for one tile of heights, because the rule would leave the other hills free.
"""

from collections.abc import Iterator
from functools import reduce

from landlang.diagnostics.codes.data import DataCode
from landlang.diagnostics.diagnostic import Diagnostic
from landlang.layers.checks.census import Census, raster_census
from landlang.layers.checks.masks import raster_tests
from landlang.layers.extent import extent_text
from landlang.layers.landscape import Landscape
from landlang.study.expressions import Binary, Dated, Distance, Expr, Raster, Share, Unary, operands
from landlang.study.rules import Zone
from landlang.tasks.context import Context

# It is an error if over the first share of the land lies beyond the file, or over the second share
# in wide gaps within it. Any other lack of over the third share gets a warning.
BEYOND, IN_GAPS, NOTICEABLE = 0.05, 0.5, 0.01
# A file of codes was cropped to what it marks if at least this share of its extent is empty or 0.
MARGIN = 0.1


def partial_rasters(
    land: Landscape, zone: Zone, start: int, context: Context
) -> Iterator[Diagnostic]:
    """Yield an error or a warning for each raster that leaves the zone undecided somewhere."""
    is_codes = {test.raster for test in raster_tests(zone.expr) if test.is_not_zero}

    def count(node: Raster, conditions: tuple[Expr, ...]) -> Census:
        within = land.zone(reduce(_both, conditions), start) if conditions else land.map(start)
        return raster_census(land, node, within, context)

    partial = {
        node
        for node, _ in _rasters(zone.expr, start, (), set())
        if _is_partial(count(node, ()), node.categorical or node in is_codes)
    }
    for node, conditions in _rasters(zone.expr, start, (), partial):
        found = count(node, conditions) if node in partial else None
        if found and found.cells - found.known > NOTICEABLE * found.cells:
            yield _diagnostic(land, zone, node, found)


def _both(one: Expr, other: Expr) -> Expr:
    return Binary(op="and", left=one, right=other)


def _rasters(
    expr: Expr, year: int, conditions: tuple[Expr, ...], partial: set[Raster]
) -> Iterator[tuple[Raster, tuple[Expr, ...]]]:
    """Yield each raster of a zone, with the conditions under which its value matters.

    In `park and height > 1000 m`, the heights matter only in the park.
    """
    if isinstance(expr, Raster):
        yield expr, conditions
    elif isinstance(expr, Dated):
        for layer in [layer for first, layer in expr.layers if first <= year][-1:]:
            yield from _rasters(layer, year, conditions, partial)
    elif isinstance(expr, Binary) and expr.op in ("and", "or"):
        for side, other in ((expr.left, expr.right), (expr.right, expr.left)):
            certain = not any(node in partial for node, _ in _rasters(other, year, (), set()))
            condition = other if expr.op == "and" else Unary(op="not", operand=other)
            more = (condition,) if partial and certain else ()
            yield from _rasters(side, year, conditions + more, partial)
    else:
        for child in operands(expr):
            kept = () if isinstance(expr, Distance | Share) else conditions
            yield from _rasters(child, year, kept, partial)


def _is_partial(found: Census, is_codes: bool) -> bool:
    """Return whether a raster lacks values, and is not a mask or a set of numbered reserves."""
    if found.known == found.cells or found.values is None:
        return found.known < found.cells
    marked = sum(cells for value, cells in found.values.items() if value)
    has_margin = marked < (1 - MARGIN) * (found.cells - found.beyond)
    is_codes = set(found.values) <= {0, 1} or (is_codes and not any(v % 1 for v in found.values))
    return not (is_codes and (len(found.values) <= 2 or has_margin))


def _diagnostic(land: Landscape, zone: Zone, node: Raster, found: Census) -> Diagnostic:
    file, grid = land.sources.raster(node).grid, land.grid
    lacking = f"{100 * (1 - found.known / found.cells):.0f} %"
    message = (
        f"{node.name} has no value for {lacking} of the land, so the zone {zone.name} is unknown "
        f"there: the file spans {extent_text(file.bounds, file.crs)}, "
        f"and the study spans {extent_text(grid.bounds, grid.crs)}"
    )
    fix = (
        f'list all its tiles, as in raster(["{node.path.name}", ...]); or give the value of '
        "the other cells, as in raster(..., fill = 0)"
    )
    serious = found.beyond > BEYOND * found.cells or found.in_gaps > IN_GAPS * found.cells
    return Diagnostic(
        DataCode.PARTIAL_ZONE, message, node.span, fix, severity="error" if serious else "warning"
    )
