"""The `roulette` allocator follows the FLUS model.

In each round, every cell draws one class at random, with chances in proportion to the classes'
scores. The cell's present class takes part in the draw, so the cell may stay as it is. If more
cells draw a class than its quota allows, those with the highest scores change. Any quota that
remains after the last round is filled by score alone.

In the draw, each new class's score is multiplied by its inertia coefficient, which FLUS adapts
between rounds to steer the class towards its demand. It is not the `inertia` option.
"""

from collections.abc import Iterator

import numpy as np

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.engine.score import ROULETTE, RoundSettings
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Roulette
from landlang.tasks.context import Context


def allocate(options: Roulette, inputs: AllocationInput, context: Context) -> Changes:
    allocation = Allocation(options, inputs, context)
    for settings in roulette_rounds(options, allocation):
        allocation.fill(settings)
    return allocation.finish()


def roulette_rounds(options: Roulette, allocation: Allocation) -> Iterator[RoundSettings]:
    """Yield the settings of each round, until the quotas are full or the rounds are used up.

    A class's gap is the number of cells that it must still gain, minus the number that it must
    still lose. So the gap grows when the class loses cells faster than it gains them.

    The inertia coefficient starts at 1, and changes only when the gap moves further from 0. If a
    shortage grows from 10 to 15 cells, the coefficient is multiplied by 1.5. If a surplus grows in
    the same way, the coefficient is divided by 1.5.
    """
    quotas = allocation.inputs.quotas
    pool_class = np.zeros(len(allocation.remaining), np.int64)
    may_change = quotas.allowed.any(axis=1)
    pool_class[quotas.pool_of[may_change]] = quotas.class_of[may_change]
    coefficient, last_gap = np.ones(allocation.classes), None
    for round in range(options.rounds):
        if not allocation.remaining.any():
            return
        losses = np.bincount(pool_class, allocation.remaining.sum(axis=1), allocation.classes)
        gap = allocation.remaining.sum(axis=0) - losses
        if last_gap is not None:
            grew = (np.abs(gap) > np.abs(last_gap)) & (gap * last_gap > 0)
            coefficient[grew] *= (gap[grew] / last_gap[grew]) ** np.sign(gap[grew])
        last_gap = gap
        yield allocation.round_settings(round)._replace(
            mode=ROULETTE,
            base=1.0 - options.neighbourhood,
            draw_weight=np.tile(coefficient.astype(np.float32), (len(allocation.remaining), 1)),
        )
