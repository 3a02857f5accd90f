"""What an allocator is given and what it gives back.

Cells that the rules cannot tell apart form a group. Groups of one class are gathered in pools, and
the planner says how many cells of each pool become each class. An allocator's module has

    allocate(options, turn, context) -> Changes

It fills every quota exactly, unless no allowed cell of the pool is left unchanged.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from landlang.raster.tiled import Array, TiledRaster


@dataclass(frozen=True)
class Quotas:
    class_of: Array  # uint8 [group]
    pool_of: Array  # int32 [group]
    allowed: Array  # bool [group, class]; never a group's own class
    weight: Array  # float32 [group, class]: multiplies the score
    quota: Array  # int64 [pool, class]


@dataclass(frozen=True)
class AllocationInput:
    """One step of the automaton."""

    classes: TiledRaster  # uint8, or OUTSIDE
    groups: TiledRaster  # uint32; group 0 is land outside the study area, and may become nothing
    potentials: TiledRaster  # uint16 [class], as in `landlang.raster.potential`
    orders: Quotas
    seed: int
    run: int
    year: int
    period: int  # the year in which the current planning period began
    calibration: dict[str, Any] = field(default_factory=dict)  # from the module's `calibrate`


class Changes(NamedTuple):
    """The cells that change, each once, in any order."""

    cells: Array  # int64: row * width + column
    groups: Array  # uint32
    targets: Array  # uint8


NO_CHANGES = Changes(np.empty(0, np.int64), np.empty(0, np.uint32), np.empty(0, np.uint8))
