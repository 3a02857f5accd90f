"""The order in which a tree is applied to many cells at once: from its leaves up to its root.

Each split is a *step*. It finds the leaf in which every cell would end if it came to that split.
So it chooses between its two sides, with one comparison. A side is a leaf, or a branch whose result
an earlier step found. Only the latest result is held in registers, and the others are put aside:
a step between two leaves puts the held result aside, and a step between two branches takes it back.
"""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

# A step says whether its low side is a leaf, and whether its high side is. Then come its column, a
# place aside, its threshold, and the two leaves.
FIELDS, COLUMN = 7, 2
# Processors compare bytes with a sign. A byte XOR this, read with a sign, falls as the byte rises.
REVERSED = 127
# A byte times this is stored four times. That is quicker to spread over a vector.
FOURFOLD = 0x01010101


@kernel
def write_steps(splits: Array, out: Array) -> None:
    """Write the steps of one tree's `splits` to `out`, which is uint32 [split, FIELDS]."""
    count = len(splits)
    # By split: the next split on its low side and on its high side, or -1 for a leaf.
    below, next_of_leaf = np.empty((count, 2), np.int64), np.empty(count + 1, np.int64)
    for leaf in range(count + 1):
        next_of_leaf[leaf] = -1
    for s in range(count - 1, -1, -1):
        below[s, 0], below[s, 1] = next_of_leaf[splits[s, 0]], next_of_leaf[s + 1]
        next_of_leaf[splits[s, 0]] = s
    # The root is the last step. So the steps are written backwards, high sides first.
    waiting, depth = np.empty(count + 1, np.int64), 0
    waiting[0] = 0
    for at in range(count - 1, -1, -1):
        s, step = waiting[depth], out[at]
        for side in range(2):
            waiting[depth] = below[s, side]
            depth += below[s, side] >= 0
        depth -= 1
        step[0], step[1], step[2] = below[s, 0] < 0, below[s, 1] < 0, splits[s, 1]
        step[3] = depth + (step[0] & step[1])
        step[4] = (splits[s, 2] ^ REVERSED) * FOURFOLD
        step[5], step[6] = splits[s, 0] * FOURFOLD, (s + 1) * FOURFOLD
