"""The cells that change from one map to the next."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from landlang.raster.tiled import Array
from landlang.study.rules import Rule


class MapChange(NamedTuple):
    """The cells that change from one map to the next."""

    since: int
    year: int
    before: Array  # the whole earlier map
    cells: Array
    sources: Array
    targets: Array

    @classmethod
    def through(cls, maps: Mapping[int, Array]) -> list["MapChange"]:
        found = []
        for (since, before), (year, after) in pairwise(maps.items()):
            cells = np.flatnonzero(before != after)
            found.append(cls(since, year, before, cells, before[cells], after[cells]))
        return found

    def strays(self, classes: int) -> int:
        """Cells that enter or leave the study area, or take a value that is no class."""
        return int(np.count_nonzero((self.sources >= classes) | (self.targets >= classes)))

    def under(self, rule: Rule) -> bool:
        begun = rule.first_year is None or rule.first_year <= self.year
        return begun and (rule.last_year is None or self.since < rule.last_year)
