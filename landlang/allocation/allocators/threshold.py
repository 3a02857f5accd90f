"""The `threshold` allocator follows the logistic cellular automaton.

In that method, a cell changes if its score is above a threshold, and the threshold is set so that
demand is met. This is the same as taking the highest scores. The step is split into rounds, and
each fills an equal share of every quota: with 4 rounds, a quota of 100 cells gets 25 in each.
Neighbourhoods are updated between rounds, so new land can grow from land that has just changed.
"""

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Threshold
from landlang.tasks.context import Context


def allocate(options: Threshold, inputs: AllocationInput, context: Context) -> Changes:
    allocation = Allocation(options, inputs, context)
    for rounds_left in range(options.rounds, 1, -1):
        share = allocation.remaining // rounds_left
        if share.any():
            allocation.fill(allocation.round_settings(rounds_left), share)
    return allocation.finish()  # This is the last round.
