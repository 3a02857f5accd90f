"""The measures of a study, such as carbon, emissions, income or habitat.

A measure is a name and a unit for an *indicator*, which says how its value is computed. A *stock*
has a value on each map. A *flow* has an amount in each step, and a total.
"""

from pathlib import Path
from typing import Literal

from landlang.study.expressions import Classes, Expr, Number
from landlang.study.node import Located, walk
from landlang.study.options.base import MeasureOptions

HECTARE = 1e4  # square metres


class Indicator(Located):
    @property
    def is_flow(self) -> bool:
        return False

    @property
    def own_layers(self) -> list[Expr]:
        """The layers that this node reads, without those of the indicators inside it."""
        return []


class ByAge(Expr):
    """A value that follows the years since a cell took its class."""

    points: tuple[tuple[float, float], ...]  # an age and a value, the youngest first
    start: Expr | None = None  # a layer with the ages on the start map


class ClassValues(Indicator):
    """An amount for each `square_metres` of a class. With `years`, it is a flow."""

    values: tuple[Expr, ...]  # by class: a number, a layer or a `ByAge`
    square_metres: float
    years: float | None = None

    @property
    def is_flow(self) -> bool:
        return self.years is not None

    @property
    def own_layers(self) -> list[Expr]:
        values = (each.start if isinstance(each, ByAge) else each for each in self.values)
        return [each for each in values if each and not isinstance(each, Number)]


class TableValues(Indicator):
    """The same, with the numbers still in a table."""

    path: Path
    column: str | None = None
    key: str | None = None  # the column that names the classes
    sheet: str | None = None
    encoding: str | None = None
    square_metres: float
    years: float | None = None

    @property
    def is_flow(self) -> bool:
        return self.years is not None


class ConversionValues(Indicator):
    """An amount for each `square_metres` that converts."""

    values: tuple[tuple[int, int, Expr], ...]  # a source, a target, and a number or a layer
    square_metres: float

    @property
    def is_flow(self) -> bool:
        return True

    @property
    def own_layers(self) -> list[Expr]:
        return [value for *_, value in self.values if not isinstance(value, Number)]


class StockChange(Indicator):
    """Each cell's falls, or its rises, in a stock."""

    of: Indicator
    side: Literal["losses", "gains"]

    @property
    def is_flow(self) -> bool:
        return True


class WeightedSum(Indicator):
    terms: tuple[tuple[float, Indicator], ...]  # all stocks, or all flows

    @property
    def is_flow(self) -> bool:
        return self.terms[0][1].is_flow


class Discounted(Indicator):
    """A flow as it is worth in the start year. Its total is a net present value."""

    of: Indicator
    rate: float

    @property
    def is_flow(self) -> bool:
        return True


class CoreArea(Indicator):
    """The km2 of some classes that lie further than `edge` from any other land."""

    classes: Classes
    edge: float  # metres


class Threat(Located):
    distance: Expr  # to the threat
    reach: float  # metres
    weight: float
    decay: Literal["linear", "exponential"]
    sensitivity: tuple[float, ...]  # by class


class HabitatQuality(Indicator):
    """The km2 of land, each weighted by its quality from 0 to 1."""

    worth: tuple[float, ...]  # by class, as habitat
    threats: tuple[Threat, ...]
    access: Expr
    half_saturation: float

    @property
    def own_layers(self) -> list[Expr]:
        access = [] if isinstance(self.access, Number) else [self.access]
        return [*(threat.distance for threat in self.threats), *access]


class PatternMetric(Indicator):
    """A figure of whole patches or edges. It is no sum of values that single cells have."""

    metric: Literal["edge_density", "patch_count", "largest_patch", "effective_mesh_size"]
    classes: Classes


class PluginValues(Indicator):
    """A stock that another package computes."""

    options: MeasureOptions
    layers: tuple[tuple[str, Expr], ...] = ()  # by the name that the options give them

    @property
    def own_layers(self) -> list[Expr]:
        return [layer for _, layer in self.layers]


class Measure(Located):
    name: str  # the declared name, or the text of the expression if there is none
    unit: str
    indicator: Indicator

    @property
    def is_flow(self) -> bool:
        return self.indicator.is_flow


class MeasureValue(Expr):
    """A measure as a number: in a rule on the start map, and in a search at the end."""

    measure: Measure
    scenario: str | None = None  # another scenario, as in `emissions(trend)`
    year: int | None = None  # a mapped year, as in `carbon(2010)`

    @property
    def is_own(self) -> bool:
        return self.scenario is None and self.year is None


class CostCurve(Located):
    """The two measures of an opportunity-cost curve."""

    money: Measure
    emissions: Measure


def layers_of(indicator: Indicator) -> list[Expr]:
    """Return each layer that an indicator reads, in a fixed order."""
    return [e for node in walk(indicator) if isinstance(node, Indicator) for e in node.own_layers]


def is_cellwise(indicator: Indicator) -> bool:
    """Return whether an indicator is a sum of amounts that single cells have."""
    return not any(isinstance(node, PatternMetric) for node in walk(indicator))


def why_not_linear(indicator: Indicator) -> str | None:
    """Return what an indicator depends on, besides how many cells have or change each class."""
    for node in walk(indicator):
        match node:
            case ByAge():
                return "the age of each cell"
            case CoreArea() | HabitatQuality() | PatternMetric():
                return "the pattern of the land"
            case PluginValues():
                return "another package's code"
    return "a layer's value in each cell" if layers_of(indicator) else None


def is_by_class(indicator: Indicator) -> bool:
    """Return whether an indicator has a value on one map alone: a stock, or a plain yearly flow."""
    stepwise = (ConversionValues, StockChange, Discounted)
    return not any(isinstance(node, stepwise) for node in walk(indicator))


def net_of(indicator: Indicator) -> Indicator | None:
    """Return the stock whose change is the net figure of a gross flow, with the flow's sign."""
    sides = {node.side for node in walk(indicator) if isinstance(node, StockChange)}
    if len(sides) != 1:
        return None
    if isinstance(indicator, StockChange):
        return WeightedSum(terms=((-1.0 if indicator.side == "losses" else 1.0, indicator.of),))
    if isinstance(indicator, WeightedSum):
        nets = tuple((factor, net) for factor, term in indicator.terms if (net := net_of(term)))
        return WeightedSum(terms=nets) if len(nets) == len(indicator.terms) else None
    return None
