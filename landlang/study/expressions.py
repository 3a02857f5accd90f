"""The classes of resolved expressions.

In a resolved expression, each name is replaced by its definition and the units are checked. Numbers
are in metres, degrees and years. A class is its index in `Study.classes`.

A layer expression has a value in each cell. If that value is true or false, the layer is a zone. A
scalar expression has a single value, such as a rule's limit.
"""

from pathlib import Path
from typing import Literal

from landlang.study.node import Located

Classes = tuple[int, ...]


class Expr(Located):
    pass


class Number(Expr):
    value: float


class CellSize(Expr):
    """The unit `cells`. It is the side of a nominal cell (power 1) or its area (power 2)."""

    power: Literal[1, 2] = 2


class Unary(Expr):
    op: Literal["-", "not", "abs", "sqrt", "log", "exp"]
    operand: Expr


class Binary(Expr):
    op: Literal[
        "+", "-", "*", "/", "^", "min", "max", "and", "or", "<", "<=", ">", ">=", "==", "!="
    ]
    left: Expr
    right: Expr


class Raster(Expr):
    """A raster file, or a mosaic of several. A path may go on into a zip file."""

    path: Path
    other_paths: tuple[Path, ...] = ()  # the rest of a mosaic
    layer: str | None = None  # a netCDF variable or a GeoPackage table
    band: int | str | None = None
    nodata: float | Literal["none"] | None = None  # None uses the file's own tag
    fill: float | None = None  # the value of the cells for which the file has none
    crs: str | None = None
    categorical: bool = False  # also set where values are used as codes, as in `== 4`

    @property
    def paths(self) -> tuple[Path, ...]:
        return self.path, *self.other_paths

    @property
    def name(self) -> str:
        """What a message calls it."""
        return f"the mosaic with {self.path.name}" if self.other_paths else self.path.name


class Vector(Expr):
    """A vector file. It is true on its features, or has the value of `field` if that is set."""

    path: Path
    layer: str | None = None
    where: str | None = None
    field: str | None = None
    buffer: Expr | None = None
    crs: str | None = None
    encoding: str | None = None  # None uses the file's own, or else UTF-8
    categorical: bool = False

    @property
    def name(self) -> str:
        """What a message calls it."""
        return self.path.name


class ClassMask(Expr):
    """True where the map of `year` has one of these classes.

    If `year` is None, it reads the current map, which changes during a simulation.
    """

    classes: Classes
    year: int | None = None


class Distance(Expr):
    to: Expr


class EdgeDistance(Distance):
    """The distance to some classes, which also counts their cells beyond the study's region."""

    to: ClassMask


class Slope(Expr):
    of: Expr


class Aspect(Expr):
    of: Expr


class Share(Expr):
    """The share of the cells near each cell that lie in the zone `of`."""

    of: Expr
    within: Expr


class Dated(Expr):
    """A layer that changes over time. Each version holds from its year until the next one."""

    layers: tuple[tuple[int, Expr], ...]  # earliest year first


class Schedule(Expr):
    """A number in a stock or a demand that changes over time. Each value holds from its year."""

    values: tuple[tuple[int, Expr], ...]  # earliest year first


class Partition(Expr):
    """A division of the land, with one labelled part for each distinct value of a layer."""

    of: Expr


class Part(Expr):
    """True in one part of a partition, as in `district == "Rantau"`."""

    partition: Expr
    label: str


class KMeans(Expr):
    """Zones of similar cells, numbered from 1. Each row of `prior` is a centroid in z-scores."""

    layers: tuple[Expr, ...]
    k: int | None = None
    prior: tuple[tuple[float, ...], ...] | None = None


class Area(Expr):
    """The ground area of some classes, or of all land if `classes` is None.

    `where` is a zone, "region" or "scope". "scope" means the zone of the rule that holds this
    expression. If `year` is None, a rule reads the start map and a stock reads the latest simulated
    map.
    """

    classes: Classes | None = None
    year: int | None = None
    where: Expr | Literal["region", "scope"] = "scope"


class StockValue(Expr):
    name: str


class Year(Expr):
    """The year that is being simulated. It can be used in a stock or a demand."""


class Score(Expr):
    """A model's mean score in an `expect`, such as `fom(auto)`."""

    measure: str
    model: str


def operands(expr: Expr) -> list[Expr]:
    """Return the expressions that an expression is directly made of."""
    return _expressions(tuple(vars(expr).values()))


def _expressions(held: object) -> list[Expr]:
    if isinstance(held, tuple):
        return [expr for part in held for expr in _expressions(part)]
    return [held] if isinstance(held, Expr) else []
