"""The rules of a simulation, as arrays over strata, classes and steps.

A stratum is the land that lies in the same zones, and in the same part of every partition. Rules
take two forms here:

- A cell rule says what each single cell may do. It is a `TransitionBan` or a `MinimumStay`.
- A `Limit` bounds a sum over many cells, such as the area of a class.

Areas are in nominal cells: an area of 1 is one cell of the grid's stated size. Where cells differ
in area on the ground, one cell may count a little more or less than 1.
"""

from dataclasses import dataclass, replace

import numpy as np

from landlang.planner.rows import distinct_index, sum_by_label
from landlang.raster.tiled import Array

# The rule index of a constraint that belongs to no rule, and so is never switched off.
NO_RULE = -1
# Two areas are equal if they differ by less than this many cells.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class TransitionBan:
    """Conversions that may not happen in some strata and steps.

    A detour is a banned conversion made by way of another class, such as forest to farmland to
    built land. If detours are banned, a cell also keeps the bans of the class that it had when the
    rule began.
    """

    rule: int  # the index among the simulation's rules
    inside: Array  # bool [stratum]
    steps: Array  # bool [step]
    banned: Array  # bool [source, target]
    bans_detours: bool = False  # whether detours are banned too


@dataclass(frozen=True)
class MinimumStay:
    """A cell that changes to one of some classes must then keep that class for some time."""

    rule: int
    inside: Array  # bool [stratum]
    steps: Array  # bool [step]
    classes: Array  # bool [class]
    release_step: Array  # [step]: when a cell that arrives in that step may first change again
    sources: Array | None = None  # bool [class]; if set, only cells from these classes must stay


@dataclass(frozen=True)
class Deadline:
    """A bound that a limit must reach, and the time that there is to reach it."""

    aim: Array  # [part]
    # [step + 1]: the years of each step that count, and then those after the last step
    years: Array
    led: bool = False  # whether demand itself leads there, so that only a rush calls for a ramp

    @property
    def step(self) -> int:
        """The step in which it is due, or the number of steps if it is due later."""
        return int(np.flatnonzero(self.years)[-1])


@dataclass(frozen=True, eq=False)
class Limit:
    """An upper bound on a weighted sum of areas, in each step and each part of the land.

    A part is the rule's zone, or one region of its partition. The limit's value in a part is a sum
    over the part's cells. Each cell adds its area times a coefficient, which depends on the cell's
    class before and after the step:

    - For a cap on built land, the coefficient is 1 if the class after is built, and otherwise 0.
    - For a cap on a flow, it is 1 for the capped conversions. For a target on a flow, it is -1.
    - For a redline of at least 500 cells of forest, it is -1 for forest, and the bound is -500.

    - For a redline on carbon, it is minus the carbon of the class after. The amounts of a measure
      are divided by `scale`, so that no conversion of a cell counts for more than 1.

    A *cumulative* limit bounds the sum of its values over all the steps so far, as a budget of
    emissions does. Land that keeps its class adds nothing to it.

    A hard limit is never exceeded. A soft limit, such as a ramp, is kept where that is possible.
    """

    rule: int
    part: Array  # [stratum]: the part that the stratum lies in, or -1 for none
    coefficients: Array  # [class before, class after], or with [step] first if they change
    upper_bound: Array  # [step, part]; infinite where the rule does not apply
    on_flow: bool = False  # whether it bounds a step's conversions, and not an area
    soft: bool = False
    deadline: Deadline | None = None  # set if the land may need a ramp to reach the limit
    cumulative: bool = False
    scale: float | None = None  # if it is on a measure: what a value of 1 is in the measure's unit

    def at(self, step: int) -> Array:
        """Return the coefficients of a step. Those of the last step also stand for later ones."""
        table = self.coefficients
        return table if table.ndim == 2 else table[min(step, len(table) - 1)]

    def over(self, first: int, steps: int) -> Array:
        """Return the coefficients [step, class before, class after] of so many steps."""
        table = self.coefficients
        return (
            np.broadcast_to(table, (steps, *table.shape))
            if table.ndim == 2
            else table[first : first + steps]
        )

    @property
    def caps_flow(self) -> bool:
        """Whether it is a hard limit that always holds if no cell changes."""
        return self.on_flow and not self.soft and bool(self.coefficients.max() > 0)

    def sum_by_part(self, strata: Array, amounts: Array) -> Array:
        """Return the sum of `amounts` in each part, given the stratum of each amount."""
        return sum_by_label(self.part, strata, amounts, self.upper_bound.shape[1])


@dataclass(frozen=True)
class Constraints:
    """All the cell rules and limits of one simulation."""

    classes: int
    steps: int
    district: Array  # [stratum]; a district is land that has its own demand
    cell_rules: tuple[TransitionBan | MinimumStay, ...] = ()  # in the order of the rules
    limits: tuple[Limit, ...] = ()
    # The area of the largest cell, or 0 if all cells are equal. A step may have to stay this far
    # below a cap, because no further cell fits.
    largest_cell: float = 0.0

    @property
    def rules(self) -> list[int]:
        """The sorted indices of the rules that have a constraint here."""
        return sorted({item.rule for item in (*self.cell_rules, *self.limits)} - {NO_RULE})

    def restricted_to(self, rules: list[int]) -> "Constraints":
        """Return these constraints with every rule switched off, except `rules`.

        A cell rule that is switched off stays in the list, but applies nowhere. So a state table
        (see `groups`) has the same columns for both sets of constraints.
        """
        kept = {NO_RULE, *rules}
        cell_rules = tuple(
            cell_rule
            if cell_rule.rule in kept
            else replace(
                cell_rule,
                rule=NO_RULE,
                inside=cell_rule.inside & False,
                steps=cell_rule.steps & False,
            )
            for cell_rule in self.cell_rules
        )
        limits = tuple(limit for limit in self.limits if limit.rule in kept)
        return replace(self, cell_rules=cell_rules, limits=limits)

    def applies_from(self, step: int) -> bool:
        """Return whether any rule applies in this step or a later one."""
        cell_rules = (each.steps[step:].any() for each in self.cell_rules if each.rule != NO_RULE)
        limits = (np.isfinite(limit.upper_bound[step:]).any() for limit in self.limits)
        return any(cell_rules) or any(limits)

    def without_soft_limits(self) -> "Constraints":
        """Return these constraints without the soft limits."""
        return replace(self, limits=tuple(limit for limit in self.limits if not limit.soft))

    def profiles(self, with_limits: bool = True) -> tuple[Array, Array]:
        """Return the profile number of each stratum, and one example stratum for each profile.

        Strata have the same profile if the same cell rules apply in them. With `with_limits`, they
        must also share their district and their part of every limit. A rule that is switched off
        has no effect on the numbers.
        """
        columns = [cell_rule.inside for cell_rule in self.cell_rules]
        if with_limits:
            columns += [self.district, *(limit.part + 1 for limit in self.limits)]
        example, profile = distinct_index(columns, len(self.district))
        return profile, example
