"""Potentials stored in two bytes. A potential is a cell's chance of having a class a period later.

The code of a chance is the leading bits of its float32 form. It is exact to one part in 2,000 for
any chance from 1 down to 5e-10, so even rare conversions can be ranked. Codes sort in the same
order as chances, and code 0 means a chance of exactly 0.
"""

import numpy as np

from landlang.raster.tiled import Array

# A code drops the last 12 of the float's 23 fraction bits, and counts up from 2**-31.
SHIFT = 12
OFFSET = (127 - 31) << (23 - SHIFT)


def encode(chance: Array) -> Array:
    """Return the uint16 code of each chance. Chances are first clipped to the range 0 to 1."""
    raw = np.clip(chance, 0, 1).astype(np.float32, copy=False).view(np.int32)
    return np.maximum((raw >> SHIFT) - OFFSET, 0).astype(np.uint16)


def decode(code: Array) -> Array:
    """Return the float32 chance that each code stands for."""
    chance = ((code.astype(np.int32) + OFFSET) << SHIFT).view(np.float32)
    return np.where(code == 0, np.float32(0), chance)
