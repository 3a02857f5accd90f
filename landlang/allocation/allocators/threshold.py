"""Logistic CA: the cells above whatever threshold meets the demand."""

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Threshold
from landlang.tasks.context import Context


def allocate(options: Threshold, turn: AllocationInput, context: Context) -> Changes:
    draft = Allocation(options, turn, context)
    for rounds_left in range(options.rounds, 1, -1):
        share = draft.left // rounds_left
        if share.any():
            draft.fill(draft.contest(rounds_left), share)
    return draft.finish()
