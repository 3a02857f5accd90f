"""Potentials stored in two bytes. A potential is a cell's chance of having a class a period later.

The code of a chance is the leading bits of its float32 form. It is exact to one part in 2,000 for
any chance from 1 down to 5e-10, so even rare conversions can be ranked. Codes sort in the same
order as chances, and code 0 means a chance of exactly 0.
"""

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array

# A code drops the last 12 of the float's 23 fraction bits, and counts up from 2**-31.
SHIFT = 12
OFFSET = (127 - 31) << (23 - SHIFT)


def encode(chance: Array) -> Array:
    """Return the uint16 code of each chance. Chances are first clipped to the range 0 to 1."""
    return _encode_all(np.ravel(chance).astype(np.float32, copy=False)).reshape(np.shape(chance))


def decode(code: Array) -> Array:
    """Return the float32 chance that each code stands for."""
    return _decode_all(np.ravel(code).astype(np.uint16, copy=False)).reshape(np.shape(code))


@kernel
def code_of(chance: np.float32) -> np.uint16:
    code = (np.float32(chance if chance < 1 else np.float32(1)).view(np.int32) >> SHIFT) - OFFSET
    return np.uint16(code if code > 0 and chance > 0 else 0)


@kernel
def potential_of(code: np.uint16) -> np.float32:
    """Return the potential of a code. Code 0 gives about 5e-10, so that no score is exactly 0."""
    return np.int32((np.int32(code) + OFFSET) << SHIFT).view(np.float32)


@kernel
def _encode_all(chances: Array) -> Array:
    codes = np.empty(chances.size, np.uint16)
    for i in range(chances.size):
        codes[i] = code_of(chances[i])
    return codes


@kernel
def _decode_all(codes: Array) -> Array:
    chances = np.empty(codes.size, np.float32)
    for i in range(codes.size):
        chances[i] = potential_of(codes[i]) if codes[i] else np.float32(0)
    return chances
