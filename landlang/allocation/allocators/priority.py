"""The `priority` allocator lets the new classes choose their cells one after another.

The first class takes the cells with its highest scores, then the second class chooses among the
rest, and so on. The classes in the `order` option go first. The others follow, starting with the
one that needs the fewest cells.
"""

import numpy as np

from landlang.allocation.engine.allocation import Allocation
from landlang.allocation.inputs import AllocationInput, Changes
from landlang.study.options.allocators import Priority
from landlang.tasks.context import Context


def allocate(options: Priority, inputs: AllocationInput, context: Context) -> Changes:
    allocation = Allocation(options, inputs, context)
    least_demanded = np.argsort(allocation.remaining.sum(axis=0), kind="stable").tolist()
    order = list(dict.fromkeys([*options.order, *least_demanded]))
    allocation.fill(allocation.round_settings(), class_rank=np.argsort(order).astype(np.uint8))
    return allocation.changes
