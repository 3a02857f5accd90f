"""A Sankey diagram of the land that changes class."""

from collections.abc import Mapping

from landlang.assess.summary import ClassKey
from landlang.assess.wording import number
from landlang.report.charts import svg
from landlang.report.charts.svg import INK, Panel

# Sizes are in pixels.
RIBBON_LENGTH, FLOW_HEIGHT = 130, 210
NODE_WIDTH, NODE_GAP, LINE_HEIGHT = 9, 5, 12.5
# The margin for the labels on each side is limited, so that the diagram fits on a phone.
MIN_MARGIN, MAX_MARGIN = 110, 150
MAX_RIBBONS = 150


def sankey(
    title: str,
    ends: tuple[int, int],
    transitions: Mapping[str, Mapping[str, float]],
    classes: Mapping[str, ClassKey],
    unit: str,
    max_area: float,
) -> Panel:
    """Draw the losses of each class on the left, its gains on the right, and ribbons between.

    `ends` are the first and the last year. `max_area` is the area that fills the height of the
    diagram. Panels with the same `max_area` have the same scale.
    """
    flows = {
        (source, target): area
        for source, row in transitions.items()
        for target, area in row.items()
        if source != target and area > 0
    }
    widest = max(svg.width_of(f"{key.label}  {number(max_area)}") for key in classes.values())
    margin, scale = round(min(max(widest + 14, MIN_MARGIN), MAX_MARGIN)), FLOW_HEIGHT / max_area
    width = RIBBON_LENGTH + 2 * margin
    parts = [svg.text(0, 14, title, size=13, color=INK, max_width=width, bold=True)]
    edges, cursors, bottom = (margin, width - margin), {}, 0.0
    for side, (x, anchor, direction) in enumerate(zip(edges, ("end", None), (-1, 1), strict=True)):
        heading = f"{('lost from', 'gained by')[side]} {ends[side]}, {unit}"
        parts.append(svg.text(x - direction * 14, 33, heading, anchor))
        y = 42.0
        for name, key in classes.items():
            total = sum(area for pair, area in flows.items() if pair[side] == name)
            if not total:
                continue
            gap = NODE_WIDTH + 9 + svg.width_of(number(total))
            label = _lines(key.label, margin - gap)
            slot, height = max(total * scale, LINE_HEIGHT * len(label)), max(total * scale, 1)
            cursors[side, name] = top = y + (slot - height) / 2
            base = y + slot / 2 + 4
            parts.append(svg.rect(x - NODE_WIDTH * (1 - side), top, NODE_WIDTH, height, key.color))
            parts.append(svg.text(x + direction * (NODE_WIDTH + 4), base, number(total), anchor))
            for row, text in enumerate(label):
                at = x + direction * gap, base + LINE_HEIGHT * (row - (len(label) - 1) / 2)
                parts.append(svg.text(*at, text, anchor, color=INK, max_width=margin - gap))
            y += slot + NODE_GAP
        bottom = max(bottom, y)
    drawn = set(sorted(flows, key=lambda pair: -flows[pair])[:MAX_RIBBONS])
    (x0, x1), middle = edges, width / 2
    for (source, target), area in flows.items():
        a, b, band = cursors[0, source], cursors[1, target], area * scale
        cursors[0, source], cursors[1, target] = a + band, b + band
        if (source, target) in drawn:
            band = max(band, 0.4)
            outline = (
                f"M{x0:.1f} {a:.1f}C{middle} {a:.1f} {middle} {b:.1f} {x1:.1f} {b:.1f}v{band:.1f}"
                f"C{middle} {b + band:.1f} {middle} {a + band:.1f} {x0:.1f} {a + band:.1f}z"
            )
            text = f"{classes[source].label} to {classes[target].label}: {number(area)} {unit}"
            hint, color = svg.element("title", text), classes[source].color
            parts.append(svg.element("path", hint, d=outline, fill=color, opacity=0.55))
    return Panel(title, width, round(bottom) + 4, svg.joined(parts))


def _lines(label: str, max_width: float) -> list[str]:
    """Wrap a label into at most three lines."""
    rows = svg.wrapped(label, max_width)
    return [*rows[:2], " ".join(rows[2:])] if len(rows) > 2 else rows or [""]
