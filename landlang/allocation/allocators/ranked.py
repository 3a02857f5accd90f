"""The best-scoring cell and class first."""

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Ranked
from landlang.tasks.context import Context


def allocate(options: Ranked, turn: AllocationInput, context: Context) -> Changes:
    return Allocation(options, turn, context).finish()
