"""The cells that change from one map to the next."""

from collections.abc import Mapping
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from landlang.raster.kernel import kernel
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
            # The rest of the last eight stays 0.
            eights = np.zeros(before.size // 8 + 1, np.uint64)
            differs = eights.view(bool)
            np.not_equal(before, after, out=differs[: before.size])
            cells = _true_cells(differs, eights)
            changes.append(
                cls(from_year, year, before, cells, before.take(cells), after.take(cells))
            )
        return changes

    def count_invalid(self, classes: int) -> int:
        """Count the changed cells whose old or new value is outside the study area or no class."""
        return int(np.count_nonzero((self.sources >= classes) | (self.targets >= classes)))

    def is_governed_by(self, rule: Rule) -> bool:
        """Return whether the years of a rule overlap this step."""
        begun = rule.first_year is None or rule.first_year <= self.year
        return begun and (rule.last_year is None or self.from_year < rule.last_year)


@kernel
def _true_cells(mask: Array, eights: Array) -> Array:
    """Like `np.flatnonzero`, for a mask with few true cells. `eights` is the same memory.

    Each index is written, and kept only if it counts. That is faster than a branch.
    """
    found, count = np.empty(eights.size, np.uint32), np.uint64(0)
    for eight in range(eights.size):
        found[count] = eight
        count += np.uint64(eights[eight] != 0)
    cells, kept = np.empty(np.uint64(8) * count, np.intp), np.uint64(0)
    for eight in found[:count]:
        for cell in range(np.uint64(8 * eight), np.uint64(8 * eight + 8)):
            cells[kept] = cell
            kept += np.uint64(mask[cell])
    return cells[:kept].copy()
