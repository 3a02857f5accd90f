"""The kinds of demand. Demand says how much change a simulation asks for."""

from pathlib import Path

from landlang.study.expressions import Expr
from landlang.study.node import Located
from landlang.study.rules import Zone

Period = tuple[int, int]


class Demand(Located):
    """The base of every kind of demand.

    `periods` are the intervals between maps whose conversions guide the flows. It is empty if no
    interval is known.
    """

    periods: tuple[Period, ...] = ()


class Markov(Demand):
    """Demand at the rates of conversion that the maps show, for each part of `per` if it is set."""

    per: Zone | None = None


class Responsive(Demand):
    """Demand that follows the model's chances on the land that is left."""


class Linear(Demand):
    """Demand that continues each class's gain or loss of area."""


class Table(Demand):
    """Class totals by year, read from a CSV file or a workbook."""

    path: Path
    sheet: str | None = None
    encoding: str | None = None
    unit: Expr | None = None  # the area of one unit in the table, unless its header gives it


class Matrix(Demand):
    """Demand at given rates. Each rate is the share of a class that converts in `years` years."""

    rows: tuple[tuple[float, ...], ...]  # [source][target], in the order of `Study.classes`
    years: int


class Observed(Demand):
    """Demand for the class totals of a hindcast's end map."""


class Stock(Located):
    """A number that changes from year to year, such as a population."""

    name: str
    start: Expr
    change: Expr  # added in each year


class ClassDemand(Located):
    """The area that one class should have. It may depend on stocks and on the year."""

    land_class: int
    area: Expr
