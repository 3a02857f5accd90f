"""A trial is one attempt to plan a step and allocate it.

The planner sees counts and no positions, so it cannot know in which zones the allocator will put
the change. It plans quotas for the whole region, and the allocator places them. If the result
breaks a rule, the next trial uses a *fallback*, which makes the quotas stricter. Most steps need
one trial.

    trial = first_trial(...)        this module
    plan = plan_step(trial)         step_plan.py
    trial = review(plan, moves)     review.py; None if the allocation is accepted

Rules are *enforced* in their order, and only after a trial has broken one. So a rule that would
hold anyway, and that is added last, cannot change a single cell.

Many limits on overlapping zones cut the land into thousands of groups. In such a *crowded* step, a
plan sees only the *watched* limits: those that a trial has exceeded, and those that cut no land.
The review still checks them all.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from enum import StrEnum

import numpy as np

from landlang.demand.schedule import StepDemand
from landlang.planner.constraints import Constraints
from landlang.planner.groups import CLASS, MOVED, CellGroups, allowed_changes, merge_alike
from landlang.raster.tiled import Array

# In this many trials, the allocator may choose between groups. After that, each group gets quotas.
FREE_TRIALS = 6
# Cells of unequal area need more trials, to find out how large the chosen cells are.
MOST_TRIALS = 60
# In this many of those, the cells under a limit are planned as if they all had their mean area.
MEAN_AREA_TRIALS = 30
# A step is crowded if more rules with limits are enforced than this, and they make more groups.
FEW_RULES, FEW_GROUPS = 5, 200

# Gives a step's demand under the enforced rules, for a plan of so many steps.
DemandUnder = Callable[[Constraints, int], StepDemand]


class Fallback(StrEnum):
    """The ways in which a trial can differ from the first one of its step."""

    # A rule that was not enforced yet was broken. Enforce it, and plan the step again.
    ENFORCE_RULE = "enforce_rule"
    # A limit was exceeded in a zone. Give that zone quotas of its own.
    SPLIT_OFF_ZONE = "split_off_zone"
    # A quota was not filled, because other quotas took the only cells that were allowed to fill
    # it. Give separate quotas to cells that have different bans.
    SPLIT_BY_BANS = "split_by_bans"
    # The step kept every rule, but no plan was left for the later steps. Plan them all together.
    LOOK_AHEAD = "look_ahead"
    # The allocator's choices still break a rule. Give every group quotas of its own.
    QUOTAS_PER_GROUP = "quotas_per_group"
    # The chosen cells were larger or smaller than planned. Shift each limit by the difference.
    CORRECT_FOR_AREAS = "correct_for_areas"
    # Planning with the mean area of the cells did not work. Use each group's own area.
    GROUP_AREAS = "group_areas"
    # Each new allocation picks cells of other areas. Keep the last one, and change only a few.
    ADJUST_ALLOCATION = "adjust_allocation"
    # No plan near to the demand was found. Take any plan that keeps the rules.
    IGNORE_DEMAND = "ignore_demand"


class NoAllocation(Exception):
    """No choice of whole cells was found that keeps the rules."""


@dataclass(frozen=True)
class StepProblem:
    """What stays the same in all the trials that enforce the same rules."""

    constraints: Constraints  # of every rule
    land: CellGroups
    demand_under: DemandUnder
    rules_enforced: int  # how many, counted from the first rule
    enforced: Constraints  # of those rules only
    groups: CellGroups  # `land`, with the groups that the enforced rules treat alike merged
    member: Array  # for each group of `land`, its place in `groups`
    allowed: Array  # bool [group, class]

    @property
    def crowded(self) -> bool:
        rules = {limit.rule for limit in self.enforced.limits}
        return len(rules) > FEW_RULES and len(self.groups.cells) > FEW_GROUPS


@dataclass(frozen=True)
class Trial:
    problem: StepProblem
    demand: StepDemand
    number: int  # counted from 0
    # Groups share their quotas, as one pool, if they have the same value in each of these arrays.
    splits: tuple[Array, ...]
    horizon: int  # how many steps are planned together
    previous: Array  # [group, class]: the cells that the last trial moved
    split_off: Array  # bool [group]: whether it lies in a zone whose limit was exceeded
    exceeded: tuple[Array, ...]  # for each limit, bool [part]: whether any trial exceeded it
    watched: Array  # bool [limit]: whether the plan must keep it
    mean_areas: bool  # whether the cells under a limit are planned with their mean area
    corrected: Constraints  # the enforced ones, corrected for the areas of the chosen cells
    lenient: Constraints  # the same, but never stricter than changing nothing
    fallbacks: tuple[Fallback, ...] = ()  # each one that the step has used, in order of first use

    def using(self, fallback: Fallback) -> "Trial":
        return replace(self, fallbacks=tuple(dict.fromkeys((*self.fallbacks, fallback))))

    def split_by(self, values: Array) -> "Trial":
        """Return the trial with separate quotas for groups that differ in `values` [group]."""
        return replace(self, splits=(*self.splits, values))

    def having_exceeded(self, exceeded: list[Array]) -> "Trial":
        watched = self.watched | np.array([parts.any() for parts in exceeded], bool)
        return replace(self, exceeded=tuple(exceeded), watched=watched)

    def watching_all(self) -> "Trial":
        return replace(self, watched=np.ones_like(self.watched))

    def with_group_areas(self) -> "Trial":
        return replace(self.watching_all(), mean_areas=False).using(Fallback.GROUP_AREAS)

    def with_quotas_per_group(self) -> "Trial":
        trial = self.watching_all().split_by(np.arange(len(self.split_off)))
        return trial.using(Fallback.QUOTAS_PER_GROUP)


def first_trial(
    constraints: Constraints, rules_enforced: int, land: CellGroups, demand_under: DemandUnder
) -> Trial:
    """Return the trial that plans one step, with one pool for each district and class.

    Cells that have already changed in this period form pools of their own.
    """
    enforced = constraints.restricted_to(constraints.rules[:rules_enforced])
    groups, member = merge_alike(enforced, land)
    allowed = allowed_changes(enforced, groups.state, groups.step)
    problem = StepProblem(
        constraints, land, demand_under, rules_enforced, enforced, groups, member, allowed
    )
    crowded = problem.crowded
    return Trial(
        problem,
        demand_under(enforced, 1),
        number=0,
        splits=(enforced.district[groups.strata], groups.state[:, CLASS], groups.state[:, MOVED]),
        horizon=1,
        previous=np.zeros(allowed.shape, np.int64),
        split_off=np.zeros(len(allowed), bool),
        exceeded=tuple(np.zeros(limit.upper_bound.shape[1], bool) for limit in enforced.limits),
        watched=np.array([not (crowded and np.ptp(limit.part)) for limit in enforced.limits], bool),
        mean_areas=enforced.largest_cell > 0,
        corrected=enforced,
        lenient=enforced,
    )
