"""Whether rules can all hold, and if not, which of them conflict."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from landlang.planner.constraints import TOLERANCE, Constraints
from landlang.planner.groups import CellGroups, merge_alike
from landlang.planner.solver.exhaustive import search
from landlang.planner.solver.pacing import paced
from landlang.planner.solver.path_plan import PathPlan, rooms
from landlang.planner.solver.programme import Programme

# With more unmet limits and parts than this, trying step by step first is quicker.
MANY_DEADLINES = 12


@dataclass(frozen=True)
class Conflict:
    rules: tuple[int, ...]  # without any one of them, the rest can hold
    miss: float  # cells; 0 if only whole cells stand in the way


def feasible_plan(constraints: Constraints, groups: CellGroups) -> PathPlan | None:
    """A whole-cell plan for the gathered kinds that keeps every rule to the end, if any does."""
    constraints = constraints.hard()
    horizon = constraints.steps - groups.step
    short = sum(
        (room < -TOLERANCE).any(axis=0).sum() for room in rooms(constraints, groups, horizon)
    )
    if not short:
        return PathPlan(
            np.empty(0, np.int64), np.empty((0, horizon), np.uint8), np.empty(0, np.int64)
        )

    def step_by_step() -> PathPlan | None:
        return paced(constraints, groups, eager=False) or paced(constraints, groups, eager=True)

    if short > MANY_DEADLINES and (plan := step_by_step()):
        return plan
    programme = Programme(constraints, groups, horizon)
    if not programme.relax():
        return None
    return programme.whole() or step_by_step() or search(programme)


def can_hold(constraints: Constraints, groups: CellGroups) -> bool:
    return feasible_plan(constraints, merge_alike(constraints, groups)[0]) is not None


def conflicts(constraints: Constraints, groups: CellGroups) -> Iterator[Conflict]:
    """Irreducible sets of rules that cannot hold together, no two sharing a rule."""
    constraints = constraints.hard()
    rules = constraints.rules
    while not can_hold(constraints.only(rules), groups):
        culprits = _irreducible(constraints, groups, [], rules)
        few = constraints.only(culprits)
        programme = Programme(few, merge_alike(few, groups)[0], constraints.steps, by_rule=True)
        programme.relax()
        yield Conflict(tuple(sorted(culprits)), programme.excess)
        rules = [rule for rule in rules if rule not in culprits]


def _irreducible(
    constraints: Constraints, groups: CellGroups, kept: list[int], suspects: list[int]
) -> list[int]:
    """The suspects needed for a conflict with `kept`, which alone can hold (QuickXplain)."""
    if len(suspects) == 1:
        return suspects
    half = len(suspects) // 2
    early, late = suspects[:half], suspects[half:]
    if not can_hold(constraints.only(kept + early), groups):
        return _irreducible(constraints, groups, kept, early)
    late = _irreducible(constraints, groups, kept + early, late)
    if not can_hold(constraints.only(kept + late), groups):
        return late
    return _irreducible(constraints, groups, kept + late, early) + late
