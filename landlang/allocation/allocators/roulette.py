"""FLUS: roulette between the classes, with self-adaptive inertia."""

from collections.abc import Iterator

import numpy as np

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.engine.score import ROULETTE, Contest
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Roulette
from landlang.tasks.context import Context


def allocate(options: Roulette, turn: AllocationInput, context: Context) -> Changes:
    draft = Allocation(options, turn, context)
    for contest in spins(options, draft):
        draft.fill(contest)
    return draft.finish()


def spins(options: Roulette, draft: Allocation) -> Iterator[Contest]:
    """The terms of each round, for as long as demand is left.

    A class's drive holds while its gap to demand does not grow. It rises by the ratio of the last
    two gaps when a shortage grew, and falls by it when an excess grew. Gaps are net, so a class
    that gives up cells faster than it gains them falls behind.
    """
    orders = draft.turn.orders
    pool_class = np.zeros(len(draft.left), np.int64)
    movable = orders.allowed.any(axis=1)
    pool_class[orders.pool_of[movable]] = orders.class_of[movable]
    drive, before = np.ones(draft.classes), None
    for round in range(options.rounds):
        if not draft.left.any():
            return
        losses = np.bincount(pool_class, draft.left.sum(axis=1), draft.classes)
        gap = draft.left.sum(axis=0) - losses
        if before is not None:
            grew = (np.abs(gap) > np.abs(before)) & (gap * before > 0)
            drive[grew] *= (gap[grew] / before[grew]) ** np.sign(gap[grew])
        before = gap
        yield draft.contest(round)._replace(
            form=ROULETTE,
            base=1.0 - options.neighbourhood,
            drive=np.tile(drive.astype(np.float32), (len(draft.left), 1)),
        )
