"""A Sankey diagram of the land that changes class."""

from collections.abc import Mapping

from landlang.assess.summary import ClassKey
from landlang.assess.wording import number
from landlang.report.charts import svg
from landlang.report.charts.svg import INK, Panel

RIBBON, FLOW, NODE, GAP, LINE = 130, 210, 9, 5, 12.5
# Room for the labels on each side, so that the whole still fits a phone.
NARROWEST, WIDEST = 110, 150
MOST_RIBBONS = 150


def sankey(
    title: str,
    ends: tuple[int, int],
    transitions: Mapping[str, Mapping[str, float]],
    classes: Mapping[str, ClassKey],
    unit: str,
    most: float,
) -> Panel:
    """`most` is the area that fills the height, so that panels share a scale."""
    flows = {
        (source, target): area
        for source, row in transitions.items()
        for target, area in row.items()
        if source != target and area > 0
    }
    widest = max(svg.width_of(f"{key.label}  {number(most)}") for key in classes.values())
    margin, scale = round(min(max(widest + 14, NARROWEST), WIDEST)), FLOW / most
    width = RIBBON + 2 * margin
    parts = [svg.text(0, 14, title, size=13, color=INK, room=width, bold=True)]
    edges, cursors, bottom = (margin, width - margin), {}, 0.0
    for side, (x, anchor, step) in enumerate(zip(edges, ("end", None), (-1, 1), strict=True)):
        heading = f"{('lost from', 'gained by')[side]} {ends[side]}, {unit}"
        parts.append(svg.text(x - step * 14, 33, heading, anchor))
        y = 42.0
        for name, key in classes.items():
            total = sum(area for pair, area in flows.items() if pair[side] == name)
            if not total:
                continue
            gap = NODE + 9 + svg.width_of(number(total))
            label = _lines(key.label, margin - gap)
            slot, height = max(total * scale, LINE * len(label)), max(total * scale, 1)
            cursors[side, name] = top = y + (slot - height) / 2
            base = y + slot / 2 + 4
            parts.append(svg.rect(x - NODE * (1 - side), top, NODE, height, key.color))
            parts.append(svg.text(x + step * (NODE + 4), base, number(total), anchor))
            for row, words in enumerate(label):
                at = x + step * gap, base + LINE * (row - (len(label) - 1) / 2)
                parts.append(svg.text(*at, words, anchor, color=INK, room=margin - gap))
            y += slot + GAP
        bottom = max(bottom, y)
    drawn = set(sorted(flows, key=lambda pair: -flows[pair])[:MOST_RIBBONS])
    (x0, x1), middle = edges, width / 2
    for (source, target), area in flows.items():
        a, b, thick = cursors[0, source], cursors[1, target], area * scale
        cursors[0, source], cursors[1, target] = a + thick, b + thick
        if (source, target) in drawn:
            thick = max(thick, 0.4)
            outline = (
                f"M{x0:.1f} {a:.1f}C{middle} {a:.1f} {middle} {b:.1f} {x1:.1f} {b:.1f}v{thick:.1f}"
                f"C{middle} {b + thick:.1f} {middle} {a + thick:.1f} {x0:.1f} {a + thick:.1f}z"
            )
            words = f"{classes[source].label} to {classes[target].label}: {number(area)} {unit}"
            hint, color = svg.element("title", words), classes[source].color
            parts.append(svg.element("path", hint, d=outline, fill=color, opacity=0.55))
    return Panel(title, width, round(bottom) + 4, svg.joined(parts))


def _lines(label: str, room: float) -> list[str]:
    """At most three."""
    rows = svg.wrapped(label, room)
    return [*rows[:2], " ".join(rows[2:])] if len(rows) > 2 else rows or [""]
