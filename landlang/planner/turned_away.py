"""Count the change that each rule turns away: change that would happen without the rule.

The count is made on a second simulation, which runs without the rules. In the simulation with the
rules, a protected cell with a high potential is refused in every year, so it would be counted many
times.
"""

import numpy as np

from landlang.planner.constraints import NO_RULE, Constraints
from landlang.planner.groups import FIRST_MEMORY, CellGroups, Moves, banned_by
from landlang.raster.tiled import Array


class TurnedAwayCounter:
    """Counts how far the steps of a simulation that ran without `rules` break those rules.

    `area[rule][step]` is the area that one rule would have turned away, in nominal cells.
    `flows[step, district, source, target]` is the number of cells that the rules would have turned
    away together.
    """

    def __init__(self, constraints: Constraints, rules: list[int]) -> None:
        self.constraints = constraints.restricted_to(rules).without_soft_limits()
        self.area = {rule: np.zeros(constraints.steps) for rule in rules}
        districts = constraints.district.max() + 1
        self.flows = np.zeros(
            (constraints.steps, districts, constraints.classes, constraints.classes)
        )
        # An excess of area lasts into later steps, so only its growth beyond this is counted.
        self._counted = [np.zeros(limit.upper_bound.shape[1]) for limit in self.constraints.limits]

    def add(self, groups: CellGroups, moves: Moves) -> None:
        """Count one step, given the groups before it. Steps must be added in order."""
        refused = np.zeros(moves.cells.shape)  # [group, class]: the fraction that is turned away
        for column, cell_rule in enumerate(self.constraints.cell_rules, FIRST_MEMORY):
            if cell_rule.rule != NO_RULE:
                memory = groups.state[:, column]
                banned = banned_by(
                    cell_rule, memory, groups.state, groups.step, self.constraints.classes
                )
                self.area[cell_rule.rule][groups.step] += moves.area[banned].sum()
                refused[banned] = 1
        for limit, counted in zip(self.constraints.limits, self._counted, strict=True):
            excess = np.maximum(
                moves.limit_value_after(groups, limit) - limit.upper_bound[groups.step] - counted, 0
            )
            counted += 0 if limit.caps_flow else excess
            self.area[limit.rule][groups.step] += excess.sum()
            # The moves that raise the limit's value share the excess in proportion to their area.
            raises = (limit.coefficients > np.diag(limit.coefficients)[:, None])[groups.classes]
            raising_area = limit.sum_by_part(groups.strata, (moves.area * raises).sum(axis=1))
            share: Array = np.append(np.minimum(excess / np.maximum(raising_area, 1e-30), 1), 0)
            refused = np.maximum(refused, raises * share[limit.part[groups.strata], None])
        where = (self.constraints.district[groups.strata], groups.classes)
        np.add.at(self.flows[groups.step], where, moves.cells * refused)
