"""Finding the rasters whose test picks cells that the study may not mean.

A mask often marks "outside" with 255 or with 2, and does not tag that value as nodata. Every value
but 0 is then read as inside.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from landlang.diagnostics.codes.data import DataCode
from landlang.layers.checks.census import raster_census
from landlang.layers.derive.formula import COMPARISONS
from landlang.layers.errors import data_error, listing
from landlang.layers.landscape import Landscape
from landlang.study.expressions import Binary, Dated, Expr, Number, Raster
from landlang.study.node import walk
from landlang.tasks.context import Context
from landlang.tasks.task import Task

# Programs use these for "outside" in files of one or two bytes a cell.
BACKGROUND = (255, 254, 127, 128, -128, -1, 99, -99, 999)
# Such a value is suspect only if it is this many times as large as every other value.
APART = 2.5
MIRRORED = {"<": ">", "<=": ">=", ">": "<", ">=": "<=", "==": "==", "!=": "!="}


class RasterTest(NamedTuple):
    """A comparison such as `raster("a.tif") > 0`. A raster that is used as a zone has `!= 0`."""

    raster: Raster
    op: str
    number: float

    def passes(self, values: Any) -> Any:
        return COMPARISONS[self.op](values, self.number)

    @property
    def is_not_zero(self) -> bool:
        return (self.op, self.number) in (("!=", 0), (">", 0), (">=", 1))


def raster_tests(value: object) -> Iterator[RasterTest]:
    """Yield each comparison of a raster with a number, in any part of a study."""
    for node in walk(value):
        if isinstance(node, Binary) and node.op in MIRRORED:
            sides = (node.left, node.op, node.right), (node.right, MIRRORED[node.op], node.left)
            for layer, op, number in sides:
                if isinstance(number, Number):
                    yield from (RasterTest(each, op, number.value) for each in _versions(layer))


def _versions(expr: Expr) -> list[Raster]:
    layers = [layer for _, layer in expr.layers] if isinstance(expr, Dated) else [expr]
    return [layer for layer in layers if isinstance(layer, Raster)]


def check_background(
    land: Landscape, test: RasterTest, within: Task | None, context: Context
) -> None:
    """Raise an error if a value such as 255 passes a test along with the real values."""
    node = test.raster
    if node.nodata is not None or not (test.op in (">", ">=") or test.is_not_zero):
        return
    values = raster_census(land, node, within, context).values or {}
    for suspect in (value for value in BACKGROUND if value in values and test.passes(value)):
        others = [value for value in values if value != suspect]
        apart = min(others, default=0) >= 0 and (
            suspect < 0 or APART * max(others, default=0) < suspect
        )
        if apart and any(map(test.passes, others)) and suspect != node.fill:
            raise data_error(
                DataCode.UNCLEAR_MASK,
                node.span,
                f"it is not clear what {suspect} means in {node.name}: it fills "
                f"{values[suspect]:,} cells, beside {listing(map('{:g}'.format, others), 5)}, "
                "and is not tagged as nodata",
                f"add nodata = {suspect} to raster(...) if it means outside, "
                "or nodata = none if those cells count too",
            )


def check_whole_map(land: Landscape, test: RasterTest, within: Task, context: Context) -> None:
    """Raise an error if a mask has two values and neither is 0, so that it marks all the land."""
    if not test.is_not_zero:
        return
    node = test.raster
    found = raster_census(land, node, within, context)
    values = list(found.values or ())
    if found.known >= 0.99 * found.cells and len(values) == 2 and all(map(test.passes, values)):
        low, high = (f"{value:g}" for value in values)
        message = f"{node.name} holds {low} and {high} and no 0, so this is true of the whole map"
        fix = f"say which value is inside: raster(...) == {low}, or == [{low}, {high}] for both"
        raise data_error(DataCode.UNCLEAR_MASK, node.span, message, fix)


def check_tag(land: Landscape, test: RasterTest) -> None:
    """Raise an error if a map's expression asks for the value that its file tags as nodata."""
    file, asked = land.sources.raster(test.raster), f"{test.number:g}"
    stated = test.raster.nodata is not None or test.raster.fill is not None
    if test.op == "==" and not stated and test.number in (p.tag for p in file.pieces or [file]):
        message = f"{test.raster.name} tags {asked} as nodata, but the map asks where it is {asked}"
        fix = f"add nodata = none to raster(...) if {asked} is a real value"
        raise data_error(DataCode.NODATA_IS_CLASS, test.raster.span, message, fix)
