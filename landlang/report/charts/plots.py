"""The panels of a figure, as plain data. Sizes are in pixels."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from landlang.raster.tiled import Shape
from landlang.report.legends import LegendKey

WIDTH, HEIGHT = 350, 225
LARGE = (700, 360)


class Line(NamedTuple):
    """One series of a line chart."""

    key: LegendKey
    xs: Sequence[float]
    ys: Sequence[float]
    dots: bool = False
    band: tuple[Sequence[float], Sequence[float]] | None = None  # the low and high y values
    note: str = ""  # written at the line's end
    width: float = 2  # 0 leaves only the dots
    dot_size: float | None = None  # None suits a few dots


class LineChart(NamedTuple):
    title: str
    series: Sequence[Line]
    unit: str
    x_label: str
    from_zero: bool
    x_names: Sequence[str]
    size: tuple[int, int]


class BarChart(NamedTuple):
    """Horizontal, stacked bars. `stack` has the legend key of each part."""

    title: str
    unit: str
    rows: Sequence[tuple[str, Sequence[float], str]]  # label, each part's length, text at the end
    stack: Sequence[LegendKey]


class SpanChart(NamedTuple):
    """A bar from a low to a high value for each row, about a line at 0."""

    title: str
    unit: str
    rows: Sequence[tuple[str, float, float]]
    middles: Sequence[float] = ()  # marked with dots


class SankeyChart(NamedTuple):
    """The losses of each class on the left, its gains on the right, and ribbons between."""

    title: str
    unit: str
    ends: tuple[int, int]  # the first and the last year
    flows: Sequence[tuple[int, int, float]]  # source, target and area
    classes: Sequence[LegendKey]
    max_area: float  # It fills the height, so panels with the same one have the same scale.


class MapPanel(NamedTuple):
    title: str
    picture: bytes
    shape: Shape
    colors: Sequence[str]
    span: tuple[float, float]  # its width and height on the ground
    metric: bool  # whether `span` is in metres, and not in cells


Panel = LineChart | BarChart | SpanChart | SankeyChart | MapPanel


def lines(
    title: str,
    series: Sequence[Line],
    unit: str,
    x_label: str = "",
    *,
    from_zero: bool = False,
    x_names: Sequence[str] = (),
    size: tuple[int, int] = (WIDTH, HEIGHT),
) -> LineChart:
    """Return a line chart.

    If there is no `x_label`, the x values are years. `x_names`, if given, are the labels of x = 0,
    1, 2 and so on.
    """
    shown = [each for each in map(_finite, series) if each.xs]
    return LineChart(title, shown, unit, x_label, from_zero, x_names, size)


def _finite(line: Line) -> Line:
    """Drop the points whose y value is not finite, such as those of a loss that diverged."""
    kept = [i for i, y in enumerate(line.ys) if math.isfinite(y)]

    def pick(values: Sequence[float]) -> list[float]:
        return [float(values[i]) for i in kept]

    band = line.band and (pick(line.band[0]), pick(line.band[1]))
    return line._replace(xs=pick(line.xs), ys=pick(line.ys), band=band)
