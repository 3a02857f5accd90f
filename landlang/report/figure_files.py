"""Writing a figure as files of its own, which can go into a paper or a slide."""

import shutil
from pathlib import Path

from landlang.report import pictures
from landlang.report.blocks import Figure
from landlang.report.charts import svg
from landlang.report.charts.svg import INK
from landlang.tasks.context import Context
from landlang.tasks.inputs import call
from landlang.tasks.task import Task

MARGIN, GUTTER, WIDEST, NARROWEST = 16, 18, 1100, 420
# This gives about 250 dpi across a page. More pixels would take longer to encode.
ZOOM = 1.5
PNG = "figure.png"


def save(figure: Figure, note: str | None, folder: Path, context: Context) -> None:
    """Write the figure as SVG and as PNG.

    A map is pasted into the PNG last, so that an edit to a policy does not draw the frame again.
    """
    frame, top = _standalone(figure, note)
    drawing, inset = frame, figure.inset
    task = Task("report", f"draw {figure.name}", call(_rasterise, frame))
    if inset:
        image = svg.element(
            "image",
            href=pictures.data_url(inset.png),
            x=MARGIN,
            y=top,
            width=inset.width,
            height=inset.height,
            preserveAspectRatio="none",
            image_rendering="optimizeSpeed",
            style="image-rendering:pixelated",
        )
        drawing = f"{frame.removesuffix('</svg>')}{image}</svg>"
        box = [ZOOM * length for length in (MARGIN, top, inset.width, inset.height)]
        task = Task("report", f"fill {figure.name}", call(_paste_map, task, inset.png, box))
    (folder / f"{figure.name}.svg").write_bytes(drawing.encode())
    shutil.copyfile(context.run(task).path(PNG), folder / f"{figure.name}.png")


def _rasterise(context: Context, drawing: str) -> None:
    import font_roboto
    import resvg_py

    # The system's fonts supply other scripts. Roboto is there even on a machine with no fonts.
    fonts = [font_roboto.font_files[name] for name in ("Roboto", "RobotoBold")]
    context.output.write(PNG, bytes(resvg_py.svg_to_bytes(drawing, zoom=ZOOM, font_files=fonts)))


def _paste_map(context: Context, frame: Task, png: bytes, box: list[float]) -> None:
    pictures.paste(png, box, context.run(frame).path(PNG), context.output.path(PNG))


def _standalone(figure: Figure, note: str | None) -> tuple[str, float]:
    """Return the SVG of the title, the panels and the legend, and how far down the panels start.

    `note` credits the data.
    """
    pitch = max(panel.width for panel in figure.panels) + GUTTER
    columns = max(1, min(len(figure.panels), (WIDEST + GUTTER) // pitch))
    width = max(NARROWEST, columns * pitch - GUTTER)
    parts, y = [], 0.0
    for words in svg.wrapped(figure.title, width, 16.5):
        parts.append(svg.text(0, y + 15, words, size=15, color=INK, bold=True))
        y += 20
    y += 10
    top = MARGIN + y
    for first in range(0, len(figure.panels), columns):
        row = figure.panels[first : first + columns]
        for column, panel in enumerate(row):
            parts.append(svg.element("g", panel.body, transform=f"translate({column * pitch} {y})"))
        y += max(panel.height for panel in row) + GUTTER / 2
    x = 0.0
    for key in figure.legend:
        needed = min(width, svg.width_of(key.label) + 44)
        if x + needed > width:
            x, y = 0, y + 18
        if key.stroke:
            parts.append(svg.line([(x, y + 7), (x + 20, y + 7)], key.color, 2, key.dash))
        else:
            parts.append(svg.rect(x + 6, y, 14, 14, key.color))
        parts.append(svg.text(x + 25, y + 11, key.label, color=INK, max_width=width - 25))
        x += needed
    y += 20 if figure.legend else 0
    for words in svg.wrapped(note or "", width, 10):
        parts.append(svg.text(0, y + 14, words, size=10))
        y += 14
    outer = (width + 2 * MARGIN, y + 2 * MARGIN)
    drawing = svg.element(
        "svg",
        svg.rect(0, 0, *outer, "#ffffff"),
        svg.element("g", *parts, transform=f"translate({MARGIN} {MARGIN})"),
        xmlns="http://www.w3.org/2000/svg",
        width=outer[0],
        height=outer[1],
        viewBox=f"0 0 {outer[0]} {outer[1]}",
        font_family=svg.FONT,
    )
    return drawing, top
