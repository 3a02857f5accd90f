"""Everything that the planner needs for one course, short of any model."""

from itertools import pairwise

import numpy as np

from landlang.demand.counts import LandCounts, years_of, zones_of
from landlang.demand.trend import Trend, interval_of, trend_of
from landlang.layers.landscape import Landscape
from landlang.pipeline.scenarios.strata import borders_step, count_step, overlay_step, table_of
from landlang.planner.compile import compile_rules
from landlang.planner.constraints import Constraints
from landlang.raster.tiled import Array, tiles
from landlang.study.demand import Markov, Observed
from landlang.study.expressions import Expr
from landlang.study.node import describe
from landlang.study.study import SimulationSpec
from landlang.tasks.context import Context


class Survey:
    def __init__(self, land: Landscape, spec: SimulationSpec) -> None:
        self.land, self.spec = land, spec
        self.mapped = [each.year for each in land.study.maps if each.year <= spec.start]
        self.interval = interval_of(spec, self.mapped)
        zones = {
            str(describe(expr)): (land.partition if parts else land.zone)(expr, spec.start)
            for expr, parts in zones_of(spec)
        }
        self._column = {name: column for column, name in enumerate(zones)}
        observed = isinstance(spec.demand, Observed)
        self._end = land.map(spec.years[-1]) if observed else None
        self.strata = overlay_step(land, list(zones.values()), self._end)
        years = sorted(years_of(spec))
        self._cells = {year: count_step(land, self.strata, (year,)) for year in years}
        self._area = {year: count_step(land, self.strata, (year,), area=True) for year in years}
        others = pairwise(self.mapped) if isinstance(spec.demand, Markov) else ()
        periods = sorted({*spec.demand.periods, *others})
        self._changes = {period: count_step(land, self.strata, period) for period in periods}
        self._borders = borders_step(land, spec.start)
        scored = (spec.start, spec.years[-1])
        self._outcome = count_step(land, self.strata, scored) if observed else None
        self.steps = [
            self.strata,
            *self._cells.values(),
            *self._area.values(),
            *self._changes.values(),
            self._borders,
            *([self._outcome] if self._outcome else []),
        ]

    def counts(self, context: Context) -> LandCounts:
        grid, strata = self.land.grid, np.array(context.result(self.strata), np.int64)

        def part(zone: Expr) -> Array:
            return strata[:, self._column[str(describe(zone))]] - 1

        largest = 0 if grid.equal_cells else max(grid.areas(t).max() for t in tiles(grid.shape))
        return LandCounts(
            classes=len(self.land.study.classes),
            cell_area=grid.cell_area,
            largest_cell=largest / grid.cell_area,
            start=self.spec.start,
            cells={year: table_of(step, context) for year, step in self._cells.items()},
            area={year: table_of(step, context) * 1.0 for year, step in self._area.items()},
            part=part,
            scored=strata[:, -1] > 0 if self._end else np.ones(len(strata), bool),
            changes={period: table_of(step, context) for period, step in self._changes.items()},
            borders=table_of(self._borders, context),
            # Only the totals leave the end map.
            observed=table_of(self._outcome, context).sum(axis=(0, 1)) if self._outcome else None,
        )

    def rulebook(self, counts: LandCounts) -> Constraints:
        return compile_rules(self.spec, counts, self.land.study.classes)

    def trend(self, counts: LandCounts) -> Trend:
        return trend_of(self.spec, counts, self.land.study.classes, self.interval)
