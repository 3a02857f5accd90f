"""A step's demand, as the enforced rules change it before any plan is made.

- `target A -> B` adds its conversions.
- `hold` takes out the change of the held cells, so that the older cells do not make up for it.
- With `displace` under 100 %, only that share of what the rules bar or force is made up elsewhere.
- A rule on a measure cuts the conversions that would break it. Left to the plan, which puts the
  class totals first, it would keep the clearing and make up for it with far more regrowth.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from landlang.demand.departure import net_gains
from landlang.demand.schedule import DemandSchedule, StepDemand
from landlang.planner.constraints import Constraints, MinimumStay
from landlang.planner.groups import CellGroups, merge_alike
from landlang.planner.in_place import TwinStep, asked_of_groups, left_in_place
from landlang.planner.objective import flows_objective, objective_for
from landlang.planner.solver.programme import Objective, Programme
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
        on_measures = [limit.rule for limit in enforced.limits if limit.scale is not None]
        if on_measures:
            demand = self._cut(demand, enforced.restricted_to(on_measures), horizon)
        return demand

    def _cut(self, demand: StepDemand, constraints: Constraints, horizon: int) -> StepDemand:
        """Return the demand for the nearest flows that keep these limits, wherever they go."""
        groups = merge_alike(constraints, self.land)[0]
        district, asked = constraints.district[groups.strata], demand.exact_flows

        def nearest(limits: Constraints, objective: Objective, steps: int) -> Array:
            programme = Programme(limits, groups, steps, objective)
            group, target = np.nonzero(asked[district, groups.classes])
            programme.add_paths(group, np.repeat(target[:, None], steps, axis=1))
            programme.solve_relaxed()
            return groups.by_district(limits, programme.plan.first_moves(groups, limits.classes))

        if stated := self.schedule.stated:  # Stated totals have flows only once they are planned.
            free = constraints.restricted_to([])
            asked = nearest(free, objective_for(demand, free, groups), 1)
        usual = np.maximum(demand.usual, asked)
        objective = flows_objective(groups, district, asked, usual, demand.implausibility)
        flows = nearest(constraints, objective, horizon)
        if np.allclose(flows, asked, atol=1e-3):
            return demand
        return demand.held_back_to(flows) if stated else self.schedule.with_flows(demand, flows)

    def _in_place(self, constraints: Constraints, horizon: int) -> Array:
        groups, member = merge_alike(constraints, self.land)
        rates, kept = self.schedule.trend.rates[groups.step], self.schedule.added_to(groups.step)
        asked = asked_of_groups(constraints, groups, self.twin(groups.step), rates, kept)
        np.add.at(asked, member, self.added)
        return left_in_place(constraints, groups, asked, self.unruled, horizon)
