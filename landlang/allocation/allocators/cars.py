"""The `cars` allocator follows CARS, the cellular automaton of the PLUS model.

It is the `roulette` allocator with two additions. First, a few random cells that have no neighbour
of a class may become the seed of a new patch of that class. Second, a cell changes only if its
potential is above a minimum, which PLUS calls the descending threshold. The minimum starts at
`decay`. It is multiplied by `decay` again after each round that changes fewer than 1 / `rounds` of
the step's cells. With a decay of 0.5, it falls from 0.5 to 0.25, then to 0.125, and so on.
"""

from landlang.allocation.allocators.roulette import roulette_rounds
from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Cars
from landlang.tasks.context import Context


def allocate(options: Cars, inputs: AllocationInput, context: Context) -> Changes:
    allocation = Allocation(options, inputs, context)
    cells_per_round = allocation.remaining.sum() / options.rounds
    decays = 1
    for settings in roulette_rounds(options, allocation):
        remaining_before = allocation.remaining.sum()
        min_potential = options.decay**decays
        allocation.fill(
            settings._replace(
                min_potential=min_potential, seeds=options.seeds, expansion=options.expansion
            )
        )
        if remaining_before - allocation.remaining.sum() < cells_per_round:
            decays += 1
    return allocation.finish()
