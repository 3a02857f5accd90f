"""SVG elements. Whatever is not itself an element is escaped, so users' text stays text."""

import re
import unicodedata
from collections.abc import Iterable
from typing import NamedTuple

from markupsafe import Markup, escape

INK, MUTED, RULE = "#1c2430", "#566170", "#dde1e6"
FONT = "Roboto, system-ui, sans-serif"
NOT_IN_XML = re.compile("[\x00-\x1f\ufffe\uffff]")


class Panel(NamedTuple):
    """One chart. A page sets panels side by side as room allows."""

    title: str
    width: int
    height: int
    body: Markup


def element(tag: str, *children: str, **attributes: str | float | None) -> Markup:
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
    words: str,
    anchor: str | None = None,
    size: float = 11.5,
    color: str = MUTED,
    room: float | None = None,
    bold: bool = False,
) -> Markup:
    """Words wider than `room` are cut short, and shown whole on hover."""
    shown = words
    while room and len(shown) > 2 and width_of(shown, size) > room:
        shown = shown[: min(len(shown) - 2, 200)].rstrip() + "…"
    weight = "bold" if bold else None
    label = element(
        "text", shown, x=x, y=y, font_size=size, fill=color, text_anchor=anchor, font_weight=weight
    )
    return label if shown == words else element("g", element("title", words), label)


def width_of(words: str, size: float = 11.5) -> float:
    """An estimate: the reader's font is not known."""

    def ems(letter: str) -> float:
        if unicodedata.east_asian_width(letter) in "WF":
            return 1.0
        return 0.3 if letter in " iljtfr.,'()" else 0.68 if letter.isupper() else 0.57

    return size * sum(map(ems, words))


def wrapped(words: str, width: float, size: float = 11.5) -> list[str]:
    rows: list[str] = []
    for word in words.split():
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
    return NOT_IN_XML.sub(" ", value) if isinstance(value, str) else f"{round(value, 2):g}"
