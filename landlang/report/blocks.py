"""The blocks that a section of the report is made of: tables, figures, viewers and paragraphs.

The functions at the end format one value as a table cell.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from landlang.assess import wording
from landlang.assess.schema.ranges import PairedDifference, Range
from landlang.assess.summary import Summary
from landlang.report.charts.plots import LegendKey
from landlang.report.charts.svg import Panel

# The page shows at most this many cells of a table. The CSV file has all of them.
MAX_CELLS = 2500

Rating = Literal["good", "doubt", "bad"]


class RatedAspect(NamedTuple):
    """How a model did in one respect, such as by district."""

    rating: Rating
    headline: str
    detail: str


class Conclusion(NamedTuple):
    """A main result, shown at the top of the page."""

    rating: Rating
    headline: str
    detail: str
    link: str  # the name of the section that has the details
    aspects: Sequence[RatedAspect] = ()


class TableCell(NamedTuple):
    """A cell of a table. `raw` goes to the CSV file, and `text` goes to the page."""

    raw: float | str | None
    text: str
    style: str = "number"  # a CSS class
    color: str | None = None  # of a swatch before the text


@dataclass
class ReportTable:
    """A table on the page. It is also written to `tables/NAME.csv`."""

    name: str
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[TableCell | str]]
    caption: str = ""
    folded: bool = False  # whether only the title shows until the reader opens it

    @property
    def cells(self) -> list[list[TableCell]]:
        return [
            [TableCell(c, c, "words") if isinstance(c, str) else c for c in r] for r in self.rows
        ]

    @property
    def max_rows(self) -> int:
        """Return the number of rows that the page shows at most."""
        return MAX_CELLS // len(self.header)


class Inset(NamedTuple):
    """A map that is drawn from the top left corner of a figure's first panel."""

    png: bytes
    width: float
    height: float


@dataclass
class Figure:
    """Charts that share a title and a legend. They are also written to `figures/`."""

    name: str
    title: str
    panels: Sequence[Panel]
    legend: Sequence[LegendKey] = ()
    caption: str = ""
    inset: Inset | None = None


class Frame(NamedTuple):
    """The image of one year in a viewer."""

    year: int
    picture: str  # the image's name on the page
    overlay: bool = False  # whether it has only the cells that changed since the previous frame


@dataclass
class Viewer:
    """Maps that the reader can zoom, with a swipe control to compare any two of them."""

    name: str
    title: str
    layers: dict[str, list[Frame]]
    legend: Sequence[LegendKey]
    sides: tuple[str, str]  # the layers shown at first, on the left and on the right
    caption: str = ""
    outline: str | None = None  # the zone whose border is shown at first


@dataclass
class Paragraph:
    text: str  # anything between backticks is shown as code
    style: str = ""  # a CSS class


ReportBlock = ReportTable | Figure | Viewer | Paragraph


@dataclass
class Section:
    name: str
    title: str
    blocks: list[ReportBlock] = field(default_factory=list)


def amount(value: float | None, sign: bool = False) -> TableCell:
    return TableCell(value, "–" if value is None else wording.number(value, sign))


def count(value: float) -> TableCell:
    return TableCell(value, f"{value:,.0f}")


def score(value: float | None) -> TableCell:
    return TableCell(value, "–" if value is None else f"{value:.3f}".replace("-", "−"))


def share(value: float | None, sign: bool = False) -> TableCell:
    return TableCell(value, "–" if value is None else wording.percent(value, sign))


def p_value(value: float | None) -> TableCell:
    return TableCell(value, "<0.001") if value is not None and value < 0.001 else score(value)


def code(text: str) -> TableCell:
    return TableCell(text, text, "code")


def land_class(summary: Summary, name: str) -> TableCell:
    key = summary.classes[name]
    return TableCell(key.label, key.label, "words", key.color)


def quantity(summary: Summary, name: str) -> TableCell:
    """Return the cell that names a class, or a measure with its unit."""
    if name in summary.classes:
        return land_class(summary, name)
    text = f"{name} ({summary.measure_units[name]})".removesuffix(" ()")
    return TableCell(text, text, "words")


def with_range(
    value: float, ends: Range | PairedDifference | None, sign: bool = False
) -> list[TableCell]:
    """Return cells for a figure and the two ends of its range, rounded to what that supports."""
    if ends is None or ends.low is None or ends.high is None:
        return [amount(value, sign), amount(None), amount(None)]
    width = ends.high - ends.low
    return [TableCell(v, wording.rounded(v, width, sign)) for v in (value, ends.low, ends.high)]
