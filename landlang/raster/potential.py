"""Potentials in two bytes: the chance that a cell becomes each class.

A code is the leading bits of the chance as a float, which keeps one part in 2,000 from 1 down to
5e-10. Rare conversions stay ranked, codes sort as chances do, and 0 is exactly no chance.
"""

import numpy as np

from landlang.raster.tiled import Array

SHIFT = 12
OFFSET = (127 - 31) << (23 - SHIFT)


def encode(chance: Array) -> Array:
    raw = np.clip(chance, 0, 1).astype(np.float32, copy=False).view(np.int32)
    return np.maximum((raw >> SHIFT) - OFFSET, 0).astype(np.uint16)


def decode(code: Array) -> Array:
    chance = ((code.astype(np.int32) + OFFSET) << SHIFT).view(np.float32)
    return np.where(code == 0, np.float32(0), chance)
