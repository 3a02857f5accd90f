"""The squares that stand for districts, so that every study has them and they can be compared."""

import math

SQUARES = 100  # would cover the land, if it had no gaps


def district_side(land_cells: float) -> int:
    """Return the side, in cells, of a square that has as many cells as 1 % of the land."""
    return max(1, round(math.sqrt(land_cells / SQUARES)))
