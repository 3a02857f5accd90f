"""A step's demand, as the enforced rules change it before any plan is made.

- `target A -> B` adds its conversions.
- `hold` takes out the change of the held cells, so that the older cells do not make up for it.
- With `displace` under 100 %, only that share of what the rules bar or force is made up elsewhere.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from landlang.demand.departure import net_gains
from landlang.demand.schedule import DemandSchedule, StepDemand
from landlang.planner.constraints import Constraints, MinimumStay
from landlang.planner.groups import CellGroups, merge_alike
from landlang.planner.in_place import TwinStep, asked_of_groups, left_in_place
from landlang.raster.tiled import Array


@dataclass(frozen=True)
class RuledDemand:
    schedule: DemandSchedule
    unruled: StepDemand  # as the schedule gives it
    land: CellGroups
    added: Array  # [group, class]
    displace: float
    twin: Callable[[int], TwinStep]  # gives a step; it is called only if the twin is needed

    def __call__(self, enforced: Constraints, horizon: int) -> StepDemand:
        """Return the demand under these constraints, for a plan of `horizon` steps."""
        demand, step = self.unruled, self.land.step
        if self.added.any():
            added = self.land.by_district(enforced, self.added)
            flows, totals = demand.exact_flows + added, demand.exact_totals + net_gains(added)
            demand = demand.changed_to(flows, totals, stated_too=True)
        holds = [
            rule.rule
            for rule in enforced.cell_rules
            if isinstance(rule, MinimumStay) and rule.sources is None and rule.steps[step]
        ]
        if holds:
            flows = self._in_place(enforced.restricted_to(holds), 1)
            demand = self.schedule.with_flows(demand, flows)
        if self.displace < 1 and enforced.applies_from(step):
            flows = self._in_place(enforced, horizon)
            totals = demand.totals_after(flows)
            flows += self.displace * (demand.exact_flows - flows)
            totals += self.displace * (demand.exact_totals - totals)
            demand = demand.changed_to(flows, totals, stated_too=True)
        return demand

    def _in_place(self, constraints: Constraints, horizon: int) -> Array:
        groups, member = merge_alike(constraints, self.land)
        rates, kept = self.schedule.trend.rates[groups.step], self.schedule.added_to(groups.step)
        asked = asked_of_groups(constraints, groups, self.twin(groups.step), rates, kept)
        np.add.at(asked, member, self.added)
        return left_in_place(constraints, groups, asked, self.unruled, horizon)
