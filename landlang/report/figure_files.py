"""The task that draws a figure: for the page, and as files that can go into a paper or a slide."""

from collections.abc import Sequence

from landlang.report.blocks import Figure
from landlang.report.charts.plots import Panel
from landlang.report.legends import LegendKey
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

# This gives about 250 dpi across a page. More pixels would take longer to encode.
ZOOM = 1.5
SVG, PNG = "figure.svg", "figure.png"


def figure_task(figure: Figure, note: str | None) -> Task:
    """The task writes SVG and PNG. Its result has the width, height and SVG body of each panel."""
    work = call(_draw, figure.title, figure.panels, figure.legend, note)
    return Task("report", f"draw {figure.name}", work)


def draw(
    title: str, panels: Sequence[Panel], legend: Sequence[LegendKey], note: str | None
) -> tuple[Sequence[tuple[int, int, str]], str, bytes]:
    """Return the panels, and the figure as SVG and as PNG."""
    import resvg_py

    from landlang.report.charts.canvas import FONT_FILES
    from landlang.report.charts.figures import draw_figure

    drawings, svg = draw_figure(title, panels, legend, note)
    # Unlike matplotlib, resvg takes each letter that Roboto lacks from any of the system's fonts.
    return drawings, svg, bytes(resvg_py.svg_to_bytes(svg, zoom=ZOOM, font_files=FONT_FILES))


def _draw(
    context: Context,
    title: str,
    panels: Sequence[Panel],
    legend: Sequence[LegendKey],
    note: str | None,
) -> object:
    drawings, svg, png = draw(title, panels, legend, note)
    context.output.write(SVG, svg.encode())
    context.output.write(PNG, png)
    return drawings
