"""A course's rules as arrays over strata, classes and steps.

A stratum is the land that lies in the same zones and the same parts of every partition. Areas are
in nominal cells.
"""

from dataclasses import dataclass, replace

import numpy as np

from landlang.raster.tiled import Array

# The index of what binds before any rule does.
ALWAYS = -1
# Areas closer than this many cells are equal.
TOLERANCE = 1e-6


@dataclass(frozen=True)
class TransitionBan:
    """Conversions that may not happen."""

    rule: int
    inside: Array  # bool [stratum]
    steps: Array  # bool [step]
    barred: Array  # bool [source, target]
    detours: bool = False  # whether a cell's class when the rule began still bars it


@dataclass(frozen=True)
class MinimumStay:
    rule: int
    inside: Array
    steps: Array
    classes: Array  # bool [class]
    release: Array  # [step]: the first step in which a cell that arrived then may change


@dataclass(frozen=True)
class Limit:
    """In each step and part, area x `effect[class before, class after]` sums to `most` or less.

    That covers a cap on an area or on a flow, and with the sign turned, a redline.
    """

    rule: int
    part: Array  # [stratum], or -1 outside
    effect: Array
    upper_bound: Array  # [step, part]; infinite where the rule does not govern
    flow: bool = False
    soft: bool = False  # a path to follow where it can be followed
    aim: tuple[int, Array] | None = None  # a target's year, which may lie past the last, and `most`

    def tally(self, strata: Array, amounts: Array) -> Array:
        """Sum amounts by the part that their strata lie in."""
        return np.bincount(self.part[strata] + 1, amounts, self.upper_bound.shape[1] + 1)[1:]


@dataclass(frozen=True)
class Constraints:
    classes: int
    steps: int
    district: Array  # [stratum]: demand is stated for each district
    cell_rules: tuple[
        TransitionBan | MinimumStay, ...
    ] = ()  # the rules on single cells, in the rules' order
    limits: tuple[Limit, ...] = ()
    # With unequal cells, the largest one: what a step may fall short of a cap by.
    largest_cell: float = 0.0

    @property
    def rules(self) -> list[int]:
        return sorted({item.rule for item in (*self.cell_rules, *self.limits)} - {ALWAYS})

    def only(self, rules: list[int]) -> "Constraints":
        """The same book with other rules struck out. They keep their place, so that tables of
        kinds fit both."""
        kept = {ALWAYS, *rules}
        cell_rules = tuple(
            item
            if item.rule in kept
            else replace(item, rule=ALWAYS, inside=item.inside & False, steps=item.steps & False)
            for item in self.cell_rules
        )
        limits = tuple(limit for limit in self.limits if limit.rule in kept)
        return replace(self, cell_rules=cell_rules, limits=limits)

    def hard(self) -> "Constraints":
        return replace(self, limits=tuple(limit for limit in self.limits if not limit.soft))

    def likeness(self, with_limits: bool = True) -> tuple[Array, Array]:
        """For each stratum, the rank of the set of strata that the book treats alike, which does
        not depend on any rule struck out; and for each rank, one of its strata."""
        columns = [item.inside for item in self.cell_rules]
        if with_limits:
            columns += [self.district, *(limit.part for limit in self.limits)]
        table = np.column_stack([np.zeros(len(self.district), np.int64), *columns])
        _, first, rank = np.unique(table, axis=0, return_index=True, return_inverse=True)
        return rank.ravel(), first
