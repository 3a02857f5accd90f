"""What demand, left to itself, does against each rule."""

import numpy as np

from landlang.planner.constraints import ALWAYS, Constraints
from landlang.planner.groups import MEMORY, CellGroups, Moves, banned_by
from landlang.raster.tiled import Array


class TurnedAwayCounter:
    """Fed the steps of a simulation that ran without some rules, it counts what they would have
    turned away. Counting inside the ruled run would meet the same tempting cells every year."""

    def __init__(self, constraints: Constraints, rules: list[int]) -> None:
        self.constraints = constraints.only(rules).hard()
        self.area = {
            rule: np.zeros(constraints.steps) for rule in rules
        }  # by step, in nominal cells
        districts = constraints.district.max() + 1
        self.flows = np.zeros(
            (constraints.steps, districts, constraints.classes, constraints.classes)
        )  # cells
        self._worst = [np.zeros(limit.upper_bound.shape[1]) for limit in self.constraints.limits]

    def add(self, land: CellGroups, moves: Moves) -> None:
        refused = np.zeros(moves.cells.shape)
        for column, item in enumerate(self.constraints.cell_rules, MEMORY):
            if item.rule != ALWAYS:
                memory = land.state[:, column]
                barred = banned_by(item, memory, land.state, land.step, self.constraints.classes)
                self.area[item.rule][land.step] += moves.area[barred].sum()
                refused[barred] = 1
        for limit, worst in zip(self.constraints.limits, self._worst, strict=True):
            excess = np.maximum(
                moves.measured(land, limit) - limit.upper_bound[land.step] - worst, 0
            )
            worst += 0 if limit.flow else excess
            self.area[limit.rule][land.step] += excess.sum()
            adverse = (limit.effect > np.diag(limit.effect)[:, None])[land.classes]
            against = limit.tally(land.strata, (moves.area * adverse).sum(axis=1))
            share: Array = np.append(np.minimum(excess / np.maximum(against, 1e-30), 1), 0)
            refused = np.maximum(refused, adverse * share[limit.part[land.strata], None])
        where = (self.constraints.district[land.strata], land.classes)
        np.add.at(self.flows[land.step], where, moves.cells * refused)
