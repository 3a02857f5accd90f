"""Random numbers that do not depend on the tiling or on the order of the work.

There is no generator with a state. A key names the purpose of the numbers, and each number is a
hash of that key and a cell's index. Cells are indexed row by row over the grid.
"""

import hashlib

import numpy as np

from landlang.raster.kernel import kernel
from landlang.raster.tiled import Array


def stream(*purpose: int | str) -> np.uint64:
    """Return the key for one purpose, such as `stream(seed, run, year, "ties")`."""
    digest = hashlib.blake2b("/".join(map(str, purpose)).encode(), digest_size=8).digest()
    return np.uint64(int.from_bytes(digest, "little"))


@kernel
def bits(key: np.uint64, cell: int) -> np.uint64:
    """Return 64 random bits for a cell, from the SplitMix64 mixing function."""
    z = np.uint64(key) + np.uint64(cell) * np.uint64(0x9E3779B97F4A7C15)
    z = (z ^ (z >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    z = (z ^ (z >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return z ^ (z >> np.uint64(31))


@kernel
def uniform(key: np.uint64, cell: int) -> float:
    """Return a random number for a cell, strictly between 0 and 1."""
    return (float(bits(key, cell) >> np.uint64(12)) + 0.5) / 2.0**52


@kernel
def uniforms(key: np.uint64, cells: Array) -> Array:
    """Return `uniform(key, cell)` for each of `cells`."""
    out = np.empty(cells.size)
    for i in range(cells.size):
        out[i] = uniform(key, cells[i])
    return out
