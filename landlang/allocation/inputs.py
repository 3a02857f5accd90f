"""The input and the result of an allocator.

A group is a set of cells that the rules cannot tell apart. A pool is a set of groups of one class
that share quotas. A quota is the number of cells of a pool that must become a given class, for
example 40 cells of forest that become farmland. The planner sets the quotas, and the allocator
chooses the cells.

An allocator is a module with this function:

    allocate(options, inputs, context) -> Changes

It fills every quota exactly, unless the pool has no unchanged cell left that may take the class.
"""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

from landlang.allocation.by_tile import ByTile
from landlang.raster.tiled import Array, TiledRaster


@dataclass(frozen=True)
class Quotas:
    """How many cells must change in one step, and which groups may supply them."""

    class_of: Array  # uint8 [group]
    pool_of: Array  # int32 [group]
    allowed: Array  # bool [group, class]; always false for the group's own class
    weight: Array  # float32 [group, class]: multiplies the score
    by_pool: Array  # int64 [pool, class]: the number of cells
    favoured: Array | bool = False  # [group, class]: in a zone where a rule prefers the class


@dataclass(frozen=True)
class AllocationInput:
    """Everything that an allocator needs to know about one step."""

    classes: TiledRaster  # uint8: each cell's class, or OUTSIDE
    groups: TiledRaster  # uint32; group 0 is the land outside the study area, which never changes
    potentials: TiledRaster  # uint16 [class], encoded as in `landlang.raster.potential`
    quotas: Quotas
    seed: int
    run: int
    year: int
    period: int  # the year in which the current period began
    calibration: dict[str, Any] = field(default_factory=dict)  # from the allocator's `calibrate`


class ChangedCells(NamedTuple):
    """Cells that change. Each cell appears once, and the order has no meaning."""

    cells: Array  # int64: row * width + column
    groups: Array  # uint32: the group before the change
    targets: Array  # uint8: the new class
    by_score: Array  # bool: whether `Allocation.finish` placed it, after the allocator's own rounds


Changes = ByTile[ChangedCells]
NO_CHANGES: Changes = ByTile()
