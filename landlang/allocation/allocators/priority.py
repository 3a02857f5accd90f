"""Classes take their best cells one after another."""

import numpy as np

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Priority
from landlang.tasks.context import Context


def allocate(options: Priority, turn: AllocationInput, context: Context) -> Changes:
    draft = Allocation(options, turn, context)
    least_demanded = np.argsort(draft.left.sum(axis=0), kind="stable").tolist()
    order = list(dict.fromkeys([*options.order, *least_demanded]))
    draft.fill(draft.contest(), rank=np.argsort(order).astype(np.uint8))
    return draft.changes()
