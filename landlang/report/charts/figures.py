"""Drawing a whole figure: each panel for the page, and all of them under a title for a file."""

from collections.abc import Sequence

import numpy as np
from matplotlib.colors import to_rgba_array
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from landlang.report import pictures
from landlang.report.charts import canvas, plots
from landlang.report.charts.axis_charts import draw_bars, draw_lines, draw_spans, ticks
from landlang.report.charts.canvas import Drawing, width_of, wrapped
from landlang.report.charts.sankey import draw_sankey
from landlang.report.legends import INK, LegendKey

MARGIN, GUTTER, WIDEST, NARROWEST = 16, 18, 1100, 420
MAP_SIDES = (400, 700)  # the longer side, for a picture of up to 200 pixels and for a larger one


def draw_figure(
    title: str, panels: Sequence[plots.Panel], legend: Sequence[LegendKey], note: str | None
) -> tuple[list[Drawing], str]:
    """Return each panel, and the SVG file of the whole figure. `note` credits the data."""
    with canvas.styled():
        drawings = [canvas.finished(_draw(panel)) for panel in panels]
        return drawings, _standalone(title, drawings, legend, note or "")


def _draw(panel: plots.Panel) -> Figure:
    match panel:
        case plots.LineChart():
            return draw_lines(panel)
        case plots.BarChart():
            return draw_bars(panel)
        case plots.SpanChart():
            return draw_spans(panel)
        case plots.SankeyChart():
            return draw_sankey(panel)
        case plots.MapPanel():
            return _draw_map(panel)


def _draw_map(panel: plots.MapPanel) -> Figure:
    longest = MAP_SIDES[max(panel.shape) > 200]
    scale = longest / max(panel.span)
    width, height = (max(1, side * scale) for side in panel.span)
    figure = canvas.figure(longest, height + 24)
    axes, palette = canvas.pixel_axes(figure), np.zeros((256, 4), np.uint8)
    palette[: len(panel.colors)] = (255 * to_rgba_array(panel.colors)).round()
    image = palette[pictures.unpack(panel.picture, panel.shape)]
    axes.imshow(image, extent=(0, width, height, 0), interpolation="none", aspect="auto")
    length = ticks(0, max(panel.span), whole=True, count=8)[1]
    label = f"{length / 1000:g} km" if length >= 1000 else f"{length:g} m"
    axes.add_artist(Rectangle((0, height + 12), length * scale, 4, facecolor=INK))
    axes.text(length * scale + 6, height + 18, label if panel.metric else f"{length:g} cells")
    return figure


def _standalone(
    title: str, panels: Sequence[Drawing], legend: Sequence[LegendKey], note: str
) -> str:
    """The panels are placed in a frame as they are, which is quicker than drawing them again."""
    pitch = max(panel.width for panel in panels) + GUTTER
    columns = max(1, min(len(panels), (WIDEST + GUTTER) // pitch))
    width = max(NARROWEST, columns * pitch - GUTTER)
    heading, credit = wrapped(title, width, 4, 16), wrapped(note, width, 20, 10)
    placed, y = [], MARGIN + 20 * len(heading.splitlines()) + 10
    for first in range(0, len(panels), columns):
        row = panels[first : first + columns]
        for column, panel in enumerate(row):
            placed.append(
                f'<g transform="translate({MARGIN + column * pitch} {y})">{panel.body}</g>'
            )
        y += max(panel.height for panel in row) + GUTTER // 2
    keys, x = [], 0.0
    for key in legend:
        label = wrapped(key.label, width - 25, 1)
        needed = width_of(label) + 44
        x, y = (0, y + 18) if x and x + needed > width else (x, y)
        keys.append((key, label, MARGIN + x, y))
        x += needed
    y += 24 * bool(legend)
    figure = canvas.figure(width + 2 * MARGIN, y + 14 * len(credit.splitlines()) + MARGIN)
    figure.set(frameon=True, facecolor="white")
    axes = canvas.pixel_axes(figure)
    axes.text(MARGIN, MARGIN, heading, size=15, color=INK, weight="bold", va="top")
    axes.text(MARGIN, y, credit, size=10, va="top")
    for key, label, x, top in keys:
        if key.stroke:
            axes.plot([x, x + 20], [top + 7] * 2, linewidth=2, **canvas.stroke(key))
        else:
            axes.add_artist(Rectangle((x + 6, top), 14, 14, facecolor=key.color))
        axes.text(x + 25, top + 11, label, color=INK)
    frame = canvas.finished(figure)
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" '
        f'width="{frame.width}" height="{frame.height}" viewBox="0 0 {frame.width} {frame.height}" '
        f'stroke-linejoin="round">{frame.body}{"".join(placed)}</svg>'
    )
