"""Building SVG elements. Plain strings are escaped, so a user's text cannot become markup."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup, escape

INK, MUTED, GRID_COLOR = "#1c2430", "#566170", "#dde1e6"
FONT = "Roboto, system-ui, sans-serif"
NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


class Panel(NamedTuple):
    """One chart. The page puts as many panels side by side as fit."""

    title: str
    width: int
    height: int
    body: Markup


def element(tag: str, *children: str, **attributes: str | float | None) -> Markup:
    """Return an element. In attribute names, `_` becomes `-`. Attributes of None are left out."""
    written = "".join(
        f' {name.replace("_", "-")}="{escape(_plain(value))}"'
        for name, value in attributes.items()
        if value is not None
    )
    return Markup(f"<{tag}{written}>{joined(children)}</{tag}>")


def joined(children: Iterable[str]) -> Markup:
    return Markup().join(c if isinstance(c, Markup) else _plain(c) for c in children)


def text(
    x: float,
    y: float,
    content: str,
    anchor: str | None = None,
    size: float = 11.5,
    color: str = MUTED,
    max_width: float | None = None,
    bold: bool = False,
) -> Markup:
    """Return a text element. Text wider than `max_width` is cut, and shown whole on hover."""
    shown = content
    while max_width and len(shown) > 2 and width_of(shown, size) > max_width:
        shown = shown[: min(len(shown) - 2, 200)].rstrip() + "…"
    weight = "bold" if bold else None
    label = element(
        "text", shown, x=x, y=y, font_size=size, fill=color, text_anchor=anchor, font_weight=weight
    )
    return label if shown == content else element("g", element("title", content), label)


def width_of(content: str, size: float = 11.5) -> float:
    """Estimate the width of a text in pixels. It cannot be exact: the reader's font is unknown."""

    def ems(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF":
            return 1.0
        return 0.3 if letter in " iljtfr.,'()" else 0.68 if letter.isupper() else 0.57

    return size * sum(map(ems, content))


def wrapped(content: str, width: float, size: float = 11.5) -> list[str]:
    """Split a text at spaces into lines that fit `width`. A longer word gets a line of its own."""
    rows: list[str] = []
    for word in content.split():
        if rows and width_of(f"{rows[-1]} {word}", size) <= width:
            rows[-1] += f" {word}"
        else:
            rows.append(word)
    return rows


def rect(x: float, y: float, width: float, height: float, color: str, hint: str = "") -> Markup:
    title = [element("title", hint)] if hint else []
    return element("rect", *title, x=x, y=y, width=width, height=height, fill=color)


def line(
    points: Iterable[tuple[float, float]], color: str, width: float = 1, dash: str | None = None
) -> Markup:
    return element(
        "polyline",
        points=coordinates(points),
        fill="none",
        stroke=color,
        stroke_width=width,
        stroke_dasharray=dash,
        stroke_linejoin="round",
    )


def coordinates(points: Iterable[tuple[float, float]]) -> str:
    return " ".join(f"{x:.1f},{y:.1f}" for x, y in points)


def _plain(value: str | float) -> str:
    """Format a number with at most two decimals, or blank out control characters in a string."""
    return NOT_IN_XML.sub(" ", value) if isinstance(value, str) else f"{round(value, 2):g}"
