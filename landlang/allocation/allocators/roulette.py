"""The `roulette` allocator follows the FLUS model.

Every cell spins a roulette wheel again and again. Each class has a share of the wheel in proportion
to its score, and so has the cell's present class. The cell changes when a new class comes up, if
that class's quota is not full yet. So the order of the changes is random, and is not that of the
scores.

The step is split into rounds, and each takes an equal share of the changes, the earliest first.
Between the rounds, the neighbourhoods and the inertia coefficients are updated. The wheels go on
as long as it takes, so a quota stays short only if no cell has the class on its wheel. What is left
after the last round is placed by score.
"""

from collections.abc import Iterator

import numpy as np

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.engine.score import ROULETTE, RoundSettings
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.raster.tiled import Array
from landlang.study.options.allocators import Roulette
from landlang.tasks.context import Context

# As in the FLUS program, the present class's share is multiplied by this and the number of classes.
HOLDING = 10
# After `rounds`, up to so many more may let a young patch grow to what its quota still needs.
EXTRA_ROUNDS = 16


def allocate(options: Roulette, inputs: AllocationInput, context: Context) -> Changes:
    allocation = Allocation(options, inputs, context)
    for settings, count in roulette_rounds(options, allocation, adapts_new_classes=False):
        allocation.fill_first(settings, count)
    return allocation.finish()


def roulette_rounds(
    options: Roulette, allocation: Allocation, adapts_new_classes: bool
) -> Iterator[tuple[RoundSettings, int]]:
    """Yield the settings of each round, and how many cells it may change.

    In FLUS a class's inertia coefficient acts only on the cells that have that class. In PLUS it
    also acts on those that may get it.
    """
    pool_classes, coefficients = _pool_classes(allocation), np.ones(allocation.classes)
    is_present = pool_classes[:, None] == np.arange(allocation.classes)
    holding = np.where(is_present, HOLDING * allocation.classes, 1.0)
    for land_class, weight in options.weights:  # A class's weight also holds its own cells.
        holding[:, land_class] *= np.where(is_present[:, land_class], weight, 1)
    last_gaps, last_left = np.zeros(allocation.classes), None
    for round in range(options.rounds + EXTRA_ROUNDS):
        remaining, rounds_left = allocation.remaining, options.rounds - round
        if not remaining.any() or (rounds_left <= 0 and remaining.sum() == last_left):
            return
        losses = np.bincount(pool_classes, remaining.sum(axis=1), allocation.classes)
        gaps = remaining.sum(axis=0) - losses
        coefficients = adapted(coefficients, last_gaps, gaps)
        last_gaps, last_left = gaps, remaining.sum()
        weights = holding * np.where(is_present | adapts_new_classes, coefficients, 1)
        settings = allocation.round_settings(round)._replace(
            mode=ROULETTE,
            base=1.0 - options.neighbourhood,
            draw_weight=weights.astype(np.float32),
        )
        yield settings, -(-int(last_left) // max(rounds_left, 1))


def adapted(coefficients: Array, last_gaps: Array, gaps: Array) -> Array:
    """Return the self-adaptive inertia coefficients of the next round.

    A class's gap is its demand minus its present cells. If that came no further from 0, the
    coefficient stays. If a shortage grew from 10 to 15 cells, it is multiplied by 1.5. If a surplus
    grew in the same way, it is divided by 1.5.
    """
    grew = (np.abs(gaps) > np.abs(last_gaps)) & (gaps * last_gaps > 0)
    ratios = np.divide(gaps, last_gaps, out=np.ones(len(gaps)), where=grew)
    return coefficients * ratios ** np.sign(gaps)


def _pool_classes(allocation: Allocation) -> Array:
    quotas, classes = allocation.inputs.quotas, np.zeros(len(allocation.remaining), np.int64)
    may_change = quotas.allowed.any(axis=1)
    classes[quotas.pool_of[may_change]] = quotas.class_of[may_change]
    return classes
