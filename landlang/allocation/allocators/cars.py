"""The `cars` allocator follows CARS, the cellular automaton of the PLUS model.

It is the `roulette` allocator with two additions.

A few random cells are seeds. A seed has each class on its wheel, even with no neighbour of that
class, so it may start a new patch. In a zone where a rule prefers a class, every cell is a seed for
that class. PLUS calls that a development zone.

A cell changes only if its potential is above a threshold. That starts at 1, and is multiplied by
`decay` for as long as the wheels would be too slow to place the round's share. With a decay of 0.5,
it falls to 0.5, then to 0.25, and so on. The cell's key has its level, so no level takes a round.
"""

import numpy as np

from landlang.allocation.allocators.roulette import roulette_rounds
from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Cars
from landlang.tasks.context import Context

# The wheels are too slow if they would need more spins than this to place a step's change.
SPINS = 300


def allocate(options: Cars, inputs: AllocationInput, context: Context) -> Changes:
    allocation = Allocation(options, inputs, context)
    development = np.float32(options.development) * (inputs.quotas.allowed & inputs.quotas.favoured)
    for settings, count in roulette_rounds(options, allocation, adapts_new_classes=True):
        with_seeds = settings._replace(
            development=development,
            decay=options.decay,
            spins=SPINS / options.rounds,
            seeds=options.seeds,
            expansion=options.expansion,
        )
        allocation.fill_first(with_seeds, count)
    return allocation.finish()
