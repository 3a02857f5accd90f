"""The `ranked` allocator changes the cells with the highest scores.

It goes through all pairs of a cell and a new class, from the highest score down. It accepts a pair
if the cell has not changed yet and the quota is not full.
"""

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Ranked
from landlang.tasks.context import Context


def allocate(options: Ranked, inputs: AllocationInput, context: Context) -> Changes:
    return Allocation(options, inputs, context).finish()
