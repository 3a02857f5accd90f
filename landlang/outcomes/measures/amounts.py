"""What each cell holds of a stock, and what it yields of a flow in one step.

Amounts are for one square metre. They have no meaning in cells that lie outside the study area.
"""

import importlib
import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from landlang.outcomes.measures import habitat
from landlang.outcomes.measures.core import is_core
from landlang.raster.tiled import Array
from landlang.study import measures as m
from landlang.study.expressions import Expr, Number

KM2 = 1e6


class TileWindow(NamedTuple):
    """What another package's measure sees: a tile, with a margin as wide as its `reach`."""

    classes: Array  # the index of each cell's class, or 255 outside the study area
    layers: dict[str, Array]  # by the names in its options; NaN where unknown
    cell: tuple[float, float]  # the width and the height of a cell, in metres


class Cells(NamedTuple):
    """Some cells of one map. An indicator that has only numbers needs nothing but `classes`."""

    classes: Array
    layer: Callable[[Expr, int], Array] | None = None  # with a margin of so many cells
    age: Callable[[m.ByAge], Array] | None = None
    around: Callable[[int], Array] | None = None  # the classes, with a margin
    sides: Callable[[], tuple[Array, Array]] | None = None  # the width and height in each row
    cell: tuple[float, float] = (1.0, 1.0)  # the nominal one

    def values(self, expr: Expr) -> Array | float:
        if isinstance(expr, Number):
            return expr.value
        if isinstance(expr, m.ByAge):
            assert self.age
            return np.interp(self.age(expr), *np.transpose(expr.points))
        assert self.layer
        return self.layer(expr, 0)


def stock(indicator: m.Indicator, cells: Cells) -> Array:
    """Return what each cell holds. For a flow by class, that is what it yields in a year."""
    match indicator:
        case m.ClassValues(values=values):
            numbers = [each.value if isinstance(each, Number) else 0.0 for each in values]
            found = np.array(numbers).take(cells.classes, mode="clip")
            for index, value in enumerate(values):
                if not isinstance(value, Number):
                    found = np.where(cells.classes == index, cells.values(value), found)
            return found / (indicator.square_metres * (indicator.years or 1))
        case m.WeightedSum():
            return np.sum([factor * stock(term, cells) for factor, term in indicator.terms], axis=0)
        case m.CoreArea():
            assert cells.around and cells.sides
            core = is_core(indicator, cells.around, *cells.sides())
            return (core & np.isin(cells.classes, indicator.classes)) / KM2
        case m.HabitatQuality():
            distances = [np.asarray(cells.values(each.distance)) for each in indicator.threats]
            access = np.clip(np.nan_to_num(cells.values(indicator.access), nan=1), 0, 1)
            degraded = habitat.degradation(indicator, cells.classes, distances, access)
            return habitat.quality(indicator, cells.classes, degraded) / KM2
        case m.PluginValues():
            return _from_plugin(indicator, cells) / m.HECTARE
    raise TypeError(f"a {type(indicator).__name__} has no amount in a cell")


def flow(indicator: m.Indicator, before: Cells, after: Cells, years: range) -> Array:
    """Return what each cell yields in a step. Its `years` count from 1, after the start."""
    match indicator:
        case m.ClassValues():
            return stock(indicator, after) * len(years)
        case m.ConversionValues():
            found, moved = np.zeros(before.classes.shape), before.classes != after.classes
            sources, targets = before.classes[moved], after.classes[moved]
            amounts = np.zeros(sources.size)
            for source, target, value in indicator.values:
                if (own := (sources == source) & (targets == target)).any():
                    amounts[own] = np.broadcast_to(before.values(value), moved.shape)[moved][own]
            found[moved] = amounts
            return found / indicator.square_metres
        case m.StockChange():
            rise = stock(indicator.of, after) - stock(indicator.of, before)
            return np.maximum(rise if indicator.side == "gains" else -rise, 0)
        case m.WeightedSum():
            terms = [factor * flow(term, before, after, years) for factor, term in indicator.terms]
            return np.sum(terms, axis=0)
        case m.Discounted():
            factor = np.mean([(1 + indicator.rate) ** -year for year in years])
            return factor * flow(indicator.of, before, after, years)
    raise TypeError(f"a {type(indicator).__name__} is not a flow")


def by_conversion(indicator: m.Indicator, classes: int, years: range) -> Array:
    """Return a step's flow by [class before, class after], if the indicator has only numbers."""
    before, after = np.indices((classes, classes))
    return flow(indicator, Cells(before), Cells(after), years)


def _from_plugin(indicator: m.PluginValues, cells: Cells) -> Array:
    assert cells.around and cells.layer
    options, shape = indicator.options, cells.classes.shape
    margin = math.ceil(options.reach() / min(cells.cell))
    layers = {name: cells.layer(expr, margin) for name, expr in indicator.layers}
    window = TileWindow(cells.around(margin), layers, cells.cell)
    found = np.asarray(importlib.import_module(options.implementation).amounts(options, window))
    if found.shape != window.classes.shape:
        raise ValueError(f"`amounts` of {options.implementation} must keep the window's shape")
    return np.nan_to_num(found[margin : margin + shape[0], margin : margin + shape[1]] * 1.0)
