"""The blocks that a section of the report is made of: tables, figures, viewers and paragraphs.

The functions at the end format one value as a table cell.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

from landlang.assess import wording
from landlang.assess.schema.ranges import PairedDifference, Range
from landlang.assess.summary import ClassKey, Summary
from landlang.report.charts.plots import Panel
from landlang.report.legends import LegendKey

# The page shows at most this many cells of a table. The CSV file has all of them.
MAX_CELLS = 2500
LONG_TEXT = (
    24  # A cell with more letters may be broken anywhere, and has a line of its own on a phone.
)
WHOLE = "whole"  # the one part of a zone that is no partition

Rating = Literal["good", "doubt", "bad"]


class RatedAspect(NamedTuple):
    """How a model did in one respect, such as by district."""

    rating: Rating
    headline: str
    detail: str
    plain: str = ""  # the same, for a reader who knows no score


class Conclusion(NamedTuple):
    """A rated result, at the head of its section."""

    rating: Rating
    headline: str
    detail: str
    aspects: Sequence[RatedAspect] = ()


class Statement(NamedTuple):
    """A few plain sentences on the first screen. `lead` is in bold, and `points` are a list."""

    lead: str
    text: str = ""
    rating: Rating | None = None
    points: Sequence[str] = ()


class Answer(NamedTuple):
    """One of the reader's questions on the first screen."""

    question: str
    link: str  # the name of the chapter that has the details
    statements: Sequence[Statement]

    @property
    def is_long(self) -> bool:
        return sum(1 + len(each.points) for each in self.statements) > 12


class ChangeBar(NamedTuple):
    """The net change of one class, as a bar on a card. Places on the bar run from 0 to 1."""

    key: ClassKey
    change: str
    beside: str  # its range, or else the change as a percentage of the start area
    bar: tuple[float, float]
    whisker: tuple[float, float] | None
    zero: float


class Card(NamedTuple):
    """A short overview of one scenario."""

    name: str
    years: str
    lead: str
    ranged: bool
    bars: list[ChangeBar]
    notes: list[str]


class Cards(NamedTuple):
    cards: Sequence[Card]
    caption: str


class Findings(NamedTuple):
    """A heading, and a list of sentences."""

    title: str
    sentences: Sequence[str]


class Folded(NamedTuple):
    """Blocks that few readers need. Only the title shows until the reader opens it."""

    title: str
    blocks: Sequence["ReportBlock"]


class Notes(NamedTuple):
    """A list of sentences, which is folded if it is long."""

    title: str
    sentences: Sequence[str]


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
    total: Sequence[TableCell] = ()  # a last row, which the file lacks so that its columns add up

    @property
    def cells(self) -> list[list[TableCell]]:
        return [[words(c) if isinstance(c, str) else c for c in row] for row in self.rows]

    @property
    def max_rows(self) -> int:
        """Return the number of rows that the page shows at most."""
        return MAX_CELLS // len(self.header)


@dataclass
class Figure:
    """Charts that share a title and a legend. They are also written to `figures/`."""

    name: str
    title: str
    panels: Sequence[Panel]
    legend: Sequence[LegendKey] = ()
    caption: str = ""


class Frame(NamedTuple):
    """The picture of one year in a viewer."""

    year: int
    picture: str  # the picture's name on the page
    overlay: bool = False  # whether it has only the cells that changed since the previous frame


@dataclass
class Viewer:
    """Maps that the reader can zoom, with a swipe control to compare any two of them."""

    name: str
    title: str
    layers: dict[str, list[Frame]]
    legend: Sequence[LegendKey]
    sides: tuple[str, str | None]  # the layers shown at first, on the left and on the right
    caption: str = ""
    outline: str | None = None  # the zone whose border is shown at first
    # These take the place of layers. The page works them out from the scenarios' own maps.
    differences: dict[str, dict[str, Any]] = field(default_factory=dict)

    @property
    def has_years(self) -> bool:
        return any(frames[1:] for frames in self.layers.values())

    def data(self) -> dict[str, Any]:
        """Return what the page's script needs."""
        known = {name: getattr(self, name) for name in ("name", "title", "layers", "differences")}
        return known | {"legend": [{"label": k.label, "color": k.color} for k in self.legend]}


@dataclass
class Paragraph:
    text: str  # anything between backticks is shown as code
    style: str = ""  # a CSS class


ReportBlock = (
    ReportTable | Figure | Viewer | Paragraph | Conclusion | Cards | Findings | Folded | Notes
)


@dataclass
class Section:
    name: str
    title: str
    blocks: list[ReportBlock] = field(default_factory=list)


class Chapter(NamedTuple):
    """The sections that answer one question."""

    name: str
    label: str  # in the menu
    title: str
    sections: list[Section]


def unfolded(blocks: Iterable[ReportBlock]) -> Iterator[ReportBlock]:
    for block in blocks:
        yield from unfolded(block.blocks) if isinstance(block, Folded) else [block]


def words(text: str, style: str = "words") -> TableCell:
    return TableCell(text, text, style + " long" * (len(text) > LONG_TEXT))


def amount(value: float | None, sign: bool = False) -> TableCell:
    return TableCell(value, "–" if value is None else wording.number(value, sign))


def addend(value: float, total: float) -> TableCell:
    """Format a part of a total. All its parts get the same decimals, so a reader can add them."""
    decimals = len(wording.number(total / 10).partition(".")[2])
    return TableCell(value, f"{value:,.{decimals}f}")


def count(value: float) -> TableCell:
    return TableCell(value, f"{value:,.0f}")


def score(value: float | None) -> TableCell:
    return TableCell(value, "–" if value is None else f"{value:.3f}".replace("-", "−"))


def share(value: float | None, sign: bool = False) -> TableCell:
    return TableCell(value, "–" if value is None else wording.percent(value, sign))


def p_value(value: float | None) -> TableCell:
    return TableCell(value, "<0.001") if value is not None and value < 0.001 else score(value)


def code(text: str) -> TableCell:
    return words(text, "code")


def land_class(summary: Summary, name: str) -> TableCell:
    key = summary.classes[name]
    return TableCell(key.label, key.label, "words", key.color)


def part(label: str | None) -> TableCell:
    return words(label or WHOLE)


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
