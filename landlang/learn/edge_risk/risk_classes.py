"""The risk classes of VT0007, which sort cells by their distance from an edge.

Class 1 lies beyond a threshold, within which nearly all the loss happened. Classes 2 to 30 divide
the distances from the threshold down to one cell, and each is narrower by the same factor.
"""

import math
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from landlang.raster.tiled import Array

RISK_CLASSES = 30
PER_THOUSAND_WITHIN = 995  # of the lost cells lie within the threshold


def rounded(metres: Array, cell: float) -> Array:
    """Round to whole metres, as the public programs do. Cells under 10 m keep more digits."""
    return np.round(metres.astype(float), max(0, 1 - math.floor(math.log10(cell))))


class RiskClasses(NamedTuple):
    """Both fields are in metres."""

    cell: float
    threshold: float

    @classmethod
    def from_losses(cls, lost: Mapping[float, int], cell: float) -> "RiskClasses":
        """`lost` has the number of lost cells at each rounded distance."""
        distances = sorted(lost)
        within = np.cumsum([lost[each] for each in distances])
        reach = cell
        if distances:
            reach = distances[np.argmax(1000 * within >= PER_THOUSAND_WITHIN * within[-1])]
        whole_cells = max(1, math.floor(reach / cell))
        below, above = rounded(cell * np.array([whole_cells, whole_cells + 1]), cell)
        return cls(cell, float(below if below >= reach or not distances else above))

    @property
    def limits(self) -> Array:
        """The greatest distance in each class, from class 30 down to class 2."""
        nearest = float(rounded(np.array(self.cell), self.cell))
        return np.geomspace(nearest, self.threshold, RISK_CLASSES)[1:].clip(nearest, self.threshold)

    def index_of(self, metres: Array) -> Array:
        """Return the risk class of each distance, less one. An unknown distance is in class 1."""
        return RISK_CLASSES - 1 - np.searchsorted(self.limits, rounded(metres, self.cell))
