"""The `sampled` allocator draws cells at random, with chances in proportion to their scores.

A cell with twice the score changes about twice as often, so the mean of many runs follows the
potentials. Each cell first draws one of the new classes. Each quota is then filled by a weighted
sample of the cells that drew its class.

In the draw, a class's scores are scaled by its quota divided by the sum of its scores in the pool.
So the classes receive cells in proportion to their quotas.
"""

import numpy as np

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.engine.score import PROPORTIONAL, scores_of
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.raster.rng import stream
from landlang.study.options.allocators import Sampled
from landlang.tasks.context import Context


def allocate(options: Sampled, inputs: AllocationInput, context: Context) -> Changes:
    allocation = Allocation(options, inputs, context)
    # A cell keeps the same random numbers for the whole period. New numbers in each year would
    # favour the unlikely cells, because the likely ones run out.
    settings = allocation.round_settings()._replace(
        draw_stream=stream(inputs.seed, inputs.run, inputs.period, "lottery")
    )
    totals, request = np.zeros(allocation.remaining.shape), allocation.request(allocation.remaining)
    for _, sample in allocation.sample(settings, allocation.stride):
        np.add.at(totals.ravel(), request.quota_index(sample), scores_of(sample.keys).astype(float))
    weight = np.divide(allocation.remaining, totals, out=np.ones(totals.shape), where=totals > 0)
    weight = np.clip(weight / weight.max(axis=1, keepdims=True).clip(1e-30), 1e-9, 1)
    allocation.fill(settings._replace(mode=PROPORTIONAL, draw_weight=weight.astype(np.float32)))
    return allocation.finish()
