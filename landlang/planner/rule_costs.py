"""What each rule costs the best plan, in the unit of its objective."""

import contextlib
from collections.abc import Callable
from dataclasses import replace

import numpy as np
from pydantic import BaseModel

from landlang.demand.counts import LandCounts
from landlang.planner.constraints import Constraints
from landlang.planner.optimum import REWARD, Gains, gains_of, size_of, solve
from landlang.planner.solver.exhaustive import Undecided
from landlang.planner.solver.programme import MOVE_COST
from landlang.raster.tiled import Array
from landlang.study.expressions import Binary, Number
from landlang.study.measures import HECTARE
from landlang.study.rules import AreaBound, FlowCap, FlowTarget, MeasureBound, Rule, Target
from landlang.study.specs import SimulationSpec

# A rule's amount is raised by this many cells to see how its bounds follow, whatever the rounding.
PROBE = 1e6
NUDGE = 0.01  # cells
# The solver's small cost for each move blurs its prices by about this much.
NOISE = 10 * MOVE_COST


class RuleCost(BaseModel):
    whole: float  # how much better the objective would be without the rule
    # By part: how much worse it gets for each hectare, or unit of a measure, added to the amount.
    # It is below 0 if that loosens the rule. It is empty if the amount cannot rise, or is none.
    marginal: list[float] = []


def rule_costs(
    spec: SimulationSpec, counts: LandCounts, compiled: Callable[[SimulationSpec], Constraints]
) -> dict[int, RuleCost]:
    """Return the cost of each hard rule, by its index. `compiled` gives a spec's constraints."""
    constraints, gains = compiled(spec), gains_of(spec, counts)
    best, found = solve(constraints, counts, gains)[1], {}
    worth = size_of(gains) * counts.cell_area / REWARD  # of the solver's cost of 1
    for index, rule in spec.hard_rules.items():
        others = constraints.restricted_to([other for other in constraints.rules if other != index])
        whole = gains.sign * (solve(others, counts, gains)[1] - best)
        found[index] = RuleCost(whole=whole if whole > NOISE * worth else 0.0)
        if field := _amount_field(rule):
            scale = next(limit.scale for limit in constraints.limits if limit.rule == index)
            cell = scale or counts.cell_area
            raised = Binary(op="+", left=getattr(rule, field), right=Number(value=PROBE * cell))
            rules = [
                *spec.rules[:index],
                rule.model_copy(update={field: raised}),
                *spec.rules[index + 1 :],
            ]
            probe = compiled(spec.model_copy(update={"rules": tuple(rules)}))
            with contextlib.suppress(Undecided):
                slopes = _slopes(constraints, probe, counts, gains) * worth / cell
                found[index].marginal = (slopes * (1 if scale else HECTARE) + 0.0).tolist()
    return found


def _amount_field(rule: Rule) -> str | None:
    if isinstance(rule, Target | FlowTarget):
        return "area"
    return "limit" if isinstance(rule, AreaBound | FlowCap | MeasureBound) else None


def _slopes(
    constraints: Constraints, probe: Constraints, counts: LandCounts, gains: Gains
) -> Array:
    """Return how fast [part] the solver's cost rises as the bounds move towards those of `probe`.

    Where two rules meet at one point, any of many duals would do, and some are absurdly large. So
    the duals are read a little way along. Raise `Undecided` if no plan is left there.
    """
    rates, limits = [], []
    for limit, raised in zip(constraints.limits, probe.limits, strict=True):
        bounded = np.isfinite(limit.upper_bound) & np.isfinite(raised.upper_bound)
        old, new = (np.where(bounded, each.upper_bound, 0) for each in (limit, raised))
        rates.append((new - old) / PROBE)
        limits.append(replace(limit, upper_bound=limit.upper_bound + NUDGE * rates[-1]))
    programme, _ = solve(replace(constraints, limits=tuple(limits)), counts, gains)
    pairs = zip(programme.duals, rates, strict=True)
    slopes = -sum(((duals * rate).sum(axis=0) for duals, rate in pairs if rate.any()), np.zeros(1))
    return np.where(np.abs(slopes) > NOISE, slopes, 0)
