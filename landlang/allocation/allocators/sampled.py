"""Cells drawn with chances in proportion to their scores."""

import numpy as np

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.engine.score import LOTTERY, scores_of
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.raster.rng import stream
from landlang.study.options.allocators import Sampled
from landlang.tasks.context import Context


def allocate(options: Sampled, turn: AllocationInput, context: Context) -> Changes:
    draft = Allocation(options, turn, context)
    # A cell keeps its lot through the period. Fresh draws each year would favour unlikely cells,
    # because the likely ones run out.
    contest = draft.contest()._replace(key=stream(turn.seed, turn.run, turn.period, "lottery"))
    sample = draft.sample(contest, draft.left)
    scores = scores_of(sample.keys)
    totals = np.bincount(draft.lists(sample.groups, sample.targets), scores, draft.left.size)
    totals = totals.reshape(draft.left.shape)
    drive = np.divide(draft.left, totals, out=np.ones(totals.shape), where=totals > 0)
    drive = np.clip(drive / drive.max(axis=1, keepdims=True).clip(1e-30), 1e-9, 1)
    draft.fill(contest._replace(form=LOTTERY, drive=drive.astype(np.float32)))
    return draft.finish()
