"""A matplotlib figure that is measured in pixels, and its SVG.

Text stays text in the SVG. So the reader's own fonts draw it, in any script.
"""

import contextlib
import functools
import io
import re
import warnings
from collections.abc import Iterator
from typing import Any, NamedTuple

import font_roboto
from matplotlib import font_manager, style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.textpath import text_to_path

from landlang.report.legends import GRID_COLOR, INK, MUTED, LegendKey
from landlang.report.markup import plain

TEXT_SIZE, LINE_HEIGHT = 11.5, 13
HEADING = 36  # the height of a panel's title and unit
FONT_FILES = [font_roboto.font_files[name] for name in ("Roboto", "RobotoBold")]
STYLE = {
    "figure.dpi": 72,
    "font.sans-serif": ["Roboto", "Segoe UI", "Helvetica Neue", "Arial"],
    "font.size": TEXT_SIZE,
    "text.color": MUTED,
    "text.parse_math": False,  # A label may have dollar signs.
    "svg.fonttype": "none",
    "svg.hashsalt": "landlang",  # The default is random, so each run would write other bytes.
    "axes.axisbelow": True,
    "axes.labelcolor": MUTED,
    "axes.edgecolor": GRID_COLOR,
    "axes.facecolor": "none",
    "axes.spines.left": False,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "grid.color": GRID_COLOR,
    "xtick.color": MUTED,
    "ytick.color": MUTED,
    "ytick.left": False,
    "lines.scale_dashes": False,
    "lines.solid_capstyle": "butt",
}

for file in FONT_FILES:
    font_manager.fontManager.addfont(file)


class Drawing(NamedTuple):
    width: int
    height: int
    body: str  # the elements inside its <svg>


@contextlib.contextmanager
def styled() -> Iterator[None]:
    """Set the report's style, whatever the user's own settings of matplotlib are."""
    with style.context(["default", STYLE]), warnings.catch_warnings():
        # Roboto only measures the text. Each letter that it lacks counts as a wide one.
        warnings.filterwarnings("ignore", "Glyph .* missing")
        yield


def figure(width: float, height: float, title: str = "", unit: str = "") -> Figure:
    found = Figure((round(width) / 72, round(height) / 72), frameon=False)
    headings = ((title, 14, 13, INK, "bold"), (unit, 30, TEXT_SIZE, MUTED, "normal"))
    for text, y, size, color, weight in (each for each in headings if each[0].strip()):
        # A long heading is set smaller before it is cut. The margin is for bold letters.
        size = max(9.5, min(size, size * (width - 12) / (1.05 * width_of(plain(text), size))))
        words = wrapped(text, (width - 4) / 1.05, 1, size)
        found.text(0, 1 - y / height, words, size=size, color=color, weight=weight)
    return found


def axes_within(on: Figure, left: float, top: float, right: float, bottom: float) -> Axes:
    """Return axes that leave these margins."""
    width, height = on.bbox.size
    box = (left / width, bottom / height, 1 - (left + right) / width, 1 - (top + bottom) / height)
    return on.add_axes(box)


def pixel_axes(on: Figure) -> Axes:
    """Return bare axes that count pixels from the top left corner."""
    axes = axes_within(on, 0, 0, 0, 0)
    axes.set(xlim=(0, on.bbox.width), ylim=(on.bbox.height, 0))
    axes.set_axis_off()
    return axes


def stroke(key: LegendKey) -> dict[str, Any]:
    return {"color": key.color, "linestyle": (0, key.dash) if key.dash else "-"}


def finished(drawn: Figure) -> Drawing:
    out = io.StringIO()
    drawn.savefig(out, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    body = out.getvalue().split("<svg", 1)[1].split(">", 1)[1].removesuffix("</svg>\n")
    # Many drawings share one page, so they must not repeat a name or style each other.
    body = re.sub(r'(?<=<g) id="\w+"|<style.*?</style>|(?<=>)\n +(?=<)', "", body)
    # Nothing reaches beyond its axes, and each clipped shape slows the making of a PNG.
    body = re.sub(r' clip-path="url\(#\w+\)"(?=[^<>]*>)|<clipPath.*?</clipPath>', "", body)
    return Drawing(round(drawn.bbox.width), round(drawn.bbox.height), body)


@functools.lru_cache(4096)
def width_of(text: str, size: float = TEXT_SIZE) -> float:
    font = font_manager.FontProperties(family="Roboto", size=size)
    lines = text.splitlines() or [""]
    return max(text_to_path.get_text_width_height_descent(each, font, False)[0] for each in lines)


def wrapped(text: str, width: float, most_lines: int = 3, size: float = TEXT_SIZE) -> str:
    """Break a text into lines that fit `width`. What needs more lines is cut with an ellipsis."""
    rest, lines = " ".join(plain(text).split())[:2000], list[str]()
    while rest and len(lines) < most_lines:
        end = len(rest)
        while end > 1 and (full := width_of(rest[:end], size)) > width:
            end = max(1, min(end - 1, int(end * width / full) + 1))
        # Chinese has no spaces, and a long name may have none, so a line can end anywhere.
        if end < len(rest) and " " in rest[1 : end + 1] and len(lines) < most_lines - 1:
            end = rest.rindex(" ", 1, end + 1)
        lines.append(rest[:end])
        rest = rest[end:].lstrip()
    if rest:
        lines[-1] = lines[-1][:-1].rstrip() + "…"
    return "\n".join(lines)
