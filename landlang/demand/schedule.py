"""Each step's demand in whole cells. It is the trend, as changed by stocks and by `displace`."""

from dataclasses import dataclass

import numpy as np

from landlang.demand.counts import LandCounts, districts
from landlang.demand.stocks import StockModel, Stocks
from landlang.demand.trend import Trend
from landlang.raster.tiled import Array
from landlang.study.study import SimulationSpec

# A flow of 0.4 cells a year must not be rounded away every year, so what is left is carried to the
# next step. At most this many cells are carried, so that flows which a rule stopped are dropped.
MOST_CARRIED = 2.0


@dataclass(frozen=True)
class CarryOver:
    """What demand takes from one step into the next."""

    flows: Array  # [district, source, target]: cells that were asked for and are not yet placed
    stocks: Stocks


@dataclass(frozen=True)
class StepDemand:
    """What demand asks of one step, in cells."""

    totals: Array  # [district, class], after the step
    flows: Array  # [district, source, target]
    usual: Array  # [district, source, target]: each flow's usual size, or 0 if it was never seen
    implausibility: Array  # [source, target]: from 0 to 1, for conversions that were never seen
    carry_over: CarryOver  # as it would be if no cell changed


class DemandSchedule:
    def __init__(
        self, spec: SimulationSpec, counts: LandCounts, trend: Trend, dropped: Array | None = None
    ) -> None:
        """`dropped` [step, district, source, target] is taken out of the trend.

        It is the change that rules turn away, and that does not move elsewhere.
        """
        self._spec, self._counts, self.trend = spec, counts, trend
        self._district = districts(spec, counts)
        self._flows, self._totals = trend.flows, trend.totals
        if dropped is not None:
            dropped = np.minimum(dropped, trend.flows)
            self._flows = trend.flows - dropped
            self._totals = trend.totals + np.cumsum(dropped.sum(3) - dropped.sum(2), axis=0)
        self._implausibility = _implausibility(trend.yearly.sum(axis=0), counts)
        self._stock_model = StockModel(spec, counts)

    def at_start(self) -> CarryOver:
        return CarryOver(np.zeros(self._flows.shape[1:]), self._stock_model.at_start())

    def demand(self, step: int, cells: Array, area: Array, carried: CarryOver) -> StepDemand:
        """Return a step's demand. `cells` and `area` are the land before it, [stratum, class]."""
        spec = self._spec
        before, year = [spec.start, *spec.years][step : step + 2]
        stocks = self._stock_model.advance(carried.stocks, area, range(before + 1, year + 1))

        def as_cells(areas: Array) -> Array:
            return cells.sum(axis=0) + (areas - area.sum(axis=0)) * cells.sum() / area.sum()

        totals = np.maximum(self._totals[step], 0)
        if self.trend.by_area:
            totals = np.maximum(as_cells(totals[0]), 0)[None]
        if spec.class_demands:
            asked = np.full(self._counts.classes, np.nan)
            for each in spec.class_demands:
                square_metres = self._stock_model.value(each.area, year, stocks, area)
                asked[each.land_class] = square_metres / self._counts.cell_area
            totals = self._with_class_demands(totals, np.maximum(as_cells(asked), 0))

        present = np.zeros(self._totals.shape[1:])
        np.add.at(present, self._district, cells)
        whole = [_apportion(row, land) for row, land in zip(totals, present.sum(1), strict=True)]
        flows = carried.flows + self._flows[step]
        return StepDemand(
            totals=np.array(whole),
            flows=np.round(np.maximum(flows, 0)).astype(np.int64),
            usual=np.maximum(self.trend.yearly * (year - before), self._flows[step]),
            implausibility=self._implausibility,
            carry_over=CarryOver(flows, stocks),
        )

    def carry_over(
        self, demand: StepDemand, strata: Array, sources: Array, placed: Array
    ) -> CarryOver:
        """Return what is left of a step's demand.

        Row i of `placed` [row, target] counts cells that left `sources[i]` in `strata[i]`.
        """
        flows = demand.carry_over.flows.copy()
        np.subtract.at(flows, (self._district[strata], sources), placed)
        return CarryOver(np.clip(flows, -MOST_CARRIED, MOST_CARRIED), demand.carry_over.stocks)

    def _with_class_demands(self, totals: Array, asked: Array) -> Array:
        """Return the totals, with those in `asked` [class] fixed. NaN leaves a class free.

        The free classes give up land in proportion to what they gave the fixed ones in the past.
        """
        fixed, land = ~np.isnan(asked), totals.sum(axis=1, keepdims=True)
        shares = totals + 1e-9 * land
        wanted = np.where(fixed, asked, 0) * shares / shares.sum(axis=0)
        giving = (self.trend.yearly[:, :, fixed].sum(axis=2) + 1e-9 * shares) * ~fixed
        extra = ((wanted - totals) * fixed).sum(axis=1, keepdims=True)
        others = totals - extra * giving / np.maximum(giving.sum(axis=1, keepdims=True), 1e-30)
        others = (np.maximum(others, 0) + 1e-9 * shares) * ~fixed
        left = np.maximum(land - wanted.sum(axis=1, keepdims=True), 0)
        return wanted + others * left / np.maximum(others.sum(axis=1, keepdims=True), 1e-30)


def _apportion(shares: Array, cells: float) -> Array:
    """Return whole numbers that sum to `cells`, by the method of largest remainders."""
    shares = shares + 1e-12
    exact = shares * cells / shares.sum()
    whole = np.floor(exact + 1e-6).astype(np.int64)
    whole[np.argsort(whole - exact, kind="stable")[: round(cells) - whole.sum()]] += 1
    return whole


def _implausibility(yearly: Array, counts: LandCounts) -> Array:
    """Rate each conversion from 0 to 1, in case a rule needs one that the maps never showed.

    The most plausible source, rated 0, often changes and often borders the target class.
    """
    cells = counts.cells[counts.start].sum(axis=0)
    mobility = (yearly.sum(axis=1) / np.maximum(cells, 1) + 1e-5)[:, None]
    likelihood = mobility * (counts.borders + (cells / cells.sum())[:, None] + 1e-9)
    np.fill_diagonal(likelihood, 0)
    return 1 - likelihood / likelihood.max(axis=0).clip(1e-30)
