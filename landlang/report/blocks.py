"""What a section of the report is made of."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from landlang.assess import wording
from landlang.assess.summary import Summary
from landlang.report.charts.plots import Key
from landlang.report.charts.svg import Panel

# A table longer than this is cut short on the page; its CSV file is whole.
MOST_CELLS = 2500


class Value(NamedTuple):
    """A table's cell: `raw` goes to the CSV file and `text` to the page."""

    raw: float | str | None
    text: str
    style: str = "number"
    color: str | None = None


@dataclass
class Table:
    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[Value | str]]
    caption: str = ""
    folded: bool = False

    @property
    def cells(self) -> list[list[Value]]:
        return [[Value(c, c, "words") if isinstance(c, str) else c for c in r] for r in self.rows]

    @property
    def shown(self) -> int:
        return MOST_CELLS // len(self.header)


class Inset(NamedTuple):
    """A map, drawn from the top left corner of a figure's first panel."""

    png: bytes
    width: float
    height: float


@dataclass
class Figure:
    name: str
    title: str
    panels: Sequence[Panel]
    legend: Sequence[Key] = ()
    caption: str = ""
    inset: Inset | None = None


class Frame(NamedTuple):
    year: int
    picture: str
    overlay: bool = False  # only the cells that changed since the frame before


@dataclass
class Viewer:
    """Zoomable maps, any two of which can be swiped between."""

    name: str
    title: str
    layers: dict[str, list[Frame]]
    legend: Sequence[Key]
    sides: tuple[str, str]
    caption: str = ""
    outline: str | None = None  # the zone shown at first


@dataclass
class Text:
    words: str  # `code` between backticks
    style: str = ""


Block = Table | Figure | Viewer | Text


@dataclass
class Section:
    name: str
    title: str
    blocks: list[Block] = field(default_factory=list)


def amount(value: float | None, sign: bool = False) -> Value:
    return Value(value, "–" if value is None else wording.number(value, sign))


def count(value: float) -> Value:
    return Value(value, f"{value:,.0f}")


def score(value: float | None) -> Value:
    return Value(value, "–" if value is None else f"{value:.3f}".replace("-", "−"))


def share(value: float | None, sign: bool = False) -> Value:
    return Value(value, "–" if value is None else wording.percent(value, sign))


def p_value(value: float | None) -> Value:
    return Value(value, "<0.001") if value is not None and value < 0.001 else score(value)


def code(text: str) -> Value:
    return Value(text, text, "code")


def land_class(summary: Summary, name: str) -> Value:
    key = summary.classes[name]
    return Value(key.label, key.label, "words", key.color)
