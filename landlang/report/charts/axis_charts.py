"""Drawing the charts that have axes: lines, bars and spans."""

import math
from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from landlang.report.charts import canvas
from landlang.report.charts.canvas import HEADING, LINE_HEIGHT, width_of, wrapped
from landlang.report.charts.plots import WIDTH, BarChart, LineChart, SpanChart
from landlang.report.legends import INK, SERIES_COLORS

ROUND_STEPS = (1, 2, 5, 10)


def draw_lines(chart: LineChart) -> Figure:
    xs = [x for each in chart.series for x in each.xs] or [0]
    ys = [y for each in chart.series for values in (each.ys, *(each.band or ())) for y in values]
    ys += [0] * (chart.from_zero or not ys)
    y_ticks = ticks(min(ys), max(ys))
    y_texts, (width, height) = _tick_texts(y_ticks), chart.size
    left = max(map(width_of, y_texts)) + 9
    figure = canvas.figure(width, height, chart.title, chart.unit)
    axes = canvas.axes_within(figure, left, HEADING + 8, 18, 40 if chart.x_label else 24)
    low, high = (min(xs), max(xs)) if min(xs) < max(xs) else (xs[0] - 1, xs[0] + 1)
    if names := chart.x_names:
        room = (width - left) / len(names)
        axes.set_xticks(range(len(names)), [wrapped(each, room, 1) for each in names])
        low, high = min(low, 0), max(high, len(names) - 1)
    else:
        marks = ticks(low, high, all(x == int(x) for x in xs), 6)
        axes.set_xticks(marks, _tick_texts(marks) if chart.x_label else [f"{x:.0f}" for x in marks])
    axes.set_yticks(y_ticks, y_texts)
    axes.set(xlim=(low - (high - low) / 60, high), ylim=(y_ticks[0], y_ticks[-1]))
    axes.set_xlabel(wrapped(chart.x_label, width - left - 18, 1))
    axes.grid(axis="y")
    noted = set()
    for line in chart.series:
        if line.band:
            axes.fill_between(line.xs, *line.band, color=line.key.color, alpha=0.18, linewidth=0)
        axes.plot(
            line.xs,
            line.ys,
            **canvas.stroke(line.key),
            linewidth=1.3 if line.note and line.width else line.width,
            marker="o" if line.dots or len(line.xs) == 1 else "",
            markersize=line.dot_size or (4.2 if line.width else 7),
            clip_on=False,
        )
        # A cap or a redline is named where it starts, because there the curves are still apart.
        at = 0 if line.note in ("cap", "redline") else -1
        x, y = line.xs[at], line.ys[at]
        level = (y - y_ticks[0]) / (y_ticks[-1] - y_ticks[0])
        if line.note and (line.note, round(12 * level)) not in noted:
            noted.add((line.note, round(12 * level)))
            # Put the note of a limit on the side that the curve may not enter.
            offset = (0, -13 if line.note == "redline" and level > 0.1 else 6)
            side = "left" if x < low + (high - low) / 4 else "center" if x < high else "right"
            axes.annotate(line.note, (x, y), offset, textcoords="offset points", ha=side, color=INK)
    return figure


def draw_bars(chart: BarChart) -> Figure:
    labels, values, texts = zip(*chart.rows, strict=True)
    figure, axes = _rows(chart.title, chart.unit, labels, max(map(width_of, texts)) + 8, 4)
    ends = np.zeros(len(labels))
    for key, lengths in zip(chart.stack, np.maximum(values, 0).T, strict=True):
        bars = axes.barh(range(len(labels)), lengths, 0.7, ends, color=key.color)
        ends = ends + lengths
    axes.bar_label(bars, texts, padding=5)
    axes.set(xlim=(0, ends.max() * 1.001 or 1), xticks=[], frame_on=False)
    return figure


def draw_spans(chart: SpanChart) -> Figure:
    labels, lows, highs = zip(*chart.rows, strict=True)
    figure, axes = _rows(chart.title, chart.unit, labels, 22, 24)
    color = SERIES_COLORS[5 if chart.middles else 0]
    axes.barh(range(len(labels)), np.subtract(highs, lows), 0.6, lows, color=color)
    axes.plot(chart.middles, range(len(chart.middles)), "o", color=INK, markersize=5, clip_on=False)
    axes.axvline(0, color=INK, linewidth=1, clip_on=False)
    marks = ticks(min(0, *lows), max(0, *highs), count=4)
    axes.set_xticks(marks, _tick_texts(marks))
    axes.set_xlim(marks[0], marks[-1])
    axes.grid(axis="x")
    return figure


def ticks(low: float, high: float, whole: bool = False, count: int = 5) -> list[float]:
    """Return round values that enclose a range. With `whole`, they are whole numbers."""
    if high - low <= 1e-9 * abs(high):
        low, high = (low - abs(low) / 10, high + abs(high) / 10) if high else (0, 1)
    return list(MaxNLocator(count, steps=ROUND_STEPS, integer=whole).tick_values(low, high))


def _rows(
    title: str, unit: str, labels: Sequence[str], right: float, bottom: float
) -> tuple[Figure, Axes]:
    """Return a figure with a labelled row for each bar, from the top down."""
    texts = [wrapped(each, WIDTH * 0.4, 2) for each in labels]
    pitch = 21 + (LINE_HEIGHT - 4) * any("\n" in each for each in texts)
    figure = canvas.figure(WIDTH, HEADING + pitch * len(labels) + bottom, title, unit)
    axes = canvas.axes_within(figure, max(map(width_of, texts)) + 16, HEADING, right, bottom)
    axes.set_yticks(range(len(labels)), texts, color=INK)
    axes.set_ylim(len(labels) - 0.5, -0.5)
    return figure, axes


def _tick_texts(values: Sequence[float]) -> list[str]:
    """Format the ticks of an axis, in thousands (k) or millions (M) if they are far apart."""
    spacing, scale, suffix = values[1] - values[0], 1.0, ""
    if spacing >= 1e4:
        scale, suffix = (1e6, "M") if max(map(abs, values)) >= 1e6 else (1e3, "k")
    decimals = max(0, -math.floor(math.log10(spacing / scale) + 1e-6))
    return [
        f"{value / scale:,.{decimals}f}{suffix}".replace("-", "−")
        if round(value / spacing)
        else "0"
        for value in values
    ]
