"""Sums over the classes of float32 [class, cell]. They are always added in order."""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


@kernel
def class_sums(values: Array) -> Array:
    total = np.empty(values.shape[1], np.float32)
    for i in range(total.size):
        total[i] = values[0, i]
    for k in range(1, len(values)):
        for i in range(total.size):
            total[i] += values[k, i]
    return total


@kernel
def normalise(values: Array) -> None:
    """Divide each cell's values by their sum."""
    total = class_sums(values)
    for k in range(len(values)):
        row = values[k]
        for i in range(total.size):
            row[i] /= total[i]
