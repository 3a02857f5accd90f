"""The cells that change from one map to the next."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from landlang.raster.tiled import Array
from landlang.study.rules import Rule


class MapChange(NamedTuple):
    """The cells that change between the maps of `from_year` and `year`. Maps are flat arrays."""

    from_year: int
    year: int
    before: Array  # the whole earlier map
    cells: Array  # the indices of the cells that change
    sources: Array  # their old classes
    targets: Array  # their new classes

    @classmethod
    def between(cls, maps: Mapping[int, Array]) -> list["MapChange"]:
        """Return the change from each map to the next. `maps` must be in order of year."""
        changes = []
        for (from_year, before), (year, after) in pairwise(maps.items()):
            cells = np.flatnonzero(before != after)
            changes.append(cls(from_year, year, before, cells, before[cells], after[cells]))
        return changes

    def count_invalid(self, classes: int) -> int:
        """Count the changed cells whose old or new value is outside the study area or no class."""
        return int(np.count_nonzero((self.sources >= classes) | (self.targets >= classes)))

    def is_governed_by(self, rule: Rule) -> bool:
        """Return whether the years of a rule overlap this step."""
        begun = rule.first_year is None or rule.first_year <= self.year
        return begun and (rule.last_year is None or self.from_year < rule.last_year)
