"""Each step's demand in whole cells: the trend, as stocks and `displace` amend it."""

from typing import Any

import numpy as np

from landlang.demand.counts import LandCounts, districts
from landlang.demand.scalars import evaluate
from landlang.demand.trend import Trend
from landlang.planner.groups import CellGroups
from landlang.planner.objective import StepDemand
from landlang.raster.tiled import Array
from landlang.study.expressions import Area, Expr, Schedule, StockValue
from landlang.study.study import SimulationSpec

# Flows that rounding left unplaced are owed to later steps, but not those that rules refused.
MOST_OWED = 2.0


class DemandSchedule:
    """Call `wish` and then `placed` for each step in turn."""

    def __init__(
        self, spec: SimulationSpec, counts: LandCounts, trend: Trend, forgone: Array | None
    ) -> None:
        """`forgone` [step, district, source, target] is change that is wanted no longer."""
        self.spec, self.counts, self.trend = spec, counts, trend
        self._district = districts(spec, counts)
        self._flows, self._totals = trend.flows, trend.totals
        if forgone is not None:
            forgone = np.minimum(forgone, trend.flows)
            self._flows = trend.flows - forgone
            self._totals = trend.totals + np.cumsum(forgone.sum(3) - forgone.sum(2), axis=0)
        self._owed = np.zeros(trend.flows.shape[1:])
        self._oddness = _oddness(trend.yearly.sum(axis=0), counts)
        self._latest = counts.area[spec.start]
        self.stocks: dict[str, float] = {}
        for stock in spec.stocks:
            self._open(stock.name)

    def wish(self, land: CellGroups) -> StepDemand:
        step, spec = land.step, self.spec
        cells, area = (np.zeros(self._latest.shape) for _ in range(2))
        np.add.at(cells, (land.strata, land.classes), land.cells)
        np.add.at(area, (land.strata, land.classes), land.area)
        self._latest = area
        before, year = [spec.start, *spec.years][step : step + 2]
        for passing in range(before + 1, year + 1):
            changes = {stock.name: self._value(stock.change, passing) for stock in spec.stocks}
            self.stocks = {name: self.stocks[name] + changes[name] for name in changes}

        present = np.zeros(self._totals.shape[1:])
        np.add.at(present, self._district, cells)
        totals = np.maximum(self._totals[step], 0)

        def as_cells(areas: Array) -> Array:
            return cells.sum(axis=0) + (areas - area.sum(axis=0)) * cells.sum() / area.sum()

        if self.trend.by_area:
            totals = np.maximum(as_cells(totals[0]), 0)[None]
        if spec.class_demands:
            asked = np.full(self.counts.classes, np.nan)
            for demand in spec.class_demands:
                asked[demand.land_class] = self._value(demand.area, year) / self.counts.cell_area
            totals = self._with_class_demands(totals, np.maximum(as_cells(asked), 0))
        self._owed += self._flows[step]
        flows = np.round(np.maximum(self._owed, 0)).astype(np.int64)
        usual = np.maximum(self.trend.yearly * (year - before), self._flows[step])
        whole = [_apportion(row, land) for row, land in zip(totals, present.sum(1), strict=True)]
        return StepDemand(np.array(whole), flows, usual, self._oddness)

    def placed(self, land: CellGroups, moves: Array) -> None:
        np.subtract.at(self._owed, (self._district[land.strata], land.classes), moves)
        self._owed = np.clip(self._owed, -MOST_OWED, MOST_OWED)

    def _with_class_demands(self, totals: Array, asked: Array) -> Array:
        """The other classes make way in proportion to the land that they gave these in the past."""
        fixed, land = ~np.isnan(asked), totals.sum(axis=1, keepdims=True)
        shares = totals + 1e-9 * land
        wanted = np.where(fixed, asked, 0) * shares / shares.sum(axis=0)
        giving = (self.trend.yearly[:, :, fixed].sum(axis=2) + 1e-9 * shares) * ~fixed
        extra = ((wanted - totals) * fixed).sum(axis=1, keepdims=True)
        others = totals - extra * giving / np.maximum(giving.sum(axis=1, keepdims=True), 1e-30)
        others = (np.maximum(others, 0) + 1e-9 * shares) * ~fixed
        left = np.maximum(land - wanted.sum(axis=1, keepdims=True), 0)
        return wanted + others * left / np.maximum(others.sum(axis=1, keepdims=True), 1e-30)

    def _open(self, name: str) -> float:
        if name not in self.stocks:
            stock = next(stock for stock in self.spec.stocks if stock.name == name)
            self.stocks[name] = self._value(stock.start, self.spec.start)
        return self.stocks[name]

    def _value(self, expr: Expr, year: int) -> float:
        def look_up(node: Expr) -> Any:
            if isinstance(node, Area):
                return self.counts.measure(node, self.counts.parts(None), self._latest)[0]
            if isinstance(node, Schedule):
                begun = [value for first, value in node.values if first <= year]
                return np.float64(self._value(begun[-1], year))
            return np.float64(self._open(node.name) if isinstance(node, StockValue) else year)

        return float(evaluate(expr, self.counts.cell_area, look_up, f" in {year}"))


def _apportion(shares: Array, cells: float) -> Array:
    """Whole numbers that sum to `cells`, by largest remainders."""
    shares = shares + 1e-12
    exact = shares * cells / shares.sum()
    whole = np.floor(exact + 1e-6).astype(np.int64)
    whole[np.argsort(whole - exact, kind="stable")[: round(cells) - whole.sum()]] += 1
    return whole


def _oddness(yearly: Array, counts: LandCounts) -> Array:
    """An unseen conversion is least odd from a class that often changes and borders the new one."""
    cells = counts.cells[counts.start].sum(axis=0)
    mobility = (yearly.sum(axis=1) / np.maximum(cells, 1) + 1e-5)[:, None]
    likelihood = mobility * (counts.borders + (cells / cells.sum())[:, None] + 1e-9)
    np.fill_diagonal(likelihood, 0)
    return 1 - likelihood / likelihood.max(axis=0).clip(1e-30)
