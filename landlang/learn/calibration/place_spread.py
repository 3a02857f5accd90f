"""How far the held-out chances missed the change in each district."""

import numpy as np

from landlang.learn.calibration.regression import Outcomes
from landlang.raster.tiled import Array

# If each class's log odds in a district err with a standard deviation of 1, the net change there
# is missed by about this share of the gross change.
MISS_PER_SPREAD = 1.1


def place_spread(outcomes: Outcomes, chances: Array, districts: Array) -> float:
    """Return the error of a class's log odds in a district, as a standard deviation.

    `chances` [class, cell] must add up to the mapped amounts. The part of the miss that single
    cells would give by chance is left out, because the allocator's luck already has it.
    """
    classes, cells = outcomes.classes, np.arange(outcomes.source.size)

    def by_district(values: Array) -> Array:
        return np.array([np.bincount(districts, row) for row in values])

    def gains_and_losses(ends: Array) -> Array:
        """Return [class, cell]: the weight that each class gains, and the source loses."""
        moved = ends * outcomes.weight
        moved[outcomes.source, cells] = 0
        moved[outcomes.source, cells] = -moved.sum(axis=0)
        return moved

    real = gains_and_losses(outcomes.outcome == np.arange(classes)[:, None])
    expected = gains_and_losses(chances)
    missed = np.abs(by_district(real - expected)).sum()
    by_chance = np.sqrt(2 / np.pi * by_district(real**2)).sum()
    beyond_chance = np.sqrt(max(missed**2 - by_chance**2, 0))
    return round(float(beyond_chance / np.abs(expected).sum() / MISS_PER_SPREAD), 3)
