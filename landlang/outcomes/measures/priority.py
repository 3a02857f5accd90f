"""What each cell may be expected to lose of a measure: the amount at stake times its chance."""

import numpy as np

from landlang.outcomes.measures.amounts import Cells, flow, stock
from landlang.raster.tiled import Array
from landlang.study.measures import HECTARE, ConversionValues, Indicator, PluginValues, is_cellwise
from landlang.study.node import walk


def can_be_at_stake(indicator: Indicator) -> bool:
    """Return whether a cell has an amount that its own conversion would cost."""
    if indicator.is_flow:
        return isinstance(indicator, ConversionValues)
    return is_cellwise(indicator) and not any(isinstance(n, PluginValues) for n in walk(indicator))


def expected_loss(indicator: Indicator, cells: Cells, chances: Array) -> Array:
    """Return the expected loss for a hectare. `chances` are of ending in each class.

    The loss to a class is what the cell would lose if it alone took that class now.
    """
    found = np.zeros(cells.classes.shape)
    held = None if indicator.is_flow else stock(indicator, cells)
    for target, chance in enumerate(chances):
        classes = np.full_like(cells.classes, target)
        converted = cells._replace(classes=classes, age=lambda _: np.zeros(cells.classes.shape))
        if held is None:
            loss = flow(indicator, cells, converted, range(1, 2))
        else:
            loss = held - stock(indicator, converted)
        found += chance * np.maximum(loss, 0) * (cells.classes != target)
    return found * HECTARE
