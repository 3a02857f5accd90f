"""Drawing a Sankey diagram of the land that changes class."""

from typing import NamedTuple

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from landlang.assess.wording import number
from landlang.report.charts import canvas
from landlang.report.charts.canvas import LINE_HEIGHT, width_of, wrapped
from landlang.report.charts.plots import SankeyChart
from landlang.report.legends import INK

RIBBON_LENGTH, FLOW_HEIGHT, TOP = 130, 210, 42
NODE_WIDTH, NODE_GAP = 9, 5
# The margin for the labels on each side is limited, so that the diagram fits on a phone.
MIN_MARGIN, MAX_MARGIN = 110, 150
MAX_RIBBONS = 150
ALONG = np.linspace(0, 1, 17)
EASED = ALONG**2 * (3 - 2 * ALONG)


class SankeyNode(NamedTuple):
    """What one class loses or gains."""

    label: str
    area: float
    middle: float


def draw_sankey(chart: SankeyChart) -> Figure:
    widest = max(width_of(f"{key.label}  {number(chart.max_area)}") for key in chart.classes)
    margin, scale = min(max(widest + 20, MIN_MARGIN), MAX_MARGIN), FLOW_HEIGHT / chart.max_area
    sides, bottoms = zip(*(_nodes(chart, side, margin, scale) for side in (0, 1)), strict=True)
    figure = canvas.figure(RIBBON_LENGTH + 2 * margin, max(bottoms) + 4, chart.title)
    axes, cursors = canvas.pixel_axes(figure), {}
    for side, (align, outward) in enumerate((("right", -1), ("left", 1))):
        x = margin + side * RIBBON_LENGTH
        heading = f"{('lost from', 'gained by')[side]} {chart.ends[side]}, {chart.unit}"
        axes.text(x - outward * 14, 33, heading, ha=align)
        for index, node in sides[side].items():
            height, color = max(node.area * scale, 1), chart.classes[index].color
            cursors[side, index] = top = node.middle - height / 2
            axes.add_artist(Rectangle((x, top), outward * NODE_WIDTH, height, facecolor=color))
            area_at, label_at = x + outward * (NODE_WIDTH + 4), x + outward * _gap(node.area)
            axes.text(area_at, node.middle, number(node.area), ha=align, va="center")
            axes.text(label_at, node.middle, node.label, ha=align, va="center", color=INK)
    drawn = set(sorted(chart.flows, key=lambda flow: -flow[2])[:MAX_RIBBONS])
    for source, target, area in chart.flows:
        start, end, band = cursors[0, source], cursors[1, target], area * scale
        cursors[0, source], cursors[1, target] = start + band, end + band
        if (source, target, area) in drawn:
            edge = np.c_[margin + RIBBON_LENGTH * ALONG, start + (end - start) * EASED].round(1)
            outline = np.r_[edge, edge[::-1] + (0, max(band, 0.4))]
            axes.add_artist(Polygon(outline, facecolor=chart.classes[source].color, alpha=0.55))
    return figure


def _nodes(
    chart: SankeyChart, side: int, margin: float, scale: float
) -> tuple[dict[int, SankeyNode], float]:
    """Return the nodes of one side by their class, and where the last one ends."""
    nodes, y = {}, float(TOP)
    for index, key in enumerate(chart.classes):
        if area := sum(flow[2] for flow in chart.flows if flow[side] == index):
            label = wrapped(key.label, margin - _gap(area))
            slot = max(area * scale, LINE_HEIGHT * (1 + label.count("\n")))
            nodes[index] = SankeyNode(label, area, y + slot / 2)
            y += slot + NODE_GAP
    return nodes, y


def _gap(area: float) -> float:
    """Return how far a label is from the ribbons. The node and its area lie between."""
    return NODE_WIDTH + 9 + width_of(number(area))
