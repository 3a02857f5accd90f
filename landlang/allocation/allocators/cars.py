"""PLUS's CARS: roulette with random patch seeds and a descending threshold."""

from landlang.allocation.allocators.roulette import spins
from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Cars
from landlang.tasks.context import Context


def allocate(options: Cars, turn: AllocationInput, context: Context) -> Changes:
    draft = Allocation(options, turn, context)
    step = draft.left.sum() / options.rounds
    level = 1
    for contest in spins(options, draft):
        gap = draft.left.sum()
        gate = options.decay**level
        draft.fill(contest._replace(gate=gate, seeds=options.seeds, expansion=options.expansion))
        if gap - draft.left.sum() < step:
            level += 1
    return draft.finish()
